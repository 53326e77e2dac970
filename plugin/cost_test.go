package plugin_test

import (
	"fmt"
	"math"
	"runtime"
	"testing"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

// These tests count calls, bytes and allocations. They time nothing.

// cycleCost is what one cycle over the first asked nodes adds to the plugin's counters.
func (w *world) cycleCost(p *plugin.Plugin, pod *v1.Pod, asked int) plugin.Stats {
	before := p.Stats()
	all := w.update()
	shape{}.run(w, p, framework.NewCycleState(), pod, all, all[:asked], true, true)
	after := p.Stats()
	return plugin.Stats{GuestCalls: after.GuestCalls - before.GuestCalls, HostCalls: after.HostCalls - before.HostCalls, BytesCopied: after.BytesCopied - before.BytesCopied}
}

func TestOnlyWhatChangedIsSentAgain(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs many cycles")
	}
	const nodes = 1000
	w := newWorld(t, newNodes(nodes)...)
	p := w.load(argsFor(builtIn("NodeNumber"), ""))
	// The pod takes one request, and so does each node that the guest has yet to see.
	for _, step := range []struct {
		what   string
		change func()
		want   uint64
	}{
		{"at first", func() {}, 1 + nodes},
		{"with no change", func() {}, 1},
		{"after a pod is bound", func() { w.bind(newPod("bound"), "node-3") }, 1},
		{"after a node changes", func() { w.setNode(newNode("node-4")) }, 2},
		{"after a node is replaced", func() { w.deleteNode("node-5"); w.setNode(newNode("new")) }, 2},
	} {
		step.change()
		if cost := w.cycleCost(p, newPod("pod-1"), nodes); cost.HostCalls != step.want || cost.GuestCalls > 3 {
			t.Errorf("%s: %d requests in %d calls, want %d in at most 3", step.what, cost.HostCalls, cost.GuestCalls, step.want)
		}
	}
}

func TestFilterDoesNotPayForNodesThatAreNotAsked(t *testing.T) {
	w := newWorld(t, newNodes(5000)...)
	p := w.load(argsFor(builtIn("NodeUnschedulable"), ""))
	// A node costs the 4 bytes of its verdict, and a call about as much as 10 nodes.
	for _, c := range []struct{ asked, mostNodes, mostCalls uint64 }{{5000, 5100, 1}, {500, 700, 2}, {1, 20, 1}} {
		for range 3 {
			w.cycleCost(p, newPod("p"), int(c.asked))
		}
		if cost := w.cycleCost(p, newPod("p"), int(c.asked)); cost.BytesCopied < 4*c.asked || cost.BytesCopied > 4*c.mostNodes || cost.GuestCalls > c.mostCalls {
			t.Errorf("asking about %d nodes took %d bytes in %d calls", c.asked, cost.BytesCopied, cost.GuestCalls)
		}
	}
}

func TestARegularScanIsFilteredInOneCallBeforeTheWorkersStart(t *testing.T) {
	for _, c := range []struct{ nodes, asked int }{{20, 20}, {100, 100}, {130, 130}, {500, 290}, {5000, 620}} {
		w := newWorld(t, newNodes(c.nodes)...)
		p := w.load(argsFor(builtIn("NodeUnschedulable"), ""))
		pod := newPod("p")
		for cycle := range 20 {
			before := p.Stats().GuestCalls
			state, nodes := w.begin(p, pod)
			ready := p.Stats().GuestCalls
			for i := range c.asked { // Each scan starts where the last one ended, as the scheduler's does.
				p.Filter(w.ctx, state, pod, nodes[(cycle*c.asked+i)%c.nodes])
			}
			if late := p.Stats().GuestCalls - ready; cycle >= 4 && (ready-before != 1 || late != 0) {
				t.Errorf("%+v, cycle %d: %d calls in PreFilter and %d in Filter", c, cycle, ready-before, late)
			}
		}
	}
}

func TestPreemptionAsksAgainOnlyAGuestThatReadsPods(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: compiles further guests")
	}
	const nodes = 40
	for name, want := range map[string]uint64{"NodeUnschedulable": 0, "NodeResourcesFit": 2 * nodes} {
		all := newNodes(nodes)
		all[7].Spec.Unschedulable = true
		w := newWorld(t, all...)
		p := w.load(argsFor(builtIn(name), ""))
		pod := newPod("p")
		for range 3 { // The host learns that scans are long.
			w.cycleCost(p, pod, nodes)
		}
		state, infos := w.begin(p, pod)
		var first []fwk.Code
		for _, info := range infos {
			first = append(first, p.Filter(w.ctx, state, pod, info).Code())
		}
		before := p.Stats().GuestCalls
		for i, info := range infos {
			if again := p.Filter(w.ctx, state.Clone(), pod, info.Snapshot()).Code(); again != first[i] {
				t.Errorf("%s: a copy of %s got %v, and the node itself %v", name, info.Node().Name, again, first[i])
			}
		}
		if calls := p.Stats().GuestCalls - before; calls != want {
			t.Errorf("%s: %d calls for %d copies, want %d", name, calls, nodes, want)
		}

		changed := infos[0].Snapshot()
		cordoned := changed.Node().DeepCopy()
		cordoned.Spec.Unschedulable = true
		cordoned.Status.Allocatable = nil
		changed.SetNode(cordoned)
		if p.Filter(w.ctx, state.Clone(), pod, changed).IsSuccess() {
			t.Errorf("%s: a copy with another Node got the original's answer", name)
		}
	}
}

