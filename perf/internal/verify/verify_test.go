package verify

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilfeature "k8s.io/apiserver/pkg/util/feature"
	featuregatetesting "k8s.io/component-base/featuregate/testing"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/features"
	"k8s.io/kubernetes/pkg/scheduler/framework/plugins/names"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/examplegang"
	"github.com/schedbench/schedbench/internal/examplepreemption"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/verify/generate"
	"github.com/schedbench/schedbench/plugin"
)

func compiled(armName, name string) arm.Spec {
	return arm.Spec{Name: armName, Parts: []arm.Part{{Plugin: name, Kind: arm.Compiled, Native: name}}}
}

func environment(t testing.TB) arm.Environment {
	t.Helper()
	cfg, configErr := schedconfig.Decode(nil)
	cache, err := builtin.CacheDir()
	if err := errors.Join(configErr, err); err != nil {
		t.Fatal(err)
	}
	return arm.Environment{Config: cfg, CacheDir: cache}
}

// wasm returns the arm of a guest, limited to the given points if there are any.
func wasm(t testing.TB, name, file string, points ...string) arm.Spec {
	t.Helper()
	return wasmWith(t, name, file, "", points...)
}

// wasmWith is wasm for a guest that does not start without a configuration.
func wasmWith(t testing.TB, name, file, config string, points ...string) arm.Spec {
	t.Helper()
	if len(points) == 0 {
		points = point.Benchmarked()
	}
	part := arm.Part{Plugin: name, Kind: arm.Wasm, Guest: &arm.Guest{File: file, Args: plugin.Args{ExtensionPoints: points, GuestConfig: config}}}
	info, err := plugin.Inspect(t.Context(), part.Args(environment(t).CacheDir))
	if err != nil || len(info.Problems) > 0 {
		t.Fatal(info, err)
	}
	part.Guest.Info = info
	return arm.Spec{Name: "wasm", Parts: []arm.Part{part}}
}

func generated(t testing.TB, env arm.Environment, arms ...arm.Spec) (job.Agreement, error) {
	check := &Check{Arms: arms, Reporter: job.NewReporter(io.Discard)}
	err := check.Generated(t.Context(), env)
	return check.Agreement(), err
}

// against compares a compiled port with a compiled reference. Each is made from
// the named in-tree plugin by a function, or is that plugin if the function is nil.
func against(t *testing.T, name string, reference, port func(fwk.Plugin) fwk.Plugin) (job.Agreement, error) {
	env := environment(t)
	var arms []arm.Spec
	for i, change := range []func(fwk.Plugin) fwk.Plugin{reference, port} {
		spec := compiled([]string{"native", "port"}[i], name)
		if change != nil {
			spec.Parts[0].Native = changedName
			spec.Parts[0].Config = spec.Name
		}
		arms = append(arms, spec)
	}
	env.Catalog.Added = []arm.Native{{Name: changedName, New: func(ctx context.Context, config runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		original, err := inTree(ctx, env, name, handle)
		if string(config.(*runtime.Unknown).Raw) == "native" {
			return reference(original), err
		}
		return port(original), err
	}}}
	return generated(t, env, arms...)
}

// wantFailure checks that err blames an arm, with all of the texts.
func wantFailure(t *testing.T, err error, arm string, texts ...string) {
	t.Helper()
	failure, ok := errors.AsType[*job.Failure](err)
	if !ok || failure.Arm != arm {
		t.Fatalf("got %v, want a failure of %s", err, arm)
	}
	for _, text := range texts {
		if !strings.Contains(failure.Error(), text) {
			t.Errorf("%q is missing from:\n%s", text, failure.Error())
		}
	}
	t.Log(err)
}

// turnOnGates turns on the feature gates, off by default, that change what the built-in guests answer.
func turnOnGates(t *testing.T) {
	featuregatetesting.SetFeatureGatesDuringTest(t, utilfeature.DefaultFeatureGate, featuregatetesting.FeatureOverrides{
		features.InPlacePodVerticalScalingSchedulerPreemption: true,
		features.TaintTolerationComparisonOperators:           true,
	})
}

func TestACheckThatRunsOutOfTimeSaysSo(t *testing.T) {
	for deadline, unfinished := range map[time.Duration]bool{-time.Second: true, time.Hour: false} {
		check := &Check{
			Arms:     []arm.Spec{compiled("native", names.NodeName), compiled("port", names.NodeName)},
			Reporter: job.NewReporter(io.Discard), Deadline: time.Now().Add(deadline),
		}
		err := check.Generated(t.Context(), environment(t))
		if a := check.Agreement(); err != nil || a.Unfinished != unfinished || (a.Answers == 0) != unfinished {
			t.Errorf("with %v to go: %d answers, unfinished %v, error %v", deadline, a.Answers, a.Unfinished, err)
		}
	}
}

