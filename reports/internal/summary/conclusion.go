package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Conclusion is the [Answer] in words. It quotes the answer's figures and no others.
type Conclusion struct {
	// Finding ranks the arms, or says that they cannot be told apart. It may be empty.
	Finding string
	// Figures says what the arms cost.
	Figures string
}

func (c Conclusion) String() string { return strings.TrimSpace(c.Finding + " " + c.Figures) }

// mostQuotedArms keeps a conclusion short.
const mostQuotedArms = 3

// Conclusion sums the answer up.
func (a Answer) Conclusion() Conclusion {
	figures := a.Figures()
	compared := slices.IndexFunc(figures, func(f Figure) bool { return f.HasRatio() })
	switch {
	case len(a.Headlines) == 0:
		return Conclusion{}
	case len(figures) == 0:
		return Conclusion{Finding: "No time was measured."}
	case compared < 0 && len(figures) == 1:
		return Conclusion{Figures: fmt.Sprintf("With %s the result is %s, and there is no reference to compare it with.", a.inProse(figures[0].Arm), figures[0].Text())}
	case compared < 0:
		return Conclusion{Figures: "There is no reference to compare with, so the figures are each arm's own."}
	}
	subject := figures[compared].Arm
	views := a.quotedViews(subject)
	arms := a.quotedArms(subject, views)
	c := Conclusion{Finding: a.finding(arms), Figures: a.firstSentence(arms, views[0])}
	if len(views) > 1 {
		c.Figures += " " + a.secondSentence(arms, views[1])
	}
	return c
}

// ratiosOf lists an arm's figures in a view, for each plugin that has a ratio there.
func (a Answer) ratiosOf(arm string, view View) []Figure {
	return slices.DeleteFunc(a.Ratios(view), func(f Figure) bool { return f.Arm != arm })
}

// costliest is the greatest of [Answer.ratiosOf], which must not be empty.
func (a Answer) costliest(arm string, view View) Figure {
	return slices.MaxFunc(a.ratiosOf(arm, view), func(x, y Figure) int { return cmp.Compare(x.Overhead.Center, y.Overhead.Center) })
}

// quotedViews are the one nearest to what this machine would show, and the one after it.
func (a Answer) quotedViews(arm string) []View {
	views := slices.DeleteFunc(slices.Clone(a.Views), func(v View) bool { return len(a.ratiosOf(arm, v)) == 0 })
	for len(views) > 1 && views[1].kind == onCores {
		views = views[1:]
	}
	return views[:min(len(views), 2)]
}

// quotedArms are the subject and some arms that were measured on the same plugins, so that their costliest figures can stand side by side.
func (a Answer) quotedArms(subject string, views []View) []string {
	samePlugin := func(x, y Figure) bool { return x.Comparison == y.Comparison }
	arms := []string{subject}
	for _, arm := range a.arms {
		differs := func(v View) bool { return !slices.EqualFunc(a.ratiosOf(arm.ID, v), a.ratiosOf(subject, v), samePlugin) }
		if arm.ID != subject && !slices.ContainsFunc(views, differs) {
			arms = append(arms, arm.ID)
		}
	}
	// The last is the extender if there is one, and that is the real alternative.
	for len(arms) > mostQuotedArms {
		arms = slices.Delete(arms, 1, 2)
	}
	return arms
}

func (a Answer) finding(arms []string) string {
	var figures []Figure
	for _, view := range a.Views {
		figures = append(figures, a.ratiosOf(arms[0], view)...)
	}
	if !slices.ContainsFunc(figures, func(f Figure) bool { return f.Overhead.Bounded() }) {
		return "There are too few rounds to tell the arms apart."
	}
	if !slices.ContainsFunc(figures, func(f Figure) bool { return !f.Unsure() }) {
		return fmt.Sprintf("This run cannot tell %s from %s.", a.inProse(arms[0]), a.referenceInProse(figures))
	}
	return a.ranking(arms)
}

// ranking orders the arms by their cost, as far as their intervals allow.
func (a Answer) ranking(arms []string) string {
	cheaperOnes := func(arm string) int {
		return len(slices.DeleteFunc(slices.Clone(arms), func(other string) bool { return !a.isCheaper(other, arm) }))
	}
	ranked := slices.SortedStableFunc(slices.Values(arms), func(x, y string) int { return cheaperOnes(x) - cheaperOnes(y) })
	var names []string
	isComplete := true
	for i, arm := range ranked {
		names = append(names, a.inProse(arm))
		isComplete = isComplete && cheaperOnes(arm) == i
	}
	last := len(ranked) - 1
	switch {
	case last == 0 || cheaperOnes(ranked[last]) < last:
		return ""
	case isComplete && last > 1:
		return "Cheapest is " + strings.Join(names, ", then ") + "."
	}
	return "Costliest is " + names[last] + "."
}

// isCheaper reports whether, for every plugin that has both, one arm's interval lies below the other's in some view and above it in none.
func (a Answer) isCheaper(arm, other string) bool {
	shown := false
	for _, h := range a.Headlines {
		var compared, below bool
		for _, view := range a.Views {
			x := h.Figure(arm, view)
			y := h.Figure(other, view)
			if !x.HasRatio() || !y.HasRatio() {
				continue
			}
			if x.Overhead.Lo > y.Overhead.Hi {
				return false
			}
			compared = true
			below = below || x.Overhead.Hi < y.Overhead.Lo
		}
		if compared && !below {
			return false
		}
		shown = shown || below
	}
	return shown
}

func (a Answer) firstSentence(arms []string, view View) string {
	figures := a.ratiosOf(arms[0], view)
	clauses := []string{fmt.Sprintf("%s as long with %s as with %s", quote(a.costliest(arms[0], view)), a.inProse(arms[0]), a.referenceInProse(figures))}
	for _, arm := range arms[1:] {
		clauses = append(clauses, quote(a.costliest(arm, view))+" with "+a.inProse(arm))
	}
	return fmt.Sprintf("%s, a pod takes %s%s.", capitalized(view.Phrase), upTo(figures), human.And(clauses))
}

func (a Answer) secondSentence(arms []string, view View) string {
	var figures []string
	for _, arm := range arms {
		figures = append(figures, quote(a.costliest(arm, view)))
	}
	lead := capitalized(view.Phrase)
	if view == serialView {
		lead = "More cores move that towards serial time"
	}
	return fmt.Sprintf("%s: %s%s.", lead, upTo(a.ratiosOf(arms[0], view)), human.And(figures))
}

// quote writes a ratio for a sentence, where the sign ~ would read as "about".
func quote(f Figure) string {
	if f.Unsure() && f.Overhead.Bounded() {
		return "perhaps " + f.RatioText()
	}
	// For a figure with no interval, the finding says that the rounds are too few.
	return f.Text()
}

// upTo goes before the greatest of some figures.
func upTo(figures []Figure) string {
	if len(figures) > 1 {
		return "up to "
	}
	return ""
}

func (a Answer) inProse(arm string) string {
	if arm == results.ArmExtender {
		return "an extender"
	}
	return a.arms.Name(arm)
}

// referenceInProse names and explains the arm that some figures are relative to.
func (a Answer) referenceInProse(figures []Figure) string {
	reference := figures[0].Comparison.Reference
	switch {
	case slices.ContainsFunc(figures, func(f Figure) bool { return f.Comparison.Reference != reference }):
		return "its reference"
	case reference == results.ArmNone:
		return "no plugin (none)"
	}
	return "compiled-in (native) code"
}

func capitalized(phrase string) string { return strings.ToUpper(phrase[:1]) + phrase[1:] }
