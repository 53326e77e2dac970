package plugin_test

import (
	"context"
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/feature"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/imagelocality"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/nodeunschedulable"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/tainttoleration"
)

// nodeNumberRule is NodeNumber as its description has it.
type nodeNumberRule struct{ reverse bool }

func (nodeNumberRule) Name() string                         { return "NodeNumber" }
func (nodeNumberRule) ScoreExtensions() fwk.ScoreExtensions { return nil }

type lastByte byte

func (b lastByte) Clone() fwk.StateData { return b }

func (nodeNumberRule) PreScore(_ context.Context, state fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) *fwk.Status {
	state.Write("PreScoreNodeNumber", lastByte(pod.Name[len(pod.Name)-1]))
	return nil
}

func (r nodeNumberRule) Score(_ context.Context, state fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	a := byte(must(state.Read("PreScoreNodeNumber")).(lastByte))
	b := node.Node().Name[len(node.Node().Name)-1]
	if (a == b && '0' <= a && a <= '9') != r.reverse {
		return 10, nil
	}
	return 0, nil
}

func gates() feature.Features {
	return feature.NewSchedulerFeaturesFromGates(utilfeature.DefaultFeatureGate)
}

// twin is a guest and the native plugin that it must agree with.
type twin struct {
	name, config string
	guest        func() string
	native       func(*world) fwk.Plugin
	hasGates     bool
}

var twins = []twin{
	{name: "NodeNumber", guest: func() string { return builtIn("NodeNumber") },
		native: func(*world) fwk.Plugin { return nodeNumberRule{} }},
	{name: "NodeNumberReversed", config: `{"reverse": true}`, guest: func() string { return builtIn("NodeNumber") },
		native: func(*world) fwk.Plugin { return nodeNumberRule{reverse: true} }},
	{name: "NodeUnschedulable", hasGates: true, guest: func() string { return builtIn("NodeUnschedulable") },
		native: func(w *world) fwk.Plugin { return must(nodeunschedulable.New(w.ctx, nil, w.handle, gates())) }},
	{name: "ImageLocality", guest: func() string { return builtIn("ImageLocality") },
		native: func(w *world) fwk.Plugin { return must(imagelocality.New(w.ctx, nil, w.handle)) }},
	{name: "TaintToleration", hasGates: true, guest: taintGuest,
		native: func(w *world) fwk.Plugin { return must(tainttoleration.New(w.ctx, nil, w.handle, gates())) }},
}

func TestGuestsAgreeWithTheirTwins(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: compiles every built-in guest")
	}
	for seed, twin := range twins {
		t.Run(twin.name, func(t *testing.T) {
			if raceDetector && twin.name == "TaintToleration" {
				t.Skip("compiling Kubernetes' types takes minutes under the race detector")
			}
			testTwin(t, twin, uint64(seed))
			if twin.hasGates {
				featuregatetesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, featuregatetesting.FeatureOverrides{
					features.TaintTolerationComparisonOperators:           true,
					features.InPlacePodVerticalScalingSchedulerPreemption: true,
				})
				testTwin(t, twin, uint64(seed+100))
			}
		})
	}
}

func testTwin(t *testing.T, twin twin, seed uint64) {
	const names, cycles = 300, 150
	g := newGenerator(seed)
	w := newWorld(t)
	for range names {
		w.setNode(g.node(g.nodeName(names)))
	}
	native := twin.native(w)
	wasm := w.load(argsFor(twin.guest(), twin.config))
	distinct := map[string]bool{}
	for cycle := range cycles {
		g.churn(w, names)
		pod := g.pod()
		all := w.update()
		plan := g.plan(all)
		want := plan.run(w, native, native, pod)
		got := plan.run(w, wasm, native, pod)
		before := pick(g, nil, g.node("n"))
		after := g.node("n")
		want = append(want, queueAnswers(w, native, native, pod, before, after)...)
		got = append(got, queueAnswers(w, wasm, native, pod, before, after)...)
		if !slices.Equal(want, got) {
			t.Fatalf("seed %d, cycle %d, pod %s (-native +wasm):\n%s", seed, cycle, pod.Name, cmp.Diff(want, got))
		}
		for _, answer := range want {
			distinct[answer] = true
		}
		w.bind(pod, pick(g, all...).Node().Name)
	}
	if len(distinct) < 3 {
		t.Errorf("the generated cases gave only the answers %v", distinct)
	}
	if stats := wasm.Stats(); stats.Faults > 0 {
		t.Errorf("the guest failed: %s", stats.LastFault)
	}
}

// plan is one way for the scheduler to go through a cycle.
type plan struct {
	all, asked, copies []fwk.NodeInfo
	// A profile may leave the plugin out at PreFilter, if the plugin's own logic does not need it.
	noPreFilter, parallel bool
}

