package policy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/perf/benchfmt"
	"golang.org/x/perf/benchunit"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/results"
)

// What holds where a policy is silent.
const (
	defaultThreshold  = 0.05
	defaultResolution = 0.25
)

// Settings are what a policy asks of one row.
type Settings struct {
	// Threshold is the fraction by which the row may get worse.
	Threshold float64
	// Resolution is the slowdown that noise must not be able to hide.
	Resolution                        float64
	Inform, JudgeReference, Removable bool
	// HigherIsBetter, where it is given, overrides the direction of the unit.
	HigherIsBetter yamlfile.At[bool]
	// The budgets, where they are given.
	MaxOverhead, Max, Min yamlfile.At[float64]
}

// Defaults are what a row of a kind that is newer than the policy's format needs,
// so that identical code passes under a policy that was written without it in mind.
// A rule can relax them, but can tighten them or set a budget only if it names the row.
type Defaults struct {
	// UnnamedName and UnnamedUnit are the row's, with another word for the part
	// that is new. A rule that matches those too does not name the row. They are
	// empty for a row of an old kind, which every rule names.
	UnnamedName results.Name
	UnnamedUnit string

	Inform, Removable bool
	// Threshold and Resolution are the least that the row's noise allows.
	Threshold, Resolution float64
}

// Mentions reports whether the match of any rule has one of the words.
func (p *Policy) Mentions(words ...string) bool {
	return slices.ContainsFunc(p.Rules, func(r yamlfile.At[rule]) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(r.Value.Match.Value, word) })
	})
}

// Matcher applies a policy to rows, and remembers which rules it used.
type Matcher struct {
	policy *Policy
	used   []bool
	seen   []*results.Series
}

// Matcher returns a Matcher that has seen no row.
func (p *Policy) Matcher() *Matcher { return &Matcher{policy: p, used: make([]bool, len(p.Rules))} }

// Settings returns those of a series. For each, the last matching rule that gives
// it wins. A budget on overhead applies only if the series canHaveOverhead.
func (m *Matcher) Settings(series *results.Series, canHaveOverhead bool, d Defaults) Settings {
	m.seen = append(m.seen, series)
	line, unnamed := benchmarkLine(series.Name, series.Unit, series.Package()), benchmarkLine(d.UnnamedName, d.UnnamedUnit, series.Package())
	all := d.relax(rule{limits: m.policy.limits})
	for i, at := range m.policy.Rules {
		r := at.Value
		if !r.matches(line) {
			continue
		}
		if d.UnnamedName != "" && r.matches(unnamed) {
			r = d.relax(r)
		}
		if canHaveOverhead {
			override(&all.MaxOverhead, r.MaxOverhead)
		}
		// A budget that reaches no row must not look as if it held.
		if r.hasBudget() == at.Value.hasBudget() {
			m.used[i] = m.used[i] || canHaveOverhead || !r.MaxOverhead.Given()
		}
		override(&all.Threshold, r.Threshold)
		override(&all.Resolution, r.Resolution)
		override(&all.Better, r.Better)
		override(&all.Inform, r.Inform)
		override(&all.JudgeReference, r.JudgeReference)
		override(&all.Removable, r.Removable)
		override(&all.Max, r.Max)
		override(&all.Min, r.Min)
	}
	s := Settings{
		Threshold: max(defaultThreshold, d.Threshold), Resolution: float64(all.Resolution.Value),
		Inform: all.Inform.Value, JudgeReference: all.JudgeReference.Value, Removable: all.Removable.Value,
		MaxOverhead: all.MaxOverhead, Max: all.Max, Min: all.Min,
		HigherIsBetter: yamlfile.At[bool]{Value: bool(all.Better.Value), Pos: all.Better.Pos},
	}
	if all.Threshold.Given() {
		s.Threshold = float64(all.Threshold.Value)
	}
	if s.Resolution <= s.Threshold {
		s.Resolution = max(defaultResolution, d.Resolution, 2*s.Threshold)
	}
	return s
}

// relax returns a rule that is no stricter than the defaults.
func (d Defaults) relax(r rule) rule {
	r.Threshold.Value = max(r.Threshold.Value, percent(d.Threshold))
	r.Resolution.Value = max(r.Resolution.Value, percent(d.Resolution))
	r.Inform.Value, r.Removable.Value = r.Inform.Value || d.Inform, r.Removable.Value || d.Removable
	r.JudgeReference.Value = false
	r.MaxOverhead, r.Max, r.Min = yamlfile.At[float64]{}, yamlfile.At[float64]{}, yamlfile.At[float64]{}
	return r
}

func (r rule) hasBudget() bool { return r.MaxOverhead.Given() || r.Max.Given() || r.Min.Given() }

func (r rule) matches(line *benchfmt.Result) bool {
	match, _ := r.filter.Match(line)
	return match.All()
}

func benchmarkLine(name results.Name, unit, pkg string) *benchfmt.Result {
	_, tidy := benchunit.Tidy(1, unit)
	line := &benchfmt.Result{Name: benchfmt.Name(name), Values: []benchfmt.Value{{Unit: tidy, OrigUnit: unit}}}
	line.SetConfig("pkg", pkg)
	return line
}

func override[T any](setting *yamlfile.At[T], with yamlfile.At[T]) {
	if with.Given() {
		*setting = with
	}
}

// Unused describes each rule that is not optional and applied to no row.
func (m *Matcher) Unused() []string {
	var notes, terms []string
	for i, at := range m.policy.Rules {
		r := at.Value
		if m.used[i] || r.Optional {
			continue
		}
		if terms == nil {
			terms = m.terms()
		}
		what := "no row"
		if r.MaxOverhead.Given() {
			what = "no row that can have an overhead"
		}
		notes = append(notes, fmt.Sprintf("%s: the rule %.80q matches %s; %s", r.Match.Where(), r.Match.Value, what, advice(r.Match.Value, terms)))
	}
	return notes
}

// terms lists, sorted, the filter terms that match any row seen.
func (m *Matcher) terms() []string {
	set := map[string]bool{}
	for _, s := range m.seen {
		set[".name:"+s.Name.Base()], set[".unit:"+s.Unit], set["pkg:"+s.Package()] = true, true, true
		for _, part := range strings.Split(string(s.Name), "/")[1:] {
			if key, value, ok := strings.Cut(part, "="); ok {
				set["/"+key+":"+value] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(set))
}

func advice(match string, terms []string) string {
	for term := range strings.FieldsSeq(match) {
		term = strings.Trim(term, "-()")
		if _, known := slices.BinarySearch(terms, term); known || !strings.Contains(term, ":") {
			continue
		}
		if nearest := yamlfile.Nearest(strings.Replace(term, ":Benchmark", ":", 1), terms); nearest != "" {
			return fmt.Sprintf("did you mean %q?", nearest)
		}
	}
	return "correct it, or add optional: true"
}
