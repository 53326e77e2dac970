package plugin_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/plugin/internal/wasmtest"
)

var censusGuest = sync.OnceValue(func() string { return buildGuest("testdata/census") })

// withRunningPods returns a world with 30 pods on each node. Every other pod has a service account.
// Decoded, each takes some 5 kB. They share their parts, so that the test's own memory stays small.
func withRunningPods(t *testing.T, pods int) *world {
	const podsPerNode = 30
	w := newWorld(t, newNodes(pods/podsPerNode)...)
	amounts := v1.ResourceList{v1.ResourceCPU: resource.MustParse("100m"), v1.ResourceMemory: resource.MustParse("1Gi")}
	container := v1.Container{Name: "app", Image: "example.com/app:1", Resources: v1.ResourceRequirements{Requests: amounts, Limits: amounts}}
	containers := []v1.Container{container, container}
	labels := map[string]string{"app": "web", "pod-template-hash": "5d59d67564"}
	for i := range pods {
		pod := newPod(fmt.Sprint("pod-", i))
		pod.Labels = labels
		pod.Spec.Containers = containers
		pod.Spec.ServiceAccountName = []string{"", "web"}[i%2]
		w.bind(pod, fmt.Sprint("node-", i/podsPerNode))
	}
	return w
}

func TestAGuestReadsAFieldOfEveryPodOfTheLargestCluster(t *testing.T) {
	if testing.Short() || raceDetector {
		t.Skip("slow: decodes 150,000 pods twice")
	}
	w := withRunningPods(t, 150_000)
	log := w.captureLog()
	p := w.load(argsFor(censusGuest(), ""))
	count := func(how string, annotations ...string) (requests uint64) {
		before := p.Stats().HostCalls
		began := time.Now()
		wantStatus(t, how, w.callAt(p, "PreFilter", newPod("p", annotations...)), "Unschedulable: 75000")
		t.Logf("%s: %s, with %d MiB", how, time.Since(began), p.Stats().LinearMemory>>20)
		return p.Stats().HostCalls - before
	}
	count("whole pods")
	if !strings.Contains(log(), "k8s.PodField") {
		t.Errorf("the log does not say how to be faster: %q", log())
	}
	p = w.load(argsFor(censusGuest(), ""))
	count("a field, the first time", "field", "yes")
	if requests := count("a field, again", "field", "yes"); requests > 10 {
		t.Errorf("with every pod's field kept, a cycle made %d requests", requests)
	}
}

func TestWholePodsAreKeptWhileThereIsRoom(t *testing.T) {
	if testing.Short() || raceDetector {
		t.Skip("slow: builds a guest on Kubernetes' types")
	}
	w := withRunningPods(t, 9000)
	p := w.load(argsFor(censusGuest(), ""))
	w.callAt(p, "PreFilter", newPod("cold"))
	before := p.Stats().HostCalls
	wantStatus(t, "a warm cycle", w.callAt(p, "PreFilter", newPod("warm")), "Unschedulable: 4500")
	if requests := p.Stats().HostCalls - before; requests > 10 {
		t.Errorf("a warm cycle made %d requests", requests)
	}
}

func TestAGoGuestCanKeepMostOfItsMemoryLive(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	args := argsFor(probeGuest(), "")
	args.MaxMemoryMiB = 128
	args.CallTimeout.Duration = time.Minute
	wantStatus(t, "96 of 128 MiB", w.callAt(w.load(args), "PreEnqueue", newPod("p", "PreEnqueue", "churn", "MiB", "96")), "Success")
}

func TestAnUpstreamGuestsInstancesAreLimitedInTotal(t *testing.T) {
	takeAMiB := export{"_start", 0, code(constI32(15), wasmtest.MemoryGrow, opDrop)}
	args := argsFor(assemble(t, nil, "", takeAMiB, export{"reserve", i32, code(constI32(1), opDrop, constI32(0))}), "")
	args.MaxMemoryMiB = 4
	args.MaxTotalMemoryMiB = 8
	w := newWorld(t, newNodes(1)...)
	p := w.load(args)
	// With this context a pod does not wait for an instance to become free.
	cancelled, cancel := context.WithCancel(w.ctx)
	cancel()
	var states []*framework.CycleState
	for i := range 7 {
		pod := newPod(fmt.Sprint("pod-", i))
		state, _ := w.begin(p, pod)
		states = append(states, state)
		want := "Success"
		if i == 6 {
			want = `Error: guest "Guest" has no free instance: all that fit in maxTotalMemoryMiB, 8, are held by pods that wait or are being bound`
		}
		wantStatus(t, pod.Name, p.Reserve(cancelled, state, pod, "node-0"), want)
	}
	p.PostBind(w.ctx, states[0], newPod("pod-0"), "node-0")
	w.wantRecovery(p)
	runtime.KeepAlive(states)
}
