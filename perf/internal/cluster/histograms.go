package cluster

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	k8smetrics "k8s.io/component-base/metrics"
	"k8s.io/component-base/metrics/legacyregistry"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/perf/results"
)

// Names of series that are no extension points.
const (
	algorithmSeries     = "algorithm"
	unschedulableSeries = "unschedulable"
)

// observation is one duration that the scheduler measured.
type observation struct {
	series string
	start  time.Time
	took   time.Duration
}

// journal keeps every duration that the scheduler reports to its histograms,
// whose buckets are far too coarse to give percentiles.
type journal struct {
	mu           sync.Mutex
	observations []observation
	// unschedulable counts the attempts that found no node.
	unschedulable int
}

// newJournal reserves room, so that a sample of ordinary size never waits for it to grow.
func newJournal() *journal { return &journal{observations: make([]observation, 0, 1<<16)} }

func (j *journal) add(series string, seconds float64) {
	took := time.Duration(math.Round(seconds * float64(time.Second)))
	start := time.Now().Add(-took)
	j.mu.Lock()
	defer j.mu.Unlock()
	if series == unschedulableSeries {
		j.unschedulable++
		return
	}
	j.observations = append(j.observations, observation{series, start, took})
}

func (j *journal) unschedulableAttempts() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.unschedulable
}

// between adds to series the durations that started from the start of a phase
// to its last bind. The last pod's PostBind starts only then, and belongs too.
func (j *journal) between(start, lastBind time.Time, series map[string][]time.Duration) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, o := range j.observations {
		if !o.start.Before(start) && (!o.start.After(lastBind) || o.series == metrics.PostBind) {
			series[o.series] = append(series[o.series], o.took)
		}
	}
}

// tee is a histogram that also writes to a journal.
type tee struct {
	prometheus.Histogram
	journal *journal
	series  string
}

func (t tee) Observe(seconds float64) {
	if t.series != "" {
		t.journal.add(t.series, seconds)
	}
	t.Histogram.Observe(seconds)
}

// listen connects the scheduler's histograms to the journal. They go on
// working, so scheduler_perf's own output is as it would be.
func (j *journal) listen() error {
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
	metrics.SchedulingAlgorithmLatency.ObserverMetric = tee{algorithm, j, algorithmSeries}
	attempts, err := attemptHistogram()
	if err != nil {
		return err
	}
	j.teeVector(attempts, func(result string) string {
		switch result {
		case metrics.ScheduledResult:
			return results.PointAttempt
		case metrics.UnschedulableResult:
			return unschedulableSeries
		}
		return ""
	})
	return nil
}

// teeVector journals each histogram of vector under the series that its first label gives.
func (j *journal) teeVector(vector *k8smetrics.HistogramVec, series func(label string) string) {
	original := vector.HistogramVec
	description := make(chan *prometheus.Desc, 1)
	original.Describe(description)
	vector.HistogramVec = &prometheus.HistogramVec{MetricVec: prometheus.NewMetricVec(<-description, func(labels ...string) prometheus.Metric {
		return tee{original.WithLabelValues(labels...).(prometheus.Histogram), j, series(labels[0])}
	})}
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
	return nil, errors.Join(fmt.Errorf("this Kubernetes has no %s histogram as schedbench knows it", results.PointAttempt), err)
}
