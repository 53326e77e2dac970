// Package measure takes the gate's samples by driving `schedbench run`, so that
// package ci needs nothing of Kubernetes.
//
// A [Session] alternates two programs, or has one program alternate two guests.
// A [Builder] makes either from a git commit.
package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
)

// The sides. They name the kept result folders, and the arms of two guests.
const (
	Base = "base"
	Head = "head"
)

var sides = [2]string{Base, Head}

// Two programs take turns every two rounds: short against drift, and even, so
// that each arm goes first as often. Two guests alternate by themselves, and
// stop only to look at the clock.
const (
	programTurn = 2
	guestTurn   = results.MinRounds
)

// Session measures two sides, any number of times.
type Session struct {
	// Base and Head are of one kind. Schedbench is the program that measures two guests, as the arms Base and Head.
	Base, Head Build
	Schedbench string
	// Command is recorded in the results, as that which made them.
	Command []string
	// Request has what all runs share. Unless NoVerify is set, the head's first run checks that its arms agree.
	Request request.Request
	// CacheCompilation spares the scheduler tier its cold starts, at the price of its figures for start-up and memory.
	CacheCompilation bool
	Scratch          *Scratch
	// Dir is a folder for the runs.
	Dir      string
	Progress io.Writer

	// runs lists each side's result folders.
	runs  [2][]string
	turns int
}

// Batch is some rounds of one tier.
type Batch struct {
	Tier results.Tier
	// These are as in a request. The session's Pods and WarmupPods go first.
	Plugins, Workloads       []string
	SampleTime               time.Duration
	Rounds, Pods, WarmupPods int
	// Profiles asks for those too.
	Profiles bool
	// Optional is set if the gate can do without the batch, should the base be unable to run it.
	Optional bool
	// Rounds are left out rather than go on past Deadline or, once there are enough
	// for an interval, past Target. The first turn is always taken. Both are on the [awake] clock.
	Target, Deadline time.Time
}

// String describes the batch, as in "the cycle tier of NodeNumber on churn".
func (b Batch) String() string {
	text := fmt.Sprintf("the %s tier", b.Tier)
	if len(b.Plugins) > 0 {
		text += " of " + strings.Join(b.Plugins, ", ")
	}
	if len(b.Workloads) > 0 {
		text += " on " + strings.Join(b.Workloads, ", ")
	}
	return text
}

// ErrNoBase is the error for an optional batch that the base cannot run as the head does.
var ErrNoBase = errors.New("there is no base to compare with")

// Paired reports whether the two sides are measured in the same rounds.
func (s *Session) Paired() bool { return s.Head.Kind == Guest }

// Take measures fresh rounds, as many of each side. An error with the code
// exit.Failed is a measurement that failed.
func (s *Session) Take(ctx context.Context, b Batch) (base, head *results.Result, err error) {
	turn := programTurn
	if s.Paired() {
		turn = guestTurn
	}
	first := len(s.runs[0])
	for done, start := 0, awake.Now(); done < b.Rounds; {
		n := min(turn, b.Rounds-done)
		left := ""
		if done > 0 {
			perRound, until := awake.Since(start)/time.Duration(done), b.Deadline
			if done >= results.MinRounds {
				until = b.Target
			}
			if awake.Until(until) < perRound*time.Duration(n) {
				fmt.Fprintf(s.Progress, "stopping after %d of %d rounds to keep within --time-limit\n", done, b.Rounds)
				break
			}
			left = fmt.Sprintf(", about %v left", (perRound * time.Duration(b.Rounds-done)).Round(time.Second))
		}
		fmt.Fprintf(s.Progress, "%s: round %d of %d%s\n", b, done+1, b.Rounds, left)
		runs, err := s.turn(ctx, b, n)
		if err != nil {
			return nil, nil, err
		}
		s.runs[0], s.runs[1] = append(s.runs[0], runs[0]), append(s.runs[1], runs[1])
		// What the base has done once it must do again.
		done, b.Optional = done+n, false
	}

	dir := filepath.Join(s.Dir, fmt.Sprintf("up-to-%02d", s.turns))
	if err := s.merge(dir, first); err != nil {
		return nil, nil, err
	}
	if base, err = results.Open(filepath.Join(dir, Base)); err == nil {
		head, err = results.Open(filepath.Join(dir, Head))
	}
	return base, head, err
}

// Keep writes every round and profile taken so far to the result folders Base and Head in dir.
func (s *Session) Keep(dir string) error { return s.merge(dir, 0) }

