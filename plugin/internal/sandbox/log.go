package sandbox

import (
	"context"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/klog/v2"
)

// The severities of both interfaces, after 0 for information. From error on
// they are alike: a guest's fatal line does not end the scheduler.
const (
	severityWarning = 1
	severityError   = 2
)

// A guest's share of the scheduler's log, in bytes, over all its instances.
const (
	logBytesPerSecond = 64 << 10
	logBurstBytes     = 1 << 20
	// maxLineBytes is where a line is cut.
	maxLineBytes = 16 << 10
	// The logger adds about this much to each line, and to each key or value.
	lineOverhead, fieldOverhead = 100, 4
)

// logLimiter drops the lines of a guest that logs too much.
type logLimiter struct {
	bytes *rate.Limiter
	// notices limits how often dropping is itself logged.
	notices rate.Sometimes
	dropped atomic.Uint64
}

func newLogLimiter() *logLimiter {
	return &logLimiter{bytes: rate.NewLimiter(logBytesPerSecond, logBurstBytes), notices: rate.Sometimes{Interval: 10 * time.Second}}
}

// admitLine reports whether a line of that size may be logged.
func (m *Module) admitLine(logger klog.Logger, size int) bool {
	if m.log.bytes.AllowN(time.Now(), lineOverhead+size) {
		return true
	}
	dropped := m.log.dropped.Add(1)
	m.log.notices.Do(func() {
		logger.Info("Dropping lines of a guest that logs too much", "plugin", m.Name(), "limitBytesPerSecond", logBytesPerSecond, "droppedSoFar", dropped)
	})
	return false
}

// Log writes a guest's line to the log of ctx, unless it is below the lowest
// severity or the guest has used up its share of the log.
func (m *Module) Log(ctx context.Context, severity int32, message string, keysAndValues []string) {
	if severity < m.config.LogSeverity {
		return
	}
	size := 0
	fit := func(text string) string {
		if room := max(0, maxLineBytes-size); len(text) > room {
			text = text[:room] + "..."
		}
		size += fieldOverhead + len(text)
		return text
	}
	message = fit(message)
	pairs := []any{"plugin", m.Name()}
	if severity == severityWarning {
		pairs = append(pairs, "severity", "warning")
	}
	for i := 0; i < len(keysAndValues) && size < maxLineBytes; i += 2 {
		value := "(MISSING)"
		if i+1 < len(keysAndValues) {
			value = keysAndValues[i+1]
		}
		pairs = append(pairs, fit(keysAndValues[i]), fit(value))
	}
	switch logger := klog.FromContext(ctx); {
	case !m.admitLine(logger, size):
	case severity >= severityError:
		logger.Error(nil, message, pairs...)
	default:
		logger.Info(message, pairs...)
	}
}

// logOutput logs what a guest wrote to standard output and error during one call.
func (m *Module) logOutput(printed []byte) {
	if logger := klog.FromContext(m.ctx); logger.V(4).Enabled() && m.admitLine(logger, len(printed)) {
		logger.V(4).Info("Guest printed", "plugin", m.Name(), "output", string(printed))
	}
}

// logFault logs all that is known of a fault, within the guest's share of the log.
func (m *Module) logFault(fault *Fault, kind Cause, trace, printed string) {
	if logger := klog.FromContext(m.ctx); m.admitLine(logger, len(fault.summary)+len(trace)+len(printed)) {
		logger.Error(fault, "A wasm guest failed", "plugin", m.Name(), "cause", kind.String(), "trace", trace, "output", printed)
	}
}

// LogSeverity returns the lowest severity that is logged.
func (m *Module) LogSeverity() int32 { return m.config.LogSeverity }
