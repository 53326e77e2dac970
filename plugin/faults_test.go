package plugin_test

import (
	"cmp"
	"strings"
	"testing"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

// wantFault checks that a call fails at point, and counts as one fault. Its status
// must be one short line, and the fault's details must have all of parts.
func wantFault(t *testing.T, p *plugin.Plugin, point string, call func() *fwk.Status, parts ...string) {
	t.Helper()
	before := p.Faults()
	status := call()
	message := status.Message()
	if !strings.HasPrefix(describe(status), `Error: guest "Guest" failed in `+point+": ") || len(message) > 400 || strings.Contains(message, "\n") {
		t.Errorf("a fault in %s gave %q", point, describe(status))
	}
	stats := p.Stats()
	for _, part := range parts {
		if !strings.Contains(stats.LastFault, part) {
			t.Errorf("%q is not in %q", part, stats.LastFault)
		}
	}
	if stats.Faults != before+1 || stats.Instances != 0 || stats.LinearMemory != 0 {
		t.Errorf("after a fault in %s the stats are %+v", point, stats)
	}
}

// wantRecovery takes a pod to the end of its binding, which also ends any run of faults.
func (w *world) wantRecovery(p *plugin.Plugin) {
	w.t.Helper()
	pod := newPod("next")
	state, nodes := w.begin(p, pod)
	wantStatus(w.t, "the next pod", p.Reserve(w.ctx, state, pod, nodes[0].Node().Name), "Success")
	p.PostBind(w.ctx, state, pod, nodes[0].Node().Name)
}

func TestSDKGuestFails(t *testing.T) {
	w := newWorld(t, newNodes(3)...)
	args := argsFor(probeGuest(), "")
	args.MaxMemoryMiB = 32
	p := w.load(args)
	fails := func(point, order string, parts ...string) {
		t.Helper()
		wantFault(t, p, point, func() *fwk.Status {
			return w.callAt(p, point, newPod("p", point, order, "noise", "100000", "signature", map[string]string{"0": "{"}[order]))
		}, parts...)
		w.wantRecovery(p)
	}
	for _, point := range pointsWithStatus {
		fails(point, "panic", `it printed "panic: as asked!!!`)
	}
	wantFault(t, p, "Filter", func() *fwk.Status { return w.callAt(p, "Filter", newPod("p", "Filter", "panic")) },
		"Filter: panic: as asked, at github.com/schedbench/schedbench/plugin/testdata/probe/main.go:")
	fails("Filter", "exit", "it exited with code 0")
	fails("Filter", "7", "7 is not a status code")
	fails("Filter", "hoard", "maxMemoryMiB is 32")
	fails("SignPod", "0", `fragment "probe" is not JSON`)
	fails("PreBind", "snapshot", "only from PreFilter to Permit")
	fails("Filter", "score", "only from PostFilter")
	w.callAt(p, "PreEnqueue", newPod("p", "PreEnqueue", "keep"))
	fails("Filter", "recall", "no longer current")

	// A fault takes the states of other pods with it, and says so.
	pod := newPod("binding")
	state, nodes := w.begin(p, pod)
	p.Reserve(w.ctx, state, pod, "node-0")
	fault := p.PreEnqueue(w.ctx, newPod("p", "PreEnqueue", "panic"))
	wantStatus(t, "PreBind", p.PreBind(w.ctx, state, pod, "node-0"), `Error: guest "Guest" lost the pod's state before PreBind, to a fault in another call: `+fault.Message())
	p.Unreserve(w.ctx, state, pod, "node-0")

	// The other workers of a cycle that has failed do not each start an instance.
	pod = newPod("p", "Filter", "panic")
	before := p.Faults()
	state, _ = w.begin(p, pod)
	w.handle.Parallelizer().Until(w.ctx, 48, func(i int) {
		if status := p.Filter(w.ctx, state, pod, nodes[i%3]); !status.IsError() {
			t.Errorf("Filter gave %s", describe(status))
		}
	}, "test")
	if n := p.Faults() - before; n != 1 {
		t.Errorf("one cycle had %d faults", n)
	}

	w.wantRecovery(p)
	check(t, p.Close())
	wantStatus(t, "after Close", w.callAt(p, "Filter", newPod("p")), "Error: the wasm plugin is closed")
}

func TestUpstreamGuestFails(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	fails := func(point string, imports []string, e export, part string) {
		t.Helper()
		p := w.load(argsFor(assemble(t, imports, "", e), "config"))
		for range 2 { // The second is on a fresh instance.
			wantFault(t, p, point, func() *fwk.Status { return w.callAt(p, point, newPod("p")) }, part)
		}
	}
	for _, point := range pointsWithStatus {
		result := map[string]byte{"Score": i64, "PostFilter": i64, "Permit": i64}[point]
		if point != "PreEnqueue" && point != "SignPod" && point != "PreBindPreFlight" {
			fails(point, nil, export{strings.ToLower(point), cmp.Or(result, i32), opTrap}, "unreachable")
		}
	}
	filter := func(body ...[]byte) export { return export{"filter", i32, code(code(body...), constI32(0))} }
	fails("Filter", []string{"proc_exit"}, filter(callImport(0, 3)), "it exited with code 3")
	fails("Filter", []string{"result.status_reason"}, filter(callImport(0, 65530, 10)), "10 bytes at address 65530 are outside its memory")
	fails("Filter", []string{"get_config"}, filter(callImport(0, -1, -1), opDrop), "outside its memory")
	fails("Filter", []string{"handle.eventrecorder.eventf"}, filter(callImport(0, 0, 3)), "not the JSON that eventf takes")
	fails("Filter", nil, export{"filter", i32, constI32(6)}, "it returned 6, which is not a status code")
	fails("PostFilter", nil, export{"postfilter", i64, constI64(2 << 32)}, "not a nominating mode")

	for name, call := range map[string]func(*plugin.Plugin, fwk.CycleState){
		"unreserve": func(p *plugin.Plugin, state fwk.CycleState) { p.Unreserve(w.ctx, state, newPod("p"), "node-0") },
		"postbind":  func(p *plugin.Plugin, state fwk.CycleState) { p.PostBind(w.ctx, state, newPod("p"), "node-0") },
	} {
		log := w.captureLog()
		p := w.load(argsFor(assemble(t, nil, "", export{name, 0, opTrap}), ""))
		state, _ := w.begin(p, newPod("p"))
		call(p, state)
		if p.Faults() != 1 || !strings.Contains(log(), "unreachable") {
			t.Errorf("a trap in %s made %d faults and the log %q", name, p.Faults(), log())
		}
	}
}
