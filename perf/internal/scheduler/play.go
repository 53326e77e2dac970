package scheduler

import (
	"context"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
)

// play carries out a command of a replay or a probe. It ends with the scheduler at rest, so that no work goes unbilled.
func (s *server) play(ctx context.Context, c command, answer *reply) error {
	logger := klog.FromContext(ctx)
	began := time.Now()
	s.monitor.expect(nil)
	s.tracker.measure(c.Measured)
	var arrivals []types.UID
	for _, change := range c.Changes {
		o, err := change.Object.decode()
		if err != nil {
			return err
		}
		pod, isPod := o.(*v1.Pod)
		switch {
		case change.Graceful:
			err = s.deleteGracefully(pod)
		case change.Delete:
			err = remove(s.cluster, o)
		case isPod:
			arrivals = append(arrivals, pod.UID)
			err = s.putPod(pod)
		default:
			err = s.cluster.put(o)
			// Each kind has an informer of its own, and a pod could overtake what it refers to.
			s.settle()
		}
		if err != nil {
			return err
		}
	}
	s.settle()
	// A plugin need not wake the rest of a gang when its last pod comes.
	waits := func(pod types.UID) bool { return s.monitor.profile.GetWaitingPod(pod) != nil }
	if c.Step == probe && (c.Retry || slices.ContainsFunc(arrivals, waits)) {
		s.retryAll(logger)
	}
	var idle time.Duration
	if len(c.Awaited) > 0 {
		s.monitor.expectEarlier(c.Awaited, s.tracker.isUnbound)
		var err error
		if idle, err = s.monitor.await(logger, allDone, func() bool { return false }); err != nil {
			return err
		}
	}
	answer.Took = time.Since(began) - idle

	s.cluster.takeEvicted() // Nobody comes back.
	if bound := s.tracker.takeBound(); c.Step == probe {
		answer.Bound = bound
	}
	answer.Observations = s.takeObservations(len(c.Measured), s.tracker.isMeasured)
	return nil
}

func (s *server) settle() { s.monitor.settle(s.tracker.binding) }

// storedPod returns the stored version of a pod, or nil. If that has no node, the scheduler is not about to give it one.
func (s *server) storedPod(like *v1.Pod) *v1.Pod {
	stored, exists := s.cluster.store.Get(like)
	if exists && stored.(*v1.Pod).Spec.NodeName == "" {
		s.settle()
		stored, exists = s.cluster.store.Get(like)
	}
	if !exists {
		return nil
	}
	return stored.(*v1.Pod)
}

// putPod creates or updates a pod. An update leaves it on its node.
func (s *server) putPod(pod *v1.Pod) error {
	stored := s.storedPod(pod)
	if stored != nil {
		pod.Spec.NodeName = stored.Spec.NodeName
		pod.Generation = stored.Generation + 1
		return s.cluster.put(pod)
	}
	if s.tracker.isMeasured(pod.UID) {
		if err := s.checkTaken(pod); err != nil {
			return err
		}
	}
	if pod.Spec.NodeName == "" {
		s.tracker.add(pod)
	}
	return s.cluster.put(pod)
}

// deleteGracefully does what an API server without kubelets does: a pod
// that has finalizers, or a node and a grace period, is only marked.
func (s *server) deleteGracefully(like *v1.Pod) error {
	pod := s.storedPod(like)
	if pod == nil {
		return nil
	}
	var grace int64
	if pod.Spec.NodeName != "" {
		grace = ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0)
	}
	if grace == 0 && len(pod.Finalizers) == 0 {
		return remove(s.cluster, pod)
	}
	terminating := *pod
	terminating.DeletionGracePeriodSeconds = &grace
	terminating.DeletionTimestamp = new(metav1.NewTime(time.Now().Add(time.Duration(grace) * time.Second)))
	return s.cluster.put(&terminating)
}

// retryAll has the scheduler try all pods in its queue again.
func (s *server) retryAll(logger klog.Logger) {
	queue := s.monitor.sched.SchedulingQueue
	parked := map[string]*v1.Pod{}
	for _, pod := range slices.Concat(queue.UnschedulablePods(), queue.PodsInBackoffQ()) {
		parked[string(pod.UID)] = pod
	}
	queue.Activate(logger, parked)
	s.settle()
}
