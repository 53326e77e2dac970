package plugin_test

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/plugin"
	"github.com/schedbench/schedbench/plugin/testdata/rules"
)

var histories = flag.Int("histories", 10, "the number of seeds that each differential test runs")

// TestSchedulerGetsTheSameAnswersFromNativeAndWasm takes the real scheduler through
// random histories, and compares the two forms of package rules in every call. The seed
// fixes what happens to the cluster. The scheduler's own choices between equals vary.
func TestSchedulerGetsTheSameAnswersFromNativeAndWasm(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs the scheduler through some thousand cycles")
	}
	enablePodGroups(t)
	guest := probeGuest()
	seen := &tally{counts: map[string]int{}}
	for seed := range *histories {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { runHistory(t, uint64(seed), guest, seen) })
		})
	}
	t.Log(seen.counts)
	for _, what := range []string{"QueueingHint", "SignPod", "RemovePod", "NormalizeScore", "Bind", "a nominated pod", "a node with a nominated pod",
		"a nomination by the plugin", "a narrowed cycle", "a bound gang", "pod-group preemption", "opportunistic batching", "a failed binding",
		"a fault", "a lost state", "a cycle that outlived a fault in its window"} {
		if seen.counts[what] == 0 {
			t.Errorf("no history had %s", what)
		}
	}
}

// history makes random changes to a cluster.
type history struct {
	*generator
	*cluster
	// nodeNames is the number of names that nodes take.
	nodeNames, revision int
	podNames            []string
	// hasFaults is set if some pods make the guest fail, or rely on the default filters, which then come first.
	hasFaults bool
}

func runHistory(t *testing.T, seed uint64, guest string, seen *tally) {
	// A small cluster is soon full, so pods preempt. In a large one the scheduler
	// stops at enough feasible nodes, so its scans move along the snapshot.
	h := &history{generator: newGenerator(seed), nodeNames: 12, hasFaults: seed%5 >= 3}
	steps := 50
	if seed%3 == 2 {
		h.nodeNames = 250
		steps = 20
	}
	var objects []runtime.Object
	for i := range h.nodeNames {
		objects = append(objects, h.newNode(i))
	}
	// Once the scheduler has stopped, a gang's member may still be waiting for its timeout.
	t.Cleanup(func() { time.Sleep(time.Hour) })
	var c *comparer
	first := configv1.PluginSet{Enabled: []configv1.Plugin{{Name: "Guest"}}}
	args := argsFor(guest, "rules")
	plugins := &configv1.Plugins{MultiPoint: first, Filter: first, PostFilter: first, Bind: first}
	// Some histories have a guest that only filters. The host then hears nothing of reservations or of preemption's changes.
	onlyFilters := seed%4 == 1
	if onlyFilters {
		args.GuestConfig = "rules-filter"
		plugins = &configv1.Plugins{MultiPoint: first, Filter: first}
	}
	if h.hasFaults {
		plugins.Filter = configv1.PluginSet{}
	}
	h.cluster = startCluster(t, configv1.KubeSchedulerProfile{
		Plugins: plugins,
		// PodTopologySpread signs no pod, and so turns batching off, unless it has no default constraints.
		PluginConfig: []configv1.PluginConfig{{Name: "PodTopologySpread", Args: runtime.RawExtension{Object: &configv1.PodTopologySpreadArgs{DefaultingType: configv1.ListDefaulting}}}},
	}, frameworkruntime.Registry{"Guest": func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		c = &comparer{t: t, native: newNativeRules(handle), wasm: must(plugin.New(ctx, "Guest", args, handle)), tally: seen}
		if onlyFilters {
			return filterComparer{c, c, c}, nil
		}
		return c, nil
	}}, objects...)

	for range steps {
		pick(h.generator, h.addPods, h.addPods, h.addPods, h.addGang, h.deletePods, h.changeNode)()
		// A short pause leaves pods in their binding cycles, and a long one lets failed pods be tried again.
		time.Sleep(pick(h.generator, time.Millisecond, 150*time.Millisecond, 2*time.Second))
		drain(h.recorder.Events)
	}
	// No binding cycle may reach the plugins after they are closed.
	for _, name := range h.podNames {
		h.deletePod(name)
	}
	settle()
	if stats := c.wasm.Stats(); stats.Faults > 0 && !h.hasFaults {
		t.Errorf("the guest failed %d times: %s", stats.Faults, stats.LastFault)
	}
}

