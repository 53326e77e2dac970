package figure

import (
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// views shows how much longer a pod takes with each arm, in each [summary.View].
// It returns no figure unless every headline with samples has views.
func (m Maker) views(headlines []summary.Headline, wide bool) []Figure {
	var groups []chart.Group
	var references []string
	var computed float64
	for _, h := range headlines {
		sources := h.Sources()
		if len(sources) == 0 {
			continue
		}
		first := sources[0]
		group := chart.Group{Title: h.Plugin + ", " + first.Case()}
		for _, arm := range first.Lineup() {
			for _, view := range h.Views(arm) {
				group.Rows = append(group.Rows, m.viewRow(first.Label(arm), arm, view, wide))
				computed = max(computed, view.Comparison.ComputedShare(arm))
			}
		}
		if len(group.Rows) == 0 {
			return nil
		}
		if control := h.Views(results.ArmControl); len(control) > 0 && first.IsControl(results.ArmControl) {
			group.Rows = append(group.Rows, m.viewRow(string(summary.NoiseFloor), results.ArmControl, control[0], wide))
		}
		groups = append(groups, group)
		references = append(references, summary.ReferenceName(first.Reference))
	}
	if len(groups) == 0 {
		return nil
	}
	title := "Time added to a pod, against " + sole(references, "the reference")
	return []Figure{shares(title, groups, computed, wide)}
}

func (m Maker) viewRow(name, arm string, view summary.View, wide bool) chart.Row {
	added := *view.Metric.Cell(arm).Overhead
	added.Center--
	added.Lo--
	added.Hi--
	value := human.Fraction.Signed(added.Center)
	switch {
	case !added.Bounded():
		value += ", " + human.Plural(added.N, "round")
	case wide:
		value = human.Fraction.Difference(added)
	}
	return chart.Row{Label: name + ", " + view.Label, Value: value, Color: m.palette.Color(arm), Mark: chart.Bar(added)}
}
