package scheduler

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// randomGangs returns pods in gangs of up to 9, mixed up. Each pod's label "gang" has its gang's index.
func randomGangs(random *rand.Rand) (pods []*v1.Pod, gangs [][]int) {
	var members []int
	gangs = make([][]int, 1+random.IntN(30))
	for gang := range gangs {
		members = append(members, slices.Repeat([]int{gang}, 1+random.IntN(9))...)
	}
	random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
	for i, gang := range members {
		name := fmt.Sprint("pod-", i)
		pods = append(pods, &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{"gang": strconv.Itoa(gang)}}})
		gangs[gang] = append(gangs[gang], i)
	}
	return pods, gangs
}

func gangOf(pod *v1.Pod) int {
	gang, _ := strconv.Atoi(pod.Labels["gang"])
	return gang
}

func TestGangsComeWholeAndNeverMeetThemselves(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		pods, gangs := randomGangs(random)
		s := newScript(&apiobjects.Set{Pods: pods}, apiobjects.Gangs{Measured: gangs}, seed, random.IntN(500))
		c, err := newCluster(t.Context(), false)
		if err != nil {
			t.Fatal(err)
		}
		take := func(turn command) {
			if _, err := c.prepare(turn); err != nil {
				t.Fatal(err)
			}
			var arrivals []*v1.Pod
			for _, pod := range turn.Pods {
				arrivals = append(arrivals, decodePod(t, pod))
			}
			c.cohorts = append(c.cohorts, cohort{pods: arrivals})
			present := map[int]int{}
			for _, cohort := range c.cohorts {
				for _, pod := range cohort.pods {
					present[gangOf(pod)]++
				}
			}
			for gang, members := range present {
				if members != len(gangs[gang]) {
					t.Fatalf("seed %d: the cluster has %d pods of a gang of %d", seed, members, len(gangs[gang]))
				}
			}
		}
		start, _ := s.warmUp()
		take(start)
		for !s.full() {
			take(s.fill())
		}
		for !s.steady() {
			take(s.trial())
		}
		if s.position != s.first {
			t.Errorf("seed %d: timing starts at %d, not %d", seed, s.position, s.first)
		}
		for range 2 * len(gangs) {
			turn := s.turn(turnPods)
			take(turn)
			if random.IntN(3) == 0 {
				take(s.again(turn))
			}
		}
	}
}

// quorumScheduler answers probes. It binds the pods of a gang while the cluster has enough of them.
type quorumScheduler struct {
	t      *testing.T
	quorum func(gang int) int
	pods   []*v1.Pod
}

func (q *quorumScheduler) ask(c command) (bound []types.UID, err error) {
	for _, change := range c.Changes {
		pod := decodePod(q.t, change.Object)
		q.pods = slices.DeleteFunc(q.pods, func(other *v1.Pod) bool { return other.UID == pod.UID })
		if !change.Delete {
			q.pods = append(q.pods, pod)
		}
	}
	members := map[int]int{}
	for _, pod := range q.pods {
		members[gangOf(pod)]++
	}
	for _, pod := range q.pods {
		if pod.Spec.NodeName == "" && members[gangOf(pod)] >= q.quorum(gangOf(pod)) {
			pod.Spec.NodeName = "node"
			bound = append(bound, pod.UID)
		}
	}
	return bound, nil
}

func TestAProberFindsGangsHoweverTheyAreMixed(t *testing.T) {
	for seed := range uint64(50) {
		pods, gangs := randomGangs(rand.New(rand.NewPCG(seed, 0)))
		objects := &apiobjects.Set{Pods: pods}
		// With a quorum of just over half, the others of a gang are left over at first.
		for _, quorum := range []func(int) int{func(gang int) int { return len(gangs[gang]) }, func(gang int) int { return len(gangs[gang])/2 + 1 }} {
			p := prober{ask: (&quorumScheduler{t: t, quorum: quorum}).ask, objects: objects, pods: pods}
			if err := p.run(objects.Gangs().Measured); err != nil {
				t.Fatal(err)
			}
			found := slices.SortedFunc(slices.Values(p.gangs), func(a, b []int) int { return gangOf(pods[a[0]]) - gangOf(pods[b[0]]) })
			if !slices.EqualFunc(found, gangs, slices.Equal) {
				t.Fatalf("seed %d: found %v, want %v", seed, found, gangs)
			}
		}
	}
}
