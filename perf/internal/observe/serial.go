package observe

import (
	"runtime"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// SerialClock adds up the scheduling loop's time that more cores cannot share.
//
// The loop alternates between work of its own and parallel stretches, in which it
// waits for the parallelizer's workers. Its own work is serial. Of a stretch,
// only the time for which a guest's lock is held is, since that admits one worker.
type SerialClock struct {
	// lockHeld returns the total time for which the guests' locks have been held.
	lockHeld func() time.Duration

	mu sync.Mutex
	// loop identifies the scheduling loop's goroutine; see [goroutineRoot].
	loop  uintptr
	total time.Duration
	// depth counts the stretches under way. A worker may start one inside another.
	depth int
	// began and heldBefore were read when the outermost one began.
	began      time.Time
	heldBefore time.Duration
}

// NewSerialClock hooks into a scheduler that has not started.
func NewSerialClock(sched *scheduler.Scheduler, lockHeld func() time.Duration) *SerialClock {
	c := &SerialClock{lockHeld: lockHeld}
	c.timeLoop(sched)
	c.timeStretches()
	return c
}

// Take returns the serial time since it was last called. The loop must be waiting for a pod.
func (c *SerialClock) Take() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	total := c.total
	c.total = 0
	return total
}

// timeLoop adds all the time from taking a pod off the queue to coming back for the next.
func (c *SerialClock) timeLoop(sched *scheduler.Scheduler) {
	next := sched.NextEntity
	var taken time.Time
	sched.NextEntity = func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		c.mu.Lock()
		if taken.IsZero() {
			c.loop = goroutineRoot()
		} else {
			c.total += time.Since(taken)
		}
		c.mu.Unlock()
		entity, err := next(logger)
		taken = time.Now()
		return entity, err
	}
}

// timeStretches takes the shared part of each parallel stretch off again. The
// parallelizer has no hook, and plugins keep their own copies of it. But it adds
// its workers to a gauge as a stretch begins, and subtracts them as it ends.
func (c *SerialClock) timeStretches() {
	original := metrics.Goroutines.GaugeVec
	metrics.Goroutines.GaugeVec = &prometheus.GaugeVec{MetricVec: prometheus.NewMetricVec(descriptionOf(original), func(labels ...string) prometheus.Metric {
		operation := labels[0]
		return workersGauge{original.WithLabelValues(labels...), c, operation == metrics.Filter || operation == metrics.Score}
	})}
}

// workersGauge is the gauge of one operation's workers, which also tells a clock of its stretches.
type workersGauge struct {
	prometheus.Gauge
	clock *SerialClock
	// inCycle is set if only a scheduling cycle has this operation. Binding and
	// eviction have stretches too, for which the loop does not wait.
	inCycle bool
}

func (g workersGauge) Add(workers float64) {
	g.Gauge.Add(workers)
	// A single worker shares nothing.
	if workers >= -1 && workers <= 1 {
		return
	}
	c := g.clock
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !g.inCycle && goroutineRoot() != c.loop:
	case workers > 0:
		c.beginStretch()
	default:
		c.endStretch()
	}
}

func (c *SerialClock) beginStretch() {
	c.depth++
	if c.depth == 1 {
		c.heldBefore = c.lockHeld()
		c.began = time.Now()
	}
}

func (c *SerialClock) endStretch() {
	c.depth--
	if c.depth == 0 {
		shared := time.Since(c.began) - (c.lockHeld() - c.heldBefore)
		// On several cores, two guests can hold their locks at once.
		c.total -= max(shared, 0)
	}
}

// goroutineRoot returns the place in its first function at which the calling goroutine is.
func goroutineRoot() uintptr {
	var stack [64]uintptr
	// The last frame is the runtime's own.
	return stack[runtime.Callers(0, stack[:])-2]
}
