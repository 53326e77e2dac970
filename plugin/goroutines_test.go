package plugin_test

import (
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/plugin"
)

// bindWith takes a pod through a binding whose PostBind has an order, and lets its cycle end.
func (w *world) bindWith(p *plugin.Plugin, order string) {
	pod := newPod("starter", "PostBind", order)
	state, _ := w.begin(p, pod)
	p.Reserve(w.ctx, state, pod, "node-0")
	p.PostBind(w.ctx, state, pod, "node-0")
}

func TestAGoroutineRunsInTheCallThatStartedIt(t *testing.T) {
	skipUnderRace(t)
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(probeGuest(), ""))
	for range 3 {
		w.bindWith(p, "goroutine")
	}
	wantStatus(t, "the goroutines that have finished", p.PreEnqueue(w.ctx, newPod("p", "PreEnqueue", "finished")), "Unschedulable: 3")
	wantStatus(t, "a later pod", w.callAt(p, "PreFilter", newPod("later", "PreFilter", "collect")), "Success")
	if p.Faults() > 0 {
		t.Error(p.LastFault())
	}
}

func TestAGoroutineThatOutlivesItsPodFailsNoOther(t *testing.T) {
	skipUnderRace(t)
	for _, how := range []string{"sleeper", "timer"} {
		w := newWorld(t, newNodes(1)...)
		log := w.captureLog()
		p := w.load(argsFor(probeGuest(), ""))
		w.bindWith(p, how)
		time.Sleep(30 * time.Millisecond)
		// A collection gives other goroutines a turn in the middle of the call.
		wantStatus(t, how, w.callAt(p, "Filter", newPod("later", "PreFilter", "collect", "Filter", "state")), "Unschedulable: later/0")
		if !strings.Contains(log(), "in a "+how) || !strings.Contains(log(), "failed in a goroutine: it read object") {
			t.Errorf("with a %s, the log is %q", how, log())
		}
		if stats := p.Stats(); stats.Faults != 1 || stats.Instances != 1 {
			t.Errorf("with a %s, the stats are %+v", how, stats)
		}
	}
}

func TestAMethodsOwnMistakeIsAFaultBesideGoroutines(t *testing.T) {
	skipUnderRace(t)
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(probeGuest(), ""))
	status := w.callAt(p, "PreBind", newPod("p", "PreFilter", "daemon", "PreBind", "snapshot"))
	if !strings.Contains(describe(status), `Error: guest "Guest" failed in PreBind: it read the snapshot`) {
		t.Errorf("got %s", describe(status))
	}
}
