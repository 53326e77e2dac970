package perf_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/klog/v2"
	apiservertesting "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
	"k8s.io/kubernetes/test/integration/framework"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testcluster"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/internal/harness"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// dumpOfAFullCluster fills an API server, and prints its objects as kubectl does.
// The six nodes are full but for half a core, and a pod of the kind db is on each. Three pods are terminating.
func dumpOfAFullCluster(t *testing.T) *bytes.Buffer {
	testcluster.PrepareTest(t)
	framework.StartEtcd(klog.Background(), t, true)
	server := apiservertesting.StartTestServerOrDie(t, nil, []string{"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"}, framework.SharedEtcd())
	defer server.TearDownFn()
	ctx := t.Context()
	api := kubernetes.NewForConfigOrDie(server.ClientConfig).CoreV1()
	create := metav1.CreateOptions{}

	must(api.Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, create))
	addPod := func(namespace, app, node, cpu string) {
		pod := &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{GenerateName: app + "-", Labels: map[string]string{"app": app, "revision": "1"}},
			Spec: v1.PodSpec{NodeName: node, Containers: []v1.Container{{Name: app, Image: app, Env: []v1.EnvVar{{Name: "KEY", Value: "SECRET"}},
				Resources: v1.ResourceRequirements{Requests: v1.ResourceList{"cpu": resource.MustParse(cpu)}}}}},
		}
		if app == "db" {
			pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: "data"}}}}
			pod.Spec.Affinity = &v1.Affinity{PodAntiAffinity: &v1.PodAntiAffinity{RequiredDuringSchedulingIgnoredDuringExecution: []v1.PodAffinityTerm{{
				TopologyKey: v1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": app}}, MatchLabelKeys: []string{"revision"}}}}}
		}
		must(api.Pods(namespace).Create(ctx, pod, create))
	}
	for i := range 6 {
		name := fmt.Sprint("worker-", i)
		must(api.Nodes().Create(ctx, &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}},
			Status: v1.NodeStatus{Capacity: v1.ResourceList{"cpu": resource.MustParse("4"), "pods": resource.MustParse("110")}}}, create))
		addPod("shop", "db", name, "2")
		addPod("shop", "web", name, "1")
		addPod("default", "cron", name, "500m")
	}
	leaving := must(api.Pods("default").List(ctx, metav1.ListOptions{})).Items
	for _, pod := range leaving[:3] {
		if err := api.Pods(pod.Namespace).Delete(ctx, pod.Name, *metav1.NewDeleteOptions(600)); err != nil {
			t.Fatal(err)
		}
	}
	addPod("shop", "late", "", "100m")
	addPod("shop", "huge", "", "64")

	list := &unstructured.UnstructuredList{Object: map[string]any{"apiVersion": "v1", "kind": "List"}}
	for _, kind := range []string{"nodes", "pods", "namespaces", "services"} {
		list.Items = append(list.Items, must(dynamic.NewForConfigOrDie(server.ClientConfig).Resource(v1.SchemeGroupVersion.WithResource(kind)).List(ctx, metav1.ListOptions{})).Items...)
	}
	return bytes.NewBuffer(must(yaml.Marshal(list)))
}

func TestADumpedClusterIsMeasuredInEveryTier(t *testing.T) {
	o := small(t, results.Cluster, "NodeNumber+Terminating")
	dir := filepath.Join(t.TempDir(), "ours")
	var dump *bytes.Buffer
	// The server and its environment end with the subtest.
	if !t.Run("dump", func(t *testing.T) { dump = dumpOfAFullCluster(t) }) {
		return
	}
	w := must(harness.Import(t.Context(), harness.ImportOptions{Paths: []string{"-"}, Stdin: dump, Out: dir}))
	if w.Nodes != 6 || w.RunningPods != 18 || w.PendingPods != 2 || bytes.Contains(must(os.ReadFile(filepath.Join(dir, "cluster.json"))), []byte("SECRET")) {
		t.Errorf("imported %+v, or a secret", w)
	}
	o.Tiers = []results.Tier{results.Cycle, results.Scheduler, results.Cluster}
	o.Workloads = []string{dir}
	o.Arms = []string{results.ArmNative, results.ArmControl}
	o.Nodes = []int{9}
	o.WarmupPods = 0
	o.Cores = []results.Cores{1}
	folder := mustRun(t, o)
	for _, ref := range folder.Run.Finished {
		c := folder.Run.Plan.Find(ref.Comparison)
		sample := must(folder.Sample(ref))
		if c.Nodes != 9 || c.WarmupPods != 27 || sample.Pods < 20 || !strings.Contains(fmt.Sprint(c.WorkloadNotes), "pods without their volume claims: 6") {
			t.Errorf("%s measured %d pods: %+v", ref.Arm, sample.Pods, c)
		}
	}
	if len(folder.Run.Finished) != 6 {
		t.Errorf("the samples are %+v", folder.Run.Finished)
	}
}

func TestAClusterOfFormatVersion1RunsAndCanBeImportedAgain(t *testing.T) {
	t.Parallel()
	o := small(t, results.Scheduler, "NodeNumber")
	o.Workloads = []string{"testdata/imported-v1"}
	o.WarmupPods = 0
	mustRun(t, o)
	for _, edit := range []string{"", "# Ours.\n"} {
		dir := t.TempDir()
		config := filepath.Join(dir, "config.yaml")
		if err := errors.Join(os.CopyFS(dir, os.DirFS(o.Workloads[0])), os.WriteFile(config, append(must(os.ReadFile(config)), edit...), 0o600)); err != nil {
			t.Fatal(err)
		}
		_, err := harness.Import(t.Context(), harness.ImportOptions{Paths: []string{"internal/dump/testdata/cluster.yaml"}, Out: dir})
		refused := strings.Contains(fmt.Sprint(err), "has been edited")
		hasValue := bytes.Contains(must(os.ReadFile(config)), []byte("is $text"))
		if refused != (edit != "") || hasValue != refused {
			t.Errorf("with the edit %q: got the error %v, and an annotation's value is there: %t", edit, err, hasValue)
		}
	}
}

func TestARunSaysWhenItsGuestReadsBlankedAnnotations(t *testing.T) {
	t.Parallel()
	o := small(t, results.Cycle, "NodeUnschedulable")
	o.Workloads = []string{t.TempDir()}
	o.WarmupPods = 0
	o.NoVerify = true
	must(harness.Import(t.Context(), harness.ImportOptions{Paths: []string{"internal/dump/testdata/cluster.yaml"}, Out: o.Workloads[0]}))
	var progress strings.Builder
	o.Arms = []string{results.ArmWasm}
	o.Guests = []perf.Guest{{Arm: "reader", File: testguest.Faulty(t, "reads-annotations")}}
	o.Progress = &progress
	if got := mustRun(t, o).Run.Plan.Comparisons[0].ReadBlanked; fmt.Sprint(got) != "[reader]" || !strings.Contains(progress.String(), "arm reader: the guest reads annotations") {
		t.Errorf("the arms %q are said to read annotations, in\n%s", got, &progress)
	}
}
