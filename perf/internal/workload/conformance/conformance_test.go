// Package conformance holds the package workload to the real scheduler_perf.
// It is apart because it links an API server.
package conformance

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/kubernetes/pkg/scheduler"
	perf "k8s.io/kubernetes/test/integration/scheduler_perf"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/internal/testcluster"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/testcase"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

func TestMain(m *testing.M) {
	testcluster.ServeEtcdIfAsked()
	if err := perf.InitTests(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(m.Run())
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// kubernetesRefs lists every workload of every case that Kubernetes has, in the read-only module cache.
func kubernetesRefs(t *testing.T) []string {
	module := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "k8s.io/kubernetes").Output())(t)
	dir := filepath.Join(strings.TrimSpace(string(module)), "test", "integration", "scheduler_perf")
	var refs []string
	for _, depth := range []string{"*", "*/*", "*/*/*"} {
		for _, path := range must(filepath.Glob(filepath.Join(dir, depth, "performance-config.yaml")))(t) {
			var cases []struct {
				Name      string
				Workloads []struct{ Name string }
			}
			if err := yaml.Unmarshal(must(os.ReadFile(path))(t), &cases); err != nil {
				t.Fatal(err)
			}
			for _, c := range cases {
				for _, w := range c.Workloads {
					refs = append(refs, path+":"+c.Name+"/"+w.Name)
				}
			}
		}
	}
	if len(refs) < 200 {
		t.Fatalf("only %d workloads under %s", len(refs), dir)
	}
	return refs
}

// refusals are the workloads that scheduler_perf itself cannot run from their files alone.
var refusals = map[string]string{
	// Only Go code in Kubernetes' test reads this parameter.
	":NodeDeclaredFeaturesEnabled/": `no operation uses the parameter "numNodeDeclaredFeatures"`,
	// These lack a parameter, and no label selects them.
	":SchedulingWithResourceClaimTemplate/empty_100nodes": `unknown parameter "measurePods"`,
	":SchedulingWithResourceClaimTemplate/empty_200nodes": `unknown parameter "measurePods"`,
}

func TestKubernetesCases(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: loads every case of Kubernetes")
	}
	perf.TestSchedulingLabelFilter = "-performance" // scheduler_perf then reads and validates, and runs nothing.
	loaded := 0
	built := 0
	for _, ref := range kubernetesRefs(t) {
		w, err := workload.Load(ref)
		refusal := ""
		for part, cause := range refusals {
			if strings.Contains(ref, part) {
				refusal = cause
			}
		}
		if refusal != "" || err != nil {
			if refusal == "" || err == nil || !strings.Contains(err.Error(), refusal) {
				t.Errorf("%s: got the error %v, want %q", ref, err, refusal)
			}
			continue
		}
		loaded++
		config := must(w.Case().WriteConfig(t.TempDir(), testcase.Overrides{}))(t)
		t.Run(w.Name(), func(t *testing.T) { perf.RunIntegrationPerfScheduling(t, config) })
		if size := w.Size(); w.Needs() == (apiobjects.Needs{}) && size.Nodes <= 500 && size.Pods+size.WarmupPods <= 2000 {
			built++
			objects := must(w.Objects())(t)
			if got := (apiobjects.Size{Nodes: len(objects.Nodes), WarmupPods: len(objects.WarmupPods), Pods: len(objects.Pods)}); got != size {
				t.Errorf("%s: the objects have the size %+v, want %+v", ref, got, size)
			}
		}
	}
	t.Logf("%d workloads loaded, the objects of %d built", loaded, built)
}

// TestObjectsAreWhatSchedulerPerfCreates runs workloads to their end, so it also shows that their pods bind.
func TestObjectsAreWhatSchedulerPerfCreates(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: starts an API server")
	}
	const shop = "../testdata/shop/performance-config.yaml"
	testcluster.PrepareTest(t)
	perf.TestSchedulingLabelFilter = "performance"
	for ref, size := range map[string]apiobjects.Size{
		"realistic":          {Nodes: 8, WarmupPods: 2, Pods: 24},
		"preemption":         {Nodes: 3, WarmupPods: 2, Pods: 26},
		shop + ":Shop/Small": {},
		shop + ":Plain":      {},
	} {
		w := must(must(workload.Load(ref))(t).Resized(size))(t)
		objects := must(w.Objects())(t)
		config := must(w.Case().WriteConfig(t.TempDir(), testcase.Overrides{}))(t)
		compared := false
		t.Run(w.Name(), func(t *testing.T) {
			t.Chdir(t.TempDir())
			perf.RunIntegrationPerfScheduling(t, config, perf.WithNodeUpdateFn(func(tCtx ktesting.TContext, _ *scheduler.Scheduler, _ *perf.Workload, _ *v1.NodeList) error {
				tCtx.TB().Cleanup(func() { // The first to run, while the cluster is still up.
					compare(t, tCtx, objects)
					compared = true
				})
				return nil
			}), perf.WithPodsSchedulingTimeout(time.Minute))
		})
		if !compared {
			t.Errorf("%s did not run", ref)
		}
	}
}

func compare(t *testing.T, tCtx ktesting.TContext, objects *apiobjects.Set) {
	ctx := context.Background()
	all := metav1.ListOptions{}
	core := tCtx.Client().CoreV1()
	pods := must(core.Pods("").List(ctx, all))(t).Items
	for i := range pods {
		pods[i].Spec.NodeName = ""
		pods[i].Status.Conditions = nil
		pods[i].Status.NominatedNodeName = ""
		// Binding copies the node's zone and region to the pod.
		delete(pods[i].Labels, v1.LabelTopologyZone)
		delete(pods[i].Labels, v1.LabelTopologyRegion)
	}
	namespaces := slices.DeleteFunc(must(core.Namespaces().List(ctx, all))(t).Items, func(n v1.Namespace) bool {
		return n.Name == "default" || strings.HasPrefix(n.Name, "kube-")
	})
	// Every victim of preemption has to be gone.
	survivors := slices.DeleteFunc(slices.Concat(objects.WarmupPods, objects.Pods), func(p *v1.Pod) bool {
		_, hasSlot := p.Spec.Containers[0].Resources.Limits["example.com/slot"]
		return hasSlot && p.Namespace == "low-priority"
	})
	expectSame(t, objects.Nodes, must(core.Nodes().List(ctx, all))(t).Items)
	expectSame(t, objects.Namespaces, namespaces)
	expectSame(t, survivors, pods)
}

func expectSame[T any, P interface {
	*T
	metav1.Object
}](t *testing.T, objects []P, stored []T) {
	t.Helper()
	var cluster []P
	for i := range stored {
		cluster = append(cluster, &stored[i])
	}
	for _, objects := range [][]P{objects, cluster} {
		for _, o := range objects {
			if o.GetGenerateName() != "" {
				o.SetName(o.GetName()[:len(o.GetName())-5])
				delete(o.GetLabels(), v1.LabelHostname)
			}
		}
		slices.SortFunc(objects, func(a, b P) int {
			return strings.Compare(a.GetNamespace()+"/"+a.GetName(), b.GetNamespace()+"/"+b.GetName())
		})
	}
	chance := cmpopts.IgnoreFields(metav1.ObjectMeta{}, "UID", "ResourceVersion", "CreationTimestamp", "ManagedFields")
	if diff := cmp.Diff(objects, cluster, chance, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("the objects (-) differ from the cluster (+):\n%.3000s", diff)
	}
}
