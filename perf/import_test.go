package perf_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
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
// The pods of web have a Service, a ReplicaSet and zonal volumes. The claim of db is missing.
func dumpOfAFullCluster(t *testing.T) *bytes.Buffer {
	testcluster.PrepareTest(t)
	framework.StartEtcd(klog.Background(), t, true)
	server := apiservertesting.StartTestServerOrDie(t, nil, []string{"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"}, framework.SharedEtcd())
	defer server.TearDownFn()
	ctx := t.Context()
	client := kubernetes.NewForConfigOrDie(server.ClientConfig)
	api := client.CoreV1()
	create := metav1.CreateOptions{}

	must(api.Namespaces().Create(ctx, &v1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop"}}, create))
	ofWeb := map[string]string{"app": "web"}
	must(api.Services("shop").Create(ctx, &v1.Service{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: v1.ServiceSpec{Selector: ofWeb, Ports: []v1.ServicePort{{Port: 80}}}}, create))
	web := must(client.AppsV1().ReplicaSets("shop").Create(ctx, &appsv1.ReplicaSet{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: appsv1.ReplicaSetSpec{
		Selector: &metav1.LabelSelector{MatchLabels: ofWeb},
		Template: v1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: ofWeb}, Spec: v1.PodSpec{Containers: []v1.Container{{Name: "web", Image: "web", Args: []string{"SECRET"}}}}},
	}}, create))
	addClaim := func(name, zone string) {
		modes := []v1.PersistentVolumeAccessMode{v1.ReadWriteOncePod}
		size := v1.ResourceList{"storage": resource.MustParse("1Gi")}
		must(api.PersistentVolumes().Create(ctx, &v1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelTopologyZone: zone}},
			Spec: v1.PersistentVolumeSpec{AccessModes: modes, Capacity: size,
				PersistentVolumeSource: v1.PersistentVolumeSource{CSI: &v1.CSIPersistentVolumeSource{Driver: "disk.example", VolumeHandle: "SECRET"}}}}, create))
		must(api.PersistentVolumeClaims("shop").Create(ctx, &v1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: v1.PersistentVolumeClaimSpec{AccessModes: modes, Resources: v1.VolumeResourceRequirements{Requests: size}, VolumeName: name}}, create))
	}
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
		if app == "web" {
			pod.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(web, appsv1.SchemeGroupVersion.WithKind("ReplicaSet"))}
			pod.Spec.Volumes = []v1.Volume{{Name: "data", VolumeSource: v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: node}}}}
		}
		must(api.Pods(namespace).Create(ctx, pod, create))
	}
	for i := range 6 {
		name := fmt.Sprint("worker-", i)
		zone := fmt.Sprint("zone-", i%2)
		addClaim(name, zone)
		must(api.Nodes().Create(ctx, &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, v1.LabelTopologyZone: zone}},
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
	resources := []schema.GroupVersionResource{appsv1.SchemeGroupVersion.WithResource("replicasets")}
	for _, name := range []string{"nodes", "pods", "namespaces", "services", "persistentvolumes", "persistentvolumeclaims"} {
		resources = append(resources, v1.SchemeGroupVersion.WithResource(name))
	}
	for _, r := range resources {
		list.Items = append(list.Items, must(dynamic.NewForConfigOrDie(server.ClientConfig).Resource(r).List(ctx, metav1.ListOptions{})).Items...)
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
	dump.WriteString("---\n{apiVersion: queues.example/v1, kind: Gang, metadata: {namespace: shop, name: web}, spec: {url: SECRET}, status: {phase: Running}}\n")
	w := must(harness.Import(t.Context(), harness.ImportOptions{Paths: []string{"-"}, Stdin: dump, Out: dir, KeepKinds: []string{"gangs"}}))
	if got := fmt.Sprint(w.Others); got != "[CustomResourceDefinition: 1 Gang: 1 PersistentVolume: 6 PersistentVolumeClaim: 6 ReplicaSet: 1 Service: 2]" {
		t.Errorf("the other objects are %s", got)
	}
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
