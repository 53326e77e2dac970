package hook

import (
	"context"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	eventsv1 "k8s.io/api/events/v1"
	clientmetrics "k8s.io/client-go/tools/metrics"
	k8smetrics "k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
)

// These are scheduler_perf's package, its functions that gather the process's metrics, and the counter that the last one reads.
const (
	schedulerPerf     = "k8s.io/kubernetes/test/integration/scheduler_perf"
	gathersAtStart    = "(*metricsCollector).init"
	gathersAtStop     = "(*metricsCollector).collect"
	gathersEachSecond = "(*throughputCollector).run"
	attemptsCounter   = "scheduler_schedule_attempts_total"
)

// Phases are told when scheduler_perf starts and stops collecting metrics, for which it has no
// option. It gathers the registry at both moments, and waits for the answer, so Start
// runs before the first measured pod is created, and Stop before the next operation.
type Phases struct {
	Start, Stop func()
	// Fail is called if scheduler_perf gathers for any other reason, which could cost a measured phase time.
	Fail func(error)
}

// Listen connects the process's registry to p.
func (p Phases) Listen() {
	legacyregistry.DefaultGatherer = phaseGatherer{legacyregistry.DefaultGatherer, p}
}

type phaseGatherer struct {
	k8smetrics.Gatherer
	phases Phases
}

func (g phaseGatherer) Gather() ([]*dto.MetricFamily, error) {
	return g.gatherFor(innermostCaller(schedulerPerf))
}

// gatherFor keeps the considerable cost of gathering outside the phase.
func (g phaseGatherer) gatherFor(function string) ([]*dto.MetricFamily, error) {
	switch function {
	case "":
		// It is not scheduler_perf that asks.
	case gathersAtStart:
		defer g.phases.Start()
	case gathersAtStop:
		g.phases.Stop()
	case gathersEachSecond:
		// A slower arm would pay for this more often. It wants one counter, for a file that is not kept.
		return []*dto.MetricFamily{{Name: new(attemptsCounter), Metric: []*dto.Metric{{}}}}, nil
	default:
		g.phases.Fail(changed("scheduler_perf." + function))
	}
	return g.Gatherer.Gather()
}

// innermostCaller names the innermost of a package's functions on the stack, or returns "".
func innermostCaller(pkg string) string {
	var callers [64]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for {
		frame, more := frames.Next()
		if function, ok := strings.CutPrefix(frame.Function, pkg+"."); ok {
			return function
		}
		if !more {
			return ""
		}
	}
}

// OnEventStored has stored called when the API server has answered the creation of an event. It stands in
// client-go's latency metric, since watching events would add to their cost. No client may be running yet.
func OnEventStored(stored func()) {
	clientmetrics.RequestLatency = eventLatency{clientmetrics.RequestLatency, stored}
}

type eventLatency struct {
	clientmetrics.LatencyMetric
	stored func()
}

func (e eventLatency) Observe(ctx context.Context, verb string, u url.URL, latency time.Duration) {
	e.LatencyMetric.Observe(ctx, verb, u, latency)
	if verb == http.MethodPost && strings.Contains(u.Path, eventsv1.GroupName) {
		e.stored()
	}
}

// DropCleanups has a benchmark skip the clean-ups that it has yet to run. It must be called from one of them.
// scheduler_perf has no option to leave out its wait for leaked goroutines.
func DropCleanups(b *testing.B) error {
	cleanups, err := privateFieldAddress[[]func()](b, "cleanups")
	if err == nil {
		*cleanups = nil
	}
	return err
}

// With Bazel's variables, the test API server looks for its source folder under another root.
const (
	bazelRoot      = "TEST_SRCDIR"
	bazelWorkspace = "TEST_WORKSPACE"
)

// MoveCertificates has the test API server keep its certificate under dir. It would use its own source
// folder, which an installed binary lacks. server is the address of any function of its package.
func MoveCertificates(dir string, server uintptr, setenv func(key, value string)) error {
	const workspace = "src"
	setenv(bazelRoot, dir)
	setenv(bazelWorkspace, workspace)
	source, _ := runtime.FuncForPC(server).FileLine(server)
	return os.MkdirAll(filepath.Join(dir, workspace, filepath.Dir(source), "testdata"), 0o755)
}
