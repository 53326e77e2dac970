package cycle

import (
	"context"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// witness notes the pods that it is asked to permit, and is slow to sign.
type witness struct{ names []string }

const signDelay = 2 * time.Millisecond

func (*witness) Name() string { return "Witness" }

func (w *witness) Permit(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	w.names = append(w.names, pod.Name)
	return nil, 0
}

func (*witness) SignPod(context.Context, *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	time.Sleep(signDelay)
	return nil, nil
}

func (*witness) Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status {
	return nil
}

const workloadPods = 30

func taskFor(t *testing.T, w *witness, earlier int) tier.Task {
	t.Helper()
	load, err := workload.Load("basic")
	if err == nil {
		load, err = load.Resized(apiobjects.Size{Nodes: 5, WarmupPods: 1, Pods: workloadPods})
	}
	if err != nil {
		t.Fatal(err)
	}
	spec := arm.Spec{Name: results.ArmNative, Parts: []arm.Part{{Plugin: w.Name(), Kind: arm.Compiled, Native: w.Name()}}}
	factory := func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return w, nil }
	return tier.Task{
		Job:        job.Job{Kind: job.Measure, Arms: []arm.Spec{spec}, Earlier: []int{earlier}, Rounds: 1, Seed: 1},
		Comparison: results.Comparison{Tier: results.Cycle, SampleTime: 5 * time.Millisecond},
		Workload:   load, Catalog: arm.Catalog{Added: []arm.Native{{Name: w.Name(), New: factory}}}, Reporter: job.NewReporter(io.Discard),
	}
}

// timedNames runs a round in slices of the given sizes, and returns the names of its timed pods and of all.
func timedNames(t *testing.T, earlier int, sizes ...int) (timed, all []string) {
	t.Helper()
	w := &witness{}
	r, err := newRound(taskFor(t, w, earlier))
	if err != nil {
		t.Fatal(err)
	}
	l, err := r.startLoop(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer l.close()
	for _, n := range sizes {
		if err := l.timeSlice(n); err != nil {
			t.Fatal(err)
		}
		timed = append(timed, w.names[len(w.names)-n:]...)
	}
	if count := len(l.times.durations[point.Permit]); count != len(timed) {
		t.Fatalf("%d durations for %d pods", count, len(timed))
	}
	return timed, w.names
}

func TestUntimedPodsTakeNoPodsPlaceAndRoundsGoOnWhereTheLastStopped(t *testing.T) {
	// With slices of one pod, every other cycle is an untimed one.
	first, all := timedNames(t, 0, slices.Repeat([]int{1}, 12)...)
	second, _ := timedNames(t, 12, 7, 0, 11)
	indexes := map[string]bool{}
	for _, name := range slices.Concat(first, second) {
		indexes[name[strings.LastIndex(name, "-"):]] = true
	}
	if len(indexes) != workloadPods {
		t.Errorf("two rounds of %d pods in all timed %d different ones: %v, %v", workloadPods, len(indexes), first, second)
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(all))); len(distinct) != len(all) || len(all) < 2*len(first) {
		t.Errorf("%d cycles had %d names", len(all), len(distinct))
	}
}

func TestSigningIsTimedButNotSummed(t *testing.T) {
	result, err := Tier{}.Measure(t.Context(), taskFor(t, &witness{}, 0))
	if err != nil {
		t.Fatal(err)
	}
	sample := result.Samples[0]
	means := map[string]float64{}
	for _, p := range sample.Points {
		means[p.Point] = p.Mean
	}
	total, _ := sample.Value(results.UnitTime)
	if sum := means["Filter"] + means["Permit"]; means["SignPod"] < float64(signDelay) || math.Abs(total-sum) > 0.01 {
		t.Errorf("a pod takes %g ns, and its points %v", total, means)
	}
}
