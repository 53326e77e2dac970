package plugin_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// comparer is a scheduler plugin that passes each call to a native plugin and to its wasm
// twin, reports any difference between their answers, and gives the scheduler the native one.
// Both see the same calls, so the scheduler's own random choices cannot set them apart.
type comparer struct {
	t      *testing.T
	native *nativeRules
	wasm   *plugin.Plugin
	tally  *tally
	// cycleState is that of the latest PreFilter, and turns counts the calls of binding cycles.
	cycleState atomic.Value
	turns      atomic.Int64
	// faults is the guest's count when the native plugin last forgot its state.
	faults atomic.Uint64
}

// filterComparer is a comparer that has only PreFilter and Filter.
type filterComparer struct {
	fwk.PreFilterPlugin
	fwk.FilterPlugin
	io.Closer
}

func (filterComparer) Name() string                                 { return "Guest" }
func (filterComparer) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

// tally counts the answers that were compared, and the situations that they came from.
type tally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *tally) add(what string) (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what]++
	return t.counts[what]
}

func (c *comparer) Name() string { return "Guest" }

func (c *comparer) Close() error { return c.wasm.Close() }

// compare takes each plugin's answer as a status and, for some points, a result. state is nil outside a cycle.
func (c *comparer) compare(point string, state fwk.CycleState, pod *v1.Pod, native, wasm *fwk.Status, nativeResult, wasmResult any) *fwk.Status {
	const maxReported = 3
	c.tally.add(point)
	c.followFaults()
	want := describe(native) + " " + string(must(json.Marshal(nativeResult)))
	got := describe(wasm) + " " + string(must(json.Marshal(wasmResult)))
	excuse, mustFail := c.causeToFail(point, state, pod, native)
	switch failed := sandbox.IsFault(wasm.AsError()); {
	case failed && excuse != "":
		c.tally.add(excuse)
		return wasm
	case mustFail:
		want = "a fault, for " + excuse
	}
	if got != want && c.tally.add("differences in "+point) <= maxReported {
		c.t.Errorf("%s of %s:\nnative %s\nwasm   %s", point, pod.Name, want, got)
	}
	runtime.Gosched() // So that the scheduler's workers interleave, even on one core.
	return native
}

// followFaults has the native plugin lose what the guest has lost.
func (c *comparer) followFaults() {
	if faults := c.wasm.Faults(); c.faults.Swap(faults) != faults {
		c.native.rules.Forget()
	}
}

// counts are how often either plugin had failed, at the two moments that are kept in a cycle's state.
type counts struct{ failures, faults uint64 }

const atPreFilter, atPermit fwk.StateKey = "countsAtPreFilter", "countsAtPermit"

func (c counts) Clone() fwk.StateData { return c }

func (c *comparer) counts() counts { return counts{c.native.failures.Load(), c.wasm.Faults()} }

// causeToFail returns the reason why the guest may fail in a call, if there is one, and whether it must.
// A fault on a node that the scheduler has not asked about is no such reason while a pod's node is being chosen.
func (c *comparer) causeToFail(point string, state fwk.CycleState, pod *v1.Pod, native *fwk.Status) (cause string, mustFail bool) {
	if native.Message() == nativeFailure {
		return "a fault", true
	}
	if state == nil || point == "PreFilter" {
		if plugin.CheckHealth() != nil {
			return "a back-off", false
		}
		return "", false
	}
	now := c.counts()
	if before, err := state.Read(atPermit); err == nil && now.faults > before.(counts).faults {
		return "a lost state", true
	}
	switch before := must(state.Read(atPreFilter)).(counts); {
	case now.failures > before.failures:
		return "a failed cycle", false
	case now.faults > before.faults && pod.Spec.SchedulingGroup != nil:
		return "a fault of another member of the group", false
	case now.faults > before.faults:
		c.tally.add("a cycle that outlived a fault in its window")
	}
	return "", false
}

// awaitTurn holds a call of a binding cycle until nothing else runs. The rules' reservations
// are shared between pods, so both plugins must see them change at the same moment.
// synctest's clock moves only when all goroutines are blocked, and each call gets its own instant.
func (c *comparer) awaitTurn() {
	time.Sleep(time.Until(time.Now().Truncate(time.Millisecond).Add(100*time.Millisecond + time.Duration(c.turns.Add(1)))))
}

func (c *comparer) EventsToRegister(ctx context.Context) ([]fwk.ClusterEventWithHint, error) {
	events := must(c.native.EventsToRegister(ctx))
	wasmEvents := must(c.wasm.EventsToRegister(ctx))
	for i, event := range events {
		events[i].QueueingHintFn = func(logger klog.Logger, pod *v1.Pod, before, after any) (fwk.QueueingHint, error) {
			want := must(event.QueueingHintFn(logger, pod, before, after))
			got, err := wasmEvents[i].QueueingHintFn(logger, pod, before, after)
			c.compare("QueueingHint", nil, pod, nil, fwk.AsStatus(err), fmt.Sprint(event.Event, want), fmt.Sprint(wasmEvents[i].Event, got))
			return want, nil
		}
	}
	return events, nil
}

func (c *comparer) SignPod(ctx context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	want, native := c.native.SignPod(ctx, pod)
	got, wasm := c.wasm.SignPod(ctx, pod)
	return want, c.compare("SignPod", nil, pod, native, wasm, signatureOf(want), signatureOf(got))
}

