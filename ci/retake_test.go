package ci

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
	"github.com/schedbench/schedbench/perf/results"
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
	// format is that of the results: the first goes by ranks, and later ones by means.
	format int
	limit  time.Duration
}

func (s *simulator) Paired() bool { return s.paired }

func (s *simulator) Take(_ context.Context, batch measure.Batch) (base, head *results.Result, err error) {
	slowdown, rounds := s.slowdowns[min(len(s.takes), len(s.slowdowns)-1)], batch.Rounds
	if !batch.Profiles {
		s.takes = append(s.takes, fmt.Sprint(rounds, batch.Plugins))
	}
	run := &results.Run{FormatVersion: s.format}
	base, head = &results.Result{}, &results.Result{Folders: []*results.Folder{{Run: run}}}
	for i := range s.plugins {
		c := results.Comparison{Tier: results.Cycle, Plugin: fmt.Sprint("P", i), Workload: "basic", Nodes: 1, Pods: 1, Rounds: rounds}
		if len(batch.Plugins) > 0 && !slices.Contains(batch.Plugins, c.Plugin) {
			slowdown = 0
			continue
		}
		run.Plan.Comparisons = append(run.Plan.Comparisons, c)
		b := &results.Series{Name: results.Name(c.ID() + "/arm=wasm"), Unit: results.UnitTime, Iterations: []int{c.Pods}}
		h := new(*b)
		for range rounds {
			drift := s.drift * s.random.NormFloat64()
			b.Values = append(b.Values, math.Exp(drift+s.noise*s.random.NormFloat64()))
			h.Values = append(h.Values, math.Exp(drift+s.noise*s.random.NormFloat64())*(1+slowdown))
		}
		base.Series, head.Series, slowdown = append(base.Series, b), append(head.Series, h), 0
	}
	return base, head, nil
}

func (s *simulator) judge(t *testing.T, p *Policy) *Verdict {
	t.Helper()
	s.takes = nil
	request := Measure{Suite: "any", Tiers: []results.Tier{results.Cycle}, Rounds: 10, TimeLimit: cmp.Or(s.limit, time.Hour)}
	v, err := (&schedule{request: request, from: s, policy: p, progress: io.Discard}).judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestRetakes(t *testing.T) {
	for name, c := range map[string]struct {
		simulator
		code int
		want string
	}{
		"nothing is suspect":       {simulator{noise: 0.01, slowdowns: []float64{0}}, 0, "10 []"},
		"a slowdown is confirmed":  {simulator{noise: 0.01, slowdowns: []float64{0.2}}, 1, "10 [], 20 [P0]"},
		"a disturbance is cleared": {simulator{noise: 0.01, slowdowns: []float64{0.2, 0}}, 0, "10 [], 20 [P0]"},
		"noise stays":              {simulator{noise: 2, slowdowns: []float64{0}}, 3, "10 [], 20 [P0], 20 [P1], 30 [P0], 30 [P1]"},
		"pairs cancel drift":       {simulator{noise: 0.01, drift: 1, paired: true, slowdowns: []float64{0.1}}, 1, "10 [], 20 [P0]"},
		"pairs pass under drift":   {simulator{noise: 0.01, drift: 1, paired: true, slowdowns: []float64{0}}, 0, "10 []"},
	} {
		for c.format = 1; c.format <= 2; c.format++ {
			c.random, c.plugins = rand.New(rand.NewPCG(1, 2)), 2
			v := c.judge(t, policyOf(t, ""))
			slices.Sort(c.takes)
			want := c.want
			if c.format == 2 && c.slowdowns[0] > 0 {
				want = "10 [P0], 10 []" // A mean needs no more rounds than it had.
			}
			if takes := strings.Join(c.takes, ", "); v.ExitCode() != c.code || takes != want || len(v.Rows) != 2 {
				t.Errorf("%s, format %d: got exit %d, takes %s, %d rows; want exit %d, takes %s", name, c.format, v.ExitCode(), takes, len(v.Rows), c.code, want)
			}
		}
	}
}

func TestAdviceNamesTheFlagThatWouldHelp(t *testing.T) {
	for limit, flags := range map[time.Duration][2]string{time.Hour: {"--rounds", "--time-limit"}, time.Nanosecond: {"--time-limit", "--rounds"}} {
		s := &simulator{random: rand.New(rand.NewPCG(1, 2)), plugins: 1, noise: 2, slowdowns: []float64{0}, format: 2, limit: limit}
		v := s.judge(t, policyOf(t, ""))
		if note := v.Rows[0].Note; v.ExitCode() != 3 || !strings.Contains(note, flags[0]) || strings.Contains(note, flags[1]) {
			t.Errorf("got exit %d and %q; want exit 3, and %s but not %s", v.ExitCode(), note, flags[0], flags[1])
		}
	}
}

// TestSimulatedRatesOfTwoGuests has only one of four workloads show the slowdown.
func TestSimulatedRatesOfTwoGuests(t *testing.T) {
	const trials = 300
	policy := policyOf(t, "")
	for slowdown, want := range map[float64]int{0: 0, 0.08: 1} {
		s := &simulator{random: rand.New(rand.NewPCG(5, 6)), plugins: 4, noise: 0.03, drift: 0.1, paired: true, slowdowns: []float64{slowdown}, format: 2}
		right := 0
		for range trials {
			if s.judge(t, policy).ExitCode() == want {
				right++
			}
		}
		if t.Logf("%v slower: exit %d in %d of %d", slowdown, want, right, trials); right < trials*97/100 {
			t.Error("want 97%")
		}
	}
}

// TestRetakesKeepTheFalseAlarmRate has no threshold to hide behind, and noise at
// which most runs need a retake.
func TestRetakesKeepTheFalseAlarmRate(t *testing.T) {
	const trials = 300
	policy := policyOf(t, "threshold: 0%")
	const designs = 4
	alarms, retaken := 0, 0
	for i := range designs {
		paired, format := i%2 == 1, 1+i/2
		s := &simulator{format: format, random: rand.New(rand.NewPCG(3, 4)), plugins: 6, noise: 0.17, paired: paired, slowdowns: []float64{0}}
		for range trials {
			if s.judge(t, policy).ExitCode() == 1 {
				alarms++
			}
			retaken += min(1, len(s.takes)-1)
		}
	}
	t.Logf("of %d runs, %d had a retake and %d failed", designs*trials, retaken, alarms)
	if alarms > designs*trials*25/1000 || retaken < designs*trials/2 {
		t.Error("want about 2% to fail, and at least half to have a retake")
	}
}
