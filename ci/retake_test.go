package ci

import (
	"context"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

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
}

func (s *simulator) Paired() bool { return s.paired }

func (s *simulator) Take(_ context.Context, plugins []string, rounds int, _ time.Time) (base, head *results.Result, err error) {
	slowdown := s.slowdowns[min(len(s.takes), len(s.slowdowns)-1)]
	s.takes = append(s.takes, fmt.Sprint(rounds, plugins))
	base, head = &results.Result{}, &results.Result{}
	for i := range s.plugins {
		plugin := fmt.Sprint("P", i)
		if len(plugins) > 0 && !slices.Contains(plugins, plugin) {
			continue
		}
		b := &results.Series{Name: results.Name("Cycle/plugin=" + plugin), Unit: results.UnitTime}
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
	v, err := schedule{rounds: 10, limit: time.Hour, progress: io.Discard}.judge(t.Context(), s, p)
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
		"noise stays":              {simulator{noise: 2, slowdowns: []float64{0}}, 3, "10 [], 20 [P0 P1], 30 [P0 P1]"},
		"pairs cancel drift":       {simulator{noise: 0.01, drift: 1, paired: true, slowdowns: []float64{0.1}}, 1, "10 [], 20 [P0]"},
		"pairs pass under drift":   {simulator{noise: 0.01, drift: 1, paired: true, slowdowns: []float64{0}}, 0, "10 []"},
	} {
		c.random, c.plugins = rand.New(rand.NewPCG(1, 2)), 2
		v := c.judge(t, policyOf(t, ""))
		if takes := strings.Join(c.takes, ", "); v.ExitCode() != c.code || takes != c.want || len(v.Rows) != 2 {
			t.Errorf("%s: got exit %d, takes %s, %d rows; want exit %d, takes %s", name, v.ExitCode(), takes, len(v.Rows), c.code, c.want)
		}
	}
}

// TestRetakesKeepTheFalseAlarmRate has no threshold to hide behind, and noise at
// which most runs need a retake.
func TestRetakesKeepTheFalseAlarmRate(t *testing.T) {
	const trials = 500
	policy := policyOf(t, "threshold: 0%")
	for _, paired := range []bool{false, true} {
		s := &simulator{random: rand.New(rand.NewPCG(3, 4)), plugins: 6, noise: 0.12, paired: paired, slowdowns: []float64{0}}
		alarms, retaken := 0, 0
		for range trials {
			if s.judge(t, policy).ExitCode() == 1 {
				alarms++
			}
			retaken += min(1, len(s.takes)-1)
		}
		t.Logf("paired %v: of %d runs, %d had a retake and %d failed", paired, trials, retaken, alarms)
		if alarms > trials*2/100 || retaken < trials/2 {
			t.Error("want at most 2% to fail, and at least half to have a retake")
		}
	}
}
