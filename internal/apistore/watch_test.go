package apistore

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"testing"

	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/features"
	featuretesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
)

// follow runs an informer of objects that are made by name, and checks that it sees them come and go.
func follow(t *testing.T, s *Store, informer cache.SharedIndexInformer, named func(string) Object) {
	t.Helper()
	check(t, s.Put(named("before")))
	go informer.RunWithContext(t.Context())
	eventually(t, "the informer synced", informer.HasSynced)
	check(t, s.Put(named("after")))
	check(t, s.Remove(named("before")))
	check(t, s.Settle(t.Context()))
	eventually(t, "the informer had only the new object", func() bool {
		keys := informer.GetStore().ListKeys()
		return len(keys) == 1 && keys[0] == "a/after"
	})
}

func namedPod(name string) Object   { return pod(name) }
func namedGoose(name string) Object { return goose(name) }

func TestInformers(t *testing.T) {
	for _, watchList := range []bool{false, true} {
		t.Run(fmt.Sprint("WatchList=", watchList), func(t *testing.T) {
			featuretesting.SetFeatureDuringTest(t, features.WatchListClient, watchList)
			eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
				follow(t, s, informers.NewSharedInformerFactory(client, 0).Core().V1().Pods().Informer(), namedPod)
			})
			eachDynamicClient(t, func(t *testing.T, s *Store, client dynamic.Interface) {
				factory := dynamicinformer.NewDynamicSharedInformerFactory(client, 0)
				follow(t, s, factory.ForResource(geese).Informer(), namedGoose)
				follow(t, s, factory.ForResource(podResource).Informer(), namedPod)
			})
			t.Run("unknown resource", func(t *testing.T) {
				s := newStore(t)
				informer := dynamicinformer.NewDynamicSharedInformerFactory(s.Dynamic(), 0).ForResource(geese).Informer()
				go informer.RunWithContext(t.Context())
				eventually(t, "the informer synced", informer.HasSynced)
				check(t, s.Put(gooseDefinition()))
				check(t, s.Put(goose("g")))
				eventually(t, "the informer had the object", func() bool { return len(informer.GetStore().List()) == 1 })
			})
		})
	}
}

func TestAnInformerSharesTheStoredObject(t *testing.T) {
	s := newStore(t)
	informer := informers.NewSharedInformerFactory(s.Client(), 0).Core().V1().Pods().Informer()
	go informer.RunWithContext(t.Context())
	eventually(t, "the informer synced", informer.HasSynced)
	p := pod("p")
	check(t, s.Put(p))
	eventually(t, "the informer had the very pod", func() bool {
		cached, _, _ := informer.GetStore().Get(p)
		return cached == p
	})
	if kept := s.tables[podResource.GroupResource()].history.changes; len(kept) > 0 {
		t.Errorf("%d changes are kept for nobody", len(kept))
	}
}

func TestWatchesLoseNothingAfterAList(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		pods := client.CoreV1().Pods("")
		asInformer := metav1.ListOptions{ResourceVersion: "0", Limit: 500}
		const count = historyLimit + 2*watchBuffer
		versions := []string{must(pods.List(t.Context(), asInformer)).ResourceVersion}
		check(t, s.Put(pod("0")))
		versions = append(versions, must(pods.List(t.Context(), asInformer)).ResourceVersion)
		var watches []watch.Interface
		for i := 1; i < count; i++ {
			check(t, s.Put(pod(strconv.Itoa(i))))
			if i == historyLimit+10 {
				for _, version := range versions {
					watches = append(watches, must(pods.Watch(t.Context(), metav1.ListOptions{ResourceVersion: version})))
				}
			}
		}
		for first, w := range watches {
			for i := first; i < count; i++ {
				if got := next(t, w); got != fmt.Sprint("ADDED ", i) {
					t.Fatalf("watch %d got %q for pod %d", first, got, i)
				}
			}
			w.Stop()
		}
		if open := s.Watches(podResource.GroupResource()); open != 0 {
			t.Errorf("%d watches are open", open)
		}
	})
}

func TestAWatchFromAForgottenVersionExpires(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		list := must(client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{}))
		for range historyLimit + 1 {
			check(t, s.Put(pod("p")))
		}
		_, err := client.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion})
		wantError(t, "a late watch", err, apierrors.IsResourceExpired)
	})
}

func TestObjectsEnterAndLeaveASelection(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		w := must(client.CoreV1().Pods("a").Watch(t.Context(), metav1.ListOptions{FieldSelector: "status.phase!=Failed"}))
		defer w.Stop()
		for _, phase := range []v1.PodPhase{v1.PodFailed, v1.PodPending, v1.PodRunning, v1.PodFailed, v1.PodFailed, v1.PodPending} {
			p := pod("p")
			p.Status.Phase = phase
			check(t, s.Put(p))
		}
		for _, want := range []string{"ADDED p", "MODIFIED p", "DELETED p", "ADDED p"} {
			if got := next(t, w); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}

func TestSettleWaitsForEveryWatch(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		list := must(client.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{ResourceVersion: "0", Limit: 500}))
		if s.Settled() {
			t.Error("settled before an informer began to watch")
		}
		w := must(client.CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{ResourceVersion: list.ResourceVersion}))
		defer w.Stop()
		check(t, s.Put(pod("p")))
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if err := s.Settle(ended); !errors.Is(err, context.Canceled) {
			t.Errorf("with an event unread: %v", err)
		}
		next(t, w)
		check(t, s.Settle(t.Context()))
	})
}

// TestMain sees that no goroutine is left, although these watches are far behind and nobody stops them.
func TestWatchesEndWithTheStore(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := must(New(ctx))
	var watches []watch.Interface
	for _, client := range []kubernetes.Interface{s.Client(), kubernetes.NewForConfigOrDie(unlimited(s, runtime.ContentTypeProtobuf))} {
		watches = append(watches, must(client.CoreV1().Pods("").Watch(context.Background(), metav1.ListOptions{})))
	}
	for range 2 * watchBuffer {
		check(t, s.Put(pod("p")))
	}
	cancel()
	for _, w := range watches {
		for range w.ResultChan() {
			// The channel is closed after the events that it holds.
		}
	}
	_, err := s.Client().CoreV1().Pods("").Watch(t.Context(), metav1.ListOptions{})
	wantError(t, "a watch after the end", err, apierrors.IsServiceUnavailable)
}
