package judge

import (
	"cmp"
	"fmt"

	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Pair is a row of a verdict with the two sides that it is made from.
type Pair struct {
	verdict.Row
	// Unconfirmed is set if the row is beyond its threshold, on less evidence than a regression needs.
	Unconfirmed bool
	// NearThreshold is set if it is within the threshold, but could well be beyond.
	NearThreshold bool

	base, head side
	settings   policy.Settings
	// workloadsDiffer is set if the two sides did different work.
	workloadsDiffer bool
	// lacksReference is set if a budget on overhead has no reference arm.
	lacksReference bool
	// directionAssumed is set if neither the results nor the policy say whether more is better.
	directionAssumed bool
}

// side is what one result has of a row. Either field may be nil.
type side struct {
	series, reference *results.Series
}

// overhead returns that of the side, if it has one.
func (s side) overhead() (results.Figure, bool) {
	if s.reference == nil {
		return results.Figure{}, false
	}
	return results.Overhead(s.series, s.reference)
}

// Key identifies the pair within a verdict.
func (p *Pair) Key() results.Row { return p.Row.Row }

// Sides returns the row's series in each result. One of them is nil unless the row is [verdict.Row.Compared].
func (p *Pair) Sides() (base, head *results.Series) { return p.base.series, p.head.series }

// Steady reports whether the row's noise is usually well below its threshold.
func (p *Pair) Steady() bool { return p.Comparison.Tier == results.Cycle && p.Point == "" }

// NeedsRetake reports whether more samples could change what the row does to the outcome.
func (p *Pair) NeedsRetake() bool {
	if !p.Judged {
		return false
	}
	undecided := p.Status == verdict.Inconclusive && !p.lacksReference && !p.methodsDiffer()
	return undecided || p.Status == verdict.Regressed || p.Status == verdict.OverBudget || p.Unconfirmed || p.NearThreshold
}

// HasBudget reports whether the policy holds the row to a budget.
func (p *Pair) HasBudget() bool {
	return p.settings.Max.Given() || p.settings.Min.Given() || p.settings.MaxOverhead.Given()
}

// WorsenTo makes the row count with the status, unless it counts with a worse one.
func (p *Pair) WorsenTo(status verdict.Status, note string) {
	if p.Judged && !status.WorseThan(p.Status) {
		p.AddNote(note)
		return
	}
	p.Status = status
	p.Judged = true
	p.Note = note
}

// noteAssumedDirection says so if the other direction would reverse the row's status.
func (p *Pair) noteAssumedDirection() {
	if p.directionAssumed && (p.Status == verdict.Regressed || p.Status == verdict.Improved) {
		p.AddNote(fmt.Sprintf("it is only assumed that lower %s is better; settle it with better: higher or better: lower in the policy, or with a Unit line", p.Unit))
	}
}

// maxLostShare is the share of a row's samples that may be lost. The lost ones
// could be the slow ones, and a few more would move the median.
const maxLostShare = 0.1

// checkLostSamples keeps a row from passing on what remains of damaged samples.
func (p *Pair) checkLostSamples() {
	note := cmp.Or(p.head.lostSamples("head"), p.base.lostSamples("base"))
	if p.Judged && note != "" {
		p.WorsenTo(verdict.Inconclusive, note)
	}
}

// lostSamples says what the side has lost, if that is too much.
func (s side) lostSamples(name string) string {
	for _, series := range []*results.Series{s.series, s.reference} {
		if series == nil {
			continue
		}
		total := series.Lost + len(series.Values)
		if float64(series.Lost) > maxLostShare*float64(total) {
			return fmt.Sprintf("%d of the %d samples of %s in the %s are unreadable or no number; mend the benchmark, or measure again", series.Lost, total, series.Name, name)
		}
	}
	return ""
}
