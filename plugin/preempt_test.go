package plugin_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	configv1 "k8s.io/kube-scheduler/config/v1"

	"github.com/schedbench/schedbench/plugin"
)

// victim returns a running pod that has the labels with those keys.
func victim(name, node string, priority int32, labels ...string) *v1.Pod {
	pod := onNode(name, node)
	pod.Spec.Priority = &priority
	pod.Labels = map[string]string{}
	for _, key := range labels {
		pod.Labels[key] = "yes"
	}
	return pod
}

func TestAGuestPreempts(t *testing.T) {
	guarded := &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "guarded"},
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{"guarded": "yes"}}},
	}
	// The preemptor has priority 10. Of the three nodes, the last two score highest.
	cases := []struct {
		name        string
		pods        []*v1.Pod
		annotation  string
		never       bool
		wantEvicted string
	}{
		{name: "the score beats a lower priority", pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 5), victim("c", "node-2", 5, "keep")}, wantEvicted: "b"},
		{name: "a tie goes to the lower priority", pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 5), victim("c", "node-2", 4)}, wantEvicted: "c"},
		{name: "a budget beats the score", pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 1, "guarded"), victim("c", "node-2", 1, "guarded")}, wantEvicted: "a"},
		{name: "it spares what it can", pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 1), victim("s", "node-1", 0, "small"), victim("c", "node-2", 10)}, wantEvicted: "b"},
		{name: "nothing may go", pods: []*v1.Pod{victim("a", "node-0", 1, "keep"), victim("b", "node-1", 10), victim("c", "node-2", 11)}},
		{name: "the pod never preempts", never: true, pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 1), victim("c", "node-2", 1)}},
		{name: "its own victims never go for such a pod", annotation: "force", never: true, pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 1), victim("c", "node-2", 1)}},
		{name: "its own victims can have any priority", annotation: "force", wantEvicted: "b",
			pods: []*v1.Pod{victim("a", "node-0", 1), victim("b", "node-1", 20), victim("c", "node-2", 1, "guarded")}},
		{name: "its own victims stay if that would not help", annotation: "force",
			pods: []*v1.Pod{victim("a", "node-0", 1), victim("k", "node-0", 1, "keep"), victim("b", "node-1", 1, "keep"), victim("c", "node-2", 1, "keep")}},
	}
	forEachWatcher(t, func(t *testing.T, watcher string) {
		for _, test := range cases {
			t.Run(test.name, func(t *testing.T) {
				profile, registry := guestProfile(map[string]plugin.Args{"Guest": argsFor(watcher, "preempt")}, "Guest")
				profile.Plugins.MultiPoint.Disabled = []configv1.Plugin{{Name: "DefaultPreemption"}}
				objects := append([]runtime.Object{guarded}, labelledNodes(3, func(i int) map[string]string { return map[string]string{"score": "199"[i : i+1]} })...)
				for _, pod := range test.pods {
					objects = append(objects, pod)
				}
				synctest.Test(t, func(t *testing.T) {
					c := startCluster(t, profile, registry, objects...)
					pod := newPod("p", "alone", "yes", test.annotation, "yes")
					pod.Spec.Priority = new(int32(10))
					if test.never {
						pod.Spec.PreemptionPolicy = new(v1.PreemptNever)
					}
					c.create(pod)
					c.awaitEvent("FailedScheduling")
					time.Sleep(6 * time.Minute) // The watcher has no event for a pod that leaves, so this waits for the queue's flush.
					var evicted []string
					for _, pod := range test.pods {
						if c.pod(pod.Name) == nil {
							evicted = append(evicted, pod.Name)
						}
					}
					if got := strings.Join(evicted, " "); got != test.wantEvicted {
						t.Errorf("evicted %q, want %q; the events were %q", got, test.wantEvicted, c.failedAttempts())
					}
					freed := slices.IndexFunc(test.pods, func(pod *v1.Pod) bool { return pod.Name == test.wantEvicted })
					if node := c.pod("p").Spec.NodeName; freed < 0 && node != "" || freed >= 0 && node != test.pods[freed].Spec.NodeName {
						t.Errorf("the pod is on the node %q", node)
					}
				})
			})
		}
	})
}
