package policy

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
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
	Floor                             results.Floor
	Inform, JudgeReference, Removable bool
	// HigherIsBetter, where it is given, overrides the direction of the unit.
	HigherIsBetter yamlfile.At[bool]
	// The budgets, where they are given.
	MaxOverhead, Max, Min yamlfile.At[float64]
}

// Row is what a policy needs to know of a row.
type Row struct {
	*results.Series
	// CanHaveOverhead is set if a budget on overhead can apply to it.
	CanHaveOverhead bool
	// Added is set if the gate chose its workload, beyond what it was asked for.
	Added     bool
	Sharpness results.Sharpness
}

// defaults are how a row is judged before any rule applies.
type defaults struct {
	results.Limits
	inform bool
}

func defaultsOf(row Row) defaults {
	limits, judged := results.LimitsOf(row.Row, row.Sharpness)
	// The extender's time is mostly that of the kernel's loopback.
	isExtender := row.Ours() && row.Arm == results.ArmExtender
	return defaults{Limits: limits, inform: !judged || isExtender}
}

// relax returns a rule that is no stricter than the defaults.
func (d defaults) relax(r rule) rule {
	r.Threshold.Value = max(r.Threshold.Value, percent(d.Threshold))
	r.Resolution.Value = max(r.Resolution.Value, percent(d.Resolution))
	r.Inform.Value = r.Inform.Value || d.inform
	r.Removable.Value = r.Removable.Value || !d.Required
	r.JudgeReference.Value = false
	r.MaxOverhead = yamlfile.At[float64]{}
	r.Max = yamlfile.At[float64]{}
	r.Min = yamlfile.At[float64]{}
	return r
}

// Matcher applies a policy to rows, and remembers which rules it used.
type Matcher struct {
	policy *Policy
	used   []bool
	seen   []*results.Series
}

// Matcher returns a Matcher that has seen no row.
func (p *Policy) Matcher() *Matcher { return &Matcher{policy: p, used: make([]bool, len(p.Rules))} }

// Settings returns those of a row. They start from the table of metrics, which the limits at
// the top of the file can only relax. For each setting, the last matching rule that gives it wins.
func (m *Matcher) Settings(row Row) Settings {
	m.seen = append(m.seen, row.Series)
	isFormat1 := m.policy.FormatVersion.Value == 1
	d := defaultsOf(row)
	if isFormat1 {
		d = format1Defaults(row)
	}
	all := d.relax(rule{limits: m.policy.limits})
	for i, at := range m.policy.Rules {
		r := at.Value
		if !r.filter.Matches(row.Row, row.Package()) {
			continue
		}
		if isFormat1 && onlyRelaxes(r, row) {
			r = d.relax(r)
		}
		if !row.CanHaveOverhead {
			r.MaxOverhead = yamlfile.At[float64]{}
		}
		all.override(r)
		// A budget that reaches no row must not look as if it held.
		if r.hasBudget() == at.Value.hasBudget() && r.MaxOverhead == at.Value.MaxOverhead {
			m.used[i] = true
		}
	}
	return all.settings(d)
}

// override takes whatever a later rule gives.
func (r *rule) override(with rule) {
	override(&r.Threshold, with.Threshold)
	override(&r.Resolution, with.Resolution)
	override(&r.Better, with.Better)
	override(&r.Inform, with.Inform)
	override(&r.JudgeReference, with.JudgeReference)
	override(&r.Removable, with.Removable)
	override(&r.MaxOverhead, with.MaxOverhead)
	override(&r.Max, with.Max)
	override(&r.Min, with.Min)
}

func override[T any](setting *yamlfile.At[T], with yamlfile.At[T]) {
	if with.Given() {
		*setting = with
	}
}

// settings fills in what no rule gave.
func (r rule) settings(d defaults) Settings {
	s := Settings{
		Threshold:      cmp.Or(d.Threshold, defaultThreshold),
		Resolution:     float64(r.Resolution.Value),
		Floor:          d.Floor,
		Inform:         r.Inform.Value,
		JudgeReference: r.JudgeReference.Value,
		Removable:      r.Removable.Value,
		HigherIsBetter: yamlfile.At[bool]{Value: bool(r.Better.Value), Pos: r.Better.Pos},
		MaxOverhead:    r.MaxOverhead,
		Max:            r.Max,
		Min:            r.Min,
	}
	if r.Threshold.Given() {
		s.Threshold = float64(r.Threshold.Value)
	}
	if s.Resolution <= s.Threshold {
		s.Resolution = max(cmp.Or(d.Resolution, defaultResolution), 2*s.Threshold)
	}
	return s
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
			terms = results.FilterTerms(m.seen)
		}
		what := "no row"
		if r.MaxOverhead.Given() {
			what = "no row that can have an overhead"
		}
		notes = append(notes, fmt.Sprintf("%s: the rule %.80q matches %s; %s", r.Match.Where(), r.Match.Value, what, advice(r.Match.Value, terms)))
	}
	return notes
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
