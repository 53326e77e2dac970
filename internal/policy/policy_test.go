package policy_test

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/verdict"
)

func TestEveryKeyOfEveryFormat(t *testing.T) {
	for _, file := range []string{"testdata/policy-v1.yaml", "testdata/policy-v2.yaml"} {
		t.Run(file, func(t *testing.T) { checkEveryKey(t, file) })
	}
}

func checkEveryKey(t *testing.T, file string) {
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	same := testbench.Counted("Parse", "allocs/op", 3) + testbench.Counted("Bind", "pods/s", 500)
	base := same + testbench.Timed("Parse", 100) + testbench.Timed("Other", 100) + testbench.Timed("Legacy", 1) + testbench.TwoArms("Cycle", 10, 35)
	head := same + testbench.Timed("Parse", 110) + testbench.Timed("Other", 104.5) + testbench.TwoArms("Cycle", 12, 42)
	want := map[string]verdict.Status{
		"Parse ns/op": verdict.Unchanged, "Other ns/op": verdict.Regressed, "Parse allocs/op": verdict.OverBudget, "Bind pods/s": verdict.Unchanged,
		"Cycle/arm=native ns/op": verdict.Regressed, "Cycle/arm=wasm ns/op": verdict.OverBudget,
	}
	for _, saved := range []string{string(text), "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
		v := testbench.Judge(t, base, head, saved)
		got := map[string]verdict.Status{}
		for _, r := range v.Rows {
			if r.Judged {
				got[r.Title()] = r.Status
			}
		}
		if diff := cmp.Diff(want, got); diff != "" || len(v.Warnings) > 0 {
			t.Errorf("warnings %q; judged rows (-want +got):\n%s", v.Warnings, diff)
		}
	}
}

func TestPolicyErrors(t *testing.T) {
	for text, want := range map[string]string{
		"treshold: 5%":                          `:1: unknown key "treshold"; did you mean "threshold"?`,
		"rules:\n- match: a:b\n  informs: true": `:3: unknown key "informs"; did you mean "inform"?`,
		"threshold: 0.05":                       `:1: threshold: "0.05" is not a percentage`,
		"threshold: -5%":                        "is not a percentage",
		"threshold: NaN%":                       "is not a percentage",
		"threshold: 30%\nresolution: 25%":       ":2: resolution must be above",
		"newKey: 1\nformatVersion: 3":           ":2: formatVersion is 3",
		"formatVersion: 2\nrules:\n- {match: /arm:wasm, maxOverhead: 3}": ":3: maxOverhead would hold for every unit",
		"threshold:":       ":1: threshold is empty",
		"formatVersion: ~": ":1: formatVersion is empty",
		"rules:\n- match: .unit:B/op\n  threshold: 9%\n  max:": ":4: max is empty",
		"rules:\n- {match: .unit:B/op, max: 3, min: null}":     ":2: min is empty",
		"rules:\n- {match: .unit:B/op, max: 3, inform: }":      ":2: inform is empty",
		"rules:\n- {match: .unit:B/op, max: ''}":               ":2: max must be a number",
		"rules:\n- {match: .unit:hits, better: ''}":            ":2: better: unknown direction",
		"rules:\n- {match: .unit:hits, better: high}":          `did you mean "higher"?`,
		"rules:\n- {match: .name:A, better: higher}":           ":2: better is the direction of a unit",
		"rules:\n- inform: true":                               ":2: the rule has no match",
		"rules:\n- match: Cycle\n  inform: true":               `:2: match "Cycle": syntax error: expected key:value; write key:value terms`,
		"rules:\n- match: .name:/(/\n  inform: true":           ":2: match",
		"rules:\n- match: .name:A":                             ":2: the rule sets nothing",
		"rules:\n- match: .name:A\n  max: 3":                   ":2: max and min are in a row's own unit",
		"rules:\n- match: .name:A\n  maxOverhead: 0":           ":3: maxOverhead must be above 0",
		"rules:\n- match: .name:A\n  maxOverhead: 3x":          ":3: maxOverhead must be a number",
		"rules:\n- {match: '.unit:B/op', max: 3, min: 4}":      ":2: min is above max",
		"rules:\n- {match: '.unit:B/op', resolution: 0%}":      ":2: resolution must be above",
		"rules:\n- {match: '.config:x', inform: true}":         ":2: match",
		"rules:\n- match: .name:A\n  inform: perhaps\n# end":   ":3: inform must be true or false",
	} {
		path := testbench.WriteFile(t, "policy.yaml", text)
		if _, err := policy.Load(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want the path and %q", text, err, want)
		}
	}
}

