package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/imported"
	"github.com/schedbench/schedbench/perf/internal/selection"
)

// userCluster has ten nodes of that many cores, each with a pod of 3 cores and three of 1. One pending pod fits nowhere.
func userCluster(cores string) *imported.Cluster {
	asks := func(cpu string) v1.PodSpec {
		return v1.PodSpec{Containers: []v1.Container{{Name: "app", Image: "app", Resources: v1.ResourceRequirements{Limits: v1.ResourceList{"cpu": resource.MustParse(cpu)}}}}}
	}
	c := &imported.Cluster{
		Namespaces: []v1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, {ObjectMeta: metav1.ObjectMeta{Name: "shop"}}},
		Specs:      []v1.PodSpec{asks("3"), asks("1"), asks("999"), asks("0")},
		Pending:    []imported.Pod{{Namespace: "shop", Name: "huge", Spec: 2}, {Namespace: "shop", Name: "tiny", Spec: 3}},
	}
	for i := range 10 {
		name := fmt.Sprint("node-", i)
		c.Nodes = append(c.Nodes, v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name},
			Status: v1.NodeStatus{Capacity: v1.ResourceList{"cpu": resource.MustParse(cores), "pods": resource.MustParse("110")}}})
		for j, spec := range []int{0, 1, 1, 1} {
			c.Running = append(c.Running, imported.Pod{Namespace: c.Namespaces[spec].Name, Name: fmt.Sprint("pod-", i, "-", j), Node: name, Spec: spec,
				Annotations: map[string]string{"note": "{{.Index}} \"$nodes\"\n{{"}})
		}
	}
	return c
}

func importObjects(t *testing.T, cluster *imported.Cluster, size apiobjects.Size) (dir string, w *Workload, objects *apiobjects.Set) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "our cluster")
	_, err := selection.Import(cluster, 0, dir)
	check(t, err)
	w = load(t, dir, size)
	objects, err = w.Objects()
	check(t, err)
	return dir, w, objects
}

func byCores(pods []*v1.Pod) map[int64]int {
	count := map[int64]int{}
	for _, pod := range pods {
		count[pod.Spec.Containers[0].Resources.Requests.Cpu().Value()]++
	}
	return count
}

func TestAnImportedClusterIsMeasuredInItsProportionsHoweverFull(t *testing.T) {
	for _, test := range []struct {
		cores         string
		running, once int
	}{{"64", 40, 64}, {"6", 38, 1}} {
		_, w, objects := importObjects(t, userCluster(test.cores), apiobjects.Size{Pods: 41})
		if diff := cmp.Diff(map[int64]int{0: 1, 1: 30, 3: 10}, byCores(objects.Pods)); diff != "" {
			t.Errorf("%s cores, the measured pods by their cores: %s", test.cores, diff)
		}
		if len(objects.WarmupPods) != test.running || int(objects.Room) != test.once {
			t.Errorf("%s cores: %d pods run, and %d more fit at once", test.cores, len(objects.WarmupPods), objects.Room)
		}
		notes, err := w.Notes()
		check(t, err)
		if !strings.Contains(notes[0], "pending pods that fit no node: 1 (shop/huge: 0/10 nodes are available: 10 Insufficient cpu") || (len(notes) == 2) != (test.running < 40) {
			t.Errorf("%s cores: the notes are %q", test.cores, notes)
		}
		if w.Name() != "our_cluster" || w.Needs() != (apiobjects.Needs{}) || !w.Repeatable() {
			t.Errorf("%s needs %+v", w.Name(), w.Needs())
		}
	}
}

func TestAnInvalidImportedPodIsNamed(t *testing.T) {
	cluster := userCluster("64")
	cluster.Specs[1].Tolerations = []v1.Toleration{{Key: "gpu", Operator: "exists"}}
	_, w, _ := importObjects(t, cluster, apiobjects.Size{})
	if notes, err := w.Notes(); err != nil || !strings.Contains(notes[0], `refuses: 1 (pod shop/pod-0-1: spec.tolerations[0].operator: Unsupported value: "exists"`) {
		t.Errorf("got the notes %q and the error %v", notes, err)
	}
}

