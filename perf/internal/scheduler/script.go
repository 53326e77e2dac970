package scheduler

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

const (
	// setUpPods is how many pods a command holds before the measured turns.
	setUpPods = 32
	// trialPods are the last pods before the timed ones. They come in turns like those, and tell how long a pod takes.
	trialPods = 3 * turnPods
	// firstSpareLap is a pass over the workload's pods that no run reaches. The pods of repeated turns come from there on.
	firstSpareLap = 1 << 24
	// churnPodTime turns a churn's changes per second into changes per pod, so
	// that a slow arm meets no more of them than a fast one. It is about what a
	// pod takes under scheduler_perf.
	churnPodTime = 5 * time.Millisecond
)

// script writes the commands that every arm gets.
type script struct {
	objects *apiobjects.Set
	pods    apiobjects.Sequence
	// resident is how many measured pods stay on their nodes from turn to turn.
	resident int
	// position is that of the next pod in the sequence, and first that of the first timed one.
	position, first int
	// played counts the pods so far, and changed each churn's changes.
	played  int
	changed []int
	// repeated counts the turns that were taken again.
	repeated int
}

// newScript starts early enough in the sequence for the cluster to be steady at the position first.
func newScript(objects *apiobjects.Set, pods apiobjects.Sequence, first int) *script {
	return &script{
		objects:  objects,
		pods:     pods,
		resident: objects.Room.Staying(apiobjects.SchedulerResidents(pods.Len())),
		position: first - untimedPods(pods.Len()) - 1,
		first:    first,
		changed:  make([]int, len(objects.Churn)),
	}
}

// untimedPods is how many of a workload's measured pods come before the timed ones.
func untimedPods(pods int) int { return max(apiobjects.SchedulerResidents(pods), trialPods) }

// warmUp returns the command that starts a scheduler, and those that give it the pods that come before the measured ones.
func (s *script) warmUp() (first command, rest []command) {
	first.Step = start
	for _, namespace := range s.objects.Namespaces {
		first.Changes = append(first.Changes, change{Object: encode(namespace)})
	}
	for _, node := range s.objects.Nodes {
		first.Changes = append(first.Changes, change{Object: encode(node)})
	}
	var unbound []*v1.Pod
	for _, pod := range s.objects.WarmupPods {
		if pod.Spec.NodeName != "" {
			first.Changes = append(first.Changes, change{Object: encode(pod)})
		} else {
			unbound = append(unbound, pod)
		}
	}
	// The time to start ends with a binding, for which any pod will do.
	if len(unbound) > 0 {
		first.Pods = []encoded{encode(unbound[0])}
		unbound = unbound[1:]
	} else {
		first.Pods = []encoded{encode(s.pods.Pod(s.position))}
		first.PodLeaves = true
	}
	s.position++
	for chunk := range slices.Chunk(unbound, setUpPods) {
		c := command{Step: warmUp}
		for _, pod := range chunk {
			c.Pods = append(c.Pods, encode(pod))
		}
		rest = append(rest, c)
	}
	for chunk := range slices.Chunk(s.objects.PendingPods, setUpPods) {
		c := command{Step: warmUp}
		for _, pod := range chunk {
			c.Changes = append(c.Changes, change{Object: encode(pod)})
		}
		rest = append(rest, c)
	}
	return first, rest
}

// steady reports whether the next pod is a timed one.
func (s *script) steady() bool { return s.position >= s.first }

// full reports whether only the trial pods are left before the timed ones.
func (s *script) full() bool { return s.position >= s.first-trialPods }

// fill returns the next turn before the trial pods.
func (s *script) fill() command { return s.turn(min(setUpPods, s.first-trialPods-s.position)) }

// trial returns the next turn of trial pods.
func (s *script) trial() command { return s.turn(min(turnPods, s.first-s.position)) }

// again returns the latest turn once more: the same pods of the workload, under new names. The churn goes on.
func (s *script) again(latest command) command {
	next := s.position
	s.repeated++
	s.position += (firstSpareLap+2*s.repeated)*s.pods.Len() - len(latest.Pods)
	turn := s.turn(len(latest.Pods))
	s.position = next
	return turn
}

// turn returns the next pods, up to n, with the churn that falls among them.
// The cluster never holds more measured pods than the workload has.
func (s *script) turn(n int) command {
	c := command{Step: turn, Resident: s.resident, GiveWay: s.objects.Room.Tight()}
	for after := range min(s.objects.Room.Together(n), s.pods.Len()-s.resident) {
		c.Pods = append(c.Pods, encode(s.pods.Pod(s.position)))
		s.position++
		s.played++
		for i, churn := range s.objects.Churn {
			for ; time.Duration(s.changed[i]+1)*churn.Interval <= time.Duration(s.played)*churnPodTime; s.changed[i]++ {
				next := churn.Changes[s.changed[i]%len(churn.Changes)]
				c.Changes = append(c.Changes, change{encode(next.Object), next.Delete, after})
			}
		}
	}
	return c
}
