package cycle

import (
	"context"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/testgang"
)

const gangSize = 3

// gangLoop runs a plugin on a workload whose pods are in gangs.
func gangLoop(t *testing.T, factory frameworkruntime.PluginFactory) *loop {
	t.Helper()
	task := taskFor(t, &witness{}, 0)
	task.Catalog.Added[0].New = factory
	r, err := newRound(task)
	if err != nil {
		t.Fatal(err)
	}
	testgang.Divide(r.objects, gangSize)
	r.env.Others = r.objects.Others
	r.pods = apiobjects.NewSequence(r.objects.Pods, 1)
	l, err := r.startLoop(t.Context(), 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.close)
	return l
}

func TestAGangsPodsFindTheirSiblingsAndComeTogether(t *testing.T) {
	l := gangLoop(t, testgang.Factory("Witness", testgang.None))
	for i := range 3 * workloadPods {
		if err := l.timeSlice(1); err != nil {
			t.Fatal(err)
		}
		// The untimed pod before it may be of the same gang, and complete that.
		if len(l.arm.Waiting) >= gangSize {
			t.Fatalf("after %d pods, %d wait", i+1, len(l.arm.Waiting))
		}
	}
	if got := l.pods.GangEnd(0); got != gangSize {
		t.Errorf("the first gang has %d pods", got)
	}
}

// procrastinator tells every pod to wait. With a handle, it looks at those that do.
type procrastinator struct{ handle fwk.Handle }

func (procrastinator) Name() string { return "Witness" }

func (p procrastinator) Permit(context.Context, fwk.CycleState, *v1.Pod, string) (*fwk.Status, time.Duration) {
	if p.handle != nil {
		p.handle.IterateOverWaitingPods(func(fwk.WaitingPod) {})
	}
	return fwk.NewStatus(fwk.Wait), time.Second
}

func TestPodsThatWaitInVainGoOnUnlessThePluginLooksAtThem(t *testing.T) {
	l := gangLoop(t, func(context.Context, runtime.Object, fwk.Handle) (fwk.Plugin, error) { return procrastinator{}, nil })
	if err := l.repeat(2*mostWaiting, drive.Unmetered{}); err != nil || len(l.arm.Waiting) > 0 {
		t.Errorf("%d pods wait: %v", len(l.arm.Waiting), err)
	}
	l = gangLoop(t, func(_ context.Context, _ runtime.Object, handle fwk.Handle) (fwk.Plugin, error) {
		return procrastinator{handle}, nil
	})
	if err := l.repeat(2*mostWaiting, drive.Unmetered{}); err == nil || !strings.Contains(err.Error(), "use --tier scheduler") {
		t.Errorf("got %v", err)
	}
}
