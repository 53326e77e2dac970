package perf_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/perf"
)

// The plugins in this file behave in known ways, so that tests can hold the harness's numbers against the truth.

func TestMain(m *testing.M) {
	perf.Init(
		scriptedNative("Delay", func(s script) fwk.Plugin { return &delay{script: s} }),
		scriptedNative("Allocate", func(s script) fwk.Plugin { return &filter{s, allocate} }),
		scriptedNative("Hang", func(s script) fwk.Plugin { return &filter{s, hang} }),
		scriptedNative("Crash", func(s script) fwk.Plugin { return &filter{s, crash} }),
		scriptedNative("Hog", func(s script) fwk.Plugin { return &filter{s, hog} }),
		scriptedNative("Reject", func(s script) fwk.Plugin { return &filter{s, reject} }),
		scriptedNative("Uneven", func(s script) fwk.Plugin { return &uneven{script: s, seen: map[string]bool{}} }),
		scriptedNative("Hold", func(s script) fwk.Plugin { return &filter{s, s.hold} }),
		scriptedNative("Idle", func(s script) fwk.Plugin { return &idle{s} }),
		scriptedNative("Unburdened", func(s script) fwk.Plugin { return &burden{script: s} }),
		scriptedNative("Doze", func(s script) fwk.Plugin { return &filter{s, doze} }),
		scriptedNative("Ponder", func(s script) fwk.Plugin { return &ponder{s} }),
		scriptedNative("Map", func(s script) fwk.Plugin { return &filter{s, mapMemory} }),
		scriptedNative("Stop", func(s script) fwk.Plugin { return &permit{script: s, act: stopOnce} }),
		scriptedNative("Cores", func(s script) fwk.Plugin { return &permit{script: s, act: s.noteCores} }),
		scriptedNative("Wait", func(s script) fwk.Plugin { return &wait{s} }),
		scriptedNative("Err", func(s script) fwk.Plugin { return &filter{s, fail} }),
		scriptedNative("Signal", func(s script) fwk.Plugin { return &filter{s, signalSelf} }),
		scriptedNative("KillWorker", func(s script) fwk.Plugin { return &filter{s, killWorker} }),
		scriptedNative("Slow", func(s script) fwk.Plugin { return &permit{script: s, act: dawdle} }),
		scriptedNative("SlowFilter", func(s script) fwk.Plugin { return &filter{s, dawdleAtNode} }),
		scriptedNative("Terminating", func(s script) fwk.Plugin { return &needsTerminating{s} }),
		burdenedNative(),
		teamNative(),
		perf.Native{Name: "Crew", New: newCrew},
	)
	m.Run()
}

// script is a scripted plugin's name and configuration.
type script struct {
	name string
	// Evidence is a folder for what the plugin saw, if the test wants that.
	Evidence string `json:"evidence"`
}

func (s script) Name() string { return s.name }

// evidenceConfig returns a new folder, and the configuration that has a scripted plugin write to it.
func evidenceConfig(t *testing.T) (dir, config string) {
	dir = t.TempDir()
	return dir, fmt.Sprintf(`{"evidence": %q}`, dir)
}

// whereabouts is where a worker ran.
type whereabouts struct {
	Group   int
	TempDir string
}

func scriptedNative(name string, build func(script) fwk.Plugin) perf.Native {
	return perf.Native{Name: name, New: func(_ context.Context, args runtime.Object, _ fwk.Handle) (fwk.Plugin, error) {
		s := script{name: name}
		if err := frameworkruntime.DecodeInto(args, &s); err != nil {
			return nil, err
		}
		return build(s), s.testify("whereabouts", whereabouts{syscall.Getpgrp(), os.TempDir()})
	}}
}

func (s script) testify(file string, what any) error {
	if s.Evidence == "" {
		return nil
	}
	data, err := json.Marshal(what)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(s.Evidence, file), data, 0o600)
}

func readEvidence[T any](t *testing.T, dir, file string) (what T) {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(dir, file))
	if err == nil {
		err = json.Unmarshal(data, &what)
	}
	if err != nil {
		t.Fatal(err)
	}
	return what
}

type filter struct {
	script
	act func() *fwk.Status
}

func (f *filter) Filter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) *fwk.Status {
	return f.act()
}

const allocationSize = 1024

var (
	hoardMutex sync.Mutex
	hoard      [][]byte
	garbage    *[allocationSize]byte
)

func allocate() *fwk.Status {
	garbage = new([allocationSize]byte)
	garbage[0]++
	return nil
}

func hang() *fwk.Status {
	time.Sleep(time.Hour)
	return nil
}

func crash() *fwk.Status {
	go panic("scripted crash")
	return hang()
}

// hog takes 1 GiB and keeps it.
func hog() *fwk.Status {
	hoardMutex.Lock()
	defer hoardMutex.Unlock()
	for len(hoard) < 64 {
		hoard = append(hoard, []byte(strings.Repeat("x", 16<<20)))
	}
	return hang()
}

// heldBytes is what hold keeps.
const heldBytes = 64 << 20

