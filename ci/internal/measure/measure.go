// Package measure takes the gate's samples by driving `schedbench run`, so that
// the gate needs nothing of Kubernetes.
//
// A [Session] alternates two programs, or has one program alternate two guests.
package measure

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/scratch"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/store"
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
	guestTurn   = stats.MinRounds
)

// Session measures two sides, any number of times.
type Session struct {
	// Base and Head are of one kind. Schedbench is the program that measures two guests, as the arms Base and Head.
	Base, Head builder.Build
	Schedbench string
	// Command is recorded in the results, as that which made them.
	Command []string
	// Request has what all runs share. Unless NoVerify is set, the head's first run checks that its arms agree.
	Request request.Request
	// MayDisagree has the sides measured even if they answer differently. Disagreements then says how they do.
	MayDisagree   bool
	Disagreements []string
	Scratch       *scratch.Folder
	// Dir is a folder for the runs.
	Dir      string
	Progress io.Writer

	// runs lists each side's result folders.
	runs  [2][]string
	turns int
	// pairID marks the two sides' results, if they share their rounds.
	pairID string
}

// Batch is some rounds of one tier.
type Batch struct {
	Tier results.Tier
	// These are as in a request. The session's Pods and WarmupPods go first.
	Plugins, Workloads       []string
	SampleTime               time.Duration
	Rounds, Pods, WarmupPods int
	// Profiles and Fuel ask for those too.
	Profiles, Fuel bool
	// FootprintRounds is how many of the rounds also give memory and start-up time, which takes seconds.
	FootprintRounds int
	// Optional is set if the gate can do without the batch, should the base be unable to run it.
	Optional bool
	// Rounds are left out rather than go on past Deadline or, once there are enough
	// for an interval, past Target. The first turn is always taken. Both are on the [awake] clock.
	Target, Deadline time.Time
}

// ForProfiles returns a batch of one round of the same, with profiles.
func (b Batch) ForProfiles() Batch {
	b.Rounds = 1
	b.Profiles = true
	b.Fuel = false
	b.FootprintRounds = 0
	return b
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

// Errors for an optional batch.
var (
	// ErrNoBase is for one that the base cannot run.
	ErrNoBase = errors.New("the base cannot run it")
	// ErrUnlike is for one in which the two sides would do different work.
	ErrUnlike = errors.New("the workload differs between base and head")
)

// Paired reports whether the two sides are measured in the same rounds.
func (s *Session) Paired() bool { return s.Head.Kind == builder.Guest }

// Take measures fresh rounds, as many of each side. An error with the code
// exit.Failed is a measurement that failed.
func (s *Session) Take(ctx context.Context, b Batch) (base, head *results.Result, err error) {
	turnRounds := programTurn
	if s.Paired() {
		turnRounds = guestTurn
	}
	first := len(s.runs[0])
	// roundTime is from the latest turn.
	var roundTime time.Duration
	for done := 0; done < b.Rounds; {
		t := turn{Batch: b, done: done, rounds: min(turnRounds, b.Rounds-done)}
		if t.hasFootprints() {
			t.rounds = min(t.rounds, b.FootprintRounds-done)
		}
		until := b.Deadline
		if done >= stats.MinRounds {
			until = b.Target
		}
		if done > 0 && awake.Until(until) < roundTime*time.Duration(t.rounds) {
			fmt.Fprintf(s.Progress, "stopping after %d of %d rounds to keep within --time-limit\n", done, b.Rounds)
			break
		}
		runs, err := s.takeTurn(ctx, t)
		if err != nil {
			return nil, nil, err
		}
		for side, run := range runs {
			s.runs[side] = append(s.runs[side], run)
		}
		if roundTime, err = timeOfARound(runs, t.rounds); err != nil {
			return nil, nil, err
		}
		done += t.rounds
		b.Optional = false // What the base has done once it must do again.
	}
	return s.open(first)
}

// All returns every round that was taken so far.
func (s *Session) All() (base, head *results.Result, err error) {
	if len(s.runs[0]) == 0 {
		return nil, nil, errors.New("nothing was measured")
	}
	return s.open(0)
}

// open returns each side's runs, from the given one on, as one result.
func (s *Session) open(first int) (base, head *results.Result, err error) {
	dir, err := os.MkdirTemp(s.Dir, "joined-")
	if err != nil {
		return nil, nil, err
	}
	if err := s.merge(dir, first); err != nil {
		return nil, nil, err
	}
	base, baseErr := results.Open(filepath.Join(dir, Base))
	head, headErr := results.Open(filepath.Join(dir, Head))
	return base, head, cmp.Or(baseErr, headErr)
}

// Keep writes every round and profile taken so far to the result folders Base and Head in dir.
func (s *Session) Keep(dir string) error { return s.merge(dir, 0) }

// merge joins each side's runs, from the given one on, into a result folder in dir.
func (s *Session) merge(dir string, first int) error {
	if s.Paired() && s.pairID == "" {
		s.pairID = rand.Text()
	}
	for i, side := range sides {
		var arms map[string]string
		if s.Paired() {
			arms = map[string]string{side: results.ArmWasm, sides[1-i]: ""}
		}
		err := store.Merge(filepath.Join(dir, side), s.runs[i][first:], arms, func(run *results.Run) {
			run.Command = s.Command
			run.PairID = s.pairID
			// A run records the work tree, which the base never is.
			if built := [2]builder.Build{s.Base, s.Head}[i]; built.Source != nil || side == Base {
				run.Source = built.Source
			}
			if side == Base && s.Base.Kind == builder.Schedbench {
				run.Versions.Commit = s.Base.Source.Hash // It was built without its own.
			}
		})
		if err != nil {
			return err
		}
	}
	return nil
}
