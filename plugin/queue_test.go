package plugin_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

func queued(name, rank string, priority int32, attempts int, first time.Time) *framework.QueuedPodInfo {
	pod := newPod(name)
	pod.Labels = map[string]string{"rank": rank}
	pod.Spec.Priority = &priority
	entry := &framework.QueuedPodInfo{PodInfo: must(framework.NewPodInfo(pod))}
	entry.Attempts = attempts
	entry.InitialAttemptTimestamp = &first
	return entry
}

func TestAGuestSortsTheQueue(t *testing.T) {
	skipUnderRace(t)
	forEachWatcher(t, func(t *testing.T, watcher string) {
		w := newWorld(t)
		if _, sorts := w.load(argsFor(watcher, "")).ForFramework().(fwk.QueueSortPlugin); sorts {
			t.Error("a guest without Less is a queue sort")
		}
		p := w.load(argsFor(watcher, "sort"))
		less := p.ForFramework().(fwk.QueueSortPlugin).Less
		now := time.Now()
		inOrder := []*framework.QueuedPodInfo{queued("a", "1", 0, 0, now), queued("b", "2", 9, 5, now), queued("c", "2", 9, 1, now), queued("d", "2", 9, 1, now.Add(1))}
		compareAll := func() {
			for i, a := range inOrder {
				for j, b := range inOrder {
					if got := less(a, b); got != (i < j) {
						t.Errorf("Less(%s, %s) is %t", a.Pod.Name, b.Pod.Name, got)
					}
				}
			}
		}
		compareAll()
		before := p.Stats().HostCalls
		compareAll()
		// Two pods can share a place in the host's cache, and then take each other's.
		if calls := p.Stats().HostCalls - before; calls > 8 {
			t.Errorf("16 comparisons of known pods took %d requests", calls)
		}

		if !less(queued("e", "poison", 2, 0, now), queued("f", "1", 1, 0, now)) || p.Faults() != 1 {
			t.Error("a fault does not leave the order to the pods' priorities")
		}
		compareAll()
	})
}

func TestTheSchedulerTakesPodsInAGuestsOrder(t *testing.T) {
	forEachWatcher(t, func(t *testing.T, watcher string) {
		profile, registry := guestProfile(map[string]plugin.Args{"Guest": argsFor(watcher, "sort")}, "Guest")
		profile.Plugins.MultiPoint.Disabled = []configv1.Plugin{{Name: "PrioritySort"}}
		objects := labelledNodes(1, noLabels)
		for _, rank := range strings.Fields("3 1 4 0 2") {
			pod := newPod("pod-" + rank)
			pod.Labels = map[string]string{"rank": rank}
			pod.Annotations["ticks"] = "1" // It fails, and its condition is patched before the next pod is tried.
			pod.Spec.SchedulerName = v1.DefaultSchedulerName
			objects = append(objects, pod)
		}
		synctest.Test(t, func(t *testing.T) {
			c := startCluster(t, profile, registry, objects...)
			synctest.Wait()
			var order []string
			for _, action := range c.client.Actions() {
				if patch, ok := action.(interface{ GetName() string }); ok && action.GetVerb() == "patch" {
					order = append(order, patch.GetName())
				}
			}
			if got := strings.Join(order, " "); got != "pod-0 pod-1 pod-2 pod-3 pod-4" {
				t.Errorf("the pods were tried in the order %s", got)
			}
		})
	})
}

func TestAGuestSeesNominatedPods(t *testing.T) {
	forEachWatcher(t, func(t *testing.T, watcher string) {
		synctest.Test(t, func(t *testing.T) {
			c := newCluster(t, argsFor(watcher, "nominations"), []int{0, 0})
			askers := 0
			wantReasons := func(want string) {
				t.Helper()
				askers++
				name := fmt.Sprint("asker-", askers)
				c.create(newPod(name, "nominated", "yes"))
				synctest.Wait()
				if got := c.pod(name).Status.Conditions[0].Message; !strings.HasPrefix(got, "0/2 nodes are available: "+want+". ") {
					t.Errorf("got %q, want the reasons %q", got, want)
				}
			}
			wantReasons("2 nominated: ")
			nominee := newPod("nominee", "ask", "ticks") // PreEnqueue holds it back, so that it keeps its nomination.
			nominee.Status.NominatedNodeName = "node-1"
			c.create(nominee)
			synctest.Wait()
			wantReasons("1 nominated: , 1 nominated: nominee")
			wantReasons("1 nominated: , 1 nominated: nominee")
			check(t, c.client.CoreV1().Pods("default").Delete(c.ctx, "nominee", metav1.DeleteOptions{}))
			synctest.Wait()
			wantReasons("2 nominated: ")
		})
		c := newCluster(t, argsFor(watcher, ""), []int{0})
		c.create(newPod("p", "nominated", "yes"))
		c.awaitEvent("call WatchNominations from the constructor")
	})
}

// BenchmarkLess times one comparison of two known pods by a label.
func BenchmarkLess(b *testing.B) {
	less := newWorld(b).load(argsFor(watcherGuest(), "sort")).ForFramework().(fwk.QueueSortPlugin).Less
	first, second := queued("a", "1", 0, 0, time.Now()), queued("b", "2", 0, 0, time.Now())
	b.ReportAllocs()
	for b.Loop() {
		less(first, second)
	}
}
