package cluster

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
)

// scriptedCluster binds pods on a clock of its own, and fails the test if they do not fit or repeat a name.
type scriptedCluster struct {
	*testing.T
	capacity int
	// cost and garbage are what a pod takes and leaves in an arm.
	cost    func(arm, index int) time.Duration
	garbage func(arm int) uint64

	now time.Time
	// present has the index in the workload of each pod in the cluster.
	present map[string]int
	named   map[string]bool
	// order has the arm of each timed turn, and last that of the last turn of any kind.
	order []int
	last  int
}

func newTurns(t *testing.T, arms, pods int) (*turns, *scriptedCluster) {
	c := &scriptedCluster{
		T: t, capacity: pods, present: map[string]int{}, named: map[string]bool{},
		cost: func(int, int) time.Duration { return time.Millisecond }, garbage: func(int) uint64 { return 0 },
	}
	all := make([]*v1.Pod, pods)
	for i := range all {
		all[i] = &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("pod-", i)}}
	}
	return &turns{cluster: c, arms: arms, pods: all, random: rand.New(rand.NewPCG(1, 2))}, c
}

func (c *scriptedCluster) schedule(arm int, pods []*v1.Pod) (s stretch, observations []observe.Observation, err error) {
	s.start = c.now
	timed := pods[0].Labels[untimedLabel] == ""
	if timed {
		c.order = append(c.order, arm)
		if c.last != arm {
			c.Errorf("arm %d was timed right after a pod of arm %d", arm, c.last)
		}
	}
	c.last = arm
	for _, pod := range pods {
		index, err := strconv.Atoi(pod.Name[strings.LastIndexByte(pod.Name, '-')+1:])
		if err != nil || c.named[pod.Name] || !strings.HasPrefix(pod.Name, "pod-") || len(c.present) == c.capacity {
			c.Fatalf("%s came to a cluster of %d pods; its name was used before: %t", pod.Name, len(c.present), c.named[pod.Name])
		}
		if found := slices.Sorted(maps.Values(c.present)); timed && (len(found) != index || len(slices.Compact(found)) != index) {
			c.Fatalf("%s found the pods %v, not one of each before it", pod.Name, found)
		}
		c.named[pod.Name] = true
		c.present[pod.Name] = index
		took := c.cost(arm, index)
		if !timed {
			took = time.Hour
		}
		observations = append(observations,
			observe.Observation{Series: "Filter", Took: took}, observe.Observation{Series: observe.Scheduling, Pod: types.UID(pod.Name), Took: took})
		c.now = c.now.Add(took)
		s.binds, s.garbage = append(s.binds, c.now), s.garbage+c.garbage(arm)
	}
	s.end, s.after.process = c.now, observe.Process{CPU: 2 * c.now.Sub(s.start), Bytes: s.garbage}
	return s, observations, nil
}

func (c *scriptedCluster) remove(pods []*v1.Pod) error {
	for _, pod := range pods {
		if _, ok := c.present[pod.Name]; !ok {
			c.Fatalf("%s was removed twice", pod.Name)
		}
		delete(c.present, pod.Name)
	}
	c.now = c.now.Add(time.Hour)
	return nil
}

func (c *scriptedCluster) collectIfDue() { c.now = c.now.Add(time.Hour) }

func assertValue(t *testing.T, sample results.Sample, unit string, want float64) {
	t.Helper()
	if got, _ := sample.Value(unit); math.Abs(got/want-1) > 1e-6 {
		t.Errorf("%s is %g, want %g", unit, got, want)
	}
}

func TestEachArmIsBilledItsOwnPodsAndGarbage(t *testing.T) {
	// The last burst is a short one. A single pod is slow, and only in the second arm.
	const pods, rare, megabyte = 2*burstSize + 25, 77, 1 << 20
	turns, cluster := newTurns(t, 3, pods)
	cluster.cost = func(arm, index int) time.Duration {
		if arm == 1 && index == rare {
			return (1 + pods) * time.Millisecond
		}
		return time.Millisecond
	}
	cluster.garbage = func(arm int) uint64 { return []uint64{megabyte, megabyte, 4 * megabyte}[arm] }
	price := pacing.Price{Wall: 100 * time.Millisecond, CPU: 200 * time.Millisecond, Bytes: 100 * megabyte}
	if err := turns.warmUp(); err != nil {
		t.Fatal(err)
	}
	for range 3 {
		tallies, err := turns.round()
		if err != nil {
			t.Fatal(err)
		}
		for arm, milliseconds := range []float64{1 + 1, 2 + 1, 1 + 4} {
			sample, err := tallies[arm].sample(&observe.Arm{}, price)
			if err != nil || sample.Pods != pods || sample.Scheduling.Count != pods || sample.Points[0].Count != pods || !slices.IsSorted(sample.BindTimes) {
				t.Fatalf("arm %d has %+v, and %v", arm, sample, err)
			}
			assertValue(t, sample, results.UnitThroughput, 1000/milliseconds)
			assertValue(t, sample, results.UnitCPUPerPod, 2e6*milliseconds)
			assertValue(t, sample, results.UnitBytesPerPod, float64(cluster.garbage(arm)))
		}
	}
}

func TestArmsTakeTurnsInEveryOrderAlike(t *testing.T) {
	const arms, rounds = 3, 600
	turns, cluster := newTurns(t, arms, 1)
	for range rounds {
		if _, err := turns.round(); err != nil {
			t.Fatal(err)
		}
	}
	orders := map[[arms]int]int{}
	for order := range slices.Chunk(cluster.order, arms) {
		orders[[arms]int(order)]++
	}
	for order, count := range orders {
		// One standard deviation is 9.
		if len(orders) != 6 || !slices.Equal(slices.Sorted(slices.Values(order[:])), []int{0, 1, 2}) || count < 70 || count > 130 {
			t.Errorf("the order %v came %d times in %d, among %d orders", order, count, rounds, len(orders))
		}
	}
}

func TestAPassHasOnlyOneArmsPods(t *testing.T) {
	const pods = burstSize + 1
	turns, cluster := newTurns(t, 2, pods)
	for arm := range 2 {
		var started time.Time
		all, err := turns.pass(arm, func() error { started = cluster.now; return nil })
		if took := cluster.now.Sub(started); err != nil || len(all.durations.Of("Filter")) != pods || took != pods*time.Millisecond {
			t.Errorf("the pass of arm %d took %s for %d pods, and gave %v", arm, took, len(all.durations.Of("Filter")), err)
		}
	}
}

func TestPodsThatMayWaitForEachOtherComeInOneBurst(t *testing.T) {
	const pods = 2*burstSize + 25
	turns, cluster := newTurns(t, 1, pods)
	turns.together = true
	if err := turns.warmUp(); err != nil {
		t.Fatal(err)
	}
	tallies, err := turns.round()
	if err != nil {
		t.Fatal(err)
	}
	if stretches := len(tallies[0].stretches); stretches != 1 || len(cluster.named) != 2*pods {
		t.Errorf("%d pods came in all, and the measured ones in %d bursts", len(cluster.named), stretches)
	}
}
