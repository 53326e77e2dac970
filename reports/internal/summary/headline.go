package summary

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/results"
)

// Headline is one plugin's part of the [Answer].
type Headline struct {
	Plugin string
	// Arms are those that could take the reference's place. If there is none, it is the reference itself.
	Arms []string

	sources []source
	// comparisons are all of the plugin's.
	comparisons []*Comparison
}

// Figure is what an arm of a plugin costs in a view.
type Figure struct {
	// Cell is nil if there is no sample, and Missing is then set if there should be.
	*Cell
	Missing bool
	// Comparison is nil if the plugin lacks the view.
	Comparison *Comparison
}

func newHeadline(plugin string, all []*Comparison) Headline {
	h := Headline{Plugin: plugin}
	h.comparisons = slices.DeleteFunc(slices.Clone(all), func(c *Comparison) bool { return c.Tier == "" || c.Plugin != plugin })
	h.sources = sourcesOf(h.comparisons)
	for _, s := range h.sources {
		h.Arms = append(h.Arms, s.comparison.contenders()...)
	}
	h.Arms = distinct(h.Arms)
	sortArms(h.Arms, results.ArmNative)
	if len(h.Arms) == 0 {
		h.Arms = []string{h.Reference()}
	}
	return h
}

// Typical is the comparison whose workload and size the headline is about.
func (h Headline) Typical() *Comparison {
	measured := slices.IndexFunc(h.sources, func(s source) bool { return s.comparison.Main() != nil })
	return h.sources[max(measured, 0)].comparison
}

// Sharpest is the comparison that best shows where the time goes. That is never a cluster's if another has samples, since its API server adds most noise.
func (h Headline) Sharpest() *Comparison {
	for _, s := range h.sources {
		if s.view != clusterView && s.comparison.Main() != nil {
			return s.comparison
		}
	}
	return h.Typical()
}

// Reference is the arm that the others are compared with, or "".
func (h Headline) Reference() string { return results.ReferenceArm(h.Typical().plannedArms()) }

// Figure returns what one of the arms costs in a view.
func (h Headline) Figure(arm string, view View) Figure {
	i := slices.IndexFunc(h.sources, func(s source) bool { return s.view == view })
	if i < 0 {
		return Figure{}
	}
	c := h.sources[i].comparison
	cell := view.metric(c).Cell(arm)
	return Figure{Cell: cell, Missing: cell == nil && slices.Contains(c.Plan.Arms, arm), Comparison: c}
}

// LessWork is [Comparison.LessWork] of the typical comparison.
func (h Headline) LessWork(arm string) string { return h.Typical().LessWork(arm) }

// Spread gives the range of the first arm's overhead over the plugin's comparisons in the tier and on the
// cores of the typical one, so that this cannot hide a bad one. It returns "" if there is no other.
func (h Headline) Spread() string {
	typical := h.Typical()
	arm := h.Arms[0]
	cell := func(c *Comparison) *Cell { return c.Main().Cell(arm) }
	alike := slices.DeleteFunc(slices.Clone(h.comparisons), func(c *Comparison) bool {
		return c.Tier != typical.Tier || c.Cores != typical.Cores || !cell(c).HasRatio()
	})
	if len(alike) < 2 {
		return ""
	}
	slices.SortStableFunc(alike, func(a, b *Comparison) int { return cmp.Compare(cell(a).Overhead.Center, cell(b).Overhead.Center) })
	least := alike[0]
	most := alike[len(alike)-1]
	return fmt.Sprintf("%s as %s, over %d comparisons of the %s tier: from %s (%s) to %s (%s).", h.Plugin, typical.Names.Name(arm), len(alike), typical.Tier,
		cell(least).RatioText(), least.Setting(), cell(most).RatioText(), most.Setting())
}

// Text writes the figure without its interval, after the sign ~ if it is [Cell.Unsure].
func (f Figure) Text() string {
	var text string
	switch {
	case !f.Compared():
		return f.ValueText()
	case f.HasRatio():
		text = f.RatioText()
	default:
		text = f.Metric.Kind.Signed(f.Difference.Center)
	}
	if f.Unsure() {
		return "~" + strings.TrimPrefix(text, "+")
	}
	return text
}
