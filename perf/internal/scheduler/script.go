package scheduler

import (
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

const (
	// setUpPods is how many pods a command holds before the measured turns.
	setUpPods = 32
	// trialPods are the last pods before the timed ones. They come in turns like those, and tell how long a pod takes.
	trialPods = 3 * turnPods
	// firstSpareLap is a pass over the workload's pods that no run reaches. The pods of repeated turns come from there on.
	firstSpareLap = 1 << 24
)

// script writes the commands that every arm gets. A command holds whole gangs.
type script struct {
	objects *apiobjects.Set
	gangs   apiobjects.Gangs
	pods    apiobjects.Sequence
	// resident is how many measured pods stay on their nodes from turn to turn.
	resident int
	// position is that of the next pod in the sequence, firstTrial that of the first trial pod, and first that of the first timed one.
	position, firstTrial, first int
	// played counts the pods so far, and changed each churn's changes.
	played  int
	changed []int
	// repeated counts the turns that were taken again.
	repeated int
}

// newScript starts early enough in the sequence for the cluster to be steady at the gang with the position first.
func newScript(objects *apiobjects.Set, gangs apiobjects.Gangs, seed uint64, first int) *script {
	pods := apiobjects.NewGangSequence(objects.Pods, gangs.Measured, seed)
	first = pods.GangStart(first)
	firstUntimed := pods.GangStart(first - untimedPods(pods.Len()))
	return &script{
		objects:    objects,
		gangs:      gangs,
		pods:       pods,
		resident:   objects.Room.Staying(apiobjects.SchedulerResidents(pods.Len())),
		position:   pods.GangStart(firstUntimed - 1),
		firstTrial: pods.GangStart(first - trialPods),
		first:      first,
		changed:    make([]int, len(objects.Churn)),
	}
}

// untimedPods is how many of a workload's measured pods come before the timed ones.
func untimedPods(pods int) int { return max(apiobjects.SchedulerResidents(pods), trialPods) }

// startWith returns the command that starts a scheduler on a workload's objects, without any pod that it has to place.
func startWith(objects *apiobjects.Set) command {
	c := command{Step: start, Devices: hasDevices(objects)}
	add := func(o apiobjects.Object) { c.Changes = append(c.Changes, change{Object: encode(o)}) }
	for _, namespace := range objects.Namespaces {
		add(namespace)
	}
	for _, node := range objects.Nodes {
		add(node)
	}
	comesLater := map[apiobjects.Object]bool{}
	for _, belongings := range objects.Belongings {
		for _, belonging := range belongings {
			comesLater[belonging] = true
		}
	}
	for _, other := range objects.Others {
		if !comesLater[other] {
			add(other)
		}
	}
	for _, pod := range objects.WarmupPods {
		if pod.Spec.NodeName != "" {
			add(pod)
		}
	}
	return c
}

func hasDevices(objects *apiobjects.Set) bool {
	return slices.ContainsFunc(objects.Others, func(o apiobjects.Object) bool {
		_, isClass := o.(*resourcev1.DeviceClass)
		return isClass
	})
}

// belongingsOf returns those of some measured pods, each once.
func belongingsOf(objects *apiobjects.Set, pods []*v1.Pod) (all []apiobjects.Object) {
	for _, pod := range pods {
		for _, belonging := range objects.Belongings[pod.UID] {
			if !slices.Contains(all, belonging) {
				all = append(all, belonging)
			}
		}
	}
	return all
}

// addPods gives a command the sequence's pods up to a position, with their belongings.
func (s *script) addPods(c *command, end int) {
	var originals []*v1.Pod
	for ; s.position < end; s.position++ {
		c.Pods = append(c.Pods, encode(s.pods.Pod(s.position)))
		originals = append(originals, s.pods.Original(s.position))
	}
	for _, belonging := range belongingsOf(s.objects, originals) {
		c.Belongings = append(c.Belongings, encode(belonging))
	}
}

// warmUp returns the command that starts a scheduler, and those that give it the pods that come before the measured ones.
func (s *script) warmUp() (first command, rest []command) {
	first = startWith(s.objects)
	first.Orderly = first.Devices || len(s.objects.Belongings) > 0 || len(s.gangs.Measured) < len(s.objects.Pods)
	// The time to start ends with a binding, for which any pod will do.
	if len(s.gangs.Warmup) == 0 {
		s.addPods(&first, s.pods.GangEnd(s.position))
		first.PodLeaves = true
	} else {
		s.position = s.pods.GangEnd(s.position)
	}
	c := &first
	for i, gang := range s.gangs.Warmup {
		if i == 1 || i > 1 && len(c.Pods) >= setUpPods {
			rest = append(rest, command{Step: warmUp})
			c = &rest[len(rest)-1]
		}
		for _, pod := range apiobjects.Pick(s.objects.WarmupPods, gang) {
			c.Pods = append(c.Pods, encode(pod))
		}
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
func (s *script) full() bool { return s.position >= s.firstTrial }

// fill returns the next turn before the trial pods.
func (s *script) fill() command { return s.turn(min(setUpPods, s.firstTrial-s.position)) }

// trial returns the next turn of trial pods.
func (s *script) trial() command { return s.turn(min(turnPods, s.first-s.position)) }

// again returns the latest turn once more: the same pods of the workload, under new names. The churn goes on.
func (s *script) again(latest command) command {
	next := s.position
	s.repeated++
	s.position += (firstSpareLap+2*s.repeated)*s.pods.Len() - len(latest.Pods)
	turn := s.turn(len(latest.Pods))
	turn.Repeat = true
	s.position = next
	return turn
}

// turn returns the next pods, with the churn that falls among them. They are n at most, and
// the rest of the last one's gang. The cluster never holds more measured pods than the workload has.
func (s *script) turn(n int) command {
	c := command{Step: turn, GiveWay: s.objects.Room.Tight()}
	n = min(s.objects.Room.Together(n), s.pods.Len()-s.resident)
	s.addPods(&c, s.pods.GangEnd(s.position+n-1))
	c.Resident = min(s.resident, s.pods.Len()-len(c.Pods))
	for after := range c.Pods {
		s.played++
		for i, churn := range s.objects.Churn {
			for ; time.Duration(s.changed[i]+1)*churn.Interval <= time.Duration(s.played)*apiobjects.PodTime; s.changed[i]++ {
				next := encodeChange(churn.Changes[s.changed[i]%len(churn.Changes)].Renewed(uuid.NewUUID()))
				next.After = after
				c.Changes = append(c.Changes, next)
			}
		}
	}
	return c
}
