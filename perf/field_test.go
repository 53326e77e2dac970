package perf_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
)

// The tests in this file have the faults of workloads and scheduler configurations that users write.

const configHeader = "apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"

func writeFile(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// fieldCase returns the options of a run on testdata/field, with pairs of old and new text replaced in its files.
func fieldCase(t *testing.T, tier results.Tier, plugin, schedulerConfig string, edits ...string) perf.Options {
	t.Helper()
	dir := t.TempDir()
	for _, name := range []string{"config.yaml", "node.yaml", "dumped-node.yaml", "pod.yaml"} {
		text, err := os.ReadFile(filepath.Join("testdata/field", name))
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), []byte(strings.NewReplacer(edits...).Replace(string(text))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	o := small(t, tier, plugin)
	o.Workloads = []string{filepath.Join(dir, "config.yaml")}
	o.Nodes = nil
	o.Pods = 0
	o.WarmupPods = 0
	o.NoVerify = true
	if schedulerConfig != "" {
		o.SchedulerConfig = writeFile(t, "scheduler.yaml", schedulerConfig)
	}
	return o
}

func inConfigMap(config string) string {
	return "kind: ServiceAccount\n---\nkind: ConfigMap\ndata:\n  other: text\n  config.yaml: |\n    " + strings.ReplaceAll(config, "\n", "\n    ")
}

func TestWhatCanBeCheckedIsRefusedBeforeTheRun(t *testing.T) {
	const twoProfiles = configHeader + "profiles:\n- schedulerName: default-scheduler\n- schedulerName: dense\n  plugins: "
	dense := []string{"spec:\n  c", "spec:\n  schedulerName: dense\n  c"}
	for want, test := range map[string]struct {
		config string
		edits  []string
	}{
		`pod.yaml: the API server would refuse this Pod: spec.containers[0].name: Invalid value: "App_1"`: {"", []string{"name: app", "name: App_1"}},
		`node.yaml: the API server would refuse this Node: metadata.name: Invalid value: "Node_0"`:        {"", []string{"name: node-", "name: Node_"}},
		"pod.yaml: the pods ask for the scheduler dense, and the default scheduler configuration has":     {"", dense},
		"pod.yaml: the measured pods name their node":                                                     {"", []string{"spec:\n  c", "spec:\n  nodeName: node-0\n  c"}},
		"config.yaml:1: this is scheduler_perf's older format":                                            {"", []string{"  workloadTemplate:", "  template:"}},
		"run `schedbench import":                                                          {"", []string{"- name: Mine", "apiVersion: v1\nitems:\n- name: Mine"}},
		"use the profile dense, which turns ImageLocality off":                            {twoProfiles + "{score: {disabled: [{name: ImageLocality}]}}", dense},
		"profile dense, which turns ImageLocality off; enable":                            {twoProfiles + "{multiPoint: {disabled: [{name: ImageLocality}]}}", dense},
		`neither compiled in, a guest nor the measured plugin; did you mean "NodePorts"?`: {twoProfiles + "{filter: {enabled: [{name: NodePort}]}}", dense},
		"scheduler.yaml:1: Kubernetes no longer reads kubescheduler.config.k8s.io/v1beta3; change the apiVersion to kubescheduler.config.k8s.io/v1,": {
			strings.Replace(configHeader, "v1", "v1beta3", 1), nil},
		`scheduler.yaml (in config.yaml):3: unknown key "profile"`:  {inConfigMap(configHeader + "profile: []"), nil},
		`scheduler.yaml:6: unknown key "profile"`:                   {"kind: Role\n---\n\n" + configHeader + "profile: []", nil},
		"there is no object of the kind KubeSchedulerConfiguration": {"kind: ConfigMap", nil},
		"the guest Mine, at file://missing.wasm, cannot be loaded": {
			configHeader + "profiles: [{plugins: {multiPoint: {enabled: [{name: Mine}]}}, pluginConfig: [{name: Mine, args: {guestURL: 'file://missing.wasm'}}]}]", nil},
	} {
		o := fieldCase(t, results.Cycle, "ImageLocality", test.config, test.edits...)
		o.Tiers = append(o.Tiers, results.Cluster)
		if dir, err := perf.Run(t.Context(), o); dir != "" || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got the folder %q and the error %v, want %q", dir, err, want)
		}
	}
}

func TestTiersRunThePluginAsThePodsProfileDoes(t *testing.T) {
	t.Parallel()
	config := configHeader + "profiles:\n- schedulerName: default-scheduler\n- schedulerName: dense\n  plugins: {score: {disabled: [{name: NodeNumber}]}}"
	sample := sampleOf(t, mustRun(t, fieldCase(t, results.Cycle, "NodeNumber", config, "spec:\n  c", "spec:\n  schedulerName: dense\n  c")), results.ArmNative)
	if scores := slices.ContainsFunc(sample.Points, func(l results.Latency) bool { return l.Point == "Score" }); scores || pointOf(t, sample, "PreScore").Count == 0 {
		t.Errorf("the cycle tier timed Score, which the pods' profile turns off")
	}
}

// Only the guest can reject cordoned nodes, since the in-tree filter is off.
func TestAGuestOfTheSchedulerConfigurationRunsInItsOnlyProfile(t *testing.T) {
	t.Parallel()
	config := configHeader + fmt.Sprintf(`profiles:
- schedulerName: packer
  plugins: {multiPoint: {enabled: [{name: Mine}], disabled: [{name: NodeUnschedulable}]}}
  pluginConfig: [{name: Mine, args: {guestURL: %q, maxMemoryMiB: 100}}]`, "file://"+testguest.Faulty(t, ""))
	o := fieldCase(t, results.Scheduler, "NodeNumber", inConfigMap(config), "\nstatus:", "\nspec: {unschedulable: true}\nstatus:")
	if cause := causeOfFailure(t, o); !strings.Contains(cause, "10 node(s) were unschedulable") {
		t.Errorf("the cause is %q", cause)
	}
	o = fieldCase(t, results.Scheduler, "Mine", config)
	o.Arms = nil
	if folder := mustRun(t, o); sampleOf(t, folder, results.ArmWasm).Guest == nil || sampleOf(t, folder, results.ArmNone).Guest != nil || folder.Run.Guests[0].Args["maxMemoryMiB"] != "100" {
		t.Errorf("as the measured plugin, the guest is %+v", folder.Run.Guests)
	}
}

func causeOfFailure(t *testing.T, o perf.Options) string {
	t.Helper()
	dir, err := perf.Run(t.Context(), o)
	if dir == "" || err == nil {
		t.Fatalf("got the folder %q and the error %v", dir, err)
	}
	return openFolder(t, dir).Run.Failures[0].Cause
}

func TestClusterTierRunsTemplatesOfDumpedObjects(t *testing.T) {
	t.Parallel()
	o := fieldCase(t, results.Cluster, "NodeNumber", "", "Path: node.yaml", "Path: dumped-node.yaml", "  name: pod-{{.Index}}\nspec:", `  name: pod-{{.Index}}
  namespace: shop
  resourceVersion: "7"
  ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: gone, uid: gone}]
spec:
  nodeName: elsewhere`)
	if sample := sampleOf(t, mustRun(t, o), results.ArmNative); sample.Pods != 20 {
		t.Errorf("%d pods were measured", sample.Pods)
	}
}

// Only the server's admission knows that the class is missing.
func TestClusterTierGivesTheAPIServersComplaint(t *testing.T) {
	t.Parallel()
	o := fieldCase(t, results.Cluster, "NodeNumber", "", "spec:\n  c", "spec:\n  runtimeClassName: missing\n  c")
	cause := strings.ReplaceAll(causeOfFailure(t, o), filepath.Dir(o.Workloads[0]), "DIR")
	if !strings.HasPrefix(cause, "createPods of DIR/pod.yaml at DIR/config.yaml:7 failed: ") || !strings.Contains(cause, `RuntimeClass "missing" not found`) {
		t.Errorf("the cause is %q", cause)
	}
}

// Pod i is best on node i%10 to NodeNumber. The nodes are so large that the in-tree plugins score all alike.
func TestPlacementFindsTheArmsThatDiffer(t *testing.T) {
	t.Parallel()
	o := fieldCase(t, results.Scheduler, "NodeNumber", "", "nodes: 10", "nodes: 5", `"32", memory: 64Gi`, `"1000", memory: 9Ti`)
	o.Arms = []string{results.ArmNative, results.ArmWasm, results.ArmNone}
	placements := mustRun(t, o).Run.Placements
	if len(placements) != 1 || placements[0].Pods != 20 {
		t.Fatalf("the placements are %+v", placements)
	}
	var got []string
	for _, arm := range placements[0].Arms {
		got = append(got, fmt.Sprint(arm.Arm, " ", arm.Differing, " ", arm.Packing.Unschedulable))
	}
	if want := []string{"native 0 0", "wasm 0 0", "none 10 0", "control 0 0"}; !slices.Equal(got, want) {
		t.Errorf("the arms with their differing and unschedulable pods are %q, want %q", got, want)
	}
	// Each node has the two pods that end in its number, and up to ten more, of 0.1 core each.
	if native := placements[0].Arms[0].Packing; native.NodesUsed != 5 || native.CPU.Min < 2e-4 || native.CPU.Max > 12e-4 {
		t.Errorf("native's packing is %+v", native)
	}
}
