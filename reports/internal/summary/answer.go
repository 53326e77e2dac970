package summary

import (
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Answer is what a report opens with: for each plugin, what each arm costs in a few views.
// Its figures are the only ones that a reader is told to be sure or unsure of.
type Answer struct {
	Views     []View
	Headlines []Headline
	// Confidence is the level of the figures' intervals. It is at least [stats.Confidence].
	Confidence float64

	arms Arms
}

func newAnswer(comparisons []*Comparison, arms Arms) Answer {
	a := Answer{arms: arms}
	for _, c := range comparisons {
		if c.Tier != "" && !slices.ContainsFunc(a.Headlines, func(h Headline) bool { return h.Plugin == c.Plugin }) {
			a.Headlines = append(a.Headlines, newHeadline(c.Plugin, comparisons))
		}
	}
	for _, h := range a.Headlines {
		for _, s := range h.sources {
			a.Views = append(a.Views, s.view)
		}
	}
	slices.SortFunc(a.Views, compareViews)
	a.Views = slices.Compact(a.Views)
	a.correct()
	return a
}

// Figures lists every figure that has samples.
func (a Answer) Figures() (figures []Figure) {
	for _, h := range a.Headlines {
		for _, arm := range h.Arms {
			for _, view := range a.Views {
				if f := h.Figure(arm, view); f.Cell != nil {
					figures = append(figures, f)
				}
			}
		}
	}
	return figures
}

// Ratios lists the figures of a view that are ratios.
func (a Answer) Ratios(view View) (figures []Figure) {
	for _, h := range a.Headlines {
		for _, arm := range h.Arms {
			if f := h.Figure(arm, view); f.HasRatio() {
				figures = append(figures, f)
			}
		}
	}
	return figures
}

// correct keeps the chance of any false finding among the figures to 5%, by Holm's method. It does
// not overrule their intervals, but widens them to the level at which they give Holm's findings.
func (a *Answer) correct() {
	tested := slices.DeleteFunc(a.Figures(), func(f Figure) bool { return !f.Compared() || !f.Difference.Bounded() })
	var ps []float64
	for _, f := range tested {
		ps = append(ps, f.P)
	}
	_, alpha := stats.Holm(ps, stats.Alpha)
	a.Confidence = 1 - alpha
	for _, f := range tested {
		f.compareAt(alpha)
		// The throughput is the inverse of the time for a pod, and must have its interval.
		if rate := f.Comparison.Metric("", results.UnitThroughput).Cell(f.Arm); rate.Compared() && f.Unit == f.Comparison.Main().Unit {
			rate.compareAt(alpha)
		}
	}
}

// About narrows the answer to one of its plugins.
func (a Answer) About(h Headline) Answer {
	a.Headlines = []Headline{h}
	return a
}

// SpreadsTitle heads the [Answer.Spreads].
const SpreadsTitle = "Other workloads and sizes"

// Spreads lists each [Headline.Spread] that there is.
func (a Answer) Spreads() (sentences []string) {
	for _, h := range a.Headlines {
		if spread := h.Spread(); spread != "" {
			sentences = append(sentences, spread)
		}
	}
	return sentences
}
