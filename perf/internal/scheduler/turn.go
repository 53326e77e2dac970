package scheduler

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

// schedule carries out a warm-up or a turn. All of it is timed, the departure of
// old pods too, so that no work of the scheduler or its collector goes unbilled.
func (s *server) schedule(ctx context.Context, c command) (took time.Duration, observations []observe.Observation, err error) {
	began := time.Now()
	var belongings []apiobjects.Object
	if c.Step == turn {
		if belongings, err = s.cluster.prepare(c); err != nil {
			return 0, nil, err
		}
	}
	arrivals, err := s.decodePods(c.Pods)
	if err != nil {
		return 0, nil, err
	}
	s.monitor.expect(arrivals)
	if err := s.queue(arrivals); err != nil {
		return 0, nil, err
	}
	makeRoom := func() bool {
		if !c.GiveWay {
			return false
		}
		removed, err := s.cluster.removeBound(arrivals)
		if err != nil {
			s.fail(err)
		}
		return removed
	}
	var idle time.Duration
	await := func(bound int) error {
		lost, err := s.monitor.await(klog.FromContext(ctx), bound, makeRoom)
		idle += lost
		return err
	}
	for i, change := range c.Changes {
		if change.After > 0 && (i == 0 || change.After > c.Changes[i-1].After) {
			err = await(change.After)
		}
		if err = errors.Join(err, s.cluster.apply(change)); err != nil {
			return 0, nil, err
		}
	}
	if err := await(allDone); err != nil {
		return 0, nil, err
	}
	took = time.Since(began) - idle

	if victims := s.cluster.takeEvicted(); c.Step == turn {
		s.cluster.cohorts = append(s.cluster.cohorts, cohort{pods: arrivals, victims: victims, belongings: belongings})
	}
	hasArrived := func(uid types.UID) bool {
		return slices.ContainsFunc(arrivals, func(pod *v1.Pod) bool { return pod.UID == uid })
	}
	return took, s.takeObservations(len(arrivals), hasArrived), nil
}

// takeObservations ends a command that had some measured pods. It returns what counts of the journal.
func (s *server) takeObservations(pods int, isMeasured func(types.UID) bool) (observations []observe.Observation) {
	s.arm.Journal.Drain(func(o observe.Observation) {
		if s.measurement != nil && (o.Pod == "" || isMeasured(o.Pod)) {
			observations = append(observations, s.measurement.count(o))
		}
	})
	if s.measurement != nil {
		s.measurement.pods += pods
	}
	return observations
}

func (s *server) decodePods(all []encoded) (decoded []*v1.Pod, err error) {
	for _, e := range all {
		o, err := e.decode()
		if err != nil {
			return nil, err
		}
		pod := o.(*v1.Pod)
		if err := s.checkTaken(pod); err != nil {
			return nil, err
		}
		decoded = append(decoded, pod)
	}
	return decoded, nil
}

// checkTaken refuses a pod that the scheduler would never take.
func (s *server) checkTaken(pod *v1.Pod) error {
	switch profiles := s.monitor.sched.Profiles; {
	case pod.Spec.NodeName != "":
		return fmt.Errorf("the measured pod %s names its node, so no scheduler would see it; take nodeName out of its template", pod.Name)
	case profiles[pod.Spec.SchedulerName] == nil:
		return fmt.Errorf("pod %s asks for the scheduler %s, and the configuration has only %v; make them agree",
			pod.Name, pod.Spec.SchedulerName, slices.Sorted(maps.Keys(profiles)))
	}
	return nil
}

// queue creates the pods of a warm-up or a turn.
func (s *server) queue(arrivals []*v1.Pod) error {
	if s.backlog != nil {
		s.backlog.hold()
		defer s.backlog.release(len(arrivals))
	}
	for _, pod := range arrivals {
		if err := s.cluster.put(pod); err != nil {
			return err
		}
	}
	return nil
}
