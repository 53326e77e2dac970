package sandbox

import (
	"context"

	"k8s.io/klog/v2"
)

// The severities of both interfaces, after 0 for information. From error on
// they are alike: a guest's fatal line does not end the scheduler.
const (
	severityWarning = 1
	severityError   = 2
)

// Log writes a guest's line to the log of ctx, unless it is below the lowest severity.
func (m *Module) Log(ctx context.Context, severity int32, message string, keysAndValues []string) {
	if severity < m.config.LogSeverity {
		return
	}
	pairs := []any{"plugin", m.Name()}
	if severity == severityWarning {
		pairs = append(pairs, "severity", "warning")
	}
	for _, s := range keysAndValues {
		pairs = append(pairs, s)
	}
	if len(pairs)%2 != 0 {
		pairs = append(pairs, "(MISSING)")
	}
	if logger := klog.FromContext(ctx); severity >= severityError {
		logger.Error(nil, message, pairs...)
	} else {
		logger.Info(message, pairs...)
	}
}

// LogSeverity returns the lowest severity that is logged.
func (m *Module) LogSeverity() int32 { return m.config.LogSeverity }