func TestAnImportedClusterScales(t *testing.T) {
	dir, w, objects := importObjects(t, userCluster("64"), apiobjects.Size{Nodes: 25})
	if want := (apiobjects.Size{Nodes: 25, WarmupPods: 100, Pods: 100}); w.Size() != want || (apiobjects.Size{Nodes: len(objects.Nodes), WarmupPods: len(objects.WarmupPods), Pods: len(objects.Pods)}) != want {
		t.Errorf("the size is %+v, with %d nodes", w.Size(), len(objects.Nodes))
	}
	if w.Digest() == load(t, dir, apiobjects.Size{}).Digest() || w.Digest() != load(t, w.Ref(), w.Size()).Digest() {
		t.Error("the digest does not follow the size")
	}
}

func TestTheExportedConfigurationHasTheSameObjects(t *testing.T) {
	dir, _, want := importObjects(t, userCluster("640"), apiobjects.Size{})
	got, err := load(t, filepath.Join(dir, imported.ConfigFile), apiobjects.Size{}).Objects()
	check(t, err)
	describe := func(o *apiobjects.Set) (lines []string) {
		for _, pod := range slices.Concat(o.WarmupPods, o.Pods) {
			lines = append(lines, fmt.Sprint(strings.TrimSuffix(pod.Namespace, "-imported"), pod.Name, pod.Spec.NodeName, pod.Annotations, pod.Spec.Containers[0].Resources.Requests.Cpu()))
		}
		for _, node := range o.Nodes {
			lines = append(lines, fmt.Sprint(node.Name, node.Status.Allocatable.Cpu()))
		}
		return slices.Sorted(slices.Values(lines))
	}
	if diff := cmp.Diff(describe(want), describe(got)); diff != "" {
		t.Error(diff)
	}
	again, _, _ := importObjects(t, userCluster("640"), apiobjects.Size{})
	first, err := os.ReadFile(filepath.Join(dir, imported.ConfigFile))
	check(t, err)
	if second, _ := os.ReadFile(filepath.Join(again, imported.ConfigFile)); string(first) != string(second) {
		t.Error("a second import gives other bytes")
	}
}

func TestAClusterWithNothingToMeasureIsNotWritten(t *testing.T) {
	cluster := userCluster("64")
	dir := filepath.Join(t.TempDir(), "new")
	cluster.Running = nil
	cluster.Pending = cluster.Pending[:1]
	_, err := selection.Import(cluster, 0, dir)
	if _, statErr := os.Stat(dir); statErr == nil || !strings.Contains(fmt.Sprint(err), "there is no pod to measure") {
		t.Errorf("got the error %v, and for the folder %v", err, statErr)
	}
}

func withConfig(t *testing.T, w *Workload, s Scheduler, config string) (*Workload, error) {
	t.Helper()
	s.ConfigFile = filepath.Join(t.TempDir(), "scheduler.yaml")
	check(t, os.WriteFile(s.ConfigFile, []byte("apiVersion: kubescheduler.config.k8s.io/v1\nkind: KubeSchedulerConfiguration\n"+config), 0o600))
	w, err := w.WithScheduler(s)
	if err != nil {
		return nil, err
	}
	return w, w.CheckSchedulable()
}

