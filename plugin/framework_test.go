package plugin_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
	"github.com/schedbench/schedbench/plugin/testdata/rules"
)

// These tests are about what the scheduler makes of the plugin's answers. Most run on
// synctest's clock, where settle returns as soon as the scheduler has nothing left to do.

func settle() { time.Sleep(30 * time.Second) }

// slotNode has room for so many pods, by Kubernetes' rule and by package rules'.
func slotNode(name string, slots int, labels ...string) *v1.Node {
	node := newNode(name)
	node.Labels = map[string]string{"slots": fmt.Sprint(slots)}
	for pair := range slices.Chunk(labels, 2) {
		node.Labels[pair[0]] = pair[1]
	}
	node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: *resource.NewQuantity(int64(slots), resource.DecimalSI)}
	return node
}

func withPriority(pod *v1.Pod, priority int32) *v1.Pod {
	pod.Spec.Priority = &priority
	return pod
}

func withApp(pod *v1.Pod, app string) *v1.Pod {
	pod.Labels = map[string]string{"app": app}
	return pod
}

// stubbed is an upstream guest that only scores. Like those of upstream's SDK, it has a stub for every other point.
func stubbed(t *testing.T) string {
	exports := []export{{"score", i64, constI64(7 << 32)}, {"postfilter", i64, constI64(0)}, {"permit", i64, constI64(0)}, {"unreserve", 0, nil}, {"postbind", 0, nil}}
	for _, name := range strings.Fields("prefilter addpod removepod filter prescore normalizescore reserve prebind bind") {
		exports = append(exports, export{name, i32, constI32(0)})
	}
	return assemble(t, []string{"get_config"}, "", exports...)
}

func without(args plugin.Args, point string) plugin.Args {
	args.ExtensionPoints = slices.DeleteFunc(plugin.ExtensionPoints(), func(name string) bool { return name == point })
	return args
}

func TestUpstreamPostFilterWithNoNominationLeavesPreemptionOn(t *testing.T) {
	for name, path := range map[string]string{"a stub": stubbed(t), "no plain stub": assemble(t, nil, "", export{"postfilter", i64, opGetGlobal})} {
		synctest.Test(t, func(t *testing.T) {
			c := startWithGuest(t, without(argsFor(path, ""), "Bind"), slotNode("node", 1), onNode("victim", "node"))
			c.create(withPriority(newPod("important"), 1))
			settle()
			if c.pod("victim") != nil || c.pod("important").Spec.NodeName != "node" {
				t.Errorf("with %s before DefaultPreemption, nothing was preempted", name)
			}
		})
	}
}

func TestUpstreamPreBindStubCostsNoAPIWrite(t *testing.T) {
	for path, want := range map[string]int{stubbed(t): 0, assemble(t, nil, "", export{"prebind", i32, code(opGetGlobal, opDrop, constI32(0))}): 1} {
		synctest.Test(t, func(t *testing.T) {
			c := startWithGuest(t, without(argsFor(path, ""), "Bind"), slotNode("node", 1))
			c.create(newPod("p"))
			settle()
			writes := 0
			for _, action := range c.client.Actions() {
				if action.Matches("patch", "pods") {
					writes++
				}
			}
			if writes != want || c.pod("p").Spec.NodeName == "" {
				t.Errorf("the pod is on %q after %d writes of its status, want %d", c.pod("p").Spec.NodeName, writes, want)
			}
		})
	}
}

func TestUpstreamBindStubLeavesThePodToTheNextBinder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startWithGuest(t, argsFor(stubbed(t), ""), slotNode("node", 1))
		c.create(newPod("p"))
		settle()
		if c.pod("p").Spec.NodeName == "" {
			t.Error("the pod is not bound")
		}
	})
}

func TestPodGroupPreemptionEvictsThePodThatBlocksFromAnotherNode(t *testing.T) {
	enablePodGroups(t)
	args := argsFor(probeGuest(), "rules-filter")
	synctest.Test(t, func(t *testing.T) {
		// Only "free" has room. Its rack has a pod of the same app, which preemption tries to spare first.
		objects := []runtime.Object{withPriority(withApp(onNode("blocker", "full-0"), "a"), 3),
			withPriority(onNode("bystander-1", "full-1"), 1), withPriority(onNode("bystander-2", "full-2"), 2)}
		for i := range 3 {
			objects = append(objects, slotNode(fmt.Sprint("full-", i), 0, "rack", "1"))
		}
		c := startWithGuest(t, args, append(objects, slotNode("free", 1, "rack", "1"))...)
		c.createGang(withPriority(withApp(newPod("member", rules.AloneInRack, "yes"), "a"), 10))
		settle()
		left := slices.DeleteFunc(strings.Fields("blocker bystander-1 bystander-2"), func(name string) bool { return c.pod(name) == nil })
		if got := strings.Join(left, " "); got != "bystander-1 bystander-2" || c.pod("member").Spec.NodeName != "free" {
			t.Errorf("the pods left are %q, and the gang is on %q", got, c.pod("member").Spec.NodeName)
		}
	})
}

func TestFilterSeesOnlyTheNodesThatPreFilterNamed(t *testing.T) {
	args := argsFor(probeGuest(), "rules")
	synctest.Test(t, func(t *testing.T) {
		var nodes []runtime.Object
		for i := range 60 {
			nodes = append(nodes, slotNode(fmt.Sprint("node-", i), 0))
		}
		c := startWithGuest(t, args, nodes...)
		// The guest fails once it has seen any other node. The first pods make the host expect long scans.
		c.create(newPod("a"), newPod("b"), newPod("c"), newPod("pooled", rules.Pool, "7"))
		settle()
		if condition := c.pod("pooled").Status.Conditions[0]; condition.Reason != v1.PodReasonUnschedulable || strings.Count(condition.Message, "7 []") != 6 {
			t.Errorf("the pod was not filtered on exactly the 6 nodes of its pool: %s", condition.Message)
		}
	})
}

