package hook

import (
	"errors"
	"math"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	k8smetrics "k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/component-base/metrics/testutil"
	"k8s.io/kubernetes/pkg/scheduler/metrics"
)

// Durations are told each duration that the scheduler reports to its histograms,
// whose buckets are far too coarse to give percentiles.
type Durations struct {
	// Point is told of all the plugins at an extension point, which has the name of the histogram's label.
	Point func(point, profile string, took time.Duration)
	// Algorithm is told the time from PreFilter to the choice of a node.
	Algorithm func(took time.Duration)
	// Scheduled is told of an attempt that bound its pod, and Unschedulable of one that found no node.
	Scheduled, Unschedulable func(profile string, took time.Duration)
}

// Listen connects the process's histograms to d. They go on working, so scheduler_perf's own output is as it would be.
func (d Durations) Listen() error {
	metrics.Register()
	algorithm, ok := metrics.SchedulingAlgorithmLatency.ObserverMetric.(prometheus.Histogram)
	if !ok {
		return changed("histogram of the algorithm")
	}
	attempts, err := attemptHistogram()
	if err != nil {
		return err
	}
	metrics.SchedulingAlgorithmLatency.ObserverMetric = tee{algorithm, d.Algorithm}
	teeVector(metrics.FrameworkExtensionPointDuration, func(point, profile string, took time.Duration) {
		// Signing is reported late, through a buffer that overflows. See [QueueCalls].
		if point != metrics.Sign {
			d.Point(point, profile, took)
		}
	})
	teeVector(attempts, func(result, profile string, took time.Duration) {
		switch result {
		case metrics.ScheduledResult:
			d.Scheduled(profile, took)
		case metrics.UnschedulableResult:
			d.Unschedulable(profile, took)
		}
	})
	return nil
}

// tee is a histogram that also passes each duration on.
type tee struct {
	prometheus.Histogram
	observed func(time.Duration)
}

func (t tee) Observe(seconds float64) {
	t.observed(time.Duration(math.Round(seconds * float64(time.Second))))
	t.Histogram.Observe(seconds)
}

// teeVector tees each histogram of a vector whose last label is the profile.
func teeVector(vector *k8smetrics.HistogramVec, observed func(firstLabel, profile string, took time.Duration)) {
	original := vector.HistogramVec
	teeOf := func(labels ...string) prometheus.Metric {
		first := labels[0]
		profile := labels[len(labels)-1]
		histogram := original.WithLabelValues(labels...).(prometheus.Histogram)
		return tee{histogram, func(took time.Duration) { observed(first, profile, took) }}
	}
	vector.HistogramVec = &prometheus.HistogramVec{MetricVec: prometheus.NewMetricVec(descriptionOf(original), teeOf)}
}

func descriptionOf(vector prometheus.Collector) *prometheus.Desc {
	description := make(chan *prometheus.Desc, 1)
	vector.Describe(description)
	return <-description
}

// attemptHistogram finds the one histogram that the scheduler does not export:
// the registry hands it over when its like is registered.
func attemptHistogram() (*k8smetrics.HistogramVec, error) {
	err := legacyregistry.Registerer().Register(prometheus.NewHistogramVec(prometheus.HistogramOpts{
		Subsystem: metrics.SchedulerSubsystem,
		Name:      "scheduling_attempt_duration_seconds",
		Help:      "[STABLE] Scheduling attempt latency in seconds (scheduling algorithm + binding)",
	}, []string{"result", "profile"}))
	if taken, ok := errors.AsType[prometheus.AlreadyRegisteredError](err); ok {
		if vector, ok := taken.ExistingCollector.(*k8smetrics.HistogramVec); ok {
			return vector, nil
		}
	}
	return nil, errors.Join(changed("histogram of attempts"), err)
}

// CountedPoints are the extension points at which the framework counts each plugin's calls.
var CountedPoints = []string{metrics.PreFilter, metrics.Filter, metrics.PreScore, metrics.Score}

// PluginCalls returns how often a profile has called a plugin at the [CountedPoints], or 0 if that cannot be read.
func PluginCalls(profile, plugin string) (total float64) {
	for _, point := range CountedPoints {
		calls, _ := testutil.GetCounterMetricValue(metrics.PluginEvaluationTotal.WithLabelValues(plugin, point, profile))
		total += calls
	}
	return total
}

// Stretches are told when the parallelizer's workers begin and end a piece of work that they share.
// inCycle is set if only a scheduling cycle does such work. Binding and eviction have stretches too.
type Stretches struct {
	Begin, End func(inCycle bool)
}

// Listen connects the process's parallelizers to s. They have no hook, and plugins keep their own
// copies. But each adds its workers to a gauge as a stretch begins, and subtracts them as it ends.
func (s Stretches) Listen() {
	original := metrics.Goroutines.GaugeVec
	gaugeOf := func(labels ...string) prometheus.Metric {
		operation := labels[0]
		inCycle := operation == metrics.Filter || operation == metrics.Score
		return workersGauge{original.WithLabelValues(labels...), s, inCycle}
	}
	metrics.Goroutines.GaugeVec = &prometheus.GaugeVec{MetricVec: prometheus.NewMetricVec(descriptionOf(original), gaugeOf)}
}

// workersGauge is the gauge of one operation's workers.
type workersGauge struct {
	prometheus.Gauge
	stretches Stretches
	inCycle   bool
}

// Add ignores a single worker, which shares nothing.
func (g workersGauge) Add(workers float64) {
	g.Gauge.Add(workers)
	switch {
	case workers > 1:
		g.stretches.Begin(g.inCycle)
	case workers < -1:
		g.stretches.End(g.inCycle)
	}
}