func (g *generator) plan(all []fwk.NodeInfo) plan {
	start := g.IntN(len(all))
	p := plan{all: all, asked: slices.Concat(all[start:], all[:start]), noPreFilter: g.IntN(10) == 0, parallel: g.IntN(2) == 0}
	p.asked = p.asked[:pick(g, 1, 3, len(all)/3, len(all), len(all))]
	if g.IntN(4) == 0 {
		g.Shuffle(len(p.asked), func(i, j int) { p.asked[i], p.asked[j] = p.asked[j], p.asked[i] })
	}
	// Preemption's copies have the name of a node that the guest knows. These differ from it in everything else.
	for range 3 {
		clone := pick(g, all...).Snapshot()
		clone.SetNode(g.node(clone.Node().Name))
		p.copies = append(p.copies, clone)
	}
	return p
}

// run returns all of a plugin's answers, at the points that like implements.
func (p plan) run(w *world, pl, like fwk.Plugin, pod *v1.Pod) (answers []string) {
	state := framework.NewCycleState()
	if pre, ok := pl.(fwk.PreFilterPlugin); ok && !p.noPreFilter {
		_, status := pre.PreFilter(w.ctx, state, pod, p.all)
		if _, ok := like.(fwk.PreFilterPlugin); ok {
			answers = append(answers, "PreFilter "+describe(status))
		}
	}
	if _, ok := like.(fwk.FilterPlugin); ok {
		for _, round := range []struct {
			state fwk.CycleState
			nodes []fwk.NodeInfo
		}{{state, p.asked}, {state.Clone(), p.copies}, {state, p.copies}, {state, p.asked[:1]}} {
			answers = append(answers, p.each(w, round.nodes, func(_ int, node fwk.NodeInfo) string {
				return describe(pl.(fwk.FilterPlugin).Filter(w.ctx, round.state, pod, node))
			})...)
		}
	}
	if _, ok := like.(fwk.ScorePlugin); ok {
		answers = append(answers, p.score(w, pl, state.Clone(), pod, p.asked[:1])...)
		answers = append(answers, p.score(w, pl, state, pod, slices.Concat(p.asked, p.copies))...)
		answers = append(answers, p.score(w, pl, state, pod, p.copies)...)
	}
	return answers
}

func (p plan) score(w *world, pl fwk.Plugin, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (answers []string) {
	if pre, ok := pl.(fwk.PreScorePlugin); ok {
		wantStatus(w.t, "PreScore", pre.PreScore(w.ctx, state, pod, nodes), "Success")
	}
	scorer := pl.(fwk.ScorePlugin)
	scores := make(fwk.NodeScoreList, len(nodes))
	answers = p.each(w, nodes, func(i int, node fwk.NodeInfo) string {
		score, status := scorer.Score(w.ctx, state, pod, node)
		scores[i] = fwk.NodeScore{Name: node.Node().Name, Score: score}
		return fmt.Sprint(score, " ", describe(status))
	})
	if extensions := scorer.ScoreExtensions(); extensions != nil {
		answers = append(answers, describe(extensions.NormalizeScore(w.ctx, state, pod, scores)), fmt.Sprint(scores))
	}
	return append(answers, "end of scores")
}

func (p plan) each(w *world, nodes []fwk.NodeInfo, ask func(int, fwk.NodeInfo) string) []string {
	answers := make([]string, len(nodes))
	one := func(i int) { answers[i] = ask(i, nodes[i]) }
	if p.parallel {
		w.handle.Parallelizer().Until(w.ctx, len(nodes), one, "test")
		return answers
	}
	for i := range nodes {
		one(i)
	}
	return answers
}

// queueAnswers returns a plugin's signature, its events, and its hints about a change.
func queueAnswers(w *world, pl, like fwk.Plugin, pod *v1.Pod, before, after *v1.Node) (answers []string) {
	if _, ok := like.(fwk.SignPlugin); ok {
		fragments, status := pl.(fwk.SignPlugin).SignPod(w.ctx, pod)
		answers = append(answers, describe(status), signatureOf(fragments))
	}
	extensions, ok := pl.(fwk.EnqueueExtensions)
	if !ok {
		return answers
	}
	for _, event := range must(extensions.EventsToRegister(w.ctx)) {
		var old, now any = newPod(pod.Name), pod
		if event.Event.Resource == fwk.Node {
			old = nil
			now = after
			if before != nil {
				old = before
			}
		}
		hint := fwk.Queue
		if event.QueueingHintFn != nil {
			hint = must(event.QueueingHintFn(w.logger, pod, old, now))
		}
		answers = append(answers, fmt.Sprint(event.Event.Resource, int(event.Event.ActionType), hint))
	}
	return answers
}
