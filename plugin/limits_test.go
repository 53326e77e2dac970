package plugin_test

import (
	"encoding/json"
	"io"
	"reflect"
	"testing"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

func withTimeout(path string, timeout time.Duration) plugin.Args {
	args := argsFor(path, "")
	args.CallTimeout.Duration = timeout
	return args
}

func TestCallTimeoutStopsAGuest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: waits for guests that hang")
	}
	w := newWorld(t, newNodes(1)...)
	stops := func(path string, annotations ...string) {
		p := w.load(withTimeout(path, 200*time.Millisecond))
		wantFault(t, p, "Filter", func() *fwk.Status { return w.callAt(p, "Filter", newPod("p", annotations...)) }, "longer than callTimeout, 200ms")
		wantStatus(t, "the next pod", w.callAt(p, "PreFilter", newPod("next")), "Success")
	}
	stops(assemble(t, nil, "", export{"filter", i32, code(opLoop, constI32(0))}))
	for _, order := range []string{"loop", "recurse", "sleep"} {
		stops(probeGuest(), "Filter", order)
	}
}

func TestSchedulerOutlivesARunawayGuestByDefault(t *testing.T) {
	if testing.Short() || raceDetector {
		t.Skip("slow: waits for the default time limit, and fills the default memory limit")
	}
	c := newCluster(t, argsFor(probeGuest(), ""), []int{10, 20})
	// Whether time, memory or the call stack runs out first depends on the machine.
	const timeout, either = "it ran for longer than callTimeout, 3s", "it ran "
	for order, cause := range map[string]string{"loop": timeout, "recurse": timeout, "overflow": "", "hoard": either} {
		c.events = nil
		c.create(newPod(order, "Filter", order))
		c.awaitEvent(`guest "Guest" failed in Filter: ` + cause)
		check(t, c.client.Tracker().Delete(podsResource, "default", order))
		c.create(newPod("after-" + order))
		c.awaitBound("after-" + order)
	}
}

// A fresh instance fetches every node, which takes many times the limit.
func TestATightLimitLetsAFreshInstanceWarmUp(t *testing.T) {
	w := newWorld(t, newNodes(5000)...)
	p := w.load(withTimeout(probeGuest(), 2*time.Millisecond))
	for range 2 {
		// The probe's PreFilter reads every node's pods.
		wantStatus(t, "a fresh instance", w.callAt(p, "PreFilter", newPod("cold")), "Success")
		wantFault(t, p, "PreEnqueue", func() *fwk.Status { return p.PreEnqueue(w.ctx, newPod("p", "PreEnqueue", "loop")) }, "longer than callTimeout, 2ms")
	}
}

// Only parts that are new to a call earn it more time.
func TestAGuestThatFetchesTheSamePodsWithoutEndIsStopped(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	w.handle.AddWaitingPod(newPod("waiting"), nil)
	p := w.load(withTimeout(probeGuest(), 10*time.Millisecond))
	wantFault(t, p, "PreEnqueue", func() *fwk.Status { return p.PreEnqueue(w.ctx, newPod("p", "PreEnqueue", "refetch")) }, "longer than callTimeout, 10ms")
}

func TestOnlyAnExplicitZeroTurnsCountingOff(t *testing.T) {
	w := newWorld(t)
	path := assemble(t, nil, "", passes)
	marshal := func(timeout time.Duration) string { return string(must(json.Marshal(withTimeout(path, timeout)))) }
	for text, want := range map[string]bool{
		"guestURL: " + path:                    true,
		"callTimeout: null\nguestURL: " + path: true,
		"callTimeout: 1s\nguestURL: " + path:   true,
		"callTimeout: 0s\nguestURL: " + path:   false,
		marshal(0):                             true,
		marshal(plugin.NoCallTimeout):          false,
	} {
		// A module that counts fuel has one more import, which comes before its own function.
		var counts bool
		ctx := experimental.WithFunctionListenerFactory(w.ctx, experimental.FunctionListenerFactoryFunc(func(f api.FunctionDefinition) experimental.FunctionListener {
			if f.GoFunction() == nil {
				counts = f.Index() == 1
			}
			return nil
		}))
		p := must(plugin.Factory("Mine")(ctx, &runtime.Unknown{Raw: []byte(text)}, w.handle))
		check(t, p.(io.Closer).Close())
		if counts != want {
			t.Errorf("with %q the guest counts fuel: %t", text, counts)
		}
	}
}

func TestArgsSurviveJSON(t *testing.T) {
	for _, timeout := range []time.Duration{0, time.Millisecond, plugin.NoCallTimeout} {
		args := plugin.Args{GuestURL: "x", Args: []string{"a"}, MaxMemoryMiB: 7, CallTimeout: metav1.Duration{Duration: timeout}}
		var plain, decoded plugin.Args
		check(t, json.Unmarshal(must(json.Marshal(args)), &plain))
		check(t, decoded.Decode(must(json.Marshal(args))))
		if !reflect.DeepEqual(plain, args) || !reflect.DeepEqual(decoded, args) {
			t.Errorf("%+v came back as %+v and %+v", args, plain, decoded)
		}
		check(t, decoded.Decode([]byte("{guestConfig: c, maxMemoryMiB: 8}")))
		args.GuestConfig = "c"
		args.MaxMemoryMiB = 8
		if !reflect.DeepEqual(decoded, args) {
			t.Errorf("decoding two more keys gave %+v", decoded)
		}
	}
}