func TestRunFilterPluginsCountsNominatedPods(t *testing.T) {
	args := argsFor(probeGuest(), "rules")
	synctest.Test(t, func(t *testing.T) {
		c := startWithGuest(t, args, slotNode("node-0", 1), slotNode("node-1", 1), onNode("a", "node-0"), onNode("b", "node-1"))
		var nominated []string
		for _, name := range []string{"first", "second"} {
			c.create(withPriority(newPod(name, rules.Rescue, "yes"), 1))
			settle()
			nominated = append(nominated, c.pod(name).Status.NominatedNodeName)
		}
		slices.Sort(nominated)
		if !slices.Equal(nominated, []string{"node-0", "node-1"}) {
			t.Errorf("two pods are nominated to %q, which have room for one each", nominated)
		}
	})
}

func TestUpstreamGuestWithReserveSchedulesALargeGang(t *testing.T) {
	size := 1000
	if raceDetector || testing.Short() {
		size = 300 // Kubernetes takes time in the square of a gang's size.
	}
	enablePodGroups(t)
	synctest.Test(t, func(t *testing.T) {
		c := startWithGuest(t, without(argsFor(counter(t), ""), "Bind"), slotNode("node", size))
		var gang []*v1.Pod
		for i := range size {
			gang = append(gang, newPod(fmt.Sprint("member-", i)))
		}
		c.createGang(gang...)
		settle()
		if unbound := slices.DeleteFunc(gang, func(pod *v1.Pod) bool { return c.pod(pod.Name).Spec.NodeName != "" }); len(unbound) > 0 {
			t.Errorf("%d pods are not bound: %v", len(unbound), c.pod(unbound[0].Name).Status.Conditions)
		}
	})
}

func TestWhatRemovePodKeptLastsUntilItChanges(t *testing.T) {
	w := newWorld(t, slotNode("node-0", 0), slotNode("node-1", 0))
	for i := range 4 {
		w.bind(newPod(fmt.Sprint("victim-", i)), fmt.Sprint("node-", i%2))
	}
	p := w.load(argsFor(probeGuest(), "rules"))
	pod := newPod("p")
	state, nodes := w.begin(p, pod)
	// Two of preemption's workers take turns. The guest keeps the node and the remaining
	// pod in RemovePod, and in Filter reads parts of them that it has not read before.
	var states []fwk.CycleState
	var copies []fwk.NodeInfo
	for _, node := range nodes {
		clone := state.Clone()
		victim := node.GetPods()[0]
		node = node.Snapshot()
		check(t, node.RemovePod(w.logger, victim.GetPod()))
		wantStatus(t, "RemovePod", p.PreFilterExtensions().RemovePod(w.ctx, clone, pod, victim, node), "Success")
		states = append(states, clone)
		copies = append(copies, node)
	}
	for i, node := range copies {
		// The kept pod leaves the copy, but it is still on the node.
		check(t, node.RemovePod(w.logger, node.GetPods()[0].GetPod()))
		if status := p.Filter(w.ctx, states[i], pod, node); !strings.HasSuffix(status.Message(), "after "+node.Node().Name+"map[]map[]") {
			t.Errorf("Filter gave %s", describe(status))
		}
	}
}

func TestAGuestWithoutPostFilterLetsAStaleNominationBeCleared(t *testing.T) {
	guests := map[string]plugin.Args{"SDK": argsFor(builtIn("NodeNumber"), ""), "Upstream": argsFor(stubbed(t), "")}
	// DefaultPreemption leaves the nomination of a pod that may not preempt, and a guest must not change that either.
	for want, disabled := range map[string][]configv1.Plugin{"": {{Name: "DefaultPreemption"}, {Name: "DynamicResources"}}, "node": nil} {
		for _, names := range [][]string{{}, {"SDK"}, {"SDK", "Upstream"}} {
			synctest.Test(t, func(t *testing.T) {
				profile, registry := guestProfile(guests, names...)
				profile.Plugins.MultiPoint.Disabled = disabled
				c := startCluster(t, profile, registry, slotNode("node", 0))
				pod := newPod("p")
				pod.Spec.PreemptionPolicy = new(v1.PreemptNever)
				pod.Status.NominatedNodeName = "node"
				c.create(pod)
				settle()
				if got := c.pod("p").Status.NominatedNodeName; got != want {
					t.Errorf("with the guests %v and without %v, the pod is nominated to %q, want %q", names, disabled, got, want)
				}
			})
		}
	}
}

func TestUpstreamEmptyNormalizedScoresChangeNothing(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	scores := fwk.NodeScoreList{{Name: "b", Score: 1}, {Name: "a", Score: 2}}
	p := w.load(argsFor(setting(t, "result.normalized_score_list", "{}", export{"normalizescore", i32, constI32(0)}), ""))
	status := p.ScoreExtensions().NormalizeScore(w.ctx, framework.NewCycleState(), newPod("p"), scores)
	if got := fmt.Sprint(describe(status), " ", scores); got != "Success [{b 1} {a 2}]" {
		t.Errorf("got %s", got)
	}
}