func TestTheUsersProfileDecidesWhichPodsFit(t *testing.T) {
	cluster := userCluster("64")
	for _, spec := range cluster.Specs {
		spec.Containers[0].Resources.Limits["example.com/gpumem"] = resource.MustParse("3000")
	}
	dir := t.TempDir()
	stored, err := selection.Import(cluster, 0, dir)
	check(t, err)
	w := load(t, dir, apiobjects.Size{Pods: 41})
	if _, err := w.Objects(); stored.MeasuredPods != 0 || !strings.Contains(fmt.Sprint(err), "--scheduler-config") {
		t.Errorf("the default profile measures %d pods: %v", stored.MeasuredPods, err)
	}
	for _, config := range []string{
		"profiles: [{pluginConfig: [{name: NodeResourcesFit, args: {ignoredResourceGroups: [example.com]}}]}]",
		"extenders: [{urlPrefix: 'http://gpu.invalid', filterVerb: filter, managedResources: [{name: example.com/gpumem, ignoredByScheduler: true}]}]",
		"profiles: [{plugins: {multiPoint: {enabled: [{name: WasmNodeResourcesFit}, {name: Mine}], disabled: [{name: NodeResourcesFit}]}}, " +
			"pluginConfig: [{name: NodeResourcesFit, args: {ignoredResources: [example.com/gpumem]}}]}]",
	} {
		configured, err := withConfig(t, w, Scheduler{}, config)
		check(t, err)
		objects, err := configured.Objects()
		check(t, err)
		if diff := cmp.Diff(map[int64]int{0: 1, 1: 30, 3: 10}, byCores(objects.Pods)); diff != "" {
			t.Errorf("%s, the measured pods by their cores: %s", config, diff)
		}
	}
}

func TestASchedulerNameChoosesThePodsAndTheProfile(t *testing.T) {
	cluster := userCluster("64")
	cluster.Pending = nil
	cluster.Specs[0].SchedulerName = "gpu"
	_, usual, _ := importObjects(t, cluster, apiobjects.Size{Pods: 10})
	cluster.Scheduler = "gpu"
	_, chosen, _ := importObjects(t, cluster, apiobjects.Size{Pods: 10})
	const named = "profiles: [{schedulerName: spreader}, {schedulerName: gpu}]"
	for _, test := range []struct {
		w                  *Workload
		name, config, want string
	}{
		{usual, "", "", "default-scheduler map[1:10]"},
		{usual, "gpu", "", "default-scheduler map[3:10]"},
		{chosen, "", named, "gpu map[3:10]"},
		{chosen, "default-scheduler", "", "default-scheduler map[1:10]"},
		{usual, "gpu", named, "gpu map[3:10]"},
		{usual, "", named, "as with --scheduler-name spreader"},
		{usual, "spreader", named, "spreader map[1:10]"},
		{usual, "gpus", named, "the pods ask for default-scheduler, gpu"},
	} {
		w, err := withConfig(t, test.w, Scheduler{Name: test.name}, test.config)
		got := fmt.Sprint(err)
		if err == nil {
			objects, err := w.Objects()
			check(t, err)
			got = fmt.Sprint(objects.Pods[0].Spec.SchedulerName, " ", byCores(objects.Pods))
		}
		if !strings.HasSuffix(got, test.want) {
			t.Errorf("%q with %q: got %s, want %s", test.name, test.config, got, test.want)
		}
	}
	cluster.Scheduler = "other"
	if _, err := selection.Import(cluster, 0, t.TempDir()); !strings.Contains(fmt.Sprint(err), "they ask for default-scheduler, gpu") {
		t.Errorf("got the error %v", err)
	}
}

func TestTerminatingPodsStaySoAndAreNoModels(t *testing.T) {
	cluster := userCluster("64")
	for i, p := range cluster.Running {
		cluster.Running[i].Terminating = p.Spec == 0
	}
	_, _, objects := importObjects(t, cluster, apiobjects.Size{})
	staying := slices.DeleteFunc(objects.WarmupPods, func(pod *v1.Pod) bool { return pod.DeletionTimestamp != nil })
	if got := fmt.Sprint(byCores(staying), byCores(objects.Pods)); got != "map[1:30] map[0:1 1:99]" {
		t.Errorf("the pods that stay, and the measured ones, by their cores: %s", got)
	}
}

func TestAnImportedClusterDoesNotScalePastItsLimit(t *testing.T) {
	_, w, _ := importObjects(t, userCluster("64"), apiobjects.Size{})
	if _, err := w.Resized(apiobjects.Size{Nodes: imported.MaxNodes + 1}); !strings.Contains(fmt.Sprint(err), "from 1 to 10000") {
		t.Errorf("got the error %v", err)
	}
}
