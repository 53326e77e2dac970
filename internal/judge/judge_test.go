package judge_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/verdict"
)

func labels(v *verdict.Verdict) string {
	var all []string
	for _, r := range v.Rows {
		all = append(all, r.Label())
	}
	return strings.Join(all, " ")
}

func TestJudge(t *testing.T) {
	const chipA, chipB = "cpu: Chip A\n", "cpu: Chip B\n"
	const cluster, cycle = "Cluster/plugin=P/workload=w/nodes=1", "Cycle/plugin=P/workload=w/nodes=1"
	const allCores, oneCore = "Scheduler/plugin=P/workload=w/nodes=1", "Scheduler/plugin=P/workload=w/nodes=1/cores=1"
	// scattered is a guest's rounds beside a native arm's, whose overheads scatter by a fraction.
	scattered := func(name string, overhead, scatter float64) (text string) {
		for _, off := range []float64{-1.5, -1, -0.5, 0, 0, 0.5, 1, 1.5} {
			text += testbench.Lines(name+"/arm=native", "ns/op", 1000) + testbench.Lines(name+"/arm=wasm", "ns/op", 1000*overhead*(1+scatter*off))
		}
		return text
	}
	steady := testbench.Timed("Steady", 50)
	wild := []float64{60, 75, 90, 100, 105, 110, 125, 140, 160, 190}
	scale := func(values []float64, by float64) (scaled []float64) {
		for _, v := range values {
			scaled = append(scaled, v*by)
		}
		return scaled
	}
	many := func(slow float64, n int) (text string) {
		for i := range 24 {
			text += testbench.Lines(fmt.Sprint("B", i), "ns/op", testbench.Around(100*slow, n, uint64(i))...)
		}
		return text
	}
	for name, c := range map[string]struct {
		base, head, policy string
		code               exit.Code
		labels, says       string
	}{
		"worst first": {base: testbench.Timed("A", 100) + testbench.Timed("B", 100) + testbench.Timed("C", 100), head: testbench.Timed("A", 50) + testbench.Timed("B", 101) + testbench.Timed("C", 110) + testbench.Timed("D", 1),
			code: 1, labels: "regressed improved unchanged (added)"},
		"just the threshold":    {base: testbench.Counted("A", "allocs/op", 20), head: testbench.Counted("A", "allocs/op", 21), labels: "unchanged"},
		"bytes from none":       {base: testbench.Counted("A", "B/op", 0), head: testbench.Counted("A", "B/op", 1), code: 1},
		"own count from none":   {base: testbench.Counted("A", "misses/op", 0), head: testbench.Counted("A", "misses/op", 0.1), code: 1},
		"down to none":          {base: testbench.Counted("A", "allocs/op", 3), head: testbench.Counted("A", "allocs/op", 0), labels: "improved"},
		"rate down to none":     {base: testbench.Counted("A", "pods/s", 3), head: testbench.Counted("A", "pods/s", 0), code: 1},
		"negative values":       {base: testbench.Counted("A", "gap", -10), head: testbench.Counted("A", "gap", -5), code: 1},
		"amortised allocations": {base: testbench.Counted("A", "allocs/op", 0.01), head: testbench.Counted("A", "allocs/op", 0.03)},
		"amortised bytes":       {base: testbench.Lines("A", "B/op", 0, 0, 1, 0, 3, 0, 0, 2), head: testbench.Lines("A", "B/op", 1, 0, 2, 0, 3, 1, 0, 2)},
		"Unit line":             {base: testbench.Counted("A", "hits", 10), head: "Unit hits better=higher\n" + testbench.Counted("A", "hits", 8), code: 1},
		"Unit line over /s":     {base: testbench.Counted("A", "errors/s", 10), head: "Unit errors/s better=lower\n" + testbench.Counted("A", "errors/s", 8)},
		"exact, one sample":     {base: "Unit size assume=exact\n" + testbench.Lines("A", "size", 100), head: testbench.Lines("A", "size", 110), code: 1},
		"exact and equal":       {base: "Unit size assume=exact\n" + testbench.Lines("A", "size", 100), head: testbench.Lines("A", "size", 100)},
		"a unit vanishes":       {base: steady + testbench.Counted("Steady", "B/op", 1), head: steady, code: 1, labels: "vanished unchanged"},
		"the base failed":       {base: steady + "FAIL\n", head: steady, code: 1},
		"unreadable in base":    {base: steady + "BenchmarkA-2\t10\t1,5 ns/op\n", head: steady + testbench.Timed("A", 9), code: 1},

		"equal counts, few":       {base: testbench.Lines("A", "allocs/op", 91, 91), head: testbench.Lines("A", "allocs/op", 91), labels: "unchanged"},
		"amortised counts, few":   {base: testbench.Lines("A", "allocs/op", 91, 91.02), head: testbench.Lines("A", "allocs/op", 91.1, 91), labels: "unchanged"},
		"other counts, few":       {base: testbench.Lines("A", "allocs/op", 91, 91), head: testbench.Lines("A", "allocs/op", 99, 99), code: 3},
		"equal times, few":        {base: testbench.Lines("A", "ns/op", 1, 1, 1), head: testbench.Lines("A", "ns/op", 1, 1, 1), code: 3, says: "at least 4 a side"},
		"too few for so many":     {base: many(1, 6), head: many(2, 6), code: 3, says: "at least 7 a side"},
		"as many as it asked for": {base: many(1, 7), head: many(2, 7), code: 1},
		"noise":                   {base: testbench.Lines("A", "ns/op", wild...), head: testbench.Lines("A", "ns/op", wild...), code: 3, says: "could hide a 25% slowdown"},
		"noise, allowed":          {base: testbench.Lines("A", "ns/op", wild...), head: testbench.Lines("A", "ns/op", wild...), policy: "resolution: 80%"},
		"noise, far faster":       {base: testbench.Lines("A", "ns/op", wild...), head: testbench.Lines("A", "ns/op", scale(wild, 0.2)...), labels: "improved"},
		"noise, far slower":       {base: testbench.Lines("A", "ns/op", wild...), head: testbench.Lines("A", "ns/op", scale(wild, 5)...), code: 1},
		"half the samples slow": {base: testbench.Lines("A", "ns/op", testbench.Around(100, 10, 2)...), head: testbench.Lines("A", "ns/op", append(testbench.Around(99, 6, 3), testbench.Around(160, 4, 3)...)...),
			code: 3},
		"failure beats noise": {base: steady + testbench.Lines("A", "ns/op", 1), head: testbench.Timed("Steady", 70) + testbench.Lines("A", "ns/op", 1), code: 1},

		"other CPU":            {base: chipA + steady, head: chipB + steady, code: 3, says: "Chip A"},
		"other GOMAXPROCS":     {base: steady, head: strings.ReplaceAll(steady, "-2", "-8"), code: 3},
		"other CPU, counts":    {base: chipA + testbench.Counted("A", "allocs/op", 0), head: chipB + testbench.Counted("A", "allocs/op", 1), code: 1},
		"other CPU, byte rate": {base: chipA + testbench.Counted("A", "B/s", 9), head: chipB + testbench.Counted("A", "B/s", 1), code: 3},
		"other CPU, overhead":  {base: chipA + testbench.TwoArms("A", 10, 20), head: chipB + testbench.TwoArms("A", 30, 60), labels: "unchanged (inconclusive)"},

		"drift":            {base: testbench.TwoArms("A", 10, 20), head: testbench.TwoArms("A", 15, 30), labels: "unchanged (regressed)"},
		"reference judged": {base: testbench.TwoArms("A", 10, 20), head: testbench.TwoArms("A", 15, 30), policy: "rules: [{match: '*', judgeReference: true}]", code: 1},
		"reference alone":  {base: testbench.Timed("A/arm=native", 10), head: testbench.Timed("A/arm=native", 15), code: 1},
		"reference is new": {base: testbench.Timed("A/arm=none", 5) + testbench.Timed("A/arm=wasm", 20), head: testbench.Timed("A/arm=none", 10) + testbench.TwoArms("A", 39, 40),
			labels: "unchanged (regressed) (added)"},
		"reference is free": {base: testbench.Counted("A/arm=none", "ns/op", 0) + testbench.Timed("A/arm=wasm", 20), head: testbench.Counted("A/arm=none", "ns/op", 0) + testbench.Timed("A/arm=wasm", 30), code: 1},
		"overhead of a rate": {base: testbench.Counted("A/arm=native", "pods/s", 100) + testbench.Counted("A/arm=wasm", "pods/s", 90),
			head: testbench.Counted("A/arm=native", "pods/s", 200) + testbench.Counted("A/arm=wasm", "pods/s", 120), code: 1, labels: "regressed (improved)"},
		"drift within a side": {base: testbench.Lines("A/arm=native", "ns/op", wild...) + testbench.Lines("A/arm=wasm", "ns/op", scale(wild, 2)...),
			head: testbench.Lines("A/arm=native", "ns/op", wild...) + testbench.Lines("A/arm=wasm", "ns/op", scale(wild, 2.2)...), code: 1},
		"allocations beside a reference": {base: testbench.Counted("A/arm=native", "allocs/op", 0) + testbench.Counted("A/arm=wasm", "allocs/op", 0),
			head: testbench.Counted("A/arm=native", "allocs/op", 0) + testbench.Counted("A/arm=wasm", "allocs/op", 1), code: 1},

		"3% on one core":              {base: scattered(oneCore, 1, 0.005), head: scattered(oneCore, 1.03, 0.005), code: 1},
		"1% on one core":              {base: scattered(oneCore, 1, 0.005), head: scattered(oneCore, 1.01, 0.005)},
		"one core that could hide 5%": {base: scattered(oneCore, 1, 0.06), head: scattered(oneCore, 1, 0.06), code: 3, says: "could hide a 5% slowdown"},
		"7% on all cores, in noise":   {base: scattered(allCores, 1, 0.08), head: scattered(allCores, 1.07, 0.08), code: 3},
		"10% of a raw time, in noise": {base: testbench.Lines(allCores, "ns/op", 90, 95, 100, 105, 110), head: testbench.Lines(allCores, "ns/op", 100, 105, 110, 115, 120),
			code: 3, says: "may have regressed"},
		"noise on all cores, beside one core": {base: scattered(oneCore, 1, 0.005) + scattered(allCores, 1, 0.12), head: scattered(oneCore, 1, 0.005) + scattered(allCores, 1, 0.12)},
		"fuel":                                {base: testbench.Lines(cycle, "guest-fuel/op", 50_000), head: testbench.Lines(cycle, "guest-fuel/op", 54_000), code: 1},
		"a little fuel":                       {base: testbench.Lines(cycle, "guest-fuel/op", 1000), head: testbench.Lines(cycle, "guest-fuel/op", 1500)},
		"one round of the same memory":        {base: testbench.Lines(oneCore, "rss-B", 160e6), head: testbench.Lines(oneCore, "rss-B", 165e6)},
		"one round of more memory":            {base: testbench.Lines(oneCore, "rss-B", 160e6), head: testbench.Lines(oneCore, "rss-B", 175e6), code: 3},

		"cluster informs":                         {base: steady + testbench.Timed(cluster, 10), head: steady + testbench.Timed(cluster, 20), labels: "unchanged (regressed)"},
		"points inform":                           {base: steady + testbench.Timed(cycle+"/point=Filter", 10) + testbench.Timed(cycle+"/point=Score", 1), head: steady + testbench.Timed(cycle+"/point=Filter", 20)},
		"the extender informs":                    {base: steady + testbench.Timed(cycle+"/arm=extender", 10), head: steady + testbench.Timed(cycle+"/arm=extender", 20), labels: "unchanged (regressed)"},
		"a stall in the base hides no regression": {base: testbench.Lines(cycle+"/arm=wasm", "ns/op", append(testbench.Around(100, 9, 1), 400)...), head: testbench.Timed(cycle+"/arm=wasm", 130), code: 3},
		"nothing judged":                          {base: testbench.Timed(cluster, 10), head: testbench.Timed(cluster, 20), code: 3},
		"threshold by name and unit": {base: testbench.Timed("A", 100) + testbench.Timed("B", 100), head: testbench.Timed("A", 140) + testbench.Timed("B", 103),
			policy: "threshold: 1%\nrules: [{match: '.name:A .unit:ns/op', threshold: 50%}]", code: 1, labels: "regressed unchanged"},
		"the last rule wins": {base: steady, head: testbench.Timed("Steady", 70), policy: "rules: [{match: '*', inform: true}, {match: '.name:Steady', inform: false}]", code: 1},
		"allowed removal":    {base: steady + testbench.Timed("A", 1), head: steady, policy: "rules: [{match: '.name:A', removable: true}]", labels: "unchanged (removed)"},

		"within budget":       {base: testbench.TwoArms("A", 10, 29), head: testbench.TwoArms("A", 10, 29), policy: "rules: [{match: '*', maxOverhead: 3}]"},
		"over budget":         {base: testbench.TwoArms("A", 10, 31), head: testbench.TwoArms("A", 10, 31), policy: "rules: [{match: '*', maxOverhead: 3}]", code: 1, says: "policy.yaml:1"},
		"budget of a new row": {base: steady, head: steady + testbench.TwoArms("A", 10, 40), policy: "rules: [{match: '/arm:wasm', maxOverhead: 3}]", code: 1},
		"budget, no native":   {base: testbench.Timed("A/arm=wasm", 1), head: testbench.Timed("A/arm=wasm", 1), policy: "rules: [{match: '*', maxOverhead: 3}]", code: 3},
		"budget within noise": {base: steady, head: steady + testbench.Lines("A", "B/op", wild...), policy: "rules: [{match: '.unit:B/op', max: 100}]", code: 3},
		"budget, few samples": {base: steady, head: steady + testbench.Lines("A", "B/op", 1), policy: "rules: [{match: '.unit:B/op', max: 100}]", code: 3},
		"budget of none":      {base: testbench.Counted("A", "B/op", 0), head: testbench.Counted("A", "B/op", 0), policy: "rules: [{match: '.unit:B/op', max: 0}]"},
		"budget while informing": {base: steady + testbench.Counted("A", "pods/s", 90), head: steady + testbench.Counted("A", "pods/s", 90),
			policy: "rules: [{match: '.unit:pods/s', inform: true, min: 100}]", code: 1, labels: "over budget unchanged"},
	} {
		t.Run(name, func(t *testing.T) {
			v := testbench.Judge(t, c.base, c.head, c.policy)
			if v.ExitCode() != c.code || c.labels != "" && labels(v) != c.labels || !strings.Contains(v.Rows[0].Note, c.says) {
				t.Errorf("got exit %d, %q, note %q; want exit %d, %q, note with %q", v.ExitCode(), labels(v), v.Rows[0].Note, c.code, c.labels, c.says)
			}
		})
	}
}

