package perf_test

import (
	"flag"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/internal/scheduler"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

var runKubernetesCases = flag.Bool("kubernetes-cases", false, "run each of Kubernetes' scheduler_perf cases that the scheduler tier accepts")

const kindsConfig = "internal/workload/testdata/kinds/config.yaml:"

// asWritten is [small] in the scheduler tier, for a workload at its own size.
func asWritten(t *testing.T, plugin, ref string) perf.Options {
	o := small(t, results.Scheduler, plugin)
	o.Workloads = []string{ref}
	o.Nodes = nil
	o.Pods = 0
	o.WarmupPods = 0
	o.NoVerify = true
	return o
}

func TestSchedulerTierRunsObjectsOfEveryKind(t *testing.T) {
	t.Parallel()
	// The volumes and devices suffice for one pass over the pods, so those of each pod have to leave with it.
	for name, pods := range map[string]int{"Static": 10, "Devices": 6, "Groups": 15} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sample := sampleOf(t, mustRun(t, asWritten(t, "NodeResourcesFit", kindsConfig+name)), results.ArmNative)
			if bound := pointOf(t, sample, "Bind").Count; sample.Pods%pods != 0 || bound != sample.Pods {
				t.Errorf("%d bindings for %d pods, want whole passes over %d", bound, sample.Pods, pods)
			}
		})
	}
}

func TestSchedulerTierPlaysLateNodesAndDeletions(t *testing.T) {
	t.Parallel()
	t.Run("the pods wait for them", func(t *testing.T) {
		t.Parallel()
		sample := sampleOf(t, mustRun(t, asWritten(t, "NodeResourcesFit", kindsConfig+"Late/Small")), results.ArmNative)
		if bound, refused := pointOf(t, sample, "Bind").Count, pointOf(t, sample, "PostFilter").Count; sample.Pods != 6 || bound != 6 || refused < 6 {
			t.Errorf("of %d pods %d were bound, after %d attempts in vain; want 6 of each", sample.Pods, bound, refused)
		}
	})
	t.Run("a terminating pod keeps its room", func(t *testing.T) {
		t.Parallel()
		mustFail(t, asWritten(t, "NodeResourcesFit", kindsConfig+"Late/Terminating"), "should bind", "Too many pods")
	})
}

func TestSchedulerTierFindsThePodsThatWaitForEachOther(t *testing.T) {
	t.Parallel()
	for name, size := range map[string]int{"Consecutive": 5, "Interleaved": 8, "Spares": 5} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := asWritten(t, "Team", kindsConfig+"Teams/"+name)
			o.Arms = []string{results.ArmNative, results.ArmNone}
			folder := mustRun(t, o)
			for _, arm := range o.Arms {
				sample := sampleOf(t, folder, arm)
				if sample.Pods != size*sample.Turns.Counted || pointOf(t, sample, "Bind").Count != sample.Pods {
					t.Errorf("%s: %d pods in %d turns, want a team of %d in each", arm, sample.Pods, sample.Turns.Counted, size)
				}
			}
		})
	}
	t.Run("Incomplete", func(t *testing.T) {
		t.Parallel()
		mustFail(t, asWritten(t, "Team", kindsConfig+"Teams/Incomplete"), "should bind", "the team has 3 of 4 members")
	})
}

// kubernetesCases returns the first workload, which is the smallest, of each of Kubernetes' cases by its name.
func kubernetesCases(t *testing.T) map[string]string {
	module := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes").Output())
	dir := filepath.Join(strings.TrimSpace(string(module)), "test", "integration", "scheduler_perf")
	refs := map[string]string{}
	for _, depth := range []string{"*", "*/*", "*/*/*"} {
		for _, path := range must(filepath.Glob(filepath.Join(dir, depth, "performance-config.yaml"))) {
			var cases []struct {
				Name      string
				Workloads []struct{ Name string }
			}
			if err := yaml.Unmarshal(must(os.ReadFile(path)), &cases); err != nil {
				t.Fatal(err)
			}
			for _, c := range cases {
				refs[c.Name] = path + ":" + c.Name + "/" + c.Workloads[0].Name
			}
		}
	}
	return refs
}

// refusedCases are those of Kubernetes that the scheduler tier cannot run. docs/workloads.md has them too.
var refusedCases = map[string]string{
	"NodeDeclaredFeaturesEnabled": `no operation uses the parameter "numNodeDeclaredFeatures"`,
	"PublishResourceSlices":       "no pods are created while metrics are collected",
}

func TestSchedulerTierAcceptsKubernetesCases(t *testing.T) {
	t.Parallel()
	refs := kubernetesCases(t)
	if len(refs) != 61 {
		t.Errorf("Kubernetes has %d cases, and the docs say 61", len(refs))
	}
	for name, ref := range refs {
		var refusal string
		if w, err := workload.Load(ref); err != nil {
			refusal = err.Error()
		} else {
			refusal = scheduler.Tier{}.Unsupported(w)
		}
		if want := refusedCases[name]; !strings.Contains(refusal, want) || want == "" && refusal != "" {
			t.Errorf("%s: the refusal is %q, want %q", name, refusal, want)
		}
	}
}

func TestSchedulerTierRunsKubernetesCases(t *testing.T) {
	if !*runKubernetesCases {
		t.Skip("takes minutes; give -kubernetes-cases")
	}
	refs := kubernetesCases(t)
	for _, name := range slices.Sorted(maps.Keys(refs)) {
		if refusedCases[name] != "" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			o := asWritten(t, "NodeResourcesFit", refs[name])
			// A round of the usual length goes through a small case many times, and meets its churn.
			o.SampleTime = 300 * time.Millisecond
			o.Cores = []results.Cores{1}
			sample := sampleOf(t, mustRun(t, o), results.ArmNative)
			bound := pointOf(t, sample, "Bind").Count
			t.Logf("%d pods, %d bindings, %d runs of PreFilter, %.0f ns a pod", sample.Pods, bound, pointOf(t, sample, "PreFilter").Count, valueOf(t, sample, results.UnitTime))
			if bound < sample.Pods {
				t.Errorf("only %d of %d pods were bound", bound, sample.Pods)
			}
		})
	}
}
