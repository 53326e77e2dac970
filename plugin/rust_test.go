package plugin_test

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/plugin"
)

// The tests that hold for both SDKs use forEachSDK. These are Rust's own. Some of the
// Go probe's faults, such as keeping a pod or making up a status code, do not compile there.

func TestRustGuestFails(t *testing.T) {
	w := newWorld(t, newNodes(3)...)
	args := argsFor(testguest.Rust(t, "probe"), "")
	args.MaxMemoryMiB = 32
	args.CallTimeout.Duration = 200 * time.Millisecond
	p := w.load(args)
	fails := func(point, order, cause string, annotations ...string) {
		t.Helper()
		wantFault(t, p, point, func() *fwk.Status { return w.callAt(p, point, newPod("p", append(annotations, point, order)...)) }, cause)
		w.wantRecovery(p)
	}
	for _, point := range pointsWithStatus {
		fails(point, "panic", point+": panic: as asked, at testdata/probe/src/orders.rs:")
	}
	fails("Filter", "panic", "Filter: panic: as asked!!!", "noise", "100000")
	fails("Filter", "hoard", "it ran out of memory; maxMemoryMiB is 32")
	fails("Filter", "loop", "longer than callTimeout, 200ms")
	fails("Filter", "recurse", "longer than callTimeout, 200ms")
	fails("Filter", "overflow", "out of bounds memory access")
	fails("SignPod", "0", `fragment "probe" is not JSON`, "signature", "{")
	fails("PreBind", "snapshot", "only from PreFilter to Permit")

	args.GuestConfig = "refuse"
	_, err := plugin.New(w.ctx, "Guest", args, w.handle)
	wantError(t, err, "failed in start-up: no such setting")
}

func TestRustGuestHasAClock(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(testguest.Rust(t, "probe"), ""))
	synctest.Test(t, func(t *testing.T) { // Its wall clock stands still. The guest first waits for the other clock to move.
		wantStatus(t, "the time", p.PreEnqueue(w.ctx, newPod("p", "PreEnqueue", "time")), fmt.Sprint("Unschedulable: ", time.Now().Unix()))
	})
}

func TestRustGuestLogs(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	log := w.captureLog()
	args := argsFor(testguest.Rust(t, "probe"), "")
	args.LogSeverity = 1
	w.callAt(w.load(args), "PreEnqueue", newPod("p", "PreEnqueue", "log"))
	if want := "INFO loud plugin=\"Guest\" severity=\"warning\" pod=\"p\"\n"; afterLoad(log()) != want {
		t.Errorf("the log is %q, want %q", log(), want)
	}
}

func TestRustGuestCountsItsAllocations(t *testing.T) {
	const pods = 256
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(testguest.Rust(t, "probe"), ""))
	perPod := func(order string) float64 {
		before := p.Stats().GuestAllocatedBytes
		for range pods {
			w.callAt(p, "PreEnqueue", newPod("p", "PreEnqueue", order))
		}
		return float64(p.Stats().GuestAllocatedBytes-before) / pods
	}
	// The list that keeps the blocks takes a few bytes too.
	if idle := perPod("idle"); idle == 0 || math.Abs(perPod("leak")-idle-2<<10) > 64 {
		t.Errorf("a pod allocates %.0f bytes, and %.0f with 2 KiB more", idle, perPod("leak"))
	}
}

func TestInspectDescribesARustGuest(t *testing.T) {
	info := must(plugin.Inspect(t.Context(), argsFor(testguest.Rust(t, "probe"), "permit")))
	if !strings.Contains(info.BuiltWith, "rustc 1.") || strings.Join(info.ExtensionPoints, " ") != "Permit" || !info.HasNames || len(info.Problems) > 0 {
		t.Errorf("got %+v", info)
	}
}