// TestDetectableIsTheTurningPoint slows a sample by just less and just more than it is said to detect.
func TestDetectableIsTheTurningPoint(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		base := simulated(random, 5, 8+int(seed)*3, 0.15)
		slowed := func(by float64) verdict.Row {
			head := &results.Result{}
			for _, s := range base.Series {
				head.Series = append(head.Series, results.NewSeries(s.Row, slices.Clone(s.Values)...))
			}
			for i := range head.Series[0].Values {
				head.Series[0].Values[i] *= 1 + by
			}
			v, err := judge.Judge(base, head, testbench.Policy(t, "threshold: 0%"))
			if err != nil {
				t.Fatal(err)
			}
			return v.Rows[slices.IndexFunc(v.Rows, func(r verdict.Row) bool { return r.Name == base.Series[0].Name })]
		}
		d := slowed(0).Detectable
		if less, more := slowed(d*0.999).Status, slowed(d*1.001).Status; less == verdict.Regressed || more != verdict.Regressed {
			t.Errorf("seed %d: detects %v, yet just less is %s and just more %s", seed, d, less, more)
		}
	}
}

func simulated(random *rand.Rand, benchmarks, samples int, noise float64) *results.Result {
	r := &results.Result{}
	for i := range benchmarks {
		s := results.NewSeries(results.NewRow(results.Name(fmt.Sprint("B", i)), results.UnitTime))
		for range samples {
			s.Values = append(s.Values, 1000*(1+noise*random.NormFloat64()))
		}
		r.Series = append(r.Series, s)
	}
	return r
}