func (c *comparer) PreFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	time.Sleep(20 * time.Millisecond) // Otherwise the clock would stand still while the scheduler retries a pod without end.
	c.cycleState.Store(state)
	state.Write(atPreFilter, c.counts())
	if pod.Status.NominatedNodeName != "" {
		c.tally.add("a nominated pod")
	}
	want, native := c.native.PreFilter(ctx, state, pod, nodes)
	got, wasm := c.wasm.PreFilter(ctx, state, pod, nodes)
	if !want.AllNodes() {
		c.tally.add("a narrowed cycle")
	}
	return want, c.compare("PreFilter", state, pod, native, wasm, want, got)
}

func (c *comparer) PreFilterExtensions() fwk.PreFilterExtensions { return c }

func (c *comparer) AddPod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, added fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	switch {
	case added.GetPod().Spec.NodeName == "":
		c.tally.add("a node with a nominated pod")
	case state.IsPodGroupSchedulingCycle():
		c.tally.add("pod-group preemption")
	}
	return c.compare("AddPod", state, pod, c.native.AddPod(ctx, state, pod, added, node), c.wasm.PreFilterExtensions().AddPod(ctx, state, pod, added, node), nil, nil)
}

func (c *comparer) RemovePod(ctx context.Context, state fwk.CycleState, pod *v1.Pod, removed fwk.PodInfo, node fwk.NodeInfo) *fwk.Status {
	return c.compare("RemovePod", state, pod, c.native.RemovePod(ctx, state, pod, removed, node), c.wasm.PreFilterExtensions().RemovePod(ctx, state, pod, removed, node), nil, nil)
}

func (c *comparer) Filter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	name := node.Node().Name
	return c.compare("Filter", state, pod, c.native.Filter(ctx, state, pod, node), c.wasm.Filter(ctx, state, pod, node), name, name)
}

func (c *comparer) PostFilter(ctx context.Context, state fwk.CycleState, pod *v1.Pod, statuses fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	want, native := c.native.PostFilter(ctx, state, pod, statuses)
	got, wasm := c.wasm.PostFilter(ctx, state, pod, statuses)
	if want != nil {
		c.tally.add("a nomination by the plugin")
	}
	return want, c.compare("PostFilter", state, pod, native, wasm, want, got)
}

func (c *comparer) PreScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, nodes []fwk.NodeInfo) *fwk.Status {
	if state != c.cycleState.Load() {
		c.tally.add("opportunistic batching") // Only that scores on a clone.
	}
	return c.compare("PreScore", state, pod, c.native.PreScore(ctx, state, pod, nodes), c.wasm.PreScore(ctx, state, pod, nodes), nil, nil)
}

func (c *comparer) Score(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node fwk.NodeInfo) (int64, *fwk.Status) {
	want, native := c.native.Score(ctx, state, pod, node)
	got, wasm := c.wasm.Score(ctx, state, pod, node)
	return want, c.compare("Score", state, pod, native, wasm, want, got)
}

func (c *comparer) ScoreExtensions() fwk.ScoreExtensions { return c }

func (c *comparer) NormalizeScore(ctx context.Context, state fwk.CycleState, pod *v1.Pod, scores fwk.NodeScoreList) *fwk.Status {
	got := slices.Clone(scores)
	return c.compare("NormalizeScore", state, pod, c.native.NormalizeScore(ctx, state, pod, scores), c.wasm.ScoreExtensions().NormalizeScore(ctx, state, pod, got), scores, got)
}

func (c *comparer) Reserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	return c.compare("Reserve", state, pod, c.native.Reserve(ctx, state, pod, node), c.wasm.Reserve(ctx, state, pod, node), nil, nil)
}

// bindingKey marks the state of a pod whose binding cycle has begun.
const bindingKey fwk.StateKey = "binding"

func (c *comparer) Unreserve(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	if _, err := state.Read(bindingKey); err == nil {
		c.tally.add("a failed binding")
		c.awaitTurn()
	}
	c.native.Unreserve(ctx, state, pod, node)
	c.wasm.Unreserve(ctx, state, pod, node)
}

func (c *comparer) Permit(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) (*fwk.Status, time.Duration) {
	state.Write(atPermit, c.counts())
	want, native := c.native.Permit(ctx, state, pod, node)
	got, wasm := c.wasm.Permit(ctx, state, pod, node)
	return c.compare("Permit", state, pod, want, got, native, wasm), native
}

func (c *comparer) PreBindPreFlight(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) (*fwk.PreBindPreFlightResult, *fwk.Status) {
	state.Write(bindingKey, lastByte(0))
	result, wasm := c.wasm.PreBindPreFlight(ctx, state, pod, node)
	return result, c.compare("PreBindPreFlight", state, pod, nil, wasm, nil, nil)
}

func (c *comparer) PreBind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	c.awaitTurn()
	return c.compare("PreBind", state, pod, c.native.PreBind(ctx, state, pod, node), c.wasm.PreBind(ctx, state, pod, node), nil, nil)
}

func (c *comparer) Bind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) *fwk.Status {
	c.awaitTurn()
	return c.compare("Bind", state, pod, c.native.Bind(ctx, state, pod, node), c.wasm.Bind(ctx, state, pod, node), nil, nil)
}

func (c *comparer) PostBind(ctx context.Context, state fwk.CycleState, pod *v1.Pod, node string) {
	if pod.Spec.SchedulingGroup != nil {
		c.tally.add("a bound gang")
	}
	c.awaitTurn()
	c.native.PostBind(ctx, state, pod, node)
	c.wasm.PostBind(ctx, state, pod, node)
}
