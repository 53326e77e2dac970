package observe

import (
	"runtime/metrics"
	"time"

	"github.com/schedbench/schedbench/perf/internal/machine"
)

// Process is what the whole process has used.
type Process struct {
	CPU time.Duration
	// Bytes and Objects were allocated on the Go heap.
	Bytes, Objects uint64
}

// ReadProcess returns the totals since the process started.
func ReadProcess() Process {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/gc/heap/allocs:objects"}, {Name: "/gc/heap/tiny/allocs:objects"}}
	metrics.Read(samples)
	return Process{machine.CPUTime(), samples[0].Value.Uint64(), samples[1].Value.Uint64() + samples[2].Value.Uint64()}
}

// Add counts the stretch between two readings.
func (p *Process) Add(before, after Process) {
	p.CPU += after.CPU - before.CPU
	p.Bytes += after.Bytes - before.Bytes
	p.Objects += after.Objects - before.Objects
}
