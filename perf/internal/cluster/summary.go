package cluster

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"time"

	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/latency"
	"github.com/schedbench/schedbench/perf/results"
)

// pointOrder is the order in which a pod meets the points. Others follow by name.
var pointOrder = []string{
	"PreEnqueue", metrics.PreFilter, metrics.Filter, metrics.PostFilter, metrics.PreScore, metrics.Score, results.PointExtender,
	metrics.Reserve, metrics.Permit, metrics.PreBindPreFlight, metrics.PreBind, metrics.Bind, metrics.PostBind, metrics.Unreserve, results.PointAttempt,
}

// summarize makes one sample of the phases, as if each followed the last bind of the one before.
func summarize(phases []*phase, j *journal, s *subject) (results.Sample, error) {
	var (
		sample         results.Sample
		length, cpu    time.Duration
		bytes, objects uint64
		usage          arm.Usage
		series         = map[string][]time.Duration{}
	)
	for _, p := range phases {
		lastBind := p.binds[len(p.binds)-1]
		j.between(p.start, lastBind, series)
		if err := s.checkCalled(p, series); err != nil {
			return sample, err
		}
		for _, bind := range p.binds {
			sample.BindTimes = append(sample.BindTimes, length+bind.Sub(p.start))
		}
		length += lastBind.Sub(p.start)
		cpu += p.after.cpu - p.before.cpu
		bytes, objects = bytes+p.after.bytes-p.before.bytes, objects+p.after.objects-p.before.objects
		usage.Add(p.before.guests, p.after.guests)
	}
	sample.Pods = len(sample.BindTimes)
	pods := float64(sample.Pods)
	sample.Values = []results.Value{
		{Value: pods / length.Seconds(), Unit: results.UnitThroughput},
		{Value: float64(cpu) / pods, Unit: results.UnitCPUPerPod},
		{Value: float64(bytes) / pods, Unit: results.UnitBytesPerPod},
		{Value: float64(objects) / pods, Unit: results.UnitAllocsPerPod},
	}
	// Pod groups take another path through the scheduler, which reports no such time.
	if algorithm := series[algorithmSeries]; len(algorithm) > 0 {
		sample.Values = slices.Insert(sample.Values, 2, results.Value{Value: float64(latency.Sum(algorithm)) / pods, Unit: results.UnitAlgorithmPerPod})
		delete(series, algorithmSeries)
	}
	if len(series) == 0 {
		return sample, errors.New("the scheduler reported no duration in the measured phase")
	}
	for _, point := range slices.SortedFunc(maps.Keys(series), comparePoints) {
		sample.Points = append(sample.Points, latency.Summarize(point, series[point]))
	}
	if s.spec.Has(arm.Wasm) {
		sample.Guest = usage.PerPod(sample.Pods, false)
	}
	return sample, nil
}

func comparePoints(a, b string) int {
	// As unsigned, the -1 of an unlisted point comes last.
	rank := func(point string) uint { return uint(slices.Index(pointOrder, point)) }
	return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b))
}
