package perf_test

import (
	"context"
	"fmt"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"
	corelisters "k8s.io/client-go/listers/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf"
)

// team is a gang scheduler on a custom resource. It rejects a pod until enough of
// its team exist, and holds it at Permit until enough have nodes. It wakes nobody.
type team struct {
	handle fwk.Handle
	pods   corelisters.PodLister
	sizes  map[types.NamespacedName]int
}

func teamNative() perf.Native {
	return perf.Native{Name: "Team", New: func(ctx context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		client, err := dynamic.NewForConfig(handle.KubeConfig())
		if err != nil {
			return nil, err
		}
		// Where there is no workload there are no teams.
		teams, _ := client.Resource(schema.GroupVersionResource{Group: "example.com", Version: "v1", Resource: "teams"}).List(ctx, metav1.ListOptions{})
		t := &team{handle: handle, pods: handle.SharedInformerFactory().Core().V1().Pods().Lister(), sizes: map[types.NamespacedName]int{}}
		if teams == nil {
			return t, nil
		}
		for _, item := range teams.Items {
			size, _, _ := unstructured.NestedInt64(item.Object, "spec", "size")
			t.sizes[types.NamespacedName{Namespace: item.GetNamespace(), Name: item.GetName()}] = int(size)
		}
		return t, nil
	}}
}

func teamOf(pod *v1.Pod) types.NamespacedName {
	return types.NamespacedName{Namespace: pod.Namespace, Name: pod.Labels["team"]}
}

func (*team) Name() string { return "Team" }

func (*team) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	return []fwk.ClusterEventWithHint{{Event: fwk.ClusterEvent{Resource: "teams.v1.example.com", ActionType: fwk.Add}}}, nil
}

func (*team) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

func (t *team) PreFilter(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	size, known := t.sizes[teamOf(pod)]
	if !known {
		return nil, fwk.NewStatus(fwk.Error, "there is no team "+teamOf(pod).String())
	}
	members, err := t.pods.Pods(pod.Namespace).List(labels.SelectorFromSet(labels.Set{"team": teamOf(pod).Name}))
	if err == nil && len(members) < size {
		return nil, fwk.NewStatus(fwk.UnschedulableAndUnresolvable, fmt.Sprintf("the team has %d of %d members", len(members), size))
	}
	return nil, fwk.AsStatus(err)
}

func (t *team) Permit(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	nodes, err := t.handle.SnapshotSharedLister().NodeInfos().List()
	if err != nil {
		return fwk.AsStatus(err), 0
	}
	placed := 1
	for _, node := range nodes {
		for _, other := range node.GetPods() {
			if teamOf(other.GetPod()) == teamOf(pod) && other.GetPod().UID != pod.UID {
				placed++
			}
		}
	}
	if placed < t.sizes[teamOf(pod)] {
		return fwk.NewStatus(fwk.Wait), time.Minute
	}
	t.handle.IterateOverWaitingPods(func(waiting fwk.WaitingPod) {
		if teamOf(waiting.GetPod()) == teamOf(pod) {
			waiting.Allow(t.Name())
		}
	})
	return nil, 0
}