func TestSimulatedRates(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: judges thousands of simulated results")
	}
	const trials, benchmarks, samples, noise = 2000, 40, 10, 0.04
	random := rand.New(rand.NewPCG(1, 2))
	p := testbench.Policy(t, "")
	passed := 0
	caught := 0
	for range trials {
		base := simulated(random, benchmarks, samples, noise)
		head := simulated(random, benchmarks, samples, noise)
		same, err := judge.Judge(base, head, p)
		if err != nil {
			t.Fatal(err)
		}
		slow := head.Series[random.IntN(benchmarks)]
		for i := range slow.Values {
			slow.Values[i] *= 1.15
		}
		slower, err := judge.Judge(base, head, p)
		if err != nil {
			t.Fatal(err)
		}
		if same.ExitCode() == 0 {
			passed++
		}
		if slices.ContainsFunc(slower.Rows, func(r verdict.Row) bool { return r.Name == slow.Name && r.Code() == 1 }) {
			caught++
		}
	}
	t.Logf("of %d: %d identical pairs passed, %d slowdowns were caught", trials, passed, caught)
	if min(passed, caught) < trials*98/100 {
		t.Error("want 98% of each")
	}
}

// BenchmarkJudge shows that the time for a sample stays level as rows or samples grow.
func BenchmarkJudge(b *testing.B) {
	for _, size := range [][2]int{{1_000, 10}, {10_000, 10}, {1, 10_000}, {1, 100_000}} {
		random := rand.New(rand.NewPCG(1, 2))
		p := testbench.Policy(b, "")
		base := simulated(random, size[0], size[1], 0.04)
		head := simulated(random, size[0], size[1], 0.04)
		b.Run(fmt.Sprintf("rows=%d/samples=%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				if _, err := judge.Judge(base, head, p); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size[0]*size[1]), "ns/sample")
		})
	}
}

