package perf_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
)

// The plugins in this file are those of known_costs_test.go.

const dozeTime = 5 * time.Millisecond

func doze() *fwk.Status {
	time.Sleep(dozeTime)
	return nil
}

// ponder is a queue sort that spins for ponderTime in each comparison.
type ponder struct{ script }

const ponderTime = 500 * time.Microsecond

func (*ponder) Less(a, b fwk.QueuedEntityInfo) bool {
	for start := time.Now(); time.Since(start) < ponderTime; {
	}
	return a.GetTimestamp().Before(b.GetTimestamp())
}

// mappedBytes is what mapMemory takes from the kernel, outside the Go heap.
const mappedBytes = 128 << 20

var mapped = sync.OnceValue(func() error {
	memory, err := syscall.Mmap(-1, 0, mappedBytes, syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	for i := 0; i < len(memory); i += os.Getpagesize() {
		memory[i] = 1
	}
	return err
})

func mapMemory() *fwk.Status { return fwk.AsStatus(mapped()) }

// permit acts at Permit, where it is told how many pods came before.
type permit struct {
	script
	act  func(earlier int) error
	pods int
}

func (p *permit) Permit(context.Context, fwk.CycleState, *v1.Pod, string) (*fwk.Status, time.Duration) {
	p.pods++
	return fwk.AsStatus(p.act(p.pods - 1)), 0
}

const (
	stopTime = time.Second
	// stoppedPod is one of those that a small run times.
	stoppedPod = 35
)

// stopOnce has another process stop this one for a while.
func stopOnce(earlier int) error {
	if earlier != stoppedPod {
		return nil
	}
	return exec.Command("sh", "-c", fmt.Sprintf("kill -STOP %d; sleep %g; kill -CONT %[1]d", os.Getpid(), stopTime.Seconds())).Run()
}

// coresSeen is what a process may run on.
type coresSeen struct {
	GOMAXPROCS int
	// CPUs is empty except on Linux.
	CPUs []int
}

// noteCores gives the latest coresSeen as evidence, in a file for each process.
func (s script) noteCores(int) error {
	seen := coresSeen{GOMAXPROCS: runtime.GOMAXPROCS(0)}
	if self, err := procfs.Self(); err == nil {
		status, err := self.NewStatus()
		if err != nil {
			return err
		}
		for _, cpu := range status.CpusAllowedList {
			seen.CPUs = append(seen.CPUs, int(cpu))
		}
	}
	return s.testify(fmt.Sprint("cores-", os.Getpid()), seen)
}
