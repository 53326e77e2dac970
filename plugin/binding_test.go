package plugin_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

func TestPodsThatWaitInABindingCallStopNoOthers(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, newNodes(1)...)
			p := w.load(argsFor(probe, ""))
			began := time.Now()
			var bindings sync.WaitGroup
			for i := range 10 {
				pod := newPod(fmt.Sprint("slow-", i), "PreBind", "wait", "milliseconds", "500")
				state, _ := w.begin(p, pod)
				p.Reserve(w.ctx, state, pod, "node-0")
				bindings.Go(func() { wantStatus(t, "PreBind", p.PreBind(w.ctx, state, pod, "node-0"), "Success") })
				synctest.Wait()
			}
			w.wantRecovery(p)
			other := time.Since(began)
			bindings.Wait()
			if all := time.Since(began); other != 0 || all != 500*time.Millisecond {
				t.Errorf("another pod took %s, and the ten that wait 500 ms took %s", other, all)
			}
		})
	})
}

func TestAWaitInABindingCallEnds(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		synctest.Test(t, func(t *testing.T) {
			w := newWorld(t, newNodes(1)...)
			p := w.load(argsFor(probe, ""))
			forAnHour := func(point string) *v1.Pod { return newPod("p", point, "wait", "milliseconds", "3600000") }
			wantStatus(t, "a long wait", w.callAt(p, "Bind", forAnHour("Bind")), `Error: guest "Guest" would have kept the pod waiting in Bind for more than 15m0s`)
			wantStatus(t, "another point", w.callAt(p, "Reserve", forAnHour("Reserve")), "Wait")

			ctx, cancel := context.WithTimeoutCause(w.ctx, time.Second, errors.New("preempted"))
			defer cancel()
			w.ctx = ctx
			wantStatus(t, "a cancelled binding", w.callAt(p, "PreBind", forAnHour("PreBind")), "Error: preempted")
		})
	})
}

// holder is a native plugin that has every pod wait at Permit.
type holder struct{}

func (holder) Name() string { return "Holder" }

func (holder) Permit(context.Context, fwk.CycleState, *v1.Pod, string) (*fwk.Status, time.Duration) {
	return fwk.NewStatus(fwk.Wait), time.Minute
}

func (c *cluster) waitingPods() (waiting []fwk.WaitingPod) {
	c.scheduler.Profiles[v1.DefaultSchedulerName].IterateOverWaitingPods(func(pod fwk.WaitingPod) { waiting = append(waiting, pod) })
	return waiting
}

func TestAQuotaHoldsAcrossAFault(t *testing.T) {
	c := startAfterDefaults(t, argsFor(probeGuest(), "quota"), labelledNodes(1, noLabels), holder{})
	isWaiting := func(name string) func() bool {
		return func() bool {
			return slices.ContainsFunc(c.waitingPods(), func(pod fwk.WaitingPod) bool { return pod.GetPod().Name == name })
		}
	}
	c.create(newPod("first"))
	c.await("the first pod to wait", isWaiting("first"))
	c.create(newPod("trap", "panic", "yes"))
	c.awaitEvent("failed in Reserve")
	check(t, c.client.Tracker().Delete(podsResource, "default", "trap"))
	c.create(newPod("second"))
	c.await("one of the two to be turned away, or both to wait", func() bool {
		return len(c.waitingPods()) == 2 || strings.Contains(fmt.Sprint(c.failedAttempts()), "the quota is taken")
	})
	if n := len(c.waitingPods()); n != 1 {
		t.Errorf("%d pods hold a quota of 1", n)
	}
}

func TestPodsThatWaitAtPermitAreScheduledAgainAfterAFault(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		c := startAfterDefaults(t, argsFor(probe, ""), labelledNodes(1, noLabels))
		member := func(name string) *v1.Pod { return newPod(name, "gang", "g", "size", "2", "trace", "yes") }
		c.create(member("first"))
		c.awaitEvent("PreBindPreFlight first/")
		c.guest.PreEnqueue(c.ctx, newPod("trap", "PreEnqueue", "panic"))
		c.awaitEvent("the pod's reservation was lost to a fault")
		// No cluster event brings the pod back.
		c.events = nil
		c.awaitEvent("PreBindPreFlight first/")
		c.create(member("second"))
		c.awaitBound("first")
		c.awaitBound("second")
	})
}

// The scheduler adds a pod to the waiting ones only after Permit has returned.
func TestAPodThatBeginsToWaitJustAfterAFaultIsScheduledAgain(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(probeGuest(), ""))
	pod := newPod("p")
	state, _ := w.begin(p, pod)
	p.Reserve(w.ctx, state, pod, "node-0")
	p.PreEnqueue(w.ctx, newPod("trap", "PreEnqueue", "panic"))
	w.handle.AddWaitingPod(pod, map[string]time.Duration{"Guest": 5 * time.Second})
	w.begin(p, newPod("next"))
	if status := w.handle.WaitOnPermit(w.ctx, pod); !strings.Contains(status.Message(), "reservation was lost") {
		t.Errorf("the pod's wait ended with %s", describe(status))
	}
}
