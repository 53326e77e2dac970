package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/schedbench/schedbench/perf/internal/arm"
)

// After each change the arms get until their goroutines have nothing left to do. That is not enough
// for a plugin that takes a change in on a timer, as a rate-limited queue does. So before a disagreement
// that may be only such a lag is reported, the run is repeated with pauses.

// pauses has, for each run, how long to pause after a change, and before looking at what an arm has done.
var pauses = []time.Duration{0, 2 * time.Millisecond, 10 * time.Millisecond}

// longPause is for the question on which the run before disagreed, and the few before that.
const longPause, longPauses = 100 * time.Millisecond, 3

// disagreement ends a run.
type disagreement struct {
	*question
	*difference
	// asked is the number of the question.
	asked int
}

func (d *disagreement) Error() string { return d.arm + " disagrees on " + d.on }

func (s *session) pause() {
	if s.doubted != nil && s.doubted.asked-longPauses < s.asked && s.asked <= s.doubted.asked {
		time.Sleep(longPause)
	}
	time.Sleep(s.shortPause)
}

// run has follow ask new arms its questions, which have to be the same each time. It returns the failure for a disagreement.
func (c *Check) run(ctx context.Context, env arm.Environment, follow func(*session) error) error {
	before := c.tally.clone()
	var doubted *disagreement
	for i := 0; ; i++ {
		s, err := c.start(ctx, env)
		if err != nil {
			return err
		}
		s.shortPause = pauses[i]
		s.doubted = doubted
		doubted, err = s.attempt(ctx, follow, i == len(pauses)-1)
		if doubted == nil {
			return err
		}
		c.tally = before.clone()
		c.tally.gaps.add("%s disagreed on %s, but not when it was given more time; it either lags behind changes or does not always answer alike", doubted.arm, doubted.on)
	}
}

// attempt is one run, after which it closes the session. It returns a disagreement that another run should look into.
func (s *session) attempt(ctx context.Context, follow func(*session) error, last bool) (doubted *disagreement, err error) {
	defer s.close()
	if err := s.preparePreemption(); err != nil {
		return nil, err
	}
	err = follow(s)
	s.noteUses()
	d, disagrees := errors.AsType[*disagreement](err)
	if !disagrees {
		return nil, err
	}
	e, anew := s.smallExample(ctx, d)
	cameAgain := s.doubted != nil && s.doubted.asked == d.asked
	if anew || cameAgain || last || !s.mayLag(d.difference) {
		return nil, s.explain(e, anew)
	}
	return d, nil
}

// mayLag reports whether other goroutines than the caller's can have had a part in a difference.
func (s *session) mayLag(d *difference) bool {
	reads := func(r *running) bool { return len(r.State.Uses().Resources) > 0 }
	return d.on == onWaiting || d.on == onActivated || slices.ContainsFunc(s.arms, reads)
}
