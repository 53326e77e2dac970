package verify

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/cache"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// A pod that Permit tells to wait does so while the next questions are asked, until the plugin allows or
// rejects it. No timer runs. Now and then a question has the pod that has waited longest time out.

// mostWaiting is how many pods may wait before one is sure to time out.
const mostWaiting = 128

// spareGangs makes a question less likely to break up the gangs that wait, the larger they have grown, or a large one would never be complete.
func (s *session) spareGangs(q *question) {
	waiting := len(s.arms[0].Waiting)
	if waiting == 0 {
		return
	}
	if !s.oneIn(1 + waiting) {
		q.ending = bound
	}
	q.timeOut = waiting >= mostWaiting || s.oneIn(8*(1+waiting))
}

// askEffects ends an arm's answers with what has become of the waiting pods, and which pods it has activated.
func (s *session) askEffects(r *running, q *question, a *answers) error {
	if q.timeOut && len(r.Waiting) > 0 {
		r.TimeOut(r.Waiting[0])
	}
	s.pause()
	var err error
	a.released, err = r.Release()
	inCalls, aside := r.State.TakeActivated()
	inCalls = append(inCalls, a.activated...)
	for _, w := range a.released {
		if w.Refusal == nil {
			inCalls = append(inCalls, w.Cycle.TakeActivated()...)
		}
	}
	// To activate a pod that is not in the queue does nothing.
	inVain := func(pod *v1.Pod) bool {
		return s.pending[cache.MetaObjectToName(pod)] == nil || cache.MetaObjectToName(pod) == cache.MetaObjectToName(q.pod)
	}
	a.activated = slices.DeleteFunc(inCalls, inVain)
	aside = slices.DeleteFunc(aside, inVain)
	// When an event handler or a timer runs is left to chance, so no arm is held to what the reference does there.
	if r == s.arms[0] {
		r.activatesMore = r.activatesMore || len(aside) > 0
	} else {
		a.activated = append(a.activated, aside...)
	}
	return err
}

// includes reports whether all has each of some.
func includes(all, some []*v1.Pod) bool {
	names := sets.New[cache.ObjectName]()
	for _, pod := range all {
		names.Insert(cache.MetaObjectToName(pod))
	}
	return !slices.ContainsFunc(some, func(pod *v1.Pod) bool { return !names.Has(cache.MetaObjectToName(pod)) })
}

func activated(a *answers) string {
	if len(a.activated) == 0 {
		return "none"
	}
	return strings.Join(slices.Compact(namesOf(a.activated)), ", ")
}

func released(a *answers) string {
	if len(a.released) == 0 {
		return "none is allowed or rejected"
	}
	var fates []string
	for _, w := range a.released {
		if w.Refusal == nil {
			fates = append(fates, w.Pod.Name+" is allowed")
		} else {
			fates = append(fates, fmt.Sprintf("%s is rejected with %s", w.Pod.Name, describe(w.Refusal)))
		}
	}
	slices.Sort(fates)
	return strings.Join(fates, ", ")
}

// afterWaiting returns what follows, in every arm, from the reference's having pods wait and go on.
func (s *session) afterWaiting(pod *v1.Pod, want *answers) (steps []step) {
	if want.held {
		delete(s.pending, cache.MetaObjectToName(pod))
		steps = append(steps, func(r *running) (err error) {
			if r.extender {
				_, err = r.State.Assume(pod, want.chosen)
			}
			return err
		})
	}
	for _, w := range want.released {
		steps = append(steps, func(r *running) error { return r.afterRelease(w) })
		if w.Refusal != nil {
			steps = append(steps, s.listPending(nominated(w.Cycle.Pod, "")))
		}
	}
	return steps
}

// afterRelease starts a pod that was allowed. An extender has no Permit, so its cluster is made to follow the reference's.
func (r *running) afterRelease(w arm.Waiter) error {
	if w.Refusal != nil {
		if r.extender {
			return r.State.Forget(w.Pod)
		}
		return nil
	}
	started := r.started(w.Pod)
	r.bound = append(r.bound, started)
	return r.State.Replace(w.Pod, started)
}

// endWaiting times out every pod that waits.
func (s *session) endWaiting() error {
	want := &answers{}
	for i, r := range s.arms {
		for _, w := range r.Waiting {
			r.TimeOut(w)
		}
		released, err := r.Release()
		if err := errors.Join(err, r.Guests.Fault()); err != nil {
			return job.Blame(r.Name, err)
		}
		if i == 0 {
			want.released = released
		}
	}
	if len(want.released) == 0 {
		return nil
	}
	return s.change(s.afterWaiting(nil, want)...)
}
