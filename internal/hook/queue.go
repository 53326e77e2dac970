package hook

import (
	"context"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/heap"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// QueueCalls are told when a call that the scheduling queue made has ended, and when it began.
type QueueCalls struct {
	// Signed is for a whole profile's SignPod, and Hinted for one plugin's queueing hint.
	Signed, Hinted func(profile string, start time.Time)
}

// Listen connects a scheduler's queue, which must be idle, to c. Kubernetes times few of those
// calls, through a buffer that overflows, so this wraps the functions in the queue's own tables.
func (c QueueCalls) Listen(sched *scheduler.Scheduler) error {
	signers, err := privateField[map[string]queue.PodSigner](sched.SchedulingQueue, "podSigners")
	if err != nil {
		return err
	}
	hints, err := privateField[queue.QueueingHintMapPerProfile](sched.SchedulingQueue, "queueingHintMap")
	if err != nil {
		return err
	}
	for profile, sign := range signers {
		signers[profile] = func(ctx context.Context, pod *v1.Pod) fwk.PodSignature {
			defer c.Signed(profile, time.Now())
			return sign(ctx, pod)
		}
	}
	for profile, byEvent := range hints {
		c.wrapHints(profile, byEvent)
	}
	return nil
}

func (c QueueCalls) wrapHints(profile string, byEvent queue.QueueingHintMap) {
	// One function can stand under several events.
	wrapped := map[*queue.QueueingHintFunction]bool{}
	for _, functions := range byEvent {
		for _, f := range functions {
			if wrapped[f] {
				continue
			}
			wrapped[f] = true
			hint := f.QueueingHintFn
			f.QueueingHintFn = func(logger klog.Logger, pod *v1.Pod, old, now any) (fwk.QueueingHint, error) {
				defer c.Hinted(profile, time.Now())
				return hint(logger, pod, old, now)
			}
		}
	}
}

// OnCompared has compared called when the active queue has compared two pods, with the time at which
// it began. The queue must be idle. It must come before [OnConfirmed].
func OnCompared(sched *scheduler.Scheduler, compared func(start time.Time)) error {
	address, err := privateFieldAddress[heap.LessFunc[framework.QueuedEntityInfo]](sched.SchedulingQueue, "activeQ", "queue", "data", "lessFunc")
	if err != nil {
		return err
	}
	less := *address
	*address = func(a, b framework.QueuedEntityInfo) bool {
		defer compared(time.Now())
		return less(a, b)
	}
	return nil
}

// OnConfirmed has confirmed called when the scheduler has done all that it does on seeing a pod as bound,
// or as deleted. The last of that is to take the pod out of the queue. It must come after [QueueCalls.Listen].
func OnConfirmed(sched *scheduler.Scheduler, confirmed func(*v1.Pod)) {
	sched.SchedulingQueue = confirmingQueue{sched.SchedulingQueue, confirmed}
}

type confirmingQueue struct {
	queue.SchedulingQueue
	confirmed func(*v1.Pod)
}

func (q confirmingQueue) Delete(logger klog.Logger, pod *v1.Pod) {
	q.SchedulingQueue.Delete(logger, pod)
	q.confirmed(pod)
}
