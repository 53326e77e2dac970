package scheduler

import (
	"reflect"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

func scriptFor(t *testing.T, name string, pods int) *script {
	t.Helper()
	w, err := workload.Load(name)
	if err == nil {
		w, err = w.Resized(apiobjects.Size{Nodes: 4, WarmupPods: 3, Pods: pods})
	}
	if err != nil {
		t.Fatal(err)
	}
	objects, err := w.Objects()
	if err != nil {
		t.Fatal(err)
	}
	return newScript(objects, objects.Gangs(), 1, 0)
}

func TestTheClusterNeverHoldsMorePodsThanTheWorkloadHas(t *testing.T) {
	for _, pods := range []int{1, 2, 9, 1000} {
		s := scriptFor(t, "basic", pods)
		s.warmUp()
		for !s.steady() {
			next := s.fill
			if s.full() {
				next = s.trial
			}
			if turn := next(); len(turn.Pods) == 0 || turn.Resident+len(turn.Pods) > pods {
				t.Fatalf("%d pods: a turn adds %d to %d", pods, len(turn.Pods), turn.Resident)
			}
		}
		if turn := s.turn(2 * pods); s.position != len(turn.Pods) || turn.Resident+len(turn.Pods) != pods {
			t.Errorf("%d pods: the first timed turn adds %d to %d, and ends at %d", pods, len(turn.Pods), turn.Resident, s.position)
		}
	}
}

func TestChurnFollowsThePodsHoweverTheyAreCutIntoTurns(t *testing.T) {
	const pods = 200
	for _, perTurn := range []int{1, 8, 50} {
		s := scriptFor(t, "churn", pods)
		changes := 0
		for range pods / perTurn {
			turn := s.turn(perTurn)
			changes += len(turn.Changes)
			if turn.Changes[len(turn.Changes)-1].After != perTurn-1 {
				t.Fatalf("the last change of %d pods comes after %d", perTurn, turn.Changes[len(turn.Changes)-1].After)
			}
		}
		// 200 pods stand for a second, with 100 additions and deletions and 250 updates.
		if changes != 350 {
			t.Errorf("in turns of %d: %d changes", perTurn, changes)
		}
	}
}

func TestATurnIsTakenAgainWithTheSamePodsUnderNewNames(t *testing.T) {
	s := scriptFor(t, "mixed", 40)
	first := s.turn(turnPods)
	next := s.position
	names := map[string]bool{}
	for _, turn := range []command{first, s.again(first), s.again(first)} {
		for i, encodedPod := range turn.Pods {
			pod := decodePod(t, encodedPod)
			original := decodePod(t, first.Pods[i])
			names[pod.Name] = true
			if !reflect.DeepEqual(pod.Spec, original.Spec) {
				t.Errorf("%s differs from %s, which it repeats", pod.Name, original.Name)
			}
		}
	}
	if len(names) != 3*turnPods || s.position != next {
		t.Errorf("three turns had the names %v, and took the sequence from %d to %d", names, next, s.position)
	}
}

func decodePod(t *testing.T, e encoded) *v1.Pod {
	t.Helper()
	o, err := e.decode()
	if err != nil {
		t.Fatal(err)
	}
	return o.(*v1.Pod)
}
