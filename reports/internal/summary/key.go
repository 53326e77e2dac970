package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Key explains the arms, the views and the marks that the answer uses.
func (a Answer) Key() string {
	figures := a.Figures()
	if len(figures) == 0 {
		return ""
	}
	sentences := []string{a.armsKey()}
	add := func(applies bool, sentence string) {
		if applies {
			sentences = append(sentences, sentence)
		}
	}
	has := func(match func(Figure) bool) bool { return slices.ContainsFunc(figures, match) }
	add(has(func(f Figure) bool { return f.HasRatio() }), "× is a pod's time ÷ that with "+a.References()+".")
	add(slices.Contains(a.Views, serialView), "Serial time is the part that more cores cannot share.")
	add(slices.Contains(a.Views, clusterView), "A cluster's time includes its API server's.")
	add(slices.Contains(a.Views, callsView), "Own calls are timed with no scheduler around them.")
	add(has(func(f Figure) bool { return f.Value.Bounded() }), "Intervals are "+a.ConfidenceText()+".")
	add(has(func(f Figure) bool { return f.Unsure() }), "~ marks what may be no change.")
	add(has(Figure.beatsNativeUnexplained), "Below 1×, a guest does less work than native: that is no gain of wasm.")
	add(a.Computed() != "", a.Computed())
	return strings.TrimSpace(strings.Join(sentences, " "))
}

// References names what the answer's ratios are relative to.
func (a Answer) References() string {
	var references []string
	for _, f := range a.Figures() {
		if f.HasRatio() {
			references = append(references, f.Comparison.Reference)
		}
	}
	return strings.Join(distinct(references), " or ")
}

func (a Answer) armsKey() string {
	var clauses []string
	for _, arm := range a.arms {
		isShown := slices.ContainsFunc(a.Headlines, func(h Headline) bool { return h.Reference() == arm.ID || slices.Contains(h.Arms, arm.ID) })
		if isShown && arm.About != "" {
			clauses = append(clauses, arm.Name+" is "+arm.About)
		}
	}
	if len(clauses) == 0 {
		return ""
	}
	return "Arms: " + strings.Join(clauses, "; ") + "."
}

// ConfidenceText writes the level of the intervals. It rounds down, so that no interval is called surer than it is.
func (a Answer) ConfidenceText() string {
	const roundingError = 1e-9
	return human.Fraction.Tick(math.Floor(1000*a.Confidence+roundingError) / 1000)
}

// beatsNativeUnexplained reports whether a guest is surely faster than native, and the result does not say why.
func (f Figure) beatsNativeUnexplained() bool {
	return f.HasRatio() && f.Overhead.Hi < 1 && f.Comparison.Reference == results.ArmNative && f.Arm != results.ArmExtender && !f.DoesLessWork
}

// Computed says how much of the answer's times was not timed, or returns "" if all was.
func (a Answer) Computed() string {
	var share float64
	for _, f := range a.Figures() {
		share = max(share, f.Comparison.ComputedShare(f.Arm))
	}
	if share == 0 {
		return ""
	}
	return fmt.Sprintf("Up to %s of a pod's time is computed.", human.Fraction.Format(math.Ceil(share*1000)/1000))
}
