package schedule

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// overtime is how long a run that is under way may go on past the time limit.
const overtime = 15 * time.Second

// ErrOvertime ends a run that is still going well after the time limit.
var ErrOvertime = errors.New("it ran past the time limit; raise --time-limit, or measure less")

// sample takes a batch, and ends it once the overtime is up.
func (s *Schedule) sample(ctx context.Context, b measure.Batch) (base, head *results.Result, err error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, awake.Until(s.deadline)+overtime, ErrOvertime)
	defer cancel()
	return s.Sampler.Take(ctx, b)
}

// A base whose own calls take longer for a pod than usualPodTime gets stretchFactor times the excess, up to mostStretch.
// Without that such a guest could never pass. The factor is from gates on a guest that takes 2 ms.
const (
	usualPodTime  = 500 * time.Microsecond
	stretchFactor = 50_000
	mostStretch   = 8 * time.Minute
)

// stretch moves the deadline for a slow base, given its first measurement.
func (s *Schedule) stretch(base *results.Result) {
	var podTime time.Duration
	for _, series := range base.Series {
		if series.IsPodTime() && series.Comparison.Tier == results.Cycle {
			podTime = max(podTime, time.Duration(results.Summarize(series).Center))
		}
	}
	if s.Elastic && podTime > usualPodTime {
		more := min(stretchFactor*(podTime-usualPodTime), mostStretch)
		s.deadline = s.deadline.Add(more)
		fmt.Fprintf(s.Progress, "the base takes %s for a pod, so the time limit is %s longer\n", human.Nanoseconds.Format(float64(podTime)), human.Duration(more))
	}
}
