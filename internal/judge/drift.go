package judge

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Past is the history that a gate holds its rows against. A nil one does nothing.
type Past struct {
	history *history.History
	store   string
	// baseCommit is the hash of the gate's base, if that is known.
	baseCommit string
}

// LoadPast reads the store as far as the base's commit, or HEAD if that is empty. For no store it returns nil.
func LoadPast(ctx context.Context, store, baseCommit string) (*Past, error) {
	if store == "" {
		return nil, nil
	}
	h, err := history.Store(store).Load(ctx, baseCommit)
	if err == nil && len(h.Damaged) > 0 {
		err = errors.New(h.Damaged[0]) // It could be the run that shows the accepted level.
	}
	if err != nil {
		return nil, fmt.Errorf("--history: %w", err)
	}
	return &Past{history: h, store: store, baseCommit: baseCommit}, nil
}

// rowDrift is how far a row has moved since its accepted level.
type rowDrift struct {
	history.Drift
	row    *verdict.Row
	series *history.Series
}

func (d rowDrift) worsening() float64 {
	if d.row.HigherIsBetter != inverted(d.row, d.series) {
		return -d.Change
	}
	return d.Change
}

// Judge fails the rows that have drifted past their threshold, and says what the history cannot tell.
// base and head have those figures of the two sides that are like the ones that the history was made from.
func (p *Past) Judge(v *verdict.Verdict, base, head []history.Figure) {
	if p == nil {
		return
	}
	var drifts []rowDrift
	var noisy, unknown, unmeasured []string
	known := 0
	for i := range v.Rows {
		r := &v.Rows[i]
		if !r.Judged || !r.Compared() {
			continue
		}
		s := p.history.Find(r.Row, r.Origin)
		if s == nil {
			unknown = append(unknown, r.Title())
			continue
		}
		known++
		if noise, ok := s.Noise(); ok && noise > r.Threshold && !s.IsRawTime() {
			noisy = append(noisy, fmt.Sprintf("%s (%s, against %s)", r.Title(), human.Fraction.Format(noise), human.Fraction.Format(r.Threshold)))
		}
		if d, ok := s.Drift(proposal(r, s, base, head)); ok {
			drifts = append(drifts, rowDrift{Drift: d, row: r, series: s})
		} else if !p.acceptsBase(s) {
			unmeasured = append(unmeasured, r.Title())
		}
	}
	v.Warnings = slices.Concat(v.Warnings, p.failDrifted(drifts), p.history.Warnings)
	verdict.SortWorstFirst(v.Rows)
	if len(unmeasured) > 0 {
		v.Unmeasured = append(v.Unmeasured, fmt.Sprintf("the drift of %s, since no run shows the level that was accepted; "+
			"measure that commit or a later one, and file it with `schedbench history add`", human.List(unmeasured)))
	}
	if len(noisy) > 0 {
		v.Warnings = append(v.Warnings, "the history is noisier than the threshold for "+human.List(noisy)+"; measure for longer, or raise the threshold")
	}
	switch {
	case len(unknown) == 0:
	case known == 0:
		v.Unmeasured = append(v.Unmeasured, fmt.Sprintf("drift, since %s has no history of any row, such as %s; measure the history as the gate does, or leave --history out", p.store, unknown[0]))
	default:
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s has no history of %s, so drift there goes unseen", p.store, human.List(unknown)))
	}
}

// acceptsBase reports whether the accepted level of a series is that of the gate's base, or of a commit on top of it.
// The row's own change is then all the drift that there can be.
func (p *Past) acceptsBase(s *history.Series) bool {
	return p.baseCommit != "" && s.Accepted != nil && s.Accepted.AtTip
}

// failDrifted sets the status of the rows whose drift is significant, and warns of the others that are beyond their threshold.
func (p *Past) failDrifted(drifts []rowDrift) (warnings []string) {
	var ps []float64
	for _, d := range drifts {
		ps = append(ps, d.P)
	}
	significant, _ := stats.Holm(ps, Alpha)
	const advice = "; `schedbench history` shows where it moved, and `schedbench history accept` records that this is intended"
	for i, d := range drifts {
		r := d.row
		if d.worsening() <= r.Threshold+1e-9 || r.Status == verdict.Regressed || r.Status == verdict.OverBudget {
			continue
		}
		note := fmt.Sprintf("with this change it is %s from its accepted level, that of %s", human.Change(d.Change), p.history.Commits[d.Since].Short())
		switch {
		case significant[i] && !d.series.IsRawTime():
			r.Status = verdict.Drifted
			r.Note = note + advice
		case !d.series.IsRawTime():
			warnings = append(warnings, fmt.Sprintf("%s may have drifted: %s, but its history is too short or too noisy to be sure", r.Title(), note))
		case significant[i] && p.history.Changed(d.series, d.Since) && !hasFuel(drifts, r):
			r.Status = verdict.Inconclusive
			r.Note = note + ", but other jobs took those times, and their machines could be to blame" + advice
		default:
			warnings = append(warnings, fmt.Sprintf("%s may have drifted: %s, but the machines of other jobs could be to blame", r.Title(), note))
		}
	}
	return warnings
}

// hasFuel reports whether the drift of a row's guest is judged by its fuel.
func hasFuel(drifts []rowDrift, r *verdict.Row) bool {
	fuel := results.Row{Benchmark: r.Whole(), Unit: results.UnitGuestFuel}
	return slices.ContainsFunc(drifts, func(d rowDrift) bool { return d.row.Row == fuel })
}

// proposal is the row's change, if the gate could tell it from noise.
func proposal(r *verdict.Row, s *history.Series, base, head []history.Figure) history.Proposal {
	proposal := history.Proposal{Base: s.FigureIn(base), Head: s.FigureIn(head)}
	if r.P > Alpha || math.IsInf(r.Change, 0) {
		return proposal
	}
	proposal.Change = r.Change
	if inverted(r, s) {
		proposal.Change = 1/(1+r.Change) - 1
	}
	proposal.Error = math.Abs(r.Change) / stats.NormalMargin(r.P)
	return proposal
}

// inverted reports whether one of a row and its series is a rate, and the other its overhead, which is that of its inverse.
func inverted(r *verdict.Row, s *history.Series) bool {
	return r.HigherIsBetter != s.HigherIsBetter && (r.Reference == "") != (s.Reference == "")
}
