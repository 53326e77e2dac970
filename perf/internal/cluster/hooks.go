package cluster

import (
	"context"
	"net/http"
	"net/url"
	"runtime"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	eventsv1 "k8s.io/api/events/v1"
	clientmetrics "k8s.io/client-go/tools/metrics"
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
	case "(*metricsCollector).init":
		defer h.start()
	case "(*metricsCollector).collect":
		h.stop()
	case "(*throughputCollector).run":
		// Once a second this would gather every metric of the process, so a slower
		// arm would pay more often. It wants one counter, for a file that is not kept.
		return []*dto.MetricFamily{{Name: new("scheduler_schedule_attempts_total"), Metric: []*dto.Metric{{}}}}, nil
	}
	return h.Gatherer.Gather()
}

// collectorMethod names the innermost of scheduler_perf's functions on the stack, if any.
func collectorMethod() string {
	const schedulerPerf = "k8s.io/kubernetes/test/integration/scheduler_perf."
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers[:])])
	for {
		frame, more := frames.Next()
		if method, ok := strings.CutPrefix(frame.Function, schedulerPerf); ok {
			return method
		}
		if !more {
			return ""
		}
	}
}

// eventHook tells when the API server has answered the creation of an event.
// It stands in client-go's latency metric, since watching events would add to their cost.
type eventHook struct {
	clientmetrics.LatencyMetric
	stored func()
}

// hookEvents must be called before any client runs.
func hookEvents(stored func()) {
	clientmetrics.RequestLatency = eventHook{clientmetrics.RequestLatency, stored}
}

func (h eventHook) Observe(ctx context.Context, verb string, u url.URL, latency time.Duration) {
	h.LatencyMetric.Observe(ctx, verb, u, latency)
	if verb == http.MethodPost && strings.Contains(u.Path, eventsv1.GroupName) {
		h.stored()
	}
}
