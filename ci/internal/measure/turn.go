package measure

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

// turn measures some rounds of each side, and returns each side's result folder.
func (s *Session) turn(ctx context.Context, b Batch, rounds int) (runs [2]string, err error) {
	s.turns++
	r := s.Request
	r.Tiers = []results.Tier{b.Tier}
	r.Plugins = b.Plugins
	r.Workloads = b.Workloads
	r.Rounds = rounds
	r.SampleTime = b.SampleTime
	r.Pods = cmp.Or(r.Pods, b.Pods)
	r.WarmupPods = cmp.Or(r.WarmupPods, b.WarmupPods)
	r.NoProfiles = !b.Profiles
	r.NoPlacements = true
	r.NoVerify = r.NoVerify || len(s.runs[0]) > 0
	switch {
	case !b.Tier.Info().Pinned:
		r.Cores = nil
	case len(r.Cores) == 0 && r.Suite == "":
		r.Cores = []results.Cores{results.AllCores}
	}
	if s.CacheCompilation && s.Head.Kind != builder.Program && b.Tier == results.Scheduler {
		cache := request.GuestArg{Key: "compilationCacheDir", Value: filepath.Join(s.Scratch.Dir, "compiled")}
		r.GuestArgs = append([]request.GuestArg{cache}, r.GuestArgs...)
	}
	if s.Paired() {
		return s.guestsTurn(ctx, r, b.Optional)
	}
	return s.programsTurn(ctx, r, b.Optional)
}

func (s *Session) guestsTurn(ctx context.Context, r request.Request, optional bool) (runs [2]string, err error) {
	out, err := s.run(ctx, s.Schedbench, "guests", r)
	if err == nil || !optional || ctx.Err() != nil {
		return [2]string{out, out}, err
	}
	// A run ends at the first arm that fails, so only the base by itself tells whether the head is to blame.
	r.Rounds = 1
	r.Arms = []string{Base}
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
		program := s.Head.Path
		own := r
		if sides[i] == Base {
			program = s.Base.Path
			own.NoVerify = true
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
