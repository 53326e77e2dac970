package plugin_test

import (
	"fmt"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

// BenchmarkCycle is for tuning the host; the project's figures come from the cycle
// tier. Each pod goes through the native plugin and the guest in turn, and is then bound.
func BenchmarkCycle(b *testing.B) {
	for _, twin := range twins {
		if twin.config != "" {
			continue
		}
		for _, shape := range []shape{{500, 500, false, 0}, {5000, 5000, false, 0}, {5000, 500, false, 0}, {500, 500, true, 0}, {5000, 5000, true, 0}, {500, 500, false, plugin.NoCallTimeout}} {
			b.Run(fmt.Sprintf("%s/nodes=%d/asked=%d/parallel=%t/limited=%t", twin.name, shape.nodes, shape.asked, shape.parallel, shape.timeout != plugin.NoCallTimeout), func(b *testing.B) {
				benchmarkCycle(b, twin, shape)
			})
		}
	}
}

type shape struct {
	nodes, asked int
	parallel     bool
	timeout      time.Duration
}

func benchmarkImage(i int) string { return fmt.Sprintf("registry.example/team/service-%02d:1.0", i%60) }

func benchmarkCycle(b *testing.B, twin twin, s shape) {
	w := newWorld(b)
	for i, node := range newNodes(s.nodes) {
		node.Spec.Unschedulable = i%5 == 0
		for j := range 20 {
			node.Status.Images = append(node.Status.Images, v1.ContainerImage{Names: []string{benchmarkImage(7*i + j)}, SizeBytes: 500 << 20})
		}
		w.setNode(node)
	}
	args := argsFor(twin.guest(), "")
	args.CallTimeout.Duration = s.timeout
	arms := []fwk.Plugin{twin.native(w), w.load(args)}
	_, filters := arms[0].(fwk.FilterPlugin)
	_, scores := arms[0].(fwk.ScorePlugin)
	var spent [2]time.Duration
	cycle := func(i int) {
		pod := newPod(fmt.Sprint("pod-", i))
		all := w.update()
		pod.Spec.Containers = []v1.Container{{Name: "main", Image: benchmarkImage(i)}}
		asked := all[i*s.asked%s.nodes:][:s.asked]
		for turn := range arms {
			arm := (i + turn) % 2
			state := framework.NewCycleState()
			state.Write(framework.PodsToActivateKey, framework.NewPodsToActivate())
			began := time.Now()
			s.run(w, arms[arm], state, pod, all, asked, filters, scores)
			spent[arm] += time.Since(began)
		}
		w.bind(pod, all[i%len(all)].Node().Name)
	}
	const warmUp = 100
	for i := range warmUp {
		cycle(i)
	}
	clear(spent[:])
	for i := warmUp; b.Loop(); i++ {
		cycle(i)
	}
	b.ReportMetric(float64(spent[1])/float64(b.N), "ns/op")
	b.ReportMetric(float64(spent[0])/float64(b.N), "native-ns/op")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "wasm/native")
	if stats := arms[1].(*plugin.Plugin).Stats(); stats.Faults > 0 {
		b.Fatal(stats.LastFault)
	}
}

func (s shape) run(w *world, pl fwk.Plugin, state fwk.CycleState, pod *v1.Pod, all, asked []fwk.NodeInfo, filters, scores bool) {
	each := func(ask func(int)) {
		if s.parallel {
			w.handle.Parallelizer().Until(w.ctx, len(asked), ask, "benchmark")
			return
		}
		for i := range asked {
			ask(i)
		}
	}
	if pre, ok := pl.(fwk.PreFilterPlugin); ok {
		pre.PreFilter(w.ctx, state, pod, all)
	}
	if filter, _ := pl.(fwk.FilterPlugin); filters {
		each(func(i int) { filter.Filter(w.ctx, state, pod, asked[i]) })
	}
	if pre, ok := pl.(fwk.PreScorePlugin); ok && scores {
		pre.PreScore(w.ctx, state, pod, asked)
	}
	if scorer, _ := pl.(fwk.ScorePlugin); scores {
		each(func(i int) { scorer.Score(w.ctx, state, pod, asked[i]) })
	}
}

// BenchmarkLoad compares loading a built-in guest with the compilation cache cold and warm.
func BenchmarkLoad(b *testing.B) {
	args := argsFor(builtIn("NodeNumber"), "")
	var spent [2]time.Duration
	for b.Loop() {
		args.CompilationCacheDir = b.TempDir()
		for i := range spent {
			info := must(plugin.Inspect(b.Context(), args))
			spent[i] += info.CompileTime + info.StartupTime
		}
	}
	b.ReportMetric(float64(spent[0])/float64(b.N), "ns/op")
	b.ReportMetric(float64(spent[1])/float64(spent[0]), "warm/cold")
}
