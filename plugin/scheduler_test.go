package plugin_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/schedbench/schedbench/plugin"
)

func TestSchedulerCallsEveryPointAndUnreservesAfterAFailedBind(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for a pod to back off")
	}
	forEachSDK(t, testSchedulerCallsEveryPointAndUnreservesAfterAFailedBind)
}

func testSchedulerCallsEveryPointAndUnreservesAfterAFailedBind(t *testing.T, probe string) {
	c := newCluster(t, argsFor(probe, ""), []int{10, 90, 50, 99})
	c.refused.Store("p", true)
	c.create(newPod("p", "trace", "yes", "only", "node-0 node-1 node-2"))
	c.awaitEvent("PostBind p/0")
	// The second attempt is not scored if the scheduler has seen the first one's nomination by then.
	const scoring, binding = "PreScore Score NormalizeScore ", "Reserve Permit PreBindPreFlight PreBind Bind "
	want := regexp.MustCompile("^PreFilter Filter " + scoring + binding + "Unreserve PreFilter Filter (" + scoring + ")?" + binding + "PostBind$")
	if got := strings.Join(c.trace("p/0"), " "); !want.MatchString(got) {
		t.Errorf("the calls were\n%s, want\n%s", got, want)
	}
	if node := c.awaitBound("p"); node != "node-1" {
		t.Errorf("the pod is on %s, not the best of the nodes that PreFilter left", node)
	}

	c.create(newPod("gated", "PreEnqueue", "3"), newPod("trap", "Filter", "panic"))
	c.awaitEvent(`guest "Guest" failed in Filter`)
	check(t, c.client.Tracker().Delete(podsResource, "default", "trap"))
	c.create(newPod("next", "Bind", "5"))
	if c.awaitBound("next") != "node-3" || c.pod("gated").Spec.NodeName != "" {
		t.Error("the pod after a trap is not on the best node, or the gated one is bound")
	}
}

func TestSchedulerRunsAGang(t *testing.T) { forEachSDK(t, testSchedulerRunsAGang) }

func testSchedulerRunsAGang(t *testing.T, probe string) {
	c := newCluster(t, argsFor(probe, ""), []int{10, 20})
	member := func(name string, more ...string) *v1.Pod {
		return newPod(name, append(more, "gang", name[:1], "size", "3", "trace", "yes")...)
	}
	c.create(member("a1"), member("b1"), member("a2"), member("b2"))
	c.await("four waiting pods", func() bool { return len(c.waitingPods()) == 4 })
	c.create(member("a3"))
	for _, name := range []string{"a1", "a2", "a3"} {
		c.awaitBound(name)
		c.awaitEvent("PostBind " + name + "/")
	}
	c.create(member("b3", "traitor", "yes"))
	c.awaitEvent("Unreserve b1/")
	c.awaitEvent("Unreserve b2/")
	c.awaitEvent("betrayed")
	if c.pod("b1").Spec.NodeName != "" {
		t.Error("a rejected pod is bound")
	}
}

func TestSchedulerPreemptsForAGuest(t *testing.T) { forEachSDK(t, testSchedulerPreemptsForAGuest) }

func testSchedulerPreemptsForAGuest(t *testing.T, probe string) {
	// The first rule needs the modified NodeInfo, and the second each clone's own state.
	// Each has one victim: between two, the fake API server lets the scheduler preempt again.
	for want, rule := range map[string][]string{"b c d e": {"alone", "yes"}, "a b c d": {"fewerThan", "5"}} {
		pods := []*v1.Pod{onNode("a", "node-0"), onNode("b", "node-1"), onNode("c", "node-1"), onNode("d", "node-2"), onNode("e", "node-2")}
		for _, pod := range pods[:4] {
			pod.Spec.Priority = new(int32(1))
		}
		c := newCluster(t, argsFor(probe, ""), []int{10, 10, 10}, pods...)
		pod := newPod("important", rule...)
		pod.Spec.Priority = new(int32(100))
		c.create(pod)
		c.awaitBound("important")
		if left := slices.DeleteFunc(strings.Fields("a b c d e"), func(name string) bool { return c.pod(name) == nil }); strings.Join(left, " ") != want {
			t.Errorf("with %s, the pods left are %s, want %s", rule, left, want)
		}
	}
}

func TestSchedulerLetsAGuestScoreFromPostFilter(t *testing.T) {
	forEachSDK(t, testSchedulerLetsAGuestScoreFromPostFilter)
}

func testSchedulerLetsAGuestScoreFromPostFilter(t *testing.T, probe string) {
	// With its pods node-1 would score 20, and only without them is it the best.
	c := newCluster(t, argsFor(probe, ""), []int{22, 23, 10},
		onNode("a", "node-0"), onNode("b", "node-1"), onNode("c", "node-1"), onNode("d", "node-1"), onNode("e", "node-2"))
	c.create(newPod("p", "alone", "yes", "rescue", "yes"))
	c.awaitEvent("Rescued node-1 p/5")
	c.await("the nomination", func() bool { return c.pod("p").Status.NominatedNodeName == "node-1" })

	c.create(newPod("trap", "alone", "yes", "rescue", "yes", "Score", "panic"))
	c.awaitEvent("failed in PostFilter: panic: as asked")
	check(t, c.client.Tracker().Delete(podsResource, "default", "trap"))
	c.create(newPod("next"))
	c.awaitBound("next")
}

func TestSchedulerRunsAnUpstreamGuest(t *testing.T) {
	c := newCluster(t, without(argsFor(counter(t), ""), "Bind"), []int{0, 0, 0})
	for i := range 20 {
		c.create(newPod(fmt.Sprint("pod-", i)))
	}
	for i := range 20 {
		c.awaitBound(fmt.Sprint("pod-", i))
	}
}

// The scheduler stops at the first feasible node only if the profile has no scorer.
func TestAGuestWithoutScoreIsNoScorer(t *testing.T) {
	for name, args := range map[string]plugin.Args{"signed": argsFor(builtIn("NodeUnschedulable"), ""), "unsigned": argsFor(probeGuest(), "unsigned")} {
		profile, registry := guestProfile(map[string]plugin.Args{"Guest": args}, "Guest")
		profile.Plugins.MultiPoint.Enabled = append(profile.Plugins.MultiPoint.Enabled, configv1.Plugin{Name: "PrioritySort"}, configv1.Plugin{Name: "DefaultBinder"})
		profile.Plugins.MultiPoint.Disabled = []configv1.Plugin{{Name: "*"}}
		c := startCluster(t, profile, registry, labelledNodes(3, noLabels)...)
		scheduling := c.scheduler.Profiles[v1.DefaultSchedulerName]
		if scheduling.HasScorePlugins() || !scheduling.HasFilterPlugins() {
			t.Errorf("with a %s guest the profile has the plugins %+v", name, scheduling.ListPlugins())
		}
		c.create(newPod("p"))
		c.awaitBound("p")
	}
}
