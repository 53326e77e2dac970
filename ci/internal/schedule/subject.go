package schedule

import (
	"slices"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// A round of the cycle tier times every pod of the workload if that takes at most ten times the
// sample time. To leave room for error, the sample time is set to a fifth of what the pods take.
const samplesPerPass = 5

// MaxSampleTime is the longest that a run accepts.
const MaxSampleTime = 10 * time.Second

// subject is one of the head's comparisons, with the way to measure it again.
type subject struct {
	*results.Comparison
	// batch gives all but fuel, memory and start-up time.
	batch measure.Batch
	// added is set if the gate chose the workload, beyond what it was asked for.
	added bool
	// roundTime is how long a round of both sides took.
	roundTime time.Duration
	// covered is set once a round has timed every pod of the workload.
	covered bool
	// hasSlowPod is set if only such a round was beyond the threshold.
	hasSlowPod bool
	// short is set once time has cut its rounds short.
	short bool
	// screened is set once it has had its chance of an early retake.
	screened bool
}

// subjectsOf returns the comparisons that a batch gave.
func subjectsOf(head *results.Result, b measure.Batch) (subjects []*subject) {
	for _, f := range head.Folders {
		for _, c := range f.Run.Plan.Comparisons {
			s := &subject{Comparison: &c, batch: b, roundTime: c.Took / time.Duration(max(c.Rounds, 1))}
			s.batch.Plugins = []string{c.Plugin}
			s.batch.Optional = false
			s.batch.Fuel = false
			s.batch.FootprintRounds = 0
			if len(b.Workloads) > 0 {
				s.batch.Workloads = []string{c.WorkloadRef}
			}
			s.record(head, b)
			subjects = append(subjects, s)
		}
	}
	return subjects
}

// batchFor returns a batch that gives a row of the subject.
func (s *subject) batchFor(row results.Row) measure.Batch {
	b := s.batch
	b.Fuel = row.Unit == results.UnitGuestFuel
	if results.MetricOf(row).Footprint {
		b.FootprintRounds = FewRounds
	}
	return b
}

// record notes how much of a batch a result has of the subject.
func (s *subject) record(head *results.Result, b measure.Batch) {
	row := s.timeRow()
	for _, series := range head.Series {
		if series.Row == row {
			s.covered = s.covered || slices.ContainsFunc(series.Iterations, func(pods int) bool { return pods >= s.Pods })
			s.short = s.short || len(series.Values) < b.Rounds
		}
	}
}

// timeRow is the row of the guest's time for a pod, or that of a program's own plugin.
func (s *subject) timeRow() results.Row {
	arm := results.ArmWasm
	if len(s.Arms) > 0 && !slices.Contains(s.Arms, arm) {
		arm = s.Arms[len(s.Arms)-1]
	}
	return results.Row{Benchmark: s.Key().Benchmark("", arm), Unit: results.UnitTime}
}

// timePair returns the pair of that row if it is the cycle tier's and is judged, and else nil.
func (s *subject) timePair(pairs []*judge.Pair) *judge.Pair {
	p := find(pairs, s.timeRow())
	if p == nil || !p.Judged || !p.Compared() || s.Tier != results.Cycle {
		return nil
	}
	return p
}

// everyPod returns a batch in which every round times every pod, and about how long such a
// round takes. needed is false if the subject's rounds do so already, or cannot be made to.
func (s *subject) everyPod(pairs []*judge.Pair) (b measure.Batch, roundTime time.Duration, needed bool) {
	p := s.timePair(pairs)
	if p == nil {
		return b, 0, false
	}
	base, head := p.Sides()
	basePass := time.Duration(stats.Average(base.Values)) * time.Duration(s.Pods)
	headPass := time.Duration(stats.Average(head.Values)) * time.Duration(s.Pods)
	b = s.batch
	// The harness's own work can be what keeps a pass from fitting, hence at least twice the sample time.
	b.SampleTime = max(max(basePass, headPass)/samplesPerPass, 2*b.SampleTime)
	b.SampleTime = min(b.SampleTime.Round(time.Millisecond), MaxSampleTime)
	// Warming up and counting allocations take each side about one and a half sample times.
	roundTime = s.roundTime + basePass + headPass + 3*b.SampleTime
	return b, roundTime, b.SampleTime > s.batch.SampleTime && slices.Min(head.Iterations) < s.Pods
}
