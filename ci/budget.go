package ci

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/results"
)

// checkBudgets holds the head to the policy's budgets, which apply to new rows
// and to rows that inform too.
func (c *comparison) checkBudgets() {
	s, head := c.settings, c.head.series
	if head == nil {
		return
	}
	inUnit := func(v float64) string { return quantity(v, c.Unit) }
	if s.Max.Given() {
		c.checkBudget(s.Max, 1, c.estimate(head.Values), inUnit)
	}
	if s.Min.Given() {
		c.checkBudget(s.Min, -1, c.estimate(head.Values), inUnit)
	}
	if !s.MaxOverhead.Given() {
		return
	}
	if overheads := c.head.overheads(); overheads != nil {
		c.checkBudget(s.MaxOverhead, 1, c.estimate(overheads), times)
	} else {
		c.lacksReference = true
		c.worsenTo(Inconclusive, fmt.Sprintf("the budget at %s needs a reference arm; measure with --arm native too", s.MaxOverhead.Where()))
	}
}

// checkBudget fails a row only if the whole interval of its estimate is beyond
// the budget. The sign is 1 for a maximum and -1 for a minimum.
func (c *comparison) checkBudget(budget yamlfile.At[float64], sign float64, e results.Estimate, format func(float64) string) {
	beyond := func(v float64) bool { return sign*v > sign*budget.Value }
	limit := fmt.Sprintf("the budget of %s at %s", format(budget.Value), budget.Where())
	switch {
	case !e.Bounded():
		c.worsenTo(Inconclusive, fmt.Sprintf("too few samples to check %s; take at least %d", limit, results.MinRounds))
	case beyond(e.Lo) && beyond(e.Hi):
		c.worsenTo(OverBudget, fmt.Sprintf("%s breaks %s", format(e.Center), limit))
	case beyond(e.Center):
		c.worsenTo(Inconclusive, fmt.Sprintf("%s is beyond %s, but within noise of it; take more samples", format(e.Center), limit))
	case c.Status == Added:
		c.Judged = true
	}
}

// worsenTo makes the row count with the status, unless it counts with a worse one.
func (c *comparison) worsenTo(status Status, note string) {
	if !c.Judged || slices.Index(statuses, status) < slices.Index(statuses, c.Status) {
		c.Status, c.Judged, c.Note = status, true, note
		return
	}
	c.addNote(note)
}

func (r *Row) addNote(note string) {
	if r.Note != "" {
		r.Note += "; "
	}
	r.Note += note
}
