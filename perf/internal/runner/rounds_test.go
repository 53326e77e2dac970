package runner

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/progress"
)

// jobTime is how long each job takes on the fixture's clock.
const jobTime = time.Second

// preciseFixture measures the scheduler tier to a precision. Each sample has that
// many of the workload's 1,000 pods, and the extender's time swings by the given fraction.
func preciseFixture(t *testing.T, limit time.Duration, pods int, swing float64) fixture {
	r := request.Request{Tiers: []results.Tier{results.Scheduler}, Plugins: []string{"NodeNumber"}, Arms: []string{"native", "extender"}, TimeLimit: limit, NoProfiles: true}
	r.Cores = []results.Cores{1}
	r.Precision = 0.02
	r.Pods = 1000
	p, err := plan.New(r, arm.Catalog{})
	if err != nil {
		t.Fatal(err)
	}
	workers := &fakeWorkers{meddle: func(serial int, result *job.Result) error {
		for i, sample := range result.Samples {
			result.Samples[i].Pods = pods
			sample.Values[0].Value = 100
			if sample.Arm == results.ArmExtender {
				sample.Values[0].Value = 200 * (1 + swing*float64(serial%2*2-1))
			}
		}
		return nil
	}}
	now := func() time.Time { return time.Unix(0, 0).Add(time.Duration(len(workers.jobs)) * jobTime) }
	return fixture{&Runner{Plan: p, Workers: workers, Progress: progress.New(nil), Now: now}, workers, t.TempDir()}
}

func TestRoundsGoOnUntilThePrecisionOrTheLimit(t *testing.T) {
	for name, tc := range map[string]struct {
		limit  time.Duration
		pods   int
		swing  float64
		rounds int
	}{
		"quiet":                             {0, 1000, 0.001, stats.MinRoundsToStop},
		"noisy":                             {0, 1000, 0.06, 43},
		"too noisy for the default limit":   {0, 1000, 0.5, int(time.Minute / jobTime)},
		"too noisy for the user's limit":    {25 * time.Second, 1000, 0.5, 25},
		"a limit too short for an interval": {2500 * time.Millisecond, 1000, 0.001, 2},
		"quiet, with pods yet to see":       {0, 25, 0.001, 40},
	} {
		f := preciseFixture(t, tc.limit, tc.pods, tc.swing)
		if err := f.measure(t, false); err != nil {
			t.Fatal(err)
		}
		run, _ := f.stored(t)
		if c := run.Plan.Comparisons[0]; c.Rounds != tc.rounds || run.Missing() != 0 || c.Took != time.Duration(tc.rounds)*jobTime {
			t.Errorf("%s: %d rounds in %s with %d samples missing, want %d", name, c.Rounds, c.Took, run.Missing(), tc.rounds)
		}
		if earlier := f.workers.last.Earlier[0]; earlier != (tc.rounds-1)*tc.pods {
			t.Errorf("%s: the last round starts at pod %d", name, earlier)
		}
		if err := f.measure(t, true); err != nil || len(f.workers.jobs) != tc.rounds {
			t.Errorf("%s: resuming the finished run made it %d rounds: %v", name, len(f.workers.jobs), err)
		}
	}
}

func TestAPrecisionThatRestsOnOneOddRoundDoesNotEndTheRun(t *testing.T) {
	const limit = 50
	f := preciseFixture(t, limit*jobTime, 1000, 0.001)
	quiet := f.workers.meddle
	f.workers.meddle = func(serial int, result *job.Result) error {
		err := quiet(serial, result)
		if serial == 3 {
			result.Samples[1].Values[0].Value *= 1.1
		}
		return err
	}
	if err := f.measure(t, false); err != nil || len(f.workers.jobs) != limit {
		t.Errorf("the run ended after %d rounds, want %d: %v", len(f.workers.jobs), limit, err)
	}
}

func TestARunStoppedShortOfItsPrecisionIsIncomplete(t *testing.T) {
	f := preciseFixture(t, 0, 1000, 0.5)
	meddle := f.workers.meddle
	f.workers.meddle = func(serial int, result *job.Result) error {
		if serial == 9 {
			return context.Canceled
		}
		return meddle(serial, result)
	}
	if err := f.measure(t, false); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	if run, _ := f.stored(t); run.Missing() == 0 {
		t.Error("the stopped run looks finished")
	}
	f.Plan.Request.TimeLimit = 20 * jobTime
	if err := f.measure(t, true); err != nil {
		t.Fatal(err)
	}
	if run, _ := f.stored(t); run.Missing() != 0 || run.Plan.Comparisons[0].Rounds != 20 {
		t.Errorf("resumed with a longer limit, it has %+v", run.Plan.Comparisons[0])
	}
}
