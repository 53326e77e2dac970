package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// posterWidth suits a README.
const posterWidth = 680

// Headline is the chart of every plugin's sentence: its views, or else the throughput
// lost or, if a sentence rests on the plugin's own calls, the overheads. A result without
// any of them gets the chart of its first metric, and one without samples nil.
// A wide chart is one that stands alone.
func (m Maker) Headline(s *summary.Summary, wide bool) *Figure {
	if views := m.views(s.Headlines, wide); len(views) > 0 {
		return &views[0]
	}
	sections := s.HeadlineSections()
	figures := m.losses(sections, wide)
	if slices.ContainsFunc(s.Headlines, func(h summary.Headline) bool {
		return slices.ContainsFunc(h.Sources(), func(c *summary.Comparison) bool { return c.Tier.Info().PluginOnly })
	}) {
		o := m.newOverheads("Comparison")
		o.wide = wide
		eachRow(sections, wide, func(group, label string, c *summary.Comparison, cell *summary.Cell) {
			if cell.IsReference {
				o.groups = addRow(o.groups, group, m.referenceRow(label, c, c.Main(), chart.Spread{Estimate: stats.Estimate{Center: 1, Lo: 1, Hi: 1}}))
			}
			o.add(group, label, layout.Cell{}, c, c.Main(), cell.Arm)
		})
		figures = o.figures("What each plugin costs as WebAssembly", "")
	}
	if len(figures) == 0 && len(sections) > 0 {
		figures = []Figure{m.metric(sections[0].Comparisons[0].Main())}
	}
	if len(figures) == 0 && wide {
		figures = m.Others(s)
	}
	if len(figures) == 0 {
		return nil
	}
	return &figures[0]
}

// eachRow visits the main overheads of the arms under test and of the controls. Several
// arms under test stand side by side in a group of their own, below their reference.
func eachRow(sections []summary.Section, wide bool, visit func(group, label string, c *summary.Comparison, cell *summary.Cell)) {
	for _, section := range sections {
		for _, c := range section.Comparisons {
			group := section.Title
			name := c.Plugin
			arms := c.Lineup()
			if cores := c.CoresLabel(); cores != "" {
				group += " on " + cores
			}
			if wide {
				name = c.Plugin + ", " + c.Case()
			}
			sideBySide := len(arms) > 1
			if sideBySide {
				group = group + ", " + name
				arms = slices.Insert(arms, 0, c.Reference)
			}
			if c.IsControl(results.ArmControl) {
				arms = append(arms, results.ArmControl)
			}
			for _, arm := range arms {
				cell := c.Main().Cell(arm)
				label := name
				switch {
				case cell == nil || cell.Overhead == nil && !cell.IsReference:
					continue
				case cell.IsControl:
					label = "· " + string(summary.NoiseFloor)
				case sideBySide:
					label = c.Label(arm)
				case arm != results.ArmWasm:
					label += ", " + arm
				}
				visit(group, label, c, cell)
			}
		}
	}
}

// referenceRow is the row that others are measured from, with the reference's own figure.
func (m Maker) referenceRow(label string, c *summary.Comparison, metric *summary.Metric, mark chart.Mark) chart.Row {
	row := chart.Row{Label: summary.ReferenceName(label), Value: "reference", Color: m.palette.Color(c.Reference), Mark: mark}
	if cell := metric.Cell(c.Reference); cell != nil {
		row.Value = metric.Kind.Center(cell.Value)
		if metric.HigherIsBetter {
			row.Value += " " + metric.Unit
		}
	}
	return row
}

