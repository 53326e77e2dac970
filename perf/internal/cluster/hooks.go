package cluster

import (
	"runtime"
	"strings"

	dto "github.com/prometheus/client_model/go"
	k8smetrics "k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// phaseHooks tells when scheduler_perf starts and stops collecting metrics,
// for which it has no option. It gathers the registry at both moments, and
// waits for the answer, so the hooks run before the first measured pod is
// created and before the next operation. If a later Kubernetes does otherwise,
// no phase is seen and the sample fails.
type phaseHooks struct {
	k8smetrics.Gatherer
	start, stop func()
}

func hookPhases(start, stop func()) {
	legacyregistry.DefaultGatherer = phaseHooks{legacyregistry.DefaultGatherer, start, stop}
}

// Gather keeps its own considerable cost outside the phase.
func (h phaseHooks) Gather() ([]*dto.MetricFamily, error) {
	switch collectorMethod() {
	case "init":
		defer h.start()
	case "collect":
		h.stop()
	}
	return h.Gatherer.Gather()
}

// collectorMethod names the method of scheduler_perf's metrics collector that is on the stack, if any.
func collectorMethod() string {
	const collector = "k8s.io/kubernetes/test/integration/scheduler_perf.(*metricsCollector)."
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if method, ok := strings.CutPrefix(frame.Function, collector); ok {
			return method
		}
		if !more {
			return ""
		}
	}
}
