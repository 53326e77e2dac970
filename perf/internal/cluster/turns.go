package cluster

import (
	"math/rand/v2"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/observe"
)

// burstSize is how many pods an arm schedules in a turn. That takes about a fifth
// of a second: long enough for creating, scheduling and binding to overlap, and
// short enough for all arms to meet the same machine.
const burstSize = 50

// untimedLabel marks the pods that are not measured. It also gives them another
// signature than the measured ones, which so cannot join their batch.
const untimedLabel = "schedbench/untimed"

// podCluster is what taking turns needs of a cluster.
type podCluster interface {
	// schedule creates pods for an arm, and returns when all their work is done.
	schedule(arm int, pods []*v1.Pod) (stretch, []observe.Observation, error)
	remove(pods []*v1.Pod) error
	// collectIfDue is called before each turn.
	collectIfDue()
}

// turns has arms schedule a workload's pods in one cluster, a burst at a time.
//
// Every arm schedules its own copy of every burst. Only the copy of the burst's
// last arm stays, so each arm finds the cluster as full as the workload alone would
// have made it by then, and it never holds more pods than the workload has.
type turns struct {
	cluster podCluster
	arms    int
	pods    []*v1.Pod
	random  *rand.Rand
	room    apiobjects.Room
	// together is set if pods may wait for each other. One burst then has all that there is room for, and no pod comes alone.
	together bool

	// copies counts the bursts copied so far.
	copies int
	// placed are the pods in the cluster.
	placed []*v1.Pod
}

func (t *turns) burstSize() int {
	if t.together {
		return t.room.Together(len(t.pods))
	}
	return t.room.Together(burstSize)
}

// warmUp gives each arm a turn that is not measured.
func (t *turns) warmUp() error {
	for arm := range t.arms {
		if err := t.untimed(arm, t.pods[:min(t.burstSize(), len(t.pods))]); err != nil {
			return err
		}
	}
	return nil
}

// round has every arm schedule every pod once, and returns a tally for each arm.
func (t *turns) round() ([]tally, error) {
	tallies := make([]tally, t.arms)
	kept := 0
	for burst := range slices.Chunk(t.pods, t.burstSize()) {
		for _, arm := range t.random.Perm(t.arms) {
			if err := t.removeAfter(kept); err != nil {
				return nil, err
			}
			t.cluster.collectIfDue()
			if err := t.catchUp(arm, burst[0]); err != nil {
				return nil, err
			}
			if err := t.timed(arm, burst, &tallies[arm]); err != nil {
				return nil, err
			}
		}
		kept += t.room.Staying(len(burst))
	}
	return tallies, nil
}

// pass has one arm schedule every pod once with nothing in between, after calling start.
func (t *turns) pass(arm int, start func() error) (*tally, error) {
	if err := t.removeAfter(0); err != nil {
		return nil, err
	}
	if err := t.catchUp(arm, t.pods[0]); err != nil {
		return nil, err
	}
	if err := start(); err != nil {
		return nil, err
	}
	var all tally
	for burst := range slices.Chunk(t.pods, t.burstSize()) {
		if t.room.Tight() {
			if err := t.removeAfter(0); err != nil {
				return nil, err
			}
		}
		if err := t.timed(arm, burst, &all); err != nil {
			return nil, err
		}
	}
	return &all, nil
}

// catchUp has an arm schedule one pod, and so see what the others' turns and the
// deletions did to the nodes, which it would not have to in a cluster of its own.
func (t *turns) catchUp(arm int, pod *v1.Pod) error {
	if t.together {
		return nil
	}
	return t.untimed(arm, []*v1.Pod{pod})
}

func (t *turns) timed(arm int, burst []*v1.Pod, into *tally) error {
	pods := t.copy(burst)
	s, observations, err := t.cluster.schedule(arm, pods)
	t.placed = append(t.placed, pods...)
	into.stretches = append(into.stretches, s)
	for _, o := range observations {
		into.durations.Add(o)
	}
	return err
}

func (t *turns) untimed(arm int, burst []*v1.Pod) error {
	pods := t.copy(burst)
	for _, pod := range pods {
		metav1.SetMetaDataLabel(&pod.ObjectMeta, untimedLabel, "true")
	}
	if _, _, err := t.cluster.schedule(arm, pods); err != nil {
		return err
	}
	return t.cluster.remove(pods)
}

// removeAfter removes all but the first n of the placed pods.
func (t *turns) removeAfter(n int) error {
	surplus := t.placed[n:]
	t.placed = t.placed[:n]
	return t.cluster.remove(surplus)
}

// copy gives the pods names that no pod has had.
func (t *turns) copy(burst []*v1.Pod) []*v1.Pod {
	t.copies++
	pods := make([]*v1.Pod, len(burst))
	for i, pod := range burst {
		pods[i] = pod.DeepCopy()
		pods[i].Name = apiobjects.CopyName(pod.Name, "t"+strconv.Itoa(t.copies))
	}
	return pods
}
