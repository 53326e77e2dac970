package judge

import (
	"cmp"
	"fmt"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// checkBudgets holds the head to the policy's budgets, which apply to new rows
// and to rows that inform too.
func (p *Pair) checkBudgets() {
	if p.head.series == nil {
		return
	}
	s := p.settings
	if s.Max.Given() {
		p.checkBudget(budget{At: s.Max, unit: p.Unit}, results.Summarize(p.head.series))
	}
	if s.Min.Given() {
		p.checkBudget(budget{At: s.Min, unit: p.Unit, isMinimum: true}, results.Summarize(p.head.series))
	}
	if !s.MaxOverhead.Given() {
		return
	}
	if overhead, ok := p.head.overhead(); ok {
		p.checkBudget(budget{At: s.MaxOverhead}, overhead)
	} else {
		p.lacksReference = true
		p.WorsenTo(verdict.Inconclusive, fmt.Sprintf("the budget at %s needs a reference arm; measure with --arm native too", s.MaxOverhead.Where()))
	}
}

// budget is a limit on a figure, with its place in the policy.
type budget struct {
	yamlfile.At[float64]
	// unit is empty for a limit on overhead.
	unit      string
	isMinimum bool
}

func (b budget) brokenBy(v float64) bool {
	if b.isMinimum {
		return v < b.Value
	}
	return v > b.Value
}

// format writes a figure as the policy would give it.
func (b budget) format(e stats.Estimate) string {
	if b.unit == "" {
		return human.Ratio.Center(e)
	}
	return human.Exact(e.Center, b.unit)
}

// checkBudget fails a row only if the whole interval of its figure is beyond the budget.
func (p *Pair) checkBudget(b budget, f results.Figure) {
	limit := fmt.Sprintf("the budget of %s at %s", human.Exact(b.Value, cmp.Or(b.unit, "times the reference")), b.Where())
	switch {
	case !f.Bounded():
		p.WorsenTo(verdict.Inconclusive, fmt.Sprintf("too few samples to check %s; take at least %d", limit, stats.MinRounds))
	case b.brokenBy(f.Lo) && b.brokenBy(f.Hi):
		p.WorsenTo(verdict.OverBudget, fmt.Sprintf("%s breaks %s", b.format(f.Estimate), limit))
	case b.brokenBy(f.Center):
		p.WorsenTo(verdict.Inconclusive, fmt.Sprintf("%s is beyond %s, but within noise of it; take more samples", b.format(f.Estimate), limit))
	case p.Status == verdict.Added:
		p.Judged = true
	}
}