var held = sync.OnceValue(func() string { return strings.Repeat("x", heldBytes) })

// hold gives as evidence how much may be allocated between two collections, in a file for each process.
func (s script) hold() *fwk.Status {
	_ = held()
	if s.Evidence == "" {
		return nil
	}
	heap := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	hoardMutex.Lock()
	defer hoardMutex.Unlock()
	return fwk.AsStatus(s.testify(fmt.Sprint("room-", os.Getpid()), heap[0].Value.Uint64()-heap[1].Value.Uint64()))
}

// One pod in rareEvery waits for rareDelay at Permit.
const (
	rareEvery = 20
	rareDelay = 20 * time.Millisecond
)

// uneven is slow for a few pods, and fails a pod whose name it has seen.
type uneven struct {
	script
	seen map[string]bool
}

func (u *uneven) Permit(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	name := pod.Namespace + "/" + pod.Name
	if u.seen[name] {
		return fwk.NewStatus(fwk.Error, name+" came twice"), 0
	}
	u.seen[name] = true
	if index, _ := strconv.Atoi(name[strings.LastIndex(name, "-")+1:]); index%rareEvery == 7 {
		time.Sleep(rareDelay)
	}
	return nil, 0
}

func reject() *fwk.Status { return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "scripted refusal") }

func fail() *fwk.Status { return fwk.NewStatus(fwk.Error, "scripted error") }

func signalSelf() *fwk.Status {
	_ = syscall.Kill(os.Getpid(), syscall.SIGTERM) // The test fails if it is not sent.
	return hang()
}

// killWorker does nothing but in an arm's own process. The worker leads the process group of those.
func killWorker() *fwk.Status {
	if worker := syscall.Getpgrp(); worker == os.Getppid() {
		_ = syscall.Kill(worker, syscall.SIGKILL) // The test fails if it is not sent.
	}
	return nil
}

// slowPod is what dawdle takes.
const slowPod = 700 * time.Millisecond

func dawdle(int) error {
	time.Sleep(slowPod)
	return nil
}

// dawdleAtNode takes as long for a pod, in a cluster of 20 nodes.
func dawdleAtNode() *fwk.Status {
	time.Sleep(slowPod / 20)
	return nil
}

// wait holds every pod at Permit.
type wait struct{ script }

func (*wait) Permit(context.Context, fwk.CycleState, *v1.Pod, string) (*fwk.Status, time.Duration) {
	return fwk.NewStatus(fwk.Wait), time.Minute
}

// needsTerminating fails a pod unless another is terminating.
type needsTerminating struct{ script }

func (*needsTerminating) PreFilterExtensions() fwk.PreFilterExtensions { return nil }

func (*needsTerminating) PreFilter(_ context.Context, _ fwk.CycleState, _ *v1.Pod, nodes []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	for _, node := range nodes {
		for _, other := range node.GetPods() {
			if other.GetPod().DeletionTimestamp != nil {
				return nil, nil
			}
		}
	}
	return nil, fwk.NewStatus(fwk.Error, "no pod is terminating")
}

// idle runs only at PostFilter, which a pod that fits never reaches.
type idle struct{ script }

func (*idle) PostFilter(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	return nil, fwk.NewStatus(fwk.Unschedulable)
}

// Delays at Permit, where no in-tree plugin runs.
const (
	warmupDelay = 500 * time.Millisecond
	shortDelay  = 4 * time.Millisecond  // 80% of the measured pods
	middleDelay = 20 * time.Millisecond // 15%
	longDelay   = 50 * time.Millisecond // 5%
)

// delay sleeps at Permit, and keeps its own record of what happened when.
type delay struct {
	script
	mu     sync.Mutex
	record delayRecord
}

type delayRecord struct {
	WarmupEnd, FirstStart time.Time
	Took                  []time.Duration
	Bound                 []time.Time
}

func (d *delay) Permit(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) (*fwk.Status, time.Duration) {
	start := time.Now()
	if pod.Namespace == "warmup" {
		time.Sleep(warmupDelay)
		d.update(func(r *delayRecord) { r.WarmupEnd = time.Now() })
		return nil, 0
	}
	index, _ := strconv.Atoi(pod.Name[strings.LastIndex(pod.Name, "-")+1:])
	switch {
	case index%20 == 0:
		time.Sleep(longDelay)
	case index%20 <= 3:
		time.Sleep(middleDelay)
	default:
		time.Sleep(shortDelay)
	}
	d.update(func(r *delayRecord) {
		if r.FirstStart.IsZero() {
			r.FirstStart = start
		}
		r.Took = append(r.Took, time.Since(start))
	})
	return nil, 0
}

func (d *delay) PostBind(_ context.Context, _ fwk.CycleState, pod *v1.Pod, _ string) {
	if pod.Namespace != "warmup" {
		d.update(func(r *delayRecord) { r.Bound = append(r.Bound, time.Now()) })
	}
}

func (d *delay) update(change func(*delayRecord)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change(&d.record)
}

func (d *delay) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.testify("delays", d.record)
}
