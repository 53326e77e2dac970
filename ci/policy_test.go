package ci

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestPolicyOfVersion1(t *testing.T) {
	text, err := os.ReadFile("testdata/policy-v1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	same := counted("Parse", "allocs/op", 3) + counted("Bind", "pods/s", 500)
	base := same + timed("Parse", 100) + timed("Other", 100) + timed("Legacy", 1) + twoArms("Cycle", 10, 35)
	head := same + timed("Parse", 110) + timed("Other", 104.5) + twoArms("Cycle", 12, 42)
	want := map[string]Status{
		"Parse ns/op": Unchanged, "Other ns/op": Regressed, "Parse allocs/op": OverBudget, "Bind pods/s": Unchanged,
		"Cycle/arm=native ns/op": Regressed, "Cycle/arm=wasm ns/op": OverBudget,
	}
	for _, policy := range []string{string(text), "\uFEFF" + strings.ReplaceAll(string(text), "\n", "\r\n")} {
		v, got := judgeTexts(t, base, head, policy), map[string]Status{}
		for _, r := range v.Rows {
			if r.Judged {
				got[r.title()] = r.Status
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
		"newKey: 1\nformatVersion: 2":           ":2: formatVersion is 2",
		"threshold:":                            ":1: threshold is empty",
		"formatVersion: ~":                      ":1: formatVersion is empty",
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
		path := writeFile(t, "policy.yaml", text)
		if _, err := LoadPolicy(path); err == nil || !strings.HasPrefix(err.Error(), path) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got error %v, want the path and %q", text, err, want)
		}
	}
}

func TestRulesThatMatchNothingAreReported(t *testing.T) {
	text := twoArms("Cycle/plugin=NodeNumber", 10, 20)
	for rule, want := range map[string]string{
		"match: '/plugin:NodeNumbr', inform: true":    `policy.yaml:1: the rule "/plugin:NodeNumbr" matches no row; did you mean "/plugin:NodeNumber"?`,
		"match: '.name:Cycle arm:wasm', inform: true": `did you mean "/arm:wasm"?`,
		"match: '.name:BenchmarkCycle', inform: true": `did you mean ".name:Cycle"?`,
		"match: '/arm:native', maxOverhead: 2":        "no row that can have an overhead",
		"match: 'x:y', inform: true":                  "add optional: true",
		"match: 'x:y', inform: true, optional: true":  "",
		"match: '.unit:sec/op', threshold: 1%":        "",
	} {
		got := strings.Join(judgeTexts(t, text, text, "rules: [{"+rule+"}]").Warnings, "\n")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s: got warnings %q, want %q", rule, got, want)
		}
	}
}

func TestTheRepositorysPolicyIsTheDefault(t *testing.T) {
	t.Chdir(t.TempDir())
	base, head := timed("A", 100), timed("A", 120)
	if code := judgeTexts(t, base, head, "").ExitCode(); code != 1 {
		t.Errorf("the built-in policy gave exit %d, want 1", code)
	}
	if err := os.Mkdir("ci", 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(defaultPolicyFile, []byte("threshold: 50%"), 0o644); err != nil {
		t.Fatal(err)
	}
	if code := judgeTexts(t, base, head, "").ExitCode(); code != 0 {
		t.Errorf("ci/gate.yaml gave exit %d, want 0", code)
	}
}
