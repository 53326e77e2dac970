package schedule

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/verdict"
)

// simulator is a sampler of the plugins P0, P1, …, of which only P0 may change.
type simulator struct {
	random  *rand.Rand
	plugins int
	// noise is that of one sample, and drift that of a round.
	noise, drift float64
	paired       bool
	// slowdowns are P0's in each take; the last holds from there on.
	slowdowns []float64
	takes     []string
	limit     time.Duration
	// tier is the cycle tier unless it is set. The scheduler tier runs on one core.
	tier results.Tier
}

func (s *simulator) Paired() bool { return s.paired }

func (s *simulator) Take(_ context.Context, batch measure.Batch) (base, head *results.Result, err error) {
	slowdown := s.slowdowns[min(len(s.takes), len(s.slowdowns)-1)]
	rounds := batch.Rounds
	if !batch.Profiles {
		s.takes = append(s.takes, fmt.Sprint(rounds, batch.Plugins))
	}
	run := &results.Run{FormatVersion: results.FormatVersion}
	base = &results.Result{}
	head = &results.Result{Folders: []*results.Folder{{Run: run}}}
	for i := range s.plugins {
		c := results.Comparison{Tier: batch.Tier, Plugin: fmt.Sprint("P", i), Workload: "basic", Nodes: 1, Pods: 1, Rounds: rounds}
		if c.Tier == results.Scheduler {
			c.Cores = 1
		}
		if len(batch.Plugins) > 0 && !slices.Contains(batch.Plugins, c.Plugin) {
			slowdown = 0
			continue
		}
		run.Plan.Comparisons = append(run.Plan.Comparisons, c)
		b := results.NewSeries(results.Row{Benchmark: c.Key().Benchmark("", results.ArmWasm), Unit: results.UnitTime})
		b.Iterations = []int{c.Pods}
		h := new(*b)
		for range rounds {
			drift := s.drift * s.random.NormFloat64()
			b.Values = append(b.Values, math.Exp(drift+s.noise*s.random.NormFloat64()))
			h.Values = append(h.Values, math.Exp(drift+s.noise*s.random.NormFloat64())*(1+slowdown))
		}
		base.Series = append(base.Series, b)
		head.Series = append(head.Series, h)
		slowdown = 0
	}
	return base, head, nil
}

