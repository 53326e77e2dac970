package pacing

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/workload"
)

// decodedPods returns pods that take at least that many bytes of the heap, as an informer's would.
func decodedPods(t *testing.T, bytes uint64) (pods []*v1.Pod) {
	w, err := workload.Load("basic")
	if err != nil {
		t.Fatal(err)
	}
	objects, err := w.Objects()
	if err != nil {
		t.Fatal(err)
	}
	encoded, err := objects.Pods[0].Marshal()
	if err != nil {
		t.Fatal(err)
	}
	runtime.GC()
	for goal := pacedBytes() + bytes; pacedBytes() < goal; runtime.GC() {
		// No pod takes over 8 KiB.
		for range (goal-pacedBytes())>>13 + 500 {
			pod := &v1.Pod{}
			if err := pod.Unmarshal(encoded); err != nil {
				t.Fatal(err)
			}
			pods = append(pods, pod)
		}
	}
	return pods
}

// The collector's work for a byte of garbage is the bytes that it scans ÷ those that may be allocated meanwhile.
func TestGarbageCostsWhatItWouldBesideARealHeap(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: fills a heap")
	}
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	pacer := NewPacer()
	own := decodedPods(t, 10<<20)
	// A guest's module is live, and holds no pointers.
	moduleSizes := []int{0, 10 << 20}
	work := func(room func() uint64) (each []float64) {
		for _, size := range moduleSizes {
			module := make([]byte, size)
			allowed := room()
			each = append(each, float64(scannedBytes())/float64(allowed))
			runtime.KeepAlive(module)
		}
		return each
	}
	runtimesRoom := func() uint64 {
		runtime.GC()
		return readMetric("/gc/heap/goal:bytes") - readMetric("/gc/heap/live:bytes")
	}
	paced := work(pacer.collect)
	unpaced := work(runtimesRoom)
	cluster := decodedPods(t, realHeap)
	truth := work(runtimesRoom)
	runtime.KeepAlive(cluster)
	runtime.KeepAlive(own)

	for i, size := range moduleSizes {
		if math.Abs(paced[i]/truth[i]-1) > 0.05 {
			t.Errorf("with a module of %d bytes, %.3f bytes are scanned for one of garbage, and beside a real heap %.3f", size, paced[i], truth[i])
		}
	}
	gain := func(work []float64) float64 { return 1 - work[1]/work[0] }
	if math.Abs(gain(paced)-gain(truth)) > 0.01 || gain(unpaced) < 0.2 {
		t.Errorf("a module makes garbage cheaper by %.3f, beside a real heap by %.3f, and with no pacer by %.3f", gain(paced), gain(truth), gain(unpaced))
	}
}
