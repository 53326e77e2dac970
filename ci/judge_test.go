package ci

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/perf/results"
)

func writeFile(t testing.TB, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// policyOf loads the text, or for "" the built-in policy.
func policyOf(t testing.TB, text string) *Policy {
	t.Helper()
	path := ""
	if text != "" {
		path = writeFile(t, "policy.yaml", text)
	}
	p, err := LoadPolicy(path)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func judgeTexts(t testing.TB, base, head, policy string) *Verdict {
	t.Helper()
	var sides []*results.Result
	for _, text := range []string{base, head} {
		r, err := results.Open(writeFile(t, "bench.txt", text))
		if err != nil {
			t.Fatal(err)
		}
		sides = append(sides, r)
	}
	v, err := Judge(sides[0], sides[1], policyOf(t, policy))
	if err != nil {
		t.Fatal(err)
	}
	return v
}

// lines writes a benchmark line for each value.
func lines(name, unit string, values ...float64) string {
	var b strings.Builder
	for _, v := range values {
		fmt.Fprintf(&b, "Benchmark%s-2\t100\t%v %s\n", name, v, unit)
	}
	return b.String()
}

// around returns n values within 1% of center, scattered by the seed.
func around(center float64, n int, seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, math.Float64bits(center)))
	values := make([]float64, n)
	for i := range values {
		values[i] = center * (0.99 + 0.02*random.Float64())
	}
	return values
}

func timed(name string, center float64) string { return lines(name, "ns/op", around(center, 10, 1)...) }

func counted(name, unit string, count float64) string {
	return lines(name, unit, slices.Repeat([]float64{count}, 10)...)
}

func twoArms(name string, native, wasm float64) string {
	return timed(name+"/arm=native", native) + timed(name+"/arm=wasm", wasm)
}

func labels(v *Verdict) string {
	var all []string
	for _, r := range v.Rows {
		all = append(all, r.label())
	}
	return strings.Join(all, " ")
}

func TestRecordedCases(t *testing.T) {
	table, err := os.ReadFile("testdata/cases/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		t.Run(fields[0], func(t *testing.T) {
			prefix := "testdata/cases/" + fields[0]
			code := 2
			if v, err := (Gate{Base: prefix + ".base.txt", Head: prefix + ".head.txt"}).Run(t.Context()); err == nil {
				code = v.ExitCode()
			}
			if !slices.Contains(strings.Split(fields[1], ","), strconv.Itoa(code)) {
				t.Errorf("exit %d, want %s: %s", code, fields[1], fields[2])
			}
		})
	}
}