func TestGeneratedObjectsAreValid(t *testing.T) {
	check := func(t *testing.T) {
		set := generate.New(seed)
		for _, cluster := range append(set.Clusters, set.Full) {
			var objects []runtime.Object
			for _, pod := range slices.Concat(cluster.WarmupPods, cluster.Pods) {
				objects = append(objects, pod)
			}
			for _, node := range cluster.Nodes {
				objects = append(objects, node)
			}
			for _, object := range objects {
				if flaws := validate(object); len(flaws) > 0 {
					t.Fatalf("%v\n%s", flaws, show(object))
				}
			}
		}
	}
	t.Run("default gates", check)
	turnOnGates(t)
	t.Run("further gates", check)
}

// Any in-tree plugin can be a guest's twin. Each must give the same answers twice, and
// the generated objects must draw from it every answer that is listed here.
func TestEveryCompiledPluginIsExercisedAndAgreesWithItself(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: verifies every in-tree plugin")
	}
	const ranks, passes = "Score", "Filter Success"
	want := map[string][]string{
		"NodeNumber":            {ranks},
		examplepreemption.Name:  {"evicted one pod", "evicted several pods"},
		names.DefaultPreemption: {"evicted one pod", "evicted several pods", "PostFilter Unschedulable"},
		names.PrioritySort:      {"QueueSort before", "QueueSort after", "QueueSort tied"},
		names.DynamicResources:  {passes, ranks, "cannot allocate all claims", "resourceclaim not available on the node", "PreEnqueue Unsched"},
		names.ImageLocality:     {ranks},
		names.InterPodAffinity:  {passes, ranks, "pod affinity rules", "match pod anti-affinity rules", "existing pods anti-affinity rules"},
		names.NodeAffinity:      {passes, ranks, "named some nodes", "node affinity/selector"},

		names.NodeDeclaredFeatures:            {passes, "required features"},
		names.NodeName:                        {passes, "named some nodes"},
		names.NodePorts:                       {passes, "free ports"},
		names.NodeResourcesBalancedAllocation: {ranks, "PreScore Skip"},
		names.NodeResourcesFit: {passes, ranks, "Too many pods", "Unschedulable Insufficient cpu", "Unresolvable Insufficient cpu",
			"Insufficient memory", "Insufficient ephemeral-storage", "Insufficient hugepages-2Mi", "Insufficient example.com/gpu"},
		names.NodeUnschedulable:  {passes, "were unschedulable", "QueueingHint Queue ", "QueueingHint QueueSkip"},
		names.NodeVolumeLimits:   {passes, "max volume count"},
		names.PodTopologySpread:  {passes, ranks, "Unschedulable node(s) didn't match pod topology", "missing required label"},
		names.SchedulingGates:    {"PreEnqueue Success", "waiting for scheduling gates", "QueueingHint Queue "},
		names.TaintToleration:    {passes, ranks, "untolerated taint"},
		names.VolumeBinding:      {passes, ranks, "PersistentVolume's node affinity", "available persistent volumes", "enough free storage", "unbound immediate"},
		names.VolumeRestrictions: {passes, "no available disk", "ReadWriteOncePod"},
		names.VolumeZone:         {passes, "no available volume zone"},
	}
	for _, name := range (arm.Catalog{}).Plugins() {
		t.Run(name, func(t *testing.T) {
			if name == examplegang.Name {
				t.Skip("it needs the custom resource of its workload")
			}
			// Event handlers and evictions have settled when the whole process is idle.
			if !slices.Contains([]string{names.DefaultPreemption, examplepreemption.Name, names.DynamicResources, names.VolumeBinding}, name) {
				t.Parallel()
			}
			agreement, err := generated(t, environment(t), compiled("native", name), compiled("again", name))
			if err != nil {
				t.Fatal(err)
			}
			// The others bind, or need a feature gate.
			if agreement.Exercised != (want[name] != nil) {
				t.Errorf("exercised: %v", agreement.Exercised)
			}
			if agreement.Exercised && len(agreement.Unvaried) > 0 {
				t.Errorf("not varied: %q", agreement.Unvaried)
			}
			var tally string
			for _, o := range agreement.Tally {
				tally += o.Point + " " + o.Status + " " + o.Reason + "\n"
			}
			for _, text := range want[name] {
				if !strings.Contains(tally, text) || text == ranks && agreement.DistinctScores < 2 {
					t.Errorf("%q is missing from %+v", text, agreement)
				}
			}
			if strings.Contains(tally, "Error") {
				t.Errorf("the plugin failed on some pods: %+v", agreement)
			}
		})
	}
}