func TestTheHostAllocatesNothingForEachNode(t *testing.T) {
	upstream := assemble(t, nil, "", export{"filter", i32, constI32(0)}, export{"score", i64, constI64(0)})
	for _, path := range []string{builtIn("NodeNumber"), builtIn("NodeUnschedulable"), upstream} {
		w := newWorld(t, newNodes(2000)...)
		p := w.load(argsFor(path, ""))
		pod := newPod("pod-1")
		all := w.update()
		if n := testing.AllocsPerRun(5, func() { shape{}.run(w, p, framework.NewCycleState(), pod, all, all, true, true) }); n > 30 {
			t.Errorf("%s: %v allocations in a cycle of %d nodes", path, n, len(all))
		}
	}
}

func TestLiveHeapShowsALeak(t *testing.T) { forEachSDK(t, testLiveHeapShowsALeak) }

func testLiveHeapShowsALeak(t *testing.T, probe string) {
	if testing.Short() {
		t.Skip("slow: runs a guest until its leak shows")
	}
	const pods = 200
	w := newWorld(t, newNodes(10)...)
	p := w.load(argsFor(probe, ""))
	growthPerPod := func(order string) float64 {
		before, _ := p.LiveHeap()
		for range pods {
			w.endSomehow(p, newPod("p", "PreFilter", order), 2)
		}
		after, known := p.LiveHeap()
		if !known {
			t.Fatal("the live heap is unknown")
		}
		return (float64(after) - float64(before)) / pods
	}
	growthPerPod("") // The nodes and the buffers arrive.
	for order, want := range map[string]float64{"": 0, "leak": 2 << 10} {
		if got := growthPerPod(order); math.Abs(got-want) > 64 {
			t.Errorf("with the order %q the heap grew by %.0f bytes a pod, want %.0f", order, got, want)
		}
	}
	before := p.Stats().GuestCalls
	p.LiveHeap()
	if p.Stats().GuestCalls != before {
		t.Error("LiveHeap was counted as a call")
	}

	w.callAt(p, "Filter", newPod("p", "Filter", "panic"))
	for name, p := range map[string]*plugin.Plugin{"failed": p, "upstream": w.load(argsFor(counter(t), ""))} {
		if bytes, known := p.LiveHeap(); known {
			t.Errorf("the %s guest reports %d bytes", name, bytes)
		}
	}
}

func TestResourcesStayFlat(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: runs many cycles")
	}
	cycles := 100_000
	if raceDetector {
		cycles = 5000
	}
	// The upstream guest traps on a pod whose encoding is long.
	upstream := assemble(t, []string{"currentPod"}, "",
		export{"prefilter", i32, code(callImport(0, 0, 0), constI32(150), opGreater, opIf, opTrap, opEnd, constI32(0))},
		export{"filter", i32, constI32(0)}, export{"reserve", i32, constI32(0)}, export{"postbind", 0, nil})
	for name, path := range map[string]string{"sdk": probeGuest(), "upstream": upstream} {
		t.Run(name, func(t *testing.T) {
			g := newGenerator(1)
			w := newWorld(t, newNode("stays"))
			p := w.load(argsFor(path, ""))
			var bound []*v1.Pod
			var early footprint
			traps := uint64(0)
			for i := range cycles {
				pod := newPod(fmt.Sprint("pod-", i))
				// The traps come early, so that one instance lives long enough to show a leak.
				if i < cycles/10 && i%(cycles/100) == 0 {
					pod.Annotations["Filter"] = "panic"
					pod.Annotations["padding"] = string(make([]byte, 200))
					traps++
				}
				if name := g.nodeName(4); i%5 == 0 {
					w.deleteNode(name)
					w.setNode(newNode(pick(g, name, g.nodeName(4))))
				}
				w.endSomehow(p, pod, g.IntN(4))
				bound = append(bound, w.bind(pod, "stays"))
				if len(bound) > 3 {
					check(t, w.cache.RemovePod(w.logger, bound[0]))
					bound = bound[1:]
				}
				if i == cycles/2 {
					early = measure(p)
				}
			}
			late := measure(p)
			t.Logf("after %d cycles: %+v; after %d: %+v", cycles/2, early, cycles, late)
			// A Go guest's memory rises to about 8 MiB before its collector holds it there.
			if p.Faults() != traps || late.instances > early.instances || late.goroutines > early.goroutines || late.hostHeap > early.hostHeap+1<<20+2*(late.guestMemory-early.guestMemory) ||
				late.guestMemory > max(early.guestMemory+1<<20, 10<<20) {
				t.Errorf("with %d faults for %d traps, the footprint grew", p.Faults(), traps)
			}
		})
	}
}

// endSomehow takes a pod through a cycle that ends in one of four ways.
func (w *world) endSomehow(p *plugin.Plugin, pod *v1.Pod, way int) {
	state := framework.NewCycleState()
	nodes := w.update()
	p.PreFilter(w.ctx, state, pod, nodes)
	if p.Filter(w.ctx, state, pod, nodes[0]).Code() == fwk.Error {
		return
	}
	switch way {
	case 0: // No node fits, even after preemption.
		p.Filter(w.ctx, state.Clone(), pod, nodes[0].Snapshot())
	case 1:
		p.Reserve(w.ctx, state, pod, "stays")
		p.Unreserve(w.ctx, state, pod, "stays")
	default:
		p.Reserve(w.ctx, state, pod, "stays")
		p.PostBind(w.ctx, state, pod, "stays")
	}
}

type footprint struct {
	instances, goroutines int
	guestMemory, hostHeap uint64
}

func measure(p *plugin.Plugin) footprint {
	var heap runtime.MemStats
	for range 3 { // Cleanups run between collections, and free more.
		runtime.GC()
	}
	runtime.ReadMemStats(&heap)
	stats := p.Stats()
	return footprint{stats.Instances, runtime.NumGoroutine(), stats.LinearMemory, heap.HeapAlloc}
}
