package observe

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/latency"
)

// Durations gathers the observations that belong to one sample. The zero value is empty.
type Durations struct {
	series map[string][]time.Duration
	// scheduling adds up each pod's attempts.
	scheduling map[types.UID]time.Duration
}

// Add counts an observation.
func (d *Durations) Add(o Observation) {
	if d.series == nil {
		d.series = map[string][]time.Duration{}
		d.scheduling = map[types.UID]time.Duration{}
	}
	if o.Series == Scheduling {
		d.scheduling[o.Pod] += o.Took
	} else {
		d.series[o.Series] = append(d.series[o.Series], o.Took)
	}
}

// Of returns the durations of an extension point, or of [Algorithm].
func (d *Durations) Of(series string) []time.Duration { return d.series[series] }

// Points summarises each extension point, in the framework's order.
func (d *Durations) Points() (points []results.Latency) {
	names := slices.DeleteFunc(slices.Collect(maps.Keys(d.series)), func(name string) bool { return name == Algorithm })
	point.Sort(names)
	for _, name := range names {
		points = append(points, latency.Summarize(name, d.series[name]))
	}
	return points
}

// AddScheduling gives a sample the distribution of a pod's scheduling time, if any was observed.
func (d *Durations) AddScheduling(sample *results.Sample) {
	if len(d.scheduling) > 0 {
		sample.Scheduling = new(latency.Summarize(Scheduling, slices.Collect(maps.Values(d.scheduling))))
		sample.Values = append(sample.Values, sample.Scheduling.Values()...)
	}
}