func TestJudge(t *testing.T) {
	const chipA, chipB = "cpu: Chip A\n", "cpu: Chip B\n"
	steady := timed("Steady", 50)
	wild := []float64{60, 75, 90, 100, 105, 110, 125, 140, 160, 190}
	scale := func(values []float64, by float64) (scaled []float64) {
		for _, v := range values {
			scaled = append(scaled, v*by)
		}
		return scaled
	}
	many := func(slow float64, n int) (text string) {
		for i := range 24 {
			text += lines(fmt.Sprint("B", i), "ns/op", around(100*slow, n, uint64(i))...)
		}
		return text
	}
	for name, c := range map[string]struct {
		base, head, policy string
		code               int
		labels, says       string
	}{
		"worst first": {base: timed("A", 100) + timed("B", 100) + timed("C", 100), head: timed("A", 50) + timed("B", 101) + timed("C", 110) + timed("D", 1),
			code: 1, labels: "regressed improved unchanged (added)"},
		"just the threshold":    {base: counted("A", "allocs/op", 20), head: counted("A", "allocs/op", 21), labels: "unchanged"},
		"bytes from none":       {base: counted("A", "B/op", 0), head: counted("A", "B/op", 1), code: 1},
		"own count from none":   {base: counted("A", "misses/op", 0), head: counted("A", "misses/op", 0.1), code: 1},
		"down to none":          {base: counted("A", "allocs/op", 3), head: counted("A", "allocs/op", 0), labels: "improved"},
		"rate down to none":     {base: counted("A", "pods/s", 3), head: counted("A", "pods/s", 0), code: 1},
		"negative values":       {base: counted("A", "gap", -10), head: counted("A", "gap", -5), code: 1},
		"amortised allocations": {base: counted("A", "allocs/op", 0.01), head: counted("A", "allocs/op", 0.03)},
		"amortised bytes":       {base: lines("A", "B/op", 0, 0, 1, 0, 3, 0, 0, 2), head: lines("A", "B/op", 1, 0, 2, 0, 3, 1, 0, 2)},
		"Unit line":             {base: counted("A", "hits", 10), head: "Unit hits better=higher\n" + counted("A", "hits", 8), code: 1},
		"Unit line over /s":     {base: counted("A", "errors/s", 10), head: "Unit errors/s better=lower\n" + counted("A", "errors/s", 8)},
		"exact, one sample":     {base: "Unit size assume=exact\n" + lines("A", "size", 100), head: lines("A", "size", 110), code: 1},
		"exact and equal":       {base: "Unit size assume=exact\n" + lines("A", "size", 100), head: lines("A", "size", 100)},
		"a unit vanishes":       {base: steady + counted("Steady", "B/op", 1), head: steady, code: 1, labels: "vanished unchanged"},
		"the base failed":       {base: steady + "FAIL\n", head: steady, code: 1},
		"unreadable in base":    {base: steady + "BenchmarkA-2\t10\t1,5 ns/op\n", head: steady + timed("A", 9), code: 1},

		"equal counts, few":       {base: lines("A", "allocs/op", 91, 91), head: lines("A", "allocs/op", 91), labels: "unchanged"},
		"amortised counts, few":   {base: lines("A", "allocs/op", 91, 91.02), head: lines("A", "allocs/op", 91.1, 91), labels: "unchanged"},
		"other counts, few":       {base: lines("A", "allocs/op", 91, 91), head: lines("A", "allocs/op", 99, 99), code: 3},
		"equal times, few":        {base: lines("A", "ns/op", 1, 1, 1), head: lines("A", "ns/op", 1, 1, 1), code: 3, says: "at least 4 a side"},
		"too few for so many":     {base: many(1, 6), head: many(2, 6), code: 3, says: "at least 7 a side"},
		"as many as it asked for": {base: many(1, 7), head: many(2, 7), code: 1},
		"noise":                   {base: lines("A", "ns/op", wild...), head: lines("A", "ns/op", wild...), code: 3, says: "could hide a 25% slowdown"},
		"noise, allowed":          {base: lines("A", "ns/op", wild...), head: lines("A", "ns/op", wild...), policy: "resolution: 80%"},
		"noise, far faster":       {base: lines("A", "ns/op", wild...), head: lines("A", "ns/op", scale(wild, 0.2)...), labels: "improved"},
		"noise, far slower":       {base: lines("A", "ns/op", wild...), head: lines("A", "ns/op", scale(wild, 5)...), code: 1},
		"half the samples slow": {base: lines("A", "ns/op", around(100, 10, 2)...), head: lines("A", "ns/op", append(around(99, 6, 3), around(160, 4, 3)...)...),
			code: 3},
		"failure beats noise": {base: steady + lines("A", "ns/op", 1), head: timed("Steady", 70) + lines("A", "ns/op", 1), code: 1},

		"other CPU":            {base: chipA + steady, head: chipB + steady, code: 3, says: "Chip A"},
		"other GOMAXPROCS":     {base: steady, head: strings.ReplaceAll(steady, "-2", "-8"), code: 3},
		"other CPU, counts":    {base: chipA + counted("A", "allocs/op", 0), head: chipB + counted("A", "allocs/op", 1), code: 1},
		"other CPU, byte rate": {base: chipA + counted("A", "B/s", 9), head: chipB + counted("A", "B/s", 1), code: 3},
		"other CPU, overhead":  {base: chipA + twoArms("A", 10, 20), head: chipB + twoArms("A", 30, 60), labels: "unchanged (inconclusive)"},

		"drift":            {base: twoArms("A", 10, 20), head: twoArms("A", 15, 30), labels: "unchanged (regressed)"},
		"reference judged": {base: twoArms("A", 10, 20), head: twoArms("A", 15, 30), policy: "rules: [{match: '*', judgeReference: true}]", code: 1},
		"reference alone":  {base: timed("A/arm=native", 10), head: timed("A/arm=native", 15), code: 1},
		"reference is new": {base: timed("A/arm=none", 5) + timed("A/arm=wasm", 20), head: timed("A/arm=none", 10) + twoArms("A", 39, 40),
			labels: "unchanged (regressed) (added)"},
		"reference is free": {base: counted("A/arm=none", "ns/op", 0) + timed("A/arm=wasm", 20), head: counted("A/arm=none", "ns/op", 0) + timed("A/arm=wasm", 30), code: 1},
		"overhead of a rate": {base: counted("A/arm=native", "pods/s", 100) + counted("A/arm=wasm", "pods/s", 90),
			head: counted("A/arm=native", "pods/s", 200) + counted("A/arm=wasm", "pods/s", 120), code: 1, labels: "regressed (improved)"},
		"drift within a side": {base: lines("A/arm=native", "ns/op", wild...) + lines("A/arm=wasm", "ns/op", scale(wild, 2)...),
			head: lines("A/arm=native", "ns/op", wild...) + lines("A/arm=wasm", "ns/op", scale(wild, 2.2)...), code: 1},
		"allocations beside a reference": {base: counted("A/arm=native", "allocs/op", 0) + counted("A/arm=wasm", "allocs/op", 0),
			head: counted("A/arm=native", "allocs/op", 0) + counted("A/arm=wasm", "allocs/op", 1), code: 1},

		"cluster informs": {base: steady + timed("Cluster/a=b", 10), head: steady + timed("Cluster/a=b", 20), labels: "unchanged (regressed)"},
		"points inform":   {base: steady + timed("Cycle/point=A", 10) + timed("Cycle/point=B", 1), head: steady + timed("Cycle/point=A", 20)},
		"nothing judged":  {base: timed("Cluster/a=b", 10), head: timed("Cluster/a=b", 20), code: 3},
		"threshold by name and unit": {base: timed("A", 100) + timed("B", 100), head: timed("A", 140) + timed("B", 103),
			policy: "threshold: 1%\nrules: [{match: '.name:A .unit:ns/op', threshold: 50%}]", code: 1, labels: "regressed unchanged"},
		"the last rule wins": {base: steady, head: timed("Steady", 70), policy: "rules: [{match: '*', inform: true}, {match: '.name:Steady', inform: false}]", code: 1},
		"allowed removal":    {base: steady + timed("A", 1), head: steady, policy: "rules: [{match: '.name:A', removable: true}]", labels: "unchanged (removed)"},

		"within budget":       {base: twoArms("A", 10, 29), head: twoArms("A", 10, 29), policy: "rules: [{match: '*', maxOverhead: 3}]"},
		"over budget":         {base: twoArms("A", 10, 31), head: twoArms("A", 10, 31), policy: "rules: [{match: '*', maxOverhead: 3}]", code: 1, says: "policy.yaml:1"},
		"budget of a new row": {base: steady, head: steady + twoArms("A", 10, 40), policy: "rules: [{match: '/arm:wasm', maxOverhead: 3}]", code: 1},
		"budget, no native":   {base: timed("A/arm=wasm", 1), head: timed("A/arm=wasm", 1), policy: "rules: [{match: '*', maxOverhead: 3}]", code: 3},
		"budget within noise": {base: steady, head: steady + lines("A", "B/op", wild...), policy: "rules: [{match: '.unit:B/op', max: 100}]", code: 3},
		"budget, few samples": {base: steady, head: steady + lines("A", "B/op", 1), policy: "rules: [{match: '.unit:B/op', max: 100}]", code: 3},
		"budget of none":      {base: counted("A", "B/op", 0), head: counted("A", "B/op", 0), policy: "rules: [{match: '.unit:B/op', max: 0}]"},
		"budget while informing": {base: steady + counted("A", "pods/s", 90), head: steady + counted("A", "pods/s", 90),
			policy: "rules: [{match: '.unit:pods/s', inform: true, min: 100}]", code: 1, labels: "over budget unchanged"},
	} {
		t.Run(name, func(t *testing.T) {
			v := judgeTexts(t, c.base, c.head, c.policy)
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
		slowed := func(by float64) Row {
			head := &results.Result{}
			for _, s := range base.Series {
				head.Series = append(head.Series, &results.Series{Name: s.Name, Unit: s.Unit, Values: slices.Clone(s.Values)})
			}
			for i := range head.Series[0].Values {
				head.Series[0].Values[i] *= 1 + by
			}
			v, err := Judge(base, head, policyOf(t, "threshold: 0%"))
			if err != nil {
				t.Fatal(err)
			}
			return v.Rows[slices.IndexFunc(v.Rows, func(r Row) bool { return r.Name == base.Series[0].Name })]
		}
		d := slowed(0).Detectable
		if less, more := slowed(d*0.999).Status, slowed(d*1.001).Status; less == Regressed || more != Regressed {
			t.Errorf("seed %d: detects %v, yet just less is %s and just more %s", seed, d, less, more)
		}
	}
}

func simulated(random *rand.Rand, benchmarks, samples int, noise float64) *results.Result {
	r := &results.Result{}
	for i := range benchmarks {
		s := &results.Series{Name: results.Name(fmt.Sprint("B", i)), Unit: results.UnitTime}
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
	random, policy := rand.New(rand.NewPCG(1, 2)), policyOf(t, "")
	passed, caught := 0, 0
	for range trials {
		base, head := simulated(random, benchmarks, samples, noise), simulated(random, benchmarks, samples, noise)
		same, err := Judge(base, head, policy)
		if err != nil {
			t.Fatal(err)
		}
		slow := head.Series[random.IntN(benchmarks)]
		for i := range slow.Values {
			slow.Values[i] *= 1.15
		}
		slower, err := Judge(base, head, policy)
		if err != nil {
			t.Fatal(err)
		}
		if same.ExitCode() == 0 {
			passed++
		}
		if slices.ContainsFunc(slower.Rows, func(r Row) bool { return r.Name == slow.Name && r.code() == 1 }) {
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
		random, policy := rand.New(rand.NewPCG(1, 2)), policyOf(b, "")
		base, head := simulated(random, size[0], size[1], 0.04), simulated(random, size[0], size[1], 0.04)
		b.Run(fmt.Sprintf("rows=%d/samples=%d", size[0], size[1]), func(b *testing.B) {
			for b.Loop() {
				if _, err := Judge(base, head, policy); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size[0]*size[1]), "ns/sample")
		})
	}
}

// The figures are those that benchstat prints for the same two files.
func TestFiguresAgreeWithBenchstat(t *testing.T) {
	v, err := Gate{Base: "testdata/cases/too-noisy.base.txt", Head: "testdata/cases/too-noisy.head.txt"}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"Filter 1.019µs 1.370µs 0.579", "Score 5.152µs 3.655µs 0.631"} {
		f := v.Rows[i].figures()
		if got := strings.Join([]string{string(v.Rows[i].Name), f[0], f[1], f[3]}, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