func (s *simulator) judge(t *testing.T, p *policy.Policy) *verdict.Verdict {
	t.Helper()
	s.takes = nil
	r := request.Request{Suite: "any", Tiers: []results.Tier{cmp.Or(s.tier, results.Cycle)}, Rounds: 10, TimeLimit: cmp.Or(s.limit, time.Hour)}
	v, err := (&Schedule{Request: r, Sampler: s, Policy: p, Progress: io.Discard}).Judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRetakes(t *testing.T) {
	for name, c := range map[string]struct {
		simulator
		code exit.Code
		want string
	}{
		"nothing is in doubt":      {simulator{noise: 0.01, slowdowns: []float64{0}}, 0, "10 []"},
		"a slowdown is confirmed":  {simulator{noise: 0.01, slowdowns: []float64{0.2}}, 1, "10 [P0], 10 []"},
		"a disturbance is cleared": {simulator{noise: 0.01, slowdowns: []float64{0.2, 0}}, 0, "10 [P0], 10 []"},
		"noise stays":              {simulator{noise: 2, slowdowns: []float64{0}}, 3, "10 [], 20 [P0], 20 [P1], 30 [P0], 30 [P1]"},
		"pairs cancel drift":       {simulator{noise: 0.01, drift: 1, paired: true, slowdowns: []float64{0.1}}, 1, "10 [P0], 10 []"},
		"pairs pass under drift":   {simulator{noise: 0.01, drift: 1, paired: true, slowdowns: []float64{0}}, 0, "10 []"},
	} {
		c.random = rand.New(rand.NewPCG(1, 2))
		c.plugins = 2
		v := c.judge(t, testbench.Policy(t, ""))
		slices.Sort(c.takes)
		if takes := strings.Join(c.takes, ", "); v.ExitCode() != c.code || takes != c.want || len(v.Rows) != 2 {
			t.Errorf("%s: got exit %d, takes %s, %d rows; want exit %d, takes %s", name, v.ExitCode(), takes, len(v.Rows), c.code, c.want)
		}
	}
}

func TestAdviceNamesTheFlagThatWouldHelp(t *testing.T) {
	for limit, flags := range map[time.Duration][2]string{time.Hour: {"--rounds", "--time-limit"}, time.Nanosecond: {"--time-limit", "--rounds"}} {
		s := &simulator{random: rand.New(rand.NewPCG(1, 2)), plugins: 1, noise: 2, slowdowns: []float64{0}, limit: limit}
		v := s.judge(t, testbench.Policy(t, ""))
		if note := v.Rows[0].Note; v.ExitCode() != 3 || !strings.Contains(note, flags[0]) || strings.Contains(note, flags[1]) {
			t.Errorf("got exit %d and %q; want exit 3, and %s but not %s", v.ExitCode(), note, flags[0], flags[1])
		}
	}
}

// TestSimulatedRatesOfTwoGuests has only one of four workloads show the slowdown.
func TestSimulatedRatesOfTwoGuests(t *testing.T) {
	const trials = 300
	p := testbench.Policy(t, "")
	for slowdown, want := range map[float64]exit.Code{0: 0, 0.08: 1} {
		s := &simulator{random: rand.New(rand.NewPCG(5, 6)), plugins: 4, noise: 0.03, drift: 0.1, paired: true, slowdowns: []float64{slowdown}}
		right := 0
		for range trials {
			if s.judge(t, p).ExitCode() == want {
				right++
			}
		}
		t.Logf("%v slower: exit %d in %d of %d", slowdown, want, right, trials)
		if right < trials*97/100 {
			t.Error("want 97%")
		}
	}
}

// TestSimulatedRatesOfTheSchedulerTier gives the manual's figures. Two rounds' ratio scatters by 1% on a quiet machine.
func TestSimulatedRatesOfTheSchedulerTier(t *testing.T) {
	const trials = 300
	p := testbench.Policy(t, "")
	for _, c := range []struct {
		slowdown, scatter   float64
		leastPass, mostPass int
	}{
		{0, 0.01, trials, trials},
		{0.03, 0.01, 0, trials / 50},
		{0.07, 0.05, 0, trials / 100},
		{0.10, 0.10, 0, trials / 100},
	} {
		s := &simulator{random: rand.New(rand.NewPCG(7, 8)), tier: results.Scheduler, plugins: 1, noise: c.scatter / math.Sqrt2, drift: 0.1, paired: true, slowdowns: []float64{c.slowdown}}
		codes := map[exit.Code]int{}
		for range trials {
			codes[s.judge(t, p).ExitCode()]++
		}
		t.Logf("%v slower, with rounds that scatter by %v: the exit codes of %d are %v", c.slowdown, c.scatter, trials, codes)
		if passed := codes[exit.OK]; passed < c.leastPass || passed > c.mostPass {
			t.Errorf("want %d to %d to pass", c.leastPass, c.mostPass)
		}
	}
}

// TestRetakesKeepTheFalseAlarmRate has no threshold to hide behind, and noise at
// which most runs need a retake.
func TestRetakesKeepTheFalseAlarmRate(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: a simulation")
	}
	const trials = 6000
	p := testbench.Policy(t, "threshold: 0%")
	s := &simulator{random: rand.New(rand.NewPCG(3, 4)), plugins: 6, noise: 0.17, slowdowns: []float64{0}}
	alarms := 0
	retaken := 0
	for i := range trials {
		s.paired = i%2 == 1
		if s.judge(t, p).ExitCode() == exit.Failed {
			alarms++
		}
		retaken += min(1, len(s.takes)-1)
	}
	t.Logf("of %d runs, %d had a retake and %d failed", trials, retaken, alarms)
	if alarms > trials*25/1000 || retaken < trials/2 {
		t.Error("want about 2% to fail, and at least half to have a retake")
	}
}
