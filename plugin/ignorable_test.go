package plugin_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

func ignorable(args plugin.Args) plugin.Args {
	args.Ignorable = true
	return args
}

func oneBadScore() []runtime.Object {
	return labelledNodes(3, func(i int) map[string]string { return map[string]string{"score": []string{"1", "panic", "2"}[i]} })
}

func TestAnIgnorableScorerThatPanicsOnOneNodeStopsNoPod(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		c := startAfterDefaults(t, ignorable(argsFor(probe, "")), oneBadScore())
		for i := range 10 {
			c.create(newPod(fmt.Sprint("pod-", i)))
			c.awaitBound(fmt.Sprint("pod-", i))
		}
		if failed := c.failedAttempts(); len(failed) > 0 || c.guest.Faults() < 3 {
			t.Errorf("there were %d faults, and these attempts failed: %q", c.guest.Faults(), failed)
		}
		wantError(t, plugin.CheckHealth(), "the plugin Guest of the profile default-scheduler keeps failing")
	})
}

func TestByDefaultAFaultIsOneLineInThePodsCondition(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		c := startAfterDefaults(t, argsFor(probe, ""), oneBadScore())
		c.create(newPod("p"))
		c.await("a condition", func() bool { return len(c.pod("p").Status.Conditions) > 0 })
		pod := c.pod("p")
		message := pod.Status.Conditions[0].Message
		if pod.Spec.NodeName != "" || !strings.Contains(message, "panic: a bad score, at ") || strings.Contains(message, "\n") || len(message) > 200 {
			t.Errorf("the pod is on %q, with the condition %q", pod.Spec.NodeName, message)
		}
	})
}

func TestAnIgnorableGuestIsAbsentAfterAFaultButNotAfterAnError(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	p := w.load(ignorable(argsFor(probeGuest(), "")))
	absent := map[string]string{"SignPod": "Unschedulable", "PreFilter": "Skip", "PostFilter": "Unschedulable", "PreScore": "Skip", "Score": "Skip", "PreBindPreFlight": "Skip", "Bind": "Skip"}
	for i, point := range pointsWithStatus {
		want, ok := absent[point]
		if !ok {
			want = "Success"
		}
		wantStatus(t, point, w.callAt(p, point, newPod("p", point, "panic")), want)
		w.wantRecovery(p)
		wantStatus(t, point, w.callAt(p, point, newPod("p", point, "1")), "Error: by "+point)
		if p.Faults() != uint64(i+1) {
			t.Fatalf("after a panic in %s there are %d faults", point, p.Faults())
		}
	}

	pod := newPod("p", "PreScore", "panic", "Permit", "2")
	state, nodes := w.begin(p, pod)
	p.PreScore(w.ctx, state, pod, nodes)
	status, _ := p.Permit(w.ctx, state, pod, "node-0")
	wantStatus(t, "a later point of the same cycle", status, "Success")
}

func TestTheScoresBeforeAnIgnoredFaultDoNotCount(t *testing.T) {
	wrapToI32 := []byte{0xa7}
	// It scores 70 once, and traps the next time.
	once := code(opGetGlobal, wrapToI32, opIf, opTrap, opEnd, constI64(1), opSetGlobal, constI64(70<<32))
	w := newWorld(t, newNodes(2)...)
	for scored, want := range []string{"[{node-0 70}]", "[{node-0 0} {node-1 0}]"} {
		p := w.load(ignorable(argsFor(assemble(t, nil, "", export{"score", i64, once}), "")))
		pod := newPod("p")
		state, nodes := w.begin(p, pod)
		var scores fwk.NodeScoreList
		for _, node := range nodes[:scored+1] {
			score, status := p.Score(w.ctx, state, pod, node)
			wantStatus(t, "Score", status, "Success")
			scores = append(scores, fwk.NodeScore{Name: node.Node().Name, Score: score})
		}
		wantStatus(t, "NormalizeScore", p.ScoreExtensions().NormalizeScore(w.ctx, state, pod, scores), "Success")
		if got := fmt.Sprint(scores); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestAGuestThatKeepsFailingIsRestartedWithABackoff(t *testing.T) {
	traps := assemble(t, []string{"currentPod"}, "", export{"filter", i32, code(callImport(0, 0, 0), constI32(200), opGreater, opIf, opTrap, opEnd, constI32(0))})
	for name, guest := range map[string]string{"sdk": probeGuest(), "upstream": traps} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, newNodes(1)...)
				p := w.load(argsFor(guest, ""))
				// The upstream guest traps on a pod of this size.
				bad := newPod("bad", "Filter", "exit", "padding", strings.Repeat("x", 200))
				for range 1000 {
					if status := w.callAt(p, "Filter", bad); !status.IsError() {
						t.Fatalf("got %s", describe(status))
					}
					time.Sleep(10 * time.Millisecond)
				}
				// Three at once, and then after 0.1, 0.2, 0.4, 0.8, 1.6 and 3.2 s.
				wantMetrics(t, map[string]float64{"instance_restarts_total": 8, "backoff_seconds": 5})
				wantError(t, plugin.CheckHealth(), "keeps failing, and is restarted after 5s")
				wantStatus(t, "PreEnqueue during the back-off", p.PreEnqueue(w.ctx, newPod("good")), "Success")

				time.Sleep(5 * time.Second)
				for range 2 {
					wantStatus(t, "a good pod", w.callAt(p, "Filter", newPod("good")), "Success")
				}
				wantMetrics(t, map[string]float64{"backoff_seconds": 0})
				check(t, plugin.CheckHealth())
			})
		})
	}
}
