package plugin_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"k8s.io/component-base/metrics/legacyregistry"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

// scrape returns the wasm metrics by their names, less the prefix, and the values of their own labels.
func scrape() map[string]float64 {
	values := map[string]float64{}
	for _, family := range must(legacyregistry.DefaultGatherer.Gather()) {
		name, ours := strings.CutPrefix(family.GetName(), "scheduler_wasm_")
		for _, metric := range family.GetMetric() {
			key := name
			for _, label := range metric.GetLabel() {
				if label.GetName() != "profile" && label.GetName() != "plugin" {
					key += " " + label.GetValue()
				}
			}
			if ours {
				values[key] = metric.GetCounter().GetValue() + metric.GetGauge().GetValue()
			}
		}
	}
	return values
}

func wantMetrics(t *testing.T, want map[string]float64) {
	t.Helper()
	got := scrape()
	for name, value := range want {
		if actual, ok := got[name]; !ok || actual != value {
			t.Errorf("%s is %v (reported: %t), want %v", name, actual, ok, value)
		}
	}
}

func hashOf(path string) string { return fmt.Sprintf("%x", sha256.Sum256(must(os.ReadFile(path)))) }

func TestMetricsOfAnSDKGuest(t *testing.T) {
	w := newWorld(t, newNodes(3)...)
	args := argsFor(probeGuest(), "")
	args.MaxMemoryMiB = 32
	p := w.load(args)
	for _, order := range []string{"panic", "panic", "exit", "hoard", "7"} {
		w.callAt(p, "Permit", newPod("p", "Permit", order))
		w.wantRecovery(p)
	}
	wantMetrics(t, map[string]float64{"guest_info sdk " + hashOf(probeGuest()): 1,
		"backoff_seconds": 0, "calls_total PreFilter": 10, "calls_total Permit": 5, "calls_total Score": 0, "calls_total QueueingHint": 0, "call_seconds_total Score": 0,
		"faults_total panic": 2, "faults_total exit": 1, "faults_total memory": 1, "faults_total protocol": 1, "faults_total timeout": 0,
		"instance_restarts_total": 5, "instances": 1, "linear_memory_bytes": float64(p.Stats().LinearMemory)})
	check(t, p.Close())
	if left := scrape(); len(left) > 0 {
		t.Errorf("a closed plugin reports %v", left)
	}
}

func TestMetricsOfUpstreamGuests(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	path := assemble(t, nil, "", export{"filter", i32, opTrap}, export{"prescore", i32, constI32(0)})
	// Two plugins with the same labels must not make the whole scrape fail.
	for range 2 {
		p := w.load(argsFor(path, ""))
		for _, point := range []string{"Filter", "Filter", "PreScore"} {
			w.callAt(p, point, newPod("p"))
		}
	}
	wantMetrics(t, map[string]float64{"guest_info upstream " + hashOf(path): 2, "calls_total Filter": 4, "calls_total PreScore": 2,
		"faults_total trap": 4, "instance_restarts_total": 4, "instances": 2, "linear_memory_bytes": 2 << 16})
}

// slowRecorder makes each event take a second.
type slowRecorder struct{ events.EventRecorderLogger }

func (slowRecorder) Eventf(_, _ runtime.Object, _, _, _, _ string, _ ...any) { time.Sleep(time.Second) }

type slowHandle struct{ fwk.Handle }

func (slowHandle) EventRecorder() events.EventRecorderLogger { return slowRecorder{} }

func TestCallTimeIsOfItsOwnPoint(t *testing.T) {
	args := argsFor(probeGuest(), "")
	// On synctest's clock only the events take time. The probe records one in each call of a cycle.
	synctest.Test(t, func(t *testing.T) {
		w := newWorld(t, newNodes(1)...)
		p := must(plugin.New(w.ctx, "Guest", args, slowHandle{w.handle}))
		defer func() { check(t, p.Close()) }()
		for _, point := range []string{"Filter", "Filter", "PreEnqueue"} {
			w.callAt(p, point, newPod("p", "trace", "yes"))
		}
		wantMetrics(t, map[string]float64{"call_seconds_total PreFilter": 3, "call_seconds_total Filter": 2, "call_seconds_total PreEnqueue": 0})
	})
}

func TestCallsListsThePointsThatAGuestImplements(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	for want, path := range map[string]string{
		"SignPod PreScore Score":                        builtIn("NodeNumber"),
		"QueueingHint SignPod Filter":                   builtIn("NodeUnschedulable"),
		"PreFilter RemovePod Score Reserve Permit Bind": counter(t),
	} {
		var points []string
		for _, call := range w.load(argsFor(path, "")).Calls() {
			points = append(points, call.Point)
		}
		if got := strings.Join(points, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestLoadLogsWhatRunsAndWarnsOfExportsThatMayBeStubs(t *testing.T) {
	opaque := code(opGetGlobal, opDrop, constI32(0))
	unsure := argsFor(assemble(t, nil, "", export{"prebind", i32, opaque}, export{"bind", i32, opaque}, export{"reserve", i32, opaque}, export{"unreserve", 0, nil}), "")
	for _, c := range []struct {
		args     plugin.Args
		stubs    string
		warnings []string
	}{
		{argsFor(stubbed(t), ""), "PreFilter Filter PostFilter PreScore NormalizeScore Reserve Permit PreBind Bind PostBind", nil},
		{unsure, "", []string{"one more API write for every pod", "never bound"}},
		{without(unsure, "PreBind"), "", []string{"never bound"}},
		{argsFor(probeGuest(), ""), "", nil},
	} {
		w := newWorld(t)
		log := w.captureLog()
		info := must(plugin.Inspect(t.Context(), c.args))
		c.args.CallTimeout.Duration = 7 * time.Second
		w.load(c.args)
		lines := slices.Collect(strings.Lines(log()))
		if got := strings.Join(info.Stubs, " "); got != c.stubs || len(info.Warnings()) != len(c.warnings) || len(lines) != 1+len(c.warnings) {
			t.Fatalf("the stubs are %q, the warnings %q and the log %q", got, info.Warnings(), lines)
		}
		for _, part := range []string{"Loaded a wasm guest", info.SHA256, info.Interface, `"` + strings.Join(info.ExtensionPoints, `","`) + `"`, `callTimeout="7s"`, "maxMemoryMiB=512"} {
			if !strings.Contains(lines[0], part) {
				t.Errorf("%s is not in %s", part, lines[0])
			}
		}
		for i, part := range c.warnings {
			if warning := info.Warnings()[i]; !strings.Contains(warning, part) || !strings.Contains(warning, "extensionPoints") || !strings.Contains(lines[1+i], warning) {
				t.Errorf("the warning is %q and the log has %q, want %q and the fix", warning, lines[1+i], part)
			}
		}
	}
}
