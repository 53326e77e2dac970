package selection

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// selection is the pods of an imported cluster at one size.
type selection struct {
	// running lacks the pods that made room. Each of measured fits beside them.
	running, measured []imported.Pod
	// claims are those that were made for the measured pods.
	claims []imported.Binding
	// atOnce is for [apiobjects.Set.Room], and the first together of measured fit all at once, with room to spare.
	atOnce, together int
	notes            []string
}

var errNoPod = errors.New("there is no pod to measure")

// selectPods chooses the measured pods: the pending ones that fit, and then new ones like the running ones.
func (c *Cluster) selectPods() (*selection, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	r, err := newRoom(ctx, c.scaled, c.variant.config)
	if err != nil {
		return nil, err
	}
	r.claims = r.makeClaims(c.source.Cluster)
	s := &selection{}
	scheduler := c.variant.scheduler
	note := func(count int, what, detail string) {
		if count > 0 {
			s.notes = append(s.notes, imported.Omission{What: what, Count: count}.String()+detail)
		}
	}
	foreign := func(p imported.Pod) bool { return !p.PerNode && c.source.SchedulerOf(p) != scheduler }
	all := slices.Concat(c.source.Running, c.source.Pending)
	note(len(all)-len(slices.DeleteFunc(all, foreign)), "pods that are not measured, since their scheduler is not "+scheduler,
		" (--scheduler-name chooses among "+human.Names(c.source.Schedulers())+")")

	pending := slices.DeleteFunc(slices.Clone(c.source.Pending), foreign)
	tried := min(len(pending), c.size.Pods, r.trials)
	note(len(pending)-tried, "pending pods beyond the number that is measured", "")
	pending = imported.Spaced(pending, tried)
	fitting, whyNotPending, err := r.thoseThatFit(pending, 1)
	if err != nil {
		return nil, err
	}
	// Pending pods that fit may take all places. Those that do not leave theirs to new pods.
	models := c.source.Draw(scheduler, min(c.size.Pods-len(fitting), r.trials))
	r.redrawByZone(models)
	if err := r.makeRoom(models); err != nil {
		return nil, err
	}
	drawn := len(models)
	models, whyNoModel, err := r.thoseThatFit(models, 1)
	if err != nil {
		return nil, err
	}
	// A pod that has made room may be one that a pending pod needed.
	if fitting, _, err = r.thoseThatFit(fitting, 1); err != nil {
		return nil, err
	}
	if len(fitting)+len(models) == 0 {
		return nil, fmt.Errorf("%w: none is pending or running that fits a node, other than static pods and those of DaemonSets%s; give run the --scheduler-config that places them",
			errNoPod, cmp.Or(whyNoModel, whyNotPending))
	}
	for i, p := range c.scaled.Running {
		if r.running[i] != nil {
			s.running = append(s.running, p)
		}
	}
	note(len(pending)-len(fitting), "pending pods that fit no node", whyNotPending)
	note(drawn-len(models), "new pods that fit no node and were drawn again", whyNoModel)
	note(len(c.scaled.Running)-len(s.running), "running pods taken off to make room for new ones", "")

	relaxed, err := s.measure(fitting, models, c.size.Pods, r.claims)
	if err != nil {
		return nil, err
	}
	note(relaxed, "measured pods whose claims are ReadWriteOnce in place of ReadWriteOncePod, so that they can repeat", "")
	r.random.Shuffle(len(s.measured), func(i, j int) { s.measured[i], s.measured[j] = s.measured[j], s.measured[i] })
	return s, r.countTogether(s)
}

// measure makes that many measured pods: the pending ones, and new ones like the models, or like
// the pending ones if there is no model. It counts those whose claim is no longer for one pod.
func (s *selection) measure(pending, models []imported.Pod, pods int, claims *newClaims) (relaxed int, err error) {
	if len(models) == 0 {
		models = pending
	}
	s.measured = slices.Clone(pending)
	for i, p := range imported.Spaced(models, pods-len(pending)) {
		p.Name = fmt.Sprintf("%s-new-%d", p.Name, i)
		s.measured = append(s.measured, p)
	}
	for i, p := range s.measured {
		forOnePod := claims.forOnePod(p)
		if forOnePod {
			relaxed++
		}
		// A pending pod was tried with the claims that it has.
		if p.Node != "" || forOnePod {
			var copies []imported.Binding
			if p, copies, err = claims.give(p, fmt.Sprintf("new%d-", i)); err != nil {
				return 0, err
			}
			s.claims = append(s.claims, copies...)
		}
		p.Node = ""
		s.measured[i] = p
	}
	return relaxed, nil
}