// losses shows the share of pods/s that each arm loses in the tiers with a scheduler.
func (m Maker) losses(sections []summary.Section, wide bool) []Figure {
	var groups []chart.Group
	var arms, references []string
	var computed float64
	eachRow(sections, wide, func(group, label string, c *summary.Comparison, cell *summary.Cell) {
		group += ": pods/s lost"
		switch {
		case c.Tier.Info().PluginOnly:
			return
		case cell.IsReference:
			groups = addRow(groups, group, m.referenceRow(label, c, c.Metric("", results.UnitThroughput), chart.Bar{}))
			return
		case cell.Overhead.Center <= 0:
			return
		}
		computed = max(computed, c.ComputedShare(cell.Arm))
		o := *cell.Overhead
		lost := stats.Estimate{Center: 1 - 1/o.Center, Lo: math.Inf(-1), Hi: math.Inf(1), N: o.N}
		if o.Bounded() && o.Lo > 0 {
			lost.Lo = 1 - 1/o.Lo
			lost.Hi = 1 - 1/o.Hi
		}
		value := human.Fraction.Center(lost)
		if base := c.Metric("", results.UnitThroughput).Cell(c.Reference); wide && base != nil && !cell.IsControl && len(c.Subjects()) == 1 {
			value = human.Fraction.Estimate(lost) + " of " + human.Count.Center(base.Value) + " pods/s"
		} else if wide {
			value = human.Fraction.Estimate(lost)
		}
		if !lost.Bounded() {
			value += ", " + human.Plural(lost.N, "round")
		}
		groups = addRow(groups, group, chart.Row{Label: label, Value: value, Color: m.palette.Color(cell.Arm), Mark: chart.Bar(lost)})
		if !cell.IsControl {
			arms = append(arms, cell.Arm)
			references = append(references, summary.ReferenceName(c.Reference))
		}
	})
	if len(arms) == 0 {
		return nil
	}
	title := "Share of pods/s lost with " + sole(arms, "each arm") + " instead of " + sole(references, "the reference")
	return []Figure{shares(title, groups, computed, wide)}
}

// shares draws bars of shares of a pod's time, of which up to a given one is computed.
func shares(title string, groups []chart.Group, computed float64, wide bool) Figure {
	label := summary.Clauses(title, summary.DescribeComputed(computed)) + ". Bar: mean. Whisker: 95% interval."
	rows := chart.Rows{Axis: chart.Axis{Label: label, Kind: human.Fraction, Linear: true}, Groups: groups}
	if wide {
		rows.Width = posterWidth
	}
	return Figure{Title: title, Chart: rows.Draw()}
}

// Section lists a tier's comparisons with its brief metrics, and the overhead of each speed.
func (m Maker) Section(s summary.Section) Figure {
	t := layout.NewTable([]string{"Arm"})
	for _, column := range s.Columns {
		t.AddColumns(layout.Number, column.Short)
		if column.Speed {
			t.Columns = append(t.Columns, layout.Column{Title: "overhead", Look: layout.Number, Attached: true})
		}
	}
	for _, c := range s.Comparisons {
		t.Add(layout.Cell{Text: c.Title(), Aside: s.Status(c), Link: "#" + Anchor(c), Tone: layout.Subheading})
		for _, arm := range c.Arms {
			t.Add(m.sectionRow(c, arm, s.Columns)...)
		}
	}
	return Figure{Title: s.Heading(), Table: t}
}

func (m Maker) sectionRow(c *summary.Comparison, arm string, columns []results.Metric) []layout.Cell {
	row := []layout.Cell{m.arm(arm)}
	if c.IsControl(arm) {
		row[0].Aside = string(summary.NoiseFloor)
	}
	for _, column := range columns {
		value := layout.Cell{Text: cmp.Or(c.Brief(column.Unit, arm), layout.Blank.Text)}
		cell := c.Metric("", column.Unit).Cell(arm)
		switch {
		case !column.Speed:
			row = append(row, value)
		case cell == nil:
			row = append(row, value, layout.Blank)
		case c.Reference == "":
			// With no overhead to have an interval, the value has.
			row = append(row, layout.Estimate(column.Kind, cell.Value), layout.Blank)
		default:
			row = append(row, value, markedVersus(cell))
		}
	}
	return row
}
