package workload

import (
	"fmt"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/klog/v2"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

func objectsOf(t *testing.T, ref string, size apiobjects.Size) *apiobjects.Set {
	t.Helper()
	objects, err := load(t, ref, size).Objects()
	check(t, err)
	return objects
}

func count[T any](list []T, matches func(T) bool) int {
	return len(slices.DeleteFunc(slices.Clone(list), func(item T) bool { return !matches(item) }))
}

func TestBuiltInsHaveRoomAtAnyNodeCount(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds thousands of pods")
	}
	const slot = "example.com/slot"
	for _, name := range Names() {
		for _, nodes := range []int{1, 2, 5, 8, 101} {
			objects := objectsOf(t, name, apiobjects.Size{Nodes: nodes, WarmupPods: 20, Pods: 400})
			if len(objects.Nodes) != nodes || len(objects.Pods) != 400 {
				t.Fatalf("%s: %d nodes and %d pods, want %d and 400", name, len(objects.Nodes), len(objects.Pods), nodes)
			}
			free := map[v1.ResourceName]int64{}
			for _, node := range objects.Nodes {
				if node.Spec.Unschedulable || slices.ContainsFunc(node.Spec.Taints, func(t v1.Taint) bool { return t.Effect == v1.TaintEffectNoSchedule }) {
					continue
				}
				for kind, amount := range node.Status.Allocatable {
					free[kind] += amount.MilliValue()
				}
			}
			for _, pod := range slices.Concat(objects.WarmupPods, objects.Pods) {
				requests := resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{})
				requests[v1.ResourcePods] = resource.MustParse("1")
				if pod.Namespace == "low-priority" {
					delete(requests, slot) // It is evicted.
				}
				for kind, amount := range requests {
					free[kind] -= amount.MilliValue()
					if free[kind] < 0 {
						t.Fatalf("%s at %d nodes runs out of %s", name, nodes, kind)
					}
				}
			}
			if slots := free[slot]; slots != 0 {
				t.Errorf("%s at %d nodes has %d slots to spare, so that fewer pods preempt", name, nodes, slots/1000)
			}
		}
	}
}

func TestBuiltInNamesEndInEveryDigit(t *testing.T) {
	for _, name := range Names() {
		objects := objectsOf(t, name, apiobjects.Size{Nodes: 10, WarmupPods: 1, Pods: 100})
		run := 1 // How many pods in a row end in the same digit.
		if name == "batching" {
			run = 10
		}
		for i := range 10 {
			node := objects.Nodes[i].Name
			pod := objects.Pods[i*run].Name
			if digit := byte('0' + i); node[len(node)-1] != digit || pod[len(pod)-1] != digit {
				t.Errorf("%s: %s and %s should end in %d", name, node, pod, i)
			}
		}
	}
}

func TestCordoned(t *testing.T) {
	objects := objectsOf(t, "cordoned", apiobjects.Size{Nodes: 100, Pods: 100})
	cordoned := count(objects.Nodes, func(n *v1.Node) bool { return n.Spec.Unschedulable })
	tolerating := count(objects.Pods, func(p *v1.Pod) bool {
		taint := &v1.Taint{Key: v1.TaintNodeUnschedulable, Effect: v1.TaintEffectNoSchedule}
		return corev1helpers.TolerationsTolerateTaint(klog.Background(), p.Spec.Tolerations, taint, false)
	})
	if cordoned != 20 || tolerating != 25 {
		t.Errorf("%d nodes cordoned and %d pods tolerating, want 20 and 25", cordoned, tolerating)
	}
}

func TestPodsAskForImagesThatAThirdOfNodesHave(t *testing.T) {
	for _, name := range []string{"images", "realistic"} {
		objects := objectsOf(t, name, apiobjects.Size{Nodes: 60, Pods: 120})
		holders := map[string]int{}
		for _, node := range objects.Nodes {
			for _, image := range node.Status.Images {
				holders[image.Names[len(image.Names)-1]]++
			}
		}
		if len(holders) != 60 || len(objects.Nodes[0].Status.Images) != 20 {
			t.Errorf("%s: %d images in all and %d on a node, want 60 and 20", name, len(holders), len(objects.Nodes[0].Status.Images))
		}
		for _, pod := range objects.Pods {
			for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
				if holders[c.Image] != 20 {
					t.Fatalf("%s: %d nodes have %s, want 20", name, holders[c.Image], c.Image)
				}
			}
		}
	}
}

func TestRealisticObjectsTakeSeveralKilobytes(t *testing.T) {
	objects := objectsOf(t, "realistic", apiobjects.Size{Nodes: 1, WarmupPods: 1, Pods: 1})
	node := objects.Nodes[0].Size()
	pod := objects.Pods[0].Size()
	if node < 4000 || pod < 2500 {
		t.Errorf("in protobuf a node takes %d bytes and a pod %d", node, pod)
	}
}

func TestChurnCanBePlayedInALoop(t *testing.T) {
	var got []string
	for _, churn := range objectsOf(t, "churn", apiobjects.Size{Nodes: 2, Pods: 1}).Churn {
		got = append(got, churn.Interval.String())
		for _, change := range churn.Changes {
			got = append(got, fmt.Sprint(change.Object.GetName(), " ", change.Delete, " ", len(change.Object.GetLabels())))
		}
	}
	want := []string{
		"10ms", "churn-1 false 0", "churn-2 false 0", "churn-1 true 0", "churn-2 true 0",
		"4ms", "node-0 false 2", "node-1 false 2", "node-0 false 1", "node-1 false 1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestGeneratedNamesRepeatAndAreUnique(t *testing.T) {
	size := apiobjects.Size{Nodes: 300, Pods: 300}
	first := objectsOf(t, shop+":Plain", size)
	if diff := cmp.Diff(first, objectsOf(t, shop+":Plain", size)); diff != "" {
		t.Error(diff)
	}
	seen := map[string]bool{}
	for i := range 300 {
		for _, meta := range []metav1.ObjectMeta{first.Nodes[i].ObjectMeta, first.Pods[i].ObjectMeta} {
			seen[meta.Name] = true
			seen[string(meta.UID)] = true
		}
	}
	if len(seen) != 1200 {
		t.Errorf("%d names and UIDs, want 1200", len(seen))
	}
}

func BenchmarkObjects(b *testing.B) {
	for _, name := range Names() {
		w := load(b, name, apiobjects.Size{Nodes: 5000})
		b.Run(fmt.Sprintf("workload=%s/nodes=5000", name), func(b *testing.B) {
			for b.Loop() {
				_, err := w.Objects()
				check(b, err)
			}
		})
	}
}

func TestCreateAnyMakesNodesNamespacesAndPods(t *testing.T) {
	objects := objectsOf(t, "testdata/any/config.yaml", apiobjects.Size{})
	if len(objects.Nodes) != 5 || objects.Nodes[4].Name != "node-4" || objects.Nodes[4].Status.Allocatable.Cpu().Value() != 64 {
		t.Errorf("the nodes are %v", objects.Nodes)
	}
	if len(objects.Namespaces) != 2 || objects.Namespaces[0].Labels["owner"] != "us" {
		t.Errorf("the namespaces are %v", objects.Namespaces)
	}
	if len(objects.PendingPods) != 2 || objects.PendingPods[1].Namespace != "team" || len(objects.Pods) != 20 {
		t.Errorf("there are %d measured pods, and the pending ones are %v", len(objects.Pods), objects.PendingPods)
	}
}
