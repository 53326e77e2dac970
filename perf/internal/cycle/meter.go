package cycle

import (
	"runtime"
	"time"

	"github.com/schedbench/schedbench/internal/point"
)

// timeMeter records how long each run of each extension point took.
type timeMeter struct {
	epoch     time.Time
	started   time.Duration
	durations [point.Count][]time.Duration
}

func newTimeMeter() *timeMeter { return &timeMeter{epoch: time.Now()} }

// Start uses time.Since, which reads one clock where time.Now reads two.
func (m *timeMeter) Start() { m.started = time.Since(m.epoch) }

func (m *timeMeter) Stop(at point.Point) {
	took := time.Since(m.epoch) - m.started
	m.durations[at] = append(m.durations[at], took)
}

// allocationMeter counts the process's allocations exactly. That stops the
// world, so it never runs together with a timeMeter.
type allocationMeter struct {
	before, after  runtime.MemStats
	bytes, objects uint64
}

func (m *allocationMeter) Start() { runtime.ReadMemStats(&m.before) }

func (m *allocationMeter) Stop(point.Point) {
	runtime.ReadMemStats(&m.after)
	m.bytes += m.after.TotalAlloc - m.before.TotalAlloc
	m.objects += m.after.Mallocs - m.before.Mallocs
}
