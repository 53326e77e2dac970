package plugin_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeaffinity"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/noderesources"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/podtopologyspread"
	"sigs.k8s.io/yaml"
)

// This file compares the built-in guests that read selectors and requests with their in-tree originals.

// The API server lets some selectors through that the scheduler then rejects, such as a preference for "Gt -5".
func TestBuiltInGuestsAgreeOnSelectorsThatKubernetesRejects(t *testing.T) {
	skipUnderRace(t)
	if testing.Short() {
		t.Skip("slow: compiles built-in guests")
	}
	t.Run("NodeAffinity", func(t *testing.T) {
		answers := compareWithInTree(t, "NodeAffinity", builtIn("NodeAffinity"), func(g *generator, pod *v1.Pod) {
			g.requireNodes(pod, g.nameField)
			pod.Spec.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution = upTo(g, 2, func() v1.PreferredSchedulingTerm {
				return v1.PreferredSchedulingTerm{Weight: mostly[int32](g, 7, 0), Preference: g.nodeTerm(g.nameField)}
			})
		})
		wantOutcomes(t, answers, "Filter Success", "Filter Unschedulable", "PreScore Error", "Score Success 7", "without PreScore Error")
	})
	t.Run("PodTopologySpread", func(t *testing.T) {
		answers := compareWithInTree(t, "PodTopologySpread", builtIn("PodTopologySpread"), func(g *generator, pod *v1.Pod) {
			g.requireNodes(pod, g.nameField)
			pod.Spec.TopologySpreadConstraints = []v1.TopologySpreadConstraint{{
				TopologyKey: "zone", MaxSkew: 1, WhenUnsatisfiable: pick(g, v1.DoNotSchedule, v1.ScheduleAnyway), LabelSelector: g.labelSelector(),
			}}
		})
		wantOutcomes(t, answers, "PreFilter Error", "PreFilter Success", "PreScore Error", "PreScore Success")
	})
}

// inTreeOriginal returns an in-tree plugin, and the configuration with which its guest decides alike.
func inTreeOriginal(w *world, name string) (original fwk.Plugin, guestConfig string) {
	switch name {
	case nodeaffinity.Name:
		return must(nodeaffinity.New(w.ctx, &config.NodeAffinityArgs{}, w.handle, gates())), ""
	case podtopologyspread.Name:
		args := &config.PodTopologySpreadArgs{DefaultingType: config.ListDefaulting}
		return must(podtopologyspread.New(w.ctx, args, w.handle, gates())), `{"defaultingType": "List"}`
	case noderesources.Name:
		strategy := &config.ScoringStrategy{Type: config.LeastAllocated, Resources: []config.ResourceSpec{{Name: "cpu", Weight: 1}, {Name: "memory", Weight: 1}}}
		withoutDevices := gates()
		withoutDevices.EnableDRAExtendedResource = false // The world's handle has no manager of devices.
		return must(noderesources.NewFit(w.ctx, &config.NodeResourcesFitArgs{ScoringStrategy: strategy}, w.handle, withoutDevices)), ""
	}
	panic("no in-tree plugin for " + name)
}

// compareWithInTree compares the guest in a file with its original, on pods that generate fills in. It returns the original's answers.
func compareWithInTree(t *testing.T, name, file string, generate func(*generator, *v1.Pod)) (all []string) {
	const pods = 500
	g := newGenerator(1)
	w := newWorld(t)
	for _, nodeName := range edgeNodeNames {
		node := g.edgeNode(nodeName)
		node.Status.Allocatable = v1.ResourceList{"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"), "pods": resource.MustParse("110")}
		w.setNode(node)
	}
	native, guestConfig := inTreeOriginal(w, name)
	guest := w.load(argsFor(file, guestConfig))
	for i := range pods {
		pod := newPod(fmt.Sprint("pod-", i))
		pod.Labels = g.labelMap(3)
		generate(g, pod)
		nodes := w.update()
		want := slices.Concat(filterCodes(w, native, pod, nodes), scoreCodes(w, native, pod, nodes))
		got := slices.Concat(filterCodes(w, guest, pod, nodes), scoreCodes(w, guest, pod, nodes))
		if !slices.Equal(want, got) {
			t.Fatalf("(-native +wasm):\n%s\nfor\n%s", cmp.Diff(want, got), must(yaml.Marshal(pod)))
		}
		before := pick(g, nil, g.edgeNode("a"))
		after := g.edgeNode("a")
		if queuesOnNodeChange(w, native, pod, before, after) && !queuesOnNodeChange(w, guest, pod, before, after) {
			t.Fatalf("only the original queues the pod after a node's change:\n%s", must(yaml.Marshal(pod)))
		}
		all = append(all, want...)
		w.bind(pod, pick(g, edgeNodeNames...))
	}
	return all
}

// filterCodes returns the codes of PreFilter and Filter. A guest has its own words for an error.
func filterCodes(w *world, pl fwk.Plugin, pod *v1.Pod, nodes []fwk.NodeInfo) []string {
	state := framework.NewCycleState()
	narrowed, status := pl.(fwk.PreFilterPlugin).PreFilter(w.ctx, state, pod, nodes)
	codes := []string{"PreFilter " + status.Code().String()}
	for _, node := range nodes {
		if status.IsSuccess() && (narrowed.AllNodes() || narrowed.NodeNames.Has(node.Node().Name)) {
			codes = append(codes, "Filter "+pl.(fwk.FilterPlugin).Filter(w.ctx, state, pod, node).Code().String())
		}
	}
	return codes
}

// scoreCodes returns the codes of PreScore and Score with the scores, and the code of Score in a profile that has no PreScore.
func scoreCodes(w *world, pl fwk.Plugin, pod *v1.Pod, nodes []fwk.NodeInfo) []string {
	scorer := pl.(fwk.ScorePlugin)
	_, status := scorer.Score(w.ctx, framework.NewCycleState(), pod, nodes[0])
	codes := []string{"without PreScore " + status.Code().String()}
	state := framework.NewCycleState()
	status = pl.(fwk.PreScorePlugin).PreScore(w.ctx, state, pod, nodes)
	codes = append(codes, "PreScore "+status.Code().String())
	if !status.IsSuccess() {
		return codes
	}
	for _, node := range nodes {
		score, status := scorer.Score(w.ctx, state, pod, node)
		codes = append(codes, fmt.Sprint("Score ", status.Code(), " ", score))
	}
	return codes
}

// queuesOnNodeChange takes a hint's error for Queue, as the scheduler does. before is nil for a new node.
func queuesOnNodeChange(w *world, pl fwk.Plugin, pod *v1.Pod, before, after *v1.Node) bool {
	events := must(pl.(fwk.EnqueueExtensions).EventsToRegister(w.ctx))
	event := events[slices.IndexFunc(events, func(e fwk.ClusterEventWithHint) bool { return e.Event.Resource == fwk.Node })]
	var old any
	if before != nil {
		old = before
	}
	hint, err := event.QueueingHintFn(w.logger, pod, old, after)
	return hint == fwk.Queue || err != nil
}
