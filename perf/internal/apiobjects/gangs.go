package apiobjects

import (
	"slices"

	v1 "k8s.io/api/core/v1"
)

// Gangs says which of a set's pods have to come together, because they wait for each other or share
// a belonging. Each gang is a list of indexes, and a pod that needs no other is a gang of one.
type Gangs struct {
	// Warmup has those of WarmupPods that have no node, in an order in which they can be scheduled.
	Warmup [][]int
	// Measured has all of Pods.
	Measured [][]int
}

// Gangs returns those that show in the objects. What a plugin makes of a pod's labels does not.
func (s *Set) Gangs() Gangs {
	isBound := func(gang []int) bool { return s.WarmupPods[gang[0]].Spec.NodeName != "" }
	return Gangs{Warmup: slices.DeleteFunc(s.gangsOf(s.WarmupPods), isBound), Measured: s.gangsOf(s.Pods)}
}

// tie is something that several pods can have in common.
type tie struct {
	namespace, podGroup string
	belonging           Object
}

func (s *Set) ties(pod *v1.Pod) (ties []tie) {
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil && pod.Spec.NodeName == "" {
		ties = append(ties, tie{namespace: pod.Namespace, podGroup: *group.PodGroupName})
	}
	for _, belonging := range s.Belongings[pod.UID] {
		ties = append(ties, tie{belonging: belonging})
	}
	return ties
}

// gangsOf puts the pods that are tied to each other, directly or not, into one gang. Gangs are in the order of their first pods.
func (s *Set) gangsOf(pods []*v1.Pod) (gangs [][]int) {
	tied := map[tie][]int{}
	for i, pod := range pods {
		for _, t := range s.ties(pod) {
			tied[t] = append(tied[t], i)
		}
	}
	placed := make([]bool, len(pods))
	for first := range pods {
		if placed[first] {
			continue
		}
		placed[first] = true
		gang := []int{first}
		for next := 0; next < len(gang); next++ {
			for _, t := range s.ties(pods[gang[next]]) {
				for _, i := range tied[t] {
					if !placed[i] {
						placed[i] = true
						gang = append(gang, i)
					}
				}
				delete(tied, t)
			}
		}
		slices.Sort(gang)
		gangs = append(gangs, gang)
	}
	return gangs
}

// Pick returns the pods of a gang.
func Pick(pods []*v1.Pod, gang []int) []*v1.Pod {
	picked := make([]*v1.Pod, len(gang))
	for i, index := range gang {
		picked[i] = pods[index]
	}
	return picked
}
