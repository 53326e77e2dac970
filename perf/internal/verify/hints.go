package verify

import (
	"context"
	"fmt"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/job"
)

func ownUpdate(event drive.Event) bool { return event.Kinds[0].Resource == fwk.TargetPod }

// hinted is an answer to an event.
type hinted struct {
	queue bool
	err   error
}

func (h hinted) String() string {
	switch {
	case h.err != nil:
		return h.err.Error()
	case h.queue:
		return fwk.Queue.String()
	}
	return fwk.QueueSkip.String()
}

func (r *running) hints(ctx context.Context, pod *v1.Pod, events []drive.Event) []hinted {
	c := r.Driver.Begin(ctx, pod, nil)
	defer c.End()
	all := make([]hinted, len(events))
	for i, event := range events {
		c.Pod = pod
		if ownUpdate(event) {
			c.Pod = event.New.(*v1.Pod) // The queue holds the updated pod by then.
		}
		all[i].queue, all[i].err = c.Hint(event)
	}
	return all
}

// compareHints asks about events for a rejected pod. An arm may queue it more often than the reference, never less.
func (s *session) compareHints(ctx context.Context, q *question) (*difference, error) {
	s.reporter.Tick("making events in " + s.where)
	events, err := q.events()
	if err != nil {
		return nil, job.Blame(s.arms[0].Name, err)
	}
	var want []hinted
	for n, r := range s.arms {
		if r.extender {
			continue
		}
		var got []hinted
		if err := s.call(r, q.pod, func() { got = r.hints(ctx, q.pod, events) }); err != nil {
			return nil, err
		}
		if n == 0 {
			want = got
			s.tally.addHints(want)
			continue
		}
		for i, event := range events {
			// The scheduler takes an error for Queue.
			missed := (want[i].queue || want[i].err != nil) && !got[i].queue && got[i].err == nil
			switch {
			case missed && ownUpdate(event) && !r.Driver.Listens(fwk.TargetPod):
				s.tally.gaps.add("%s registers for no update of the waiting pod itself, though %s does; a pod that is edited to fit waits until the queue is next flushed", r.Name, s.arms[0].Name)
			case missed, got[i].err != nil && want[i].err == nil:
				kind := event.Kinds[0]
				on := fmt.Sprintf("%s for %s of %s", point.QueueingHint, kind.ActionType, kind.Resource)
				return &difference{arm: r.Name, on: on, want: want[i].String(), got: got[i].String(), event: &event}, nil
			default:
				s.tally.equal++
			}
		}
	}
	return nil, nil
}