func TestRulesThatMatchNothingAreReported(t *testing.T) {
	text := testbench.TwoArms("Cycle/plugin=NodeNumber", 10, 20)
	for rule, want := range map[string]string{
		"match: '/plugin:NodeNumbr', inform: true":    `policy.yaml:1: the rule "/plugin:NodeNumbr" matches no row; did you mean "/plugin:NodeNumber"?`,
		"match: '.name:Cycle arm:wasm', inform: true": `did you mean "/arm:wasm"?`,
		"match: '.name:BenchmarkCycle', inform: true": `did you mean ".name:Cycle"?`,
		"match: '/arm:native', maxOverhead: 2":        "no row that can have an overhead",
		"match: 'x:y', inform: true":                  "add optional: true",
		"match: 'x:y', inform: true, optional: true":  "",
		"match: '.unit:sec/op', threshold: 1%":        "",
	} {
		got := strings.Join(testbench.Judge(t, text, text, "rules: [{"+rule+"}]").Warnings, "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got warnings %q, want %q", rule, got, want)
		}
	}
}

func TestTheRepositorysPolicyIsTheDefault(t *testing.T) {
	t.Chdir(t.TempDir())
	base := testbench.Timed("A", 100)
	head := testbench.Timed("A", 120)
	if code := testbench.Judge(t, base, head, "").ExitCode(); code != 1 {
		t.Errorf("no policy gave exit %d, want 1", code)
	}
	if err := os.Mkdir("ci", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(policy.DefaultFile, []byte("threshold: 50%"), 0o644); err != nil {
		t.Fatal(err)
	}
	if code := testbench.Judge(t, base, head, "").ExitCode(); code != 0 {
		t.Errorf("ci/gate.yaml gave exit %d, want 0", code)
	}
}

func TestInFormat1ARuleTightensALaterKindOfRowOnlyByNamingIt(t *testing.T) {
	const scheduler, cycle = "Scheduler/plugin=P/workload=basic/nodes=9", "Cycle/plugin=P/workload=basic/nodes=9"
	for _, c := range []struct {
		rule, name, unit string
		head             float64
		code             exit.Code
	}{
		{"match: '/arm:wasm .unit:allocs/op', max: 20", scheduler, "allocs/op", 1e4, 0},
		{"match: '.name:(Cycle OR Scheduler) .unit:allocs/op', max: 20", scheduler, "allocs/op", 1e4, 1},
		{"match: '.name:Scheduler', threshold: 1%", scheduler, "ns/op", 1.03e4, 1},
		{"match: '*', threshold: 1%", scheduler, "ns/op", 1.03e4, 0},
		{"match: '*', threshold: 1%", scheduler, "ns/op", 1.1e4, 1},
		{"match: '/plugin:P', threshold: 50%", scheduler, "ns/op", 1.1e4, 0},
		{"match: '/plugin:P', inform: true", cycle, "guest-B/op", 2e4, 0},
		{"match: '*', inform: false", scheduler, "guest-pause-ns", 2e4, 0},
		{"match: '.unit:guest-pause-ns', inform: false", scheduler, "guest-pause-ns", 2e4, 1},
		{"match: '/point:/./', threshold: 1%", cycle + "/point=SignPod", "ns/op", 1.2e4, 0},
		{"match: '/point:SignPod', threshold: 1%", cycle + "/point=SignPod", "ns/op", 1.2e4, 1},
	} {
		name := c.name + "/arm=wasm"
		v := testbench.Judge(t, testbench.Timed("Steady", 1)+testbench.Counted(name, c.unit, 1e4), testbench.Timed("Steady", 1)+testbench.Counted(name, c.unit, c.head), "rules: [{"+c.rule+"}]")
		if v.ExitCode() != c.code {
			t.Errorf("%s on %s %s: got exit %d, want %d", c.rule, c.name, c.unit, v.ExitCode(), c.code)
		}
		if strings.Contains(c.rule, "max:") && c.code == 0 {
			testbench.WantIn(t, strings.Join(v.Warnings, "\n"), "matches no row")
		}
	}
}

func TestInFormat2ARuleHoldsForEveryRowThatItMatches(t *testing.T) {
	const scheduler = "Scheduler/plugin=P/workload=basic/nodes=9/arm=wasm"
	for _, c := range []struct {
		policy, unit string
		head         float64
		code         exit.Code
	}{
		{"rules: [{match: '.unit:allocs/op', max: 20}]", "allocs/op", 1e4, 1},
		{"rules: [{match: '*', threshold: 1%}]", "ns/op", 1.03e4, 1},
		{"rules: [{match: '*', inform: false}]", "guest-pause-ns", 2e4, 1},
		{"threshold: 5%", "guest-pause-ns", 2e4, 0},
		// The limits at the top of the file only relax those of a noisy row.
		{"threshold: 1%", "p99-ns", 1.2e4, 0},
		{"threshold: 50%", "p99-ns", 1.4e4, 0},
		{"threshold: 1%", "p99-ns", 1.4e4, 1},
	} {
		steady := testbench.Timed("Steady", 1)
		v := testbench.Judge(t, steady+testbench.Counted(scheduler, c.unit, 1e4), steady+testbench.Counted(scheduler, c.unit, c.head), "formatVersion: 2\n"+c.policy)
		if v.ExitCode() != c.code {
			t.Errorf("%s on %s: got exit %d, want %d", c.policy, c.unit, v.ExitCode(), c.code)
		}
	}
}

// The policy that was once built in, and the example that takes its place, judge what no policy does.
func TestTheDefaultsAreThoseOfTheShippedPolicies(t *testing.T) {
	none := testbench.Policy(t, "").Matcher()
	for _, file := range []string{"testdata/default-v1.yaml", "../../" + policy.DefaultFile} {
		p, err := policy.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, row := range measuredRows() {
			series := policy.Row{Series: results.NewSeries(row), Sharpness: results.Raw}
			got := p.Matcher().Settings(series)
			want := none.Settings(series)
			if got.Inform != want.Inform || !got.Inform && got != want {
				t.Errorf("%s, %s: got %+v, want %+v", file, row.Title(), got, want)
			}
		}
	}
}

// measuredRows has a row of each kind that the tiers write.
func measuredRows() (rows []results.Row) {
	units := map[results.Tier][]string{
		results.Cycle:     {"ns/op", "B/op", "allocs/op", "guest-B/op", "guest-growth-B/op", "guest-pause-ns", "computed-ns/pod"},
		results.Scheduler: {"ns/op", "pods/s", "p50-ns", "p99-ns", "B/op", "guest-B/op", "guest-growth-B/op", "rss-B", "startup-ns"},
		results.Cluster:   {"pods/s", "cpu-ns/pod", "p99-ns", "B/pod", "guest-B/pod"},
	}
	for tier, units := range units {
		key := results.Key{Tier: tier, Plugin: "P", Workload: "basic", Nodes: 1}
		for _, arm := range []string{results.ArmWasm, results.ArmExtender} {
			for _, unit := range units {
				rows = append(rows, results.Row{Benchmark: key.Benchmark("", arm), Unit: unit})
			}
			for _, at := range []string{"Filter", "SignPod"} {
				rows = append(rows, results.Row{Benchmark: key.Benchmark(at, arm), Unit: "ns/op"}, results.Row{Benchmark: key.Benchmark(at, arm), Unit: "p99-ns"})
			}
		}
	}
	return rows
}