func (h *history) newNode(number int) *v1.Node {
	h.revision++
	node := newNode(fmt.Sprint("node-", number))
	node.Labels = map[string]string{"slots": fmt.Sprint(h.IntN(4)), "rack": fmt.Sprint(number / 3), "revision": fmt.Sprint(h.revision),
		v1.LabelTopologyZone: fmt.Sprint(number % 2), v1.LabelOSStable: "linux"}
	if number%3 > 0 {
		node.Labels["licence"] = "yes"
	}
	node.Annotations = map[string]string{"revision": fmt.Sprint(h.revision)}
	node.Status.Allocatable = v1.ResourceList{v1.ResourcePods: resource.MustParse("100"), v1.ResourceCPU: *resource.NewQuantity(h.Int64N(64), resource.DecimalSI)}
	return node
}

// changeNode adds, replaces or deletes a node. The pods of a deleted node stay, as they do for a while in a cluster.
func (h *history) changeNode() {
	node := h.newNode(h.IntN(h.nodeNames + 2))
	tracker := h.client.Tracker()
	switch _, missing := tracker.Get(nodesResource, "", node.Name); {
	case missing != nil:
		check(h.t, tracker.Add(node))
	case h.IntN(3) == 0:
		check(h.t, tracker.Delete(nodesResource, "", node.Name))
	default:
		check(h.t, tracker.Update(nodesResource, node, ""))
	}
}

// newPods returns pods that are all alike, as batching needs, or that each have their own rules.
func (h *history) newPods(n int) (pods []*v1.Pod) {
	priority := pick[int32](h.generator, 0, 0, 1, 2, 3)
	alike := h.IntN(2) == 0
	for i := range n {
		pod := newPod(fmt.Sprint("pod-", len(h.podNames)))
		pod.Spec.Priority = &priority
		pod.Spec.NodeSelector = map[string]string{v1.LabelOSStable: "linux"}
		if alike && i > 0 {
			pod.Labels = maps.Clone(pods[0].Labels)
			pod.Annotations = maps.Clone(pods[0].Annotations)
		} else {
			h.chooseRules(pod)
		}
		if pod.Annotations[rules.Licensed] != "" {
			pod.Spec.NodeSelector["licence"] = "yes"
		}
		if h.IntN(8) == 0 {
			h.refused.Store(pod.Name, true)
		}
		pods = append(pods, pod)
		h.podNames = append(h.podNames, pod.Name)
	}
	return pods
}

func (h *history) chooseRules(pod *v1.Pod) {
	pod.Labels = map[string]string{"app": pick(h.generator, "a", "b", "c")}
	for range h.IntN(3) {
		pod.Annotations[pick(h.generator, rules.Pool, rules.Quota, rules.Unreserved, rules.Rescue, rules.Rescue, rules.Wait)] = fmt.Sprint(1 + h.IntN(9))
	}
	// These rules take time in the square of the cluster's size.
	if h.nodeNames < 100 && h.IntN(3) > 0 {
		pod.Annotations[pick(h.generator, rules.AloneInRack, rules.Census, rules.Census)] = "yes"
	}
	if !h.hasFaults || h.IntN(2) == 0 {
		return
	}
	// The two plugins lose their reservations at different moments of a cycle in which a window fails.
	delete(pod.Annotations, rules.Unreserved)
	if h.IntN(2) == 0 {
		pod.Annotations[rules.Licensed] = pick(h.generator, "panic", "exit")
	} else {
		pod.Annotations[rules.FailIn] = pick(h.generator, "PreFilter", "Filter", "PreScore", "Reserve", "PreBind")
	}
}

func (h *history) addPods() { h.create(h.newPods(1 + h.IntN(4))...) }

func (h *history) addGang() { h.createGang(h.newPods(1 + h.IntN(3))...) }

// deletePods deletes most of the pods that are not bound, so that retries do not fill the history, and a few others.
func (h *history) deletePods() {
	for _, name := range h.podNames {
		if pod, luck := h.cluster.pod(name), h.IntN(10); pod != nil && (luck == 0 || luck < 8 && pod.Spec.NodeName == "") {
			h.deletePod(name)
		}
	}
}

func (h *history) deletePod(name string) {
	_ = h.client.Tracker().Delete(podsResource, "default", name) // Preemption may have deleted it already.
}
