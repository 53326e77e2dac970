// Package observe records what a running scheduler does, for the scheduler and
// cluster tiers. A [Journal] keeps every duration, an [Arm] puts an arm's plugins
// into the scheduler and checks that they are what ran, and [Durations] summarises a sample.
package observe

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"k8s.io/apimachinery/pkg/types"
	k8smetrics "k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/internal/point"
)

// Series that are no extension points.
const (
	// Algorithm is the time from PreFilter to the choice of a node.
	Algorithm = "algorithm"
	// Scheduling is the time that the scheduling loop spends on one attempt; see [Journal.TimeLoop].
	Scheduling = "Scheduling"

	unschedulableSeries = "unschedulable"
)

// Observation is one duration.
type Observation struct {
	// Series is an extension point's name, [Algorithm] or [Scheduling].
	Series string
	// Profile is the scheduler's profile, where that is known. Pod is set for [Scheduling].
	Profile string
	Pod     types.UID
	Start   time.Time
	Took    time.Duration
}

// Journal keeps every duration that the scheduler reports to its histograms,
// whose buckets are far too coarse to give percentiles. The zero value is empty.
type Journal struct {
	// Observed, if set, is told of each observation once it is in the journal.
	Observed func(Observation)

	mu           sync.Mutex
	observations []Observation
	// unschedulable counts the attempts that found no node.
	unschedulable int
}

// Reserve makes room, so that recording that many observations never waits for the journal to grow.
func (j *Journal) Reserve(observations int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.observations = slices.Grow(j.observations, observations)
}

func (j *Journal) record(o Observation) {
	if j.Observed != nil {
		defer j.Observed(o)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if o.Series == unschedulableSeries {
		j.unschedulable++
		return
	}
	j.observations = append(j.observations, o)
}

func (j *Journal) since(at point.Point, profile string, start time.Time) {
	j.record(Observation{Series: at.String(), Profile: profile, Start: start, Took: time.Since(start)})
}

// UnschedulableAttempts counts the attempts that found no node.
func (j *Journal) UnschedulableAttempts() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.unschedulable
}

// Drain hands over the observations so far, in the order in which they ended, and forgets them.
func (j *Journal) Drain(visit func(Observation)) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.observations {
		visit(o)
	}
	j.observations = j.observations[:0]
}

// tee is a histogram that also writes to a journal.
type tee struct {
	prometheus.Histogram
	journal         *Journal
	series, profile string
}

func (t tee) Observe(seconds float64) {
	if t.series != "" {
		took := time.Duration(math.Round(seconds * float64(time.Second)))
		t.journal.record(Observation{Series: t.series, Profile: t.profile, Start: time.Now().Add(-took), Took: took})
	}
	t.Histogram.Observe(seconds)
}

// Listen connects the process's scheduler histograms to the journal. They go on
// working, so scheduler_perf's own output is as it would be.
func (j *Journal) Listen() error {
	metrics.Register()
	j.teeVector(metrics.FrameworkExtensionPointDuration, func(point string) string {
		if point == metrics.Sign {
			return "" // It is reported late, through a buffer that overflows.
		}
		return point
	})
	algorithm, ok := metrics.SchedulingAlgorithmLatency.ObserverMetric.(prometheus.Histogram)
	if !ok {
		return errors.New("the scheduler's algorithm histogram is not registered")
	}
	metrics.SchedulingAlgorithmLatency.ObserverMetric = tee{algorithm, j, Algorithm, ""}
	attempts, err := attemptHistogram()
	if err != nil {
		return err
	}
	j.teeVector(attempts, func(result string) string {
		switch result {
		case metrics.ScheduledResult:
			return point.Attempt.String()
		case metrics.UnschedulableResult:
			return unschedulableSeries
		}
		return ""
	})
	return nil
}

// teeVector journals each histogram of vector under the series that its first label gives. Its last is the profile.
func (j *Journal) teeVector(vector *k8smetrics.HistogramVec, series func(label string) string) {
	original := vector.HistogramVec
	vector.HistogramVec = &prometheus.HistogramVec{MetricVec: prometheus.NewMetricVec(descriptionOf(original), func(labels ...string) prometheus.Metric {
		return tee{original.WithLabelValues(labels...).(prometheus.Histogram), j, series(labels[0]), labels[len(labels)-1]}
	})}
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
	return nil, errors.Join(fmt.Errorf("this Kubernetes has no %s histogram as schedbench knows it", point.Attempt.String()), err)
}
