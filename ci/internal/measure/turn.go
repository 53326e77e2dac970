package measure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

// turn is some of a batch's rounds, which one run of each program takes.
type turn struct {
	Batch
	// done counts the batch's rounds before these.
	done, rounds int
}

func (t turn) hasFootprints() bool { return t.done < t.FootprintRounds }

// request returns what to ask of a run, given what all runs share.
func (t turn) request(r request.Request) request.Request {
	r.Tiers = []results.Tier{t.Tier}
	r.Plugins = t.Plugins
	r.Workloads = t.Workloads
	r.Rounds = t.rounds
	r.SampleTime = t.SampleTime
	r.Pods = cmp.Or(r.Pods, t.Pods)
	r.WarmupPods = cmp.Or(r.WarmupPods, t.WarmupPods)
	r.NoProfiles = !t.Profiles
	r.NoPlacements = true
	r.NoFuel = r.NoFuel || !t.Fuel || t.done > 0
	r.NoFootprint = r.NoFootprint || !t.hasFootprints()
	switch {
	case !t.Tier.Info().Pinned:
		r.Cores = nil
	case len(r.Cores) == 0 && r.Suite == "":
		r.Cores = []results.Cores{1}
	}
	return r
}

// takeTurn measures each side, and returns each side's result folder.
func (s *Session) takeTurn(ctx context.Context, t turn) (runs [2]string, err error) {
	s.turns++
	r := t.request(s.Request)
	r.NoVerify = r.NoVerify || len(s.runs[0]) > 0
	if s.Paired() {
		runs, err = s.guestsTurn(ctx, t, r)
	} else {
		runs, err = s.programsTurn(ctx, t, r)
	}
	if d, ok := errors.AsType[*Disagreement](err); ok && s.MayDisagree {
		s.Disagreements = d.Lines
		s.Request.NoVerify = true
		return s.takeTurn(ctx, t)
	}
	return runs, err
}

func (s *Session) guestsTurn(ctx context.Context, t turn, r request.Request) (runs [2]string, err error) {
	out, err := s.run(ctx, t, s.Schedbench, "guests", r)
	if err == nil || !t.Optional || ctx.Err() != nil {
		return [2]string{out, out}, err
	}
	// A run ends at the first arm that fails, so only the base by itself tells whether the head is to blame.
	r.Rounds = 1
	r.Arms = []string{Base}
	r.Guests = slices.DeleteFunc(slices.Clone(r.Guests), func(g request.Guest) bool { return g.Arm != Base })
	r.GuestArgs = slices.DeleteFunc(slices.Clone(r.GuestArgs), func(a request.GuestArg) bool { return a.Arm != "" && a.Arm != Base })
	if _, baseErr := s.run(ctx, t, s.Schedbench, Base, r); baseErr != nil && ctx.Err() == nil {
		err = fmt.Errorf("%w: %w", ErrNoBase, baseErr)
	}
	return runs, err
}

// programsTurn changes the side that goes first from turn to turn, so that steady drift favours neither.
func (s *Session) programsTurn(ctx context.Context, t turn, r request.Request) (runs [2]string, err error) {
	first := s.turns % 2
	if t.Optional {
		first = 0 // The head's time is not spent on what the base lacks.
	}
	for _, i := range [2]int{first, 1 - first} {
		program := s.Head.Path
		own := r
		if sides[i] == Base {
			program = s.Base.Path
			own.NoVerify = true
		}
		if runs[i], err = s.run(ctx, t, program, sides[i], own); err != nil {
			if t.Optional && sides[i] == Base && ctx.Err() == nil {
				err = fmt.Errorf("%w: %w", ErrNoBase, err)
			}
			return runs, err
		}
	}
	if t.Optional {
		err = checkAlike(runs)
	}
	return runs, err
}

// checkAlike returns [ErrUnlike] if two runs have no comparison in common.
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
	return ErrUnlike
}

// timeOfARound is how long the timed part of a turn's runs took for each round. Two guests share one run.
func timeOfARound(runs [2]string, rounds int) (time.Duration, error) {
	var took time.Duration
	for _, run := range slices.Compact(runs[:]) {
		f, err := results.OpenFolder(run)
		if err != nil {
			return 0, err
		}
		for _, c := range f.Run.Plan.Comparisons {
			took += c.Took
		}
	}
	return took / time.Duration(rounds), nil
}
