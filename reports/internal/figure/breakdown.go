package figure

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// WhereTheTimeGoes has a figure for each plugin of the answer that has extension points.
func (m Maker) WhereTheTimeGoes(a summary.Answer) (figures []Figure) {
	for _, h := range a.Headlines {
		c := h.Sharpest()
		underTest, _ := splitBreakdowns(c)
		figures = append(figures, m.breakdowns(c.FullTitle(), c, underTest)...)
	}
	return figures
}

// splitBreakdowns parts those of the arms under test from the extender's, which would dwarf them.
func splitBreakdowns(c *summary.Comparison) (underTest, others []summary.Breakdown) {
	for _, b := range c.Breakdowns() {
		if slices.Contains(c.Subjects(), b.Arm) {
			underTest = append(underTest, b)
		} else {
			others = append(others, b)
		}
	}
	return underTest, others
}

// breakdowns shows the steps from the reference's time for a pod to each arm's. It returns one figure, or none for no arm.
func (m Maker) breakdowns(title string, c *summary.Comparison, all []summary.Breakdown) []Figure {
	if len(all) == 0 {
		return nil
	}
	f := Figure{Title: title, Table: layout.NewTable([]string{"Step"}, "Time per pod", "Interval"),
		Finding: all[0].Sentence(),
		Note:    "Each bar starts where the one above ends. A saving has the reference's colour, and a bar whose interval includes 0 is hollow."}
	if c.Tier.Info().PluginOnly {
		f.Note += unsummed(c)
	} else {
		f.Note += " Outside the points lie the queue, binding and the host's garbage collector."
	}
	var groups []chart.Group
	for _, b := range all {
		groups = append(groups, m.addSteps(&f.Table, b))
	}
	f.Chart = chart.Rows{Axis: chart.Axis{Label: "Time per pod", Kind: ns, Linear: true}, Groups: groups, Aligned: true}.Draw()
	return []Figure{f}
}

// addSteps adds an arm's steps to a table, and returns them as rows of a chart.
func (m Maker) addSteps(t *layout.Table, b summary.Breakdown) chart.Group {
	group := chart.Group{Title: m.names.Name(b.Arm)}
	t.Add(layout.Cell{Text: group.Title, Tone: layout.Subheading})
	addPod := func(arm string, time stats.Estimate) {
		label := "A pod with " + m.names.Name(arm)
		t.Add(layout.Cell{Text: label, Tone: layout.Strong}, layout.Cell{Text: ns.Format(time.Center), Tone: layout.Strong}, layout.Cell{})
		group.Rows = append(group.Rows, chart.Row{Label: label, Color: m.palette.Color(arm), Mark: chart.Level(time.Center)})
	}
	if b.Reference != "" {
		addPod(b.Reference, b.Whole.Reference)
	}
	reached := b.Whole.Reference.Center
	for _, step := range b.Steps() {
		interval := layout.Blank
		if step.Added.Bounded() {
			interval.Text = ns.SignedInterval(step.Added)
		}
		t.Add(layout.Cell{Text: step.Label}, layout.Cell{Text: ns.Signed(step.Added.Center)}, interval)
		color := m.palette.Color(b.Arm)
		if step.Added.Center < 0 {
			color = m.palette.Color(b.Reference)
		}
		bar := chart.Bar{From: reached, To: chart.Exactly(reached + step.Added.Center), Hollow: step.Added.Lo <= 0 && step.Added.Hi >= 0}
		group.Rows = append(group.Rows, chart.Row{Label: step.Label, Color: color, Mark: bar})
		reached = bar.To.Center
	}
	addPod(b.Arm, b.Whole.Arm)
	return group
}

// unsummed is a sentence on the points that a breakdown of the plugin's own calls leaves out, or "" if there are none.
func unsummed(c *summary.Comparison) string {
	tier := c.Tier.Info()
	points := slices.DeleteFunc(c.Points(), func(p string) bool { return !slices.Contains(tier.Unsummed, p) })
	if len(points) == 0 {
		return ""
	}
	return " Not in the sum: " + strings.Join(points, ", ") + " (timed apart, and not part of the plugin time per pod)."
}