func TestAChangedWorkloadIsNoPass(t *testing.T) {
	changed := results.Comparison{Tier: results.Cycle, Plugin: "P", Workload: "changed", Nodes: 1}
	side := func(hash string, cost float64) *results.Result {
		r := testbench.Open(t, testbench.Timed("Cycle/plugin=P/workload=same/nodes=1", 100)+testbench.Timed(changed.ID(), cost))
		changed.WorkloadSHA256 = hash
		r.Folders = []*results.Folder{{Run: &results.Run{Plan: results.Plan{Comparisons: []results.Comparison{changed}}}}}
		return r
	}
	v, err := judge.Judge(side("a", 100), side("b", 300), testbench.Policy(t, ""))
	if err != nil || v.ExitCode() != exit.Inconclusive || !strings.Contains(v.Unmeasured[0], "workload=changed") {
		t.Errorf("got %+v, error %v", v, err)
	}
}

func TestAChangeIsThatOfTheFiguresShown(t *testing.T) {
	// The median rises, while most rounds fall.
	side := func(values ...float64) *results.Result {
		r := testbench.Open(t, testbench.Lines("Scheduler/plugin=P/workload=w/nodes=1", "p99-ns", values...))
		r.Folders = []*results.Folder{{Run: &results.Run{PairID: "both"}}}
		return r
	}
	v, err := judge.Judge(side(4, 4.8, 5, 9), side(3.9, 5.1, 5.2, 6), testbench.Policy(t, ""))
	if r := v.Rows[0]; err != nil || !v.Paired || math.Abs(r.Change-(5.15/4.9-1)) > 1e-9 {
		t.Errorf("got %+v, error %v", r, err)
	}
}
