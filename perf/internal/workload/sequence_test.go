package workload

import (
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

func TestAnyLapOfASequenceHoldsEachPodOnceUnderANewName(t *testing.T) {
	pods := objectsOf(t, "basic", apiobjects.Size{Nodes: 1, Pods: 37}).Pods
	sequence := apiobjects.NewSequence(pods, 1)
	identities := map[string]bool{}
	for start := -2*len(pods) - 5; start < 2*len(pods); start += len(pods) {
		indexes := map[string]bool{}
		for i := range pods {
			pod := sequence.Pod(start + i)
			if identities[pod.Name] || identities[string(pod.UID)] || !strings.HasPrefix(pod.Name, "pod-") || strings.Contains(pod.Name, "--") {
				t.Fatalf("position %d is %s, %s", start+i, pod.Name, pod.UID)
			}
			identities[pod.Name] = true
			identities[string(pod.UID)] = true
			indexes[pod.Name[strings.LastIndex(pod.Name, "-"):]] = true
		}
		if len(indexes) != len(pods) {
			t.Errorf("the lap from %d has %d of %d pods", start, len(indexes), len(pods))
		}
	}
}

func TestEveryPodHasTheSameChanceToComeFirst(t *testing.T) {
	pods := objectsOf(t, "basic", apiobjects.Size{Nodes: 1, Pods: 25}).Pods
	const each = 400
	first := map[string]int{}
	for seed := range uint64(each * len(pods)) {
		first[apiobjects.NewSequence(pods, seed).Pod(0).Name]++
	}
	for name, count := range first {
		if len(first) != len(pods) || count < each*8/10 || count > each*12/10 {
			t.Errorf("%s came first %d times, want about %d, and %d pods ever did", name, count, each, len(first))
		}
	}
}