// merge joins each side's runs, from the given one on, into a result folder in dir.
func (s *Session) merge(dir string, first int) error {
	for i, side := range sides {
		var arms map[string]string
		if s.Paired() {
			arms = map[string]string{side: results.ArmWasm, sides[1-i]: ""}
		}
		err := store.Merge(filepath.Join(dir, side), s.runs[i][first:], arms, func(run *results.Run) {
			run.Command = s.Command
			// A run records the work tree, which the base never is.
			if built := [2]Build{s.Base, s.Head}[i]; built.Source != nil || side == Base {
				run.Source = built.Source
			}
			if side == Base && s.Base.Kind == Schedbench {
				run.Versions.Commit = s.Base.Source.Hash // It was built without its own.
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// turn measures some rounds of each side, and returns each side's result folder.
func (s *Session) turn(ctx context.Context, b Batch, rounds int) (runs [2]string, err error) {
	s.turns++
	r := s.Request
	r.Tiers, r.Plugins, r.Workloads = []results.Tier{b.Tier}, b.Plugins, b.Workloads
	r.Rounds, r.SampleTime, r.NoProfiles = rounds, b.SampleTime, !b.Profiles
	r.Pods, r.WarmupPods = cmp.Or(r.Pods, b.Pods), cmp.Or(r.WarmupPods, b.WarmupPods)
	switch {
	case !b.Tier.Info().Pinned:
		r.Cores = nil
	case len(r.Cores) == 0 && r.Suite == "":
		r.Cores = []results.Cores{results.AllCores}
	}
	if r.NoVerify || len(s.runs[0]) > 0 {
		r = unverified(r)
	}
	if s.CacheCompilation && s.Head.Kind != Program && b.Tier == results.Scheduler {
		cache := request.GuestArg{Key: "compilationCacheDir", Value: filepath.Join(s.Scratch.Dir, "compiled")}
		r.GuestArgs = append([]request.GuestArg{cache}, r.GuestArgs...)
	}
	if s.Paired() {
		return s.guestsTurn(ctx, r, b.Optional)
	}
	return s.programsTurn(ctx, r, b.Optional)
}

// unverified leaves verification out of a request, and with it a flag that an older base does not know.
func unverified(r request.Request) request.Request {
	r.NoVerify, r.VerifyTime = true, 0
	return r
}

func (s *Session) guestsTurn(ctx context.Context, r request.Request, optional bool) (runs [2]string, err error) {
	out, err := s.run(ctx, s.Schedbench, "guests", r)
	if err == nil || !optional || ctx.Err() != nil {
		return [2]string{out, out}, err
	}
	// A run ends at the first arm that fails, so only the base by itself tells whether the head is to blame.
	r.Rounds, r.Arms = 1, []string{Base}
	r.Guests = slices.DeleteFunc(slices.Clone(r.Guests), func(g request.Guest) bool { return g.Arm != Base })
	r.GuestArgs = slices.DeleteFunc(slices.Clone(r.GuestArgs), func(a request.GuestArg) bool { return a.Arm != "" && a.Arm != Base })
	if _, baseErr := s.run(ctx, s.Schedbench, Base, r); baseErr != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: %w", ErrNoBase, baseErr)
	}
	return runs, err
}

// programsTurn changes the side that goes first from turn to turn, so that steady drift favours neither.
func (s *Session) programsTurn(ctx context.Context, r request.Request, optional bool) (runs [2]string, err error) {
	first := s.turns % 2
	if optional {
		first = 0 // The head's time is not spent on what the base lacks.
	}
	for _, i := range [2]int{first, 1 - first} {
		program, own := s.Head.Path, r
		if sides[i] == Base {
			program, own = s.Base.Path, unverified(r)
		}
		if runs[i], err = s.run(ctx, program, sides[i], own); err != nil {
			if optional && sides[i] == Base && ctx.Err() == nil {
				err = fmt.Errorf("%w: %w", ErrNoBase, err)
			}
			return runs, err
		}
	}
	if optional {
		err = checkAlike(runs)
	}
	return runs, err
}

// checkAlike returns [ErrNoBase] if two runs have no comparison in common.
func checkAlike(runs [2]string) error {
	seen := map[results.Key]bool{}
	for _, run := range runs {
		f, err := results.OpenFolder(run)
		if err != nil {
			return err
		}
		for _, c := range f.Run.Plan.Comparisons {
			if seen[c.Key()] {
				return nil
			}
			seen[c.Key()] = true
		}
	}
	return fmt.Errorf("%w: the workload differs between base and head", ErrNoBase)
}
