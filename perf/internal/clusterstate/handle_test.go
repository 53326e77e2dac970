package clusterstate

import (
	"context"
	"reflect"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/latest"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

type bystander struct{}

func (bystander) Name() string { return "Bystander" }

// eachHandle runs a test on the handle of a plugin on its own, and on that of one in the default profile.
func eachHandle(t *testing.T, test func(*testing.T, *State, fwk.Handle)) {
	for _, inProfile := range []bool{false, true} {
		t.Run("in a profile: "+strconv.FormatBool(inProfile), func(t *testing.T) {
			state, err := New(t.Context(), nil, &v1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "settings"}})
			check(t, err)
			state.SetNode(node("large", "4"))
			handle := state.Handle
			if inProfile {
				cfg, err := latest.Default()
				check(t, err)
				enabled := &cfg.Profiles[0].Plugins.MultiPoint.Enabled
				*enabled = append(*enabled, config.Plugin{Name: "Bystander"})
				_, err = state.Profile(t.Context(), &cfg.Profiles[0], frameworkruntime.Registry{
					"Bystander": func(_ context.Context, _ runtime.Object, given fwk.Handle) (fwk.Plugin, error) {
						handle = given
						return bystander{}, nil
					},
				})
				check(t, err)
			}
			check(t, state.StartInformers())
			test(t, state, handle)
		})
	}
}

func TestNoMethodOfTheHandlePanicsOrReturnsNil(t *testing.T) {
	// A scheduler's handle returns nil here too, with the default feature gates.
	mayBeNil := []string{"APIDispatcher", "APICacher"}
	eachHandle(t, func(t *testing.T, state *State, handle fwk.Handle) {
		asking := pod("asking", "1")
		state.SetPending(asking)
		state.Wait(asking, []string{"Bystander"})
		handle.AddPodInPreBind(asking.UID, func(error) {})
		nodes, err := state.Update()
		check(t, err)
		info, err := framework.NewPodInfo(asking)
		check(t, err)
		samples := []any{
			t.Context(), klog.Background(), framework.NewCycleState(), asking, info, asking.UID, nodes[0], nodes, "large",
			map[string]*v1.Pod{"asking": asking}, &fwk.NominatingInfo{}, func(fwk.WaitingPod) {}, context.CancelCauseFunc(func(error) {}),
		}
		for method := range reflect.TypeFor[fwk.Handle]().Methods() {
			var args []reflect.Value
			for parameter := range method.Type.Ins() {
				i := slices.IndexFunc(samples, func(sample any) bool { return reflect.TypeOf(sample).AssignableTo(parameter) })
				if i < 0 {
					t.Fatalf("%s takes a %v, of which there is no sample", method.Name, parameter)
				}
				args = append(args, reflect.ValueOf(samples[i]))
			}
			for _, result := range reflect.ValueOf(handle).MethodByName(method.Name).Call(args) {
				isObject := result.Kind() == reflect.Interface || result.Kind() == reflect.Pointer && result.Type() != reflect.TypeFor[*fwk.Status]()
				if isObject && result.IsNil() && !slices.Contains(mayBeNil, method.Name) {
					t.Errorf("%s returns nil", method.Name)
				}
			}
		}
	})
}

func TestListersThatAreAskedForLateAreFull(t *testing.T) {
	eachHandle(t, func(t *testing.T, state *State, handle fwk.Handle) {
		state.SetPending(pod("pending", "1"))
		_, err := state.Bind(pod("bound", "1"), "large")
		check(t, err)
		check(t, state.Settle())
		core := handle.SharedInformerFactory().Core().V1()
		pods, err := core.Pods().Lister().List(labels.Everything())
		check(t, err)
		_, err = core.Nodes().Lister().Get("large")
		check(t, err)
		_, err = core.ConfigMaps().Lister().ConfigMaps("default").Get("settings")
		check(t, err)
		if len(pods) != 2 {
			t.Errorf("the lister has %d pods, want 2", len(pods))
		}
	})
}

func TestAPodIsNominatedUntilItIsBound(t *testing.T) {
	eachHandle(t, func(t *testing.T, state *State, handle fwk.Handle) {
		nominated := pod("nominated", "1")
		nominated.Status.NominatedNodeName = "large"
		state.SetPending(nominated)
		if got := handle.NominatedPodsForNode("large"); len(got) != 1 || !reflect.DeepEqual(got[0].GetPod(), nominated) {
			t.Errorf("got %v", got)
		}
		_, err := state.Bind(nominated, "large")
		check(t, err)
		if got := handle.NominatedPodsForNode("large"); len(got) != 0 {
			t.Errorf("got %v", got)
		}
	})
}

func TestAPluginsOwnInformerHasEveryChangeOnceSettled(t *testing.T) {
	state, err := New(t.Context(), nil)
	check(t, err)
	client, err := kubernetes.NewForConfig(state.Handle.KubeConfig())
	check(t, err)
	informer := informers.NewSharedInformerFactory(client, 0).Core().V1().Pods().Informer()
	var added atomic.Int64
	_, err = informer.AddEventHandler(cache.ResourceEventHandlerFuncs{AddFunc: func(any) { added.Add(1) }})
	check(t, err)
	go informer.RunWithContext(t.Context())
	check(t, state.StartInformers())
	for i := range int64(300) {
		state.SetPending(pod("pod-"+strconv.FormatInt(i, 10), "1"))
		check(t, state.Settle())
		if added.Load() != i+1 {
			t.Fatalf("the handler has seen %d of %d pods", added.Load(), i+1)
		}
	}
}

func TestEvictionsAreToldAndUndone(t *testing.T) {
	eachHandle(t, func(t *testing.T, state *State, handle fwk.Handle) {
		victim, err := state.Bind(pod("victim", "1"), "large")
		check(t, err)
		pods := handle.ClientSet().CoreV1().Pods("default")
		check(t, pods.Delete(t.Context(), "victim", metav1.DeleteOptions{}))
		if evicted := state.UndoEvictions(); !slices.Equal(evicted, []*v1.Pod{victim}) {
			t.Errorf("got %v", evicted)
		}
		_, err = pods.Get(t.Context(), "victim", metav1.GetOptions{})
		check(t, err)
	})
}
