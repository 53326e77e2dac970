package plugin_test

import (
	"fmt"
	"testing"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/testguest"
)

// These tests are of a Filter that is right for every node that the scheduler asks about, and fails on the others.

// gpuLabels puts one node in five in a pool. Half of those have enough GPUs.
func gpuLabels(i int) map[string]string {
	if i%5 > 0 {
		return nil
	}
	return map[string]string{"pool": "gpu", "gpus": fmt.Sprint(8 - i%10)}
}

func TestAFaultOnANodeThatIsNeverAskedAboutCostsThePodNothing(t *testing.T) {
	rust := func(t *testing.T) string { return testguest.Rust(t, "probe") }
	inGo := func(*testing.T) string { return probeGuest() }
	for name, c := range map[string]struct {
		probe func(*testing.T) string
		order string
		// faults is 0 where the SDK can recover. Otherwise the host learns from the first.
		faults uint64
	}{"a panic in Go": {inGo, "gpus", 0}, "an exit in Go": {inGo, "gpus or exit", 1}, "a panic in Rust": {rust, "gpus", 1}} {
		t.Run(name, func(t *testing.T) {
			cluster := startAfterDefaults(t, argsFor(c.probe(t), ""), labelledNodes(200, gpuLabels))
			for i := range 12 {
				pod := newPod(fmt.Sprint("pod-", i))
				if i >= 4 { // The first make the scans regular, so that the next window comes with PreFilter.
					pod.Annotations["Filter"] = c.order
					pod.Spec.NodeSelector = map[string]string{"pool": "gpu"}
				}
				cluster.create(pod)
				if node := cluster.awaitBound(pod.Name); i >= 4 && node[len(node)-1] != '0' {
					t.Errorf("%s is on %s", pod.Name, node)
				}
				cluster.awaitEvent("Successfully assigned default/" + pod.Name + " ")
			}
			if failed := cluster.failedAttempts(); len(failed) > 0 || cluster.guest.Faults() != c.faults {
				t.Errorf("there were %d faults, and these attempts failed: %q", cluster.guest.Faults(), failed)
			}
		})
	}
}

func gpuWorld(t *testing.T) *world {
	w := newWorld(t)
	for _, node := range labelledNodes(40, gpuLabels) {
		w.setNode(node.(*v1.Node))
	}
	return w
}

func TestACloneKeepsItsChangesAfterAFaultInAWindow(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		w := gpuWorld(t)
		p := w.load(argsFor(probe, ""))
		pod := newPod("p", "Filter", "gpus or exit")
		state, nodes := w.begin(p, pod)
		clone := state.Clone()
		p.PreFilterExtensions().AddPod(w.ctx, clone, pod, must(framework.NewPodInfo(newPod("nominated"))), nodes[5])
		for i := 5; i < len(nodes); i += 10 {
			wantStatus(t, "the cycle", p.Filter(w.ctx, state, pod, nodes[i]), "Unschedulable: too few GPUs, p/0")
		}
		wantStatus(t, "its clone", p.Filter(w.ctx, clone, pod, nodes[5]), "Unschedulable: too few GPUs, p/1")
		if p.Faults() != 1 {
			t.Errorf("there were %d faults, want the window's", p.Faults())
		}
	})
}

func TestAFaultOnANodeThatIsAskedAboutFailsThePodAndLeavesWindowsOn(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		w := gpuWorld(t)
		p := w.load(argsFor(probe, ""))
		filter := func(pod *v1.Pod, positions ...int) (last *fwk.Status) {
			state, nodes := w.begin(p, pod)
			for _, i := range positions {
				last = p.Filter(w.ctx, state, pod, nodes[i])
			}
			return last
		}
		if status := filter(newPod("p", "Filter", "gpus"), 0, 10, 20, 21); !status.IsError() {
			t.Errorf("the node without the label gave %s", describe(status))
		}
		before := p.Stats().GuestCalls
		filter(newPod("next"), 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19)
		if calls := p.Stats().GuestCalls - before; calls > 10 {
			t.Errorf("the next pod took %d calls for 20 nodes", calls)
		}
	})
}
