package figure

import (
	"cmp"
	"math"
	"slices"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// posterWidth suits a README.
const posterWidth = 680

// Headline is the chart of every plugin's sentence: the throughput lost or, if a
// sentence rests on the plugin's own calls, the overheads. A result without
// either gets the chart of its first metric, and one without samples nil.
// A wide chart is one that stands alone.
func (m Maker) Headline(s *summary.Summary, wide bool) *Figure {
	sections := s.HeadlineSections()
	figures := m.losses(sections, wide)
	if slices.ContainsFunc(s.Headlines, func(h summary.Headline) bool {
		return slices.ContainsFunc(h.Sources(), func(c *summary.Comparison) bool { return c.Tier.Info().PluginOnly })
	}) {
		o := m.newOverheads("Comparison")
		o.wide = wide
		eachRow(sections, wide, func(group, label string, c *summary.Comparison, cell *summary.Cell) {
			o.add(group, label, Cell{}, c, c.Main(), cell.Arm)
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

// eachRow visits the main overheads of the arms under test and of the controls.
func eachRow(sections []summary.Section, wide bool, visit func(group, label string, c *summary.Comparison, cell *summary.Cell)) {
	for _, section := range sections {
		for _, c := range section.Comparisons {
			for _, cell := range c.Main().Cells {
				label := c.Plugin
				if wide {
					label = c.Title()
				}
				if cell.IsControl {
					label = "· " + string(summary.NoiseFloor)
				} else if !slices.Equal(c.Subjects(), []string{results.ArmWasm}) {
					label += ", " + cell.Arm
				}
				if cell.Overhead != nil && (cell.IsControl || slices.Contains(c.Subjects(), cell.Arm)) {
					visit(section.Title, label, c, cell)
				}
			}
		}
	}
}

// losses shows the share of pods/s that each arm loses in the tiers with a scheduler.
func (m Maker) losses(sections []summary.Section, wide bool) []Figure {
	var groups []chart.Group
	var arms, references []string
	eachRow(sections, wide, func(group, label string, c *summary.Comparison, cell *summary.Cell) {
		o := *cell.Overhead
		if c.Tier.Info().PluginOnly || o.Center <= 0 {
			return
		}
		lost := results.Estimate{Center: 1 - 1/o.Center, Lo: math.Inf(-1), Hi: math.Inf(1), N: o.N}
		if o.Bounded() && o.Lo > 0 {
			lost.Lo, lost.Hi = 1-1/o.Lo, 1-1/o.Hi
		}
		value := human.Fraction.Center(lost)
		if base := c.Metric("", results.UnitThroughput).Cell(c.Reference); wide && base != nil && !cell.IsControl {
			value = human.Fraction.Estimate(lost) + " of " + human.Count.Center(base.Value) + " pods/s"
		} else if wide {
			value = human.Fraction.Estimate(lost)
		}
		if !lost.Bounded() {
			value += ", " + human.Plural(lost.N, "round")
		}
		groups = addRow(groups, group+": pods/s lost", chart.Row{Label: label, Value: value, Color: m.palette.Color(cell.Arm), Mark: chart.Bar(lost)})
		if !cell.IsControl {
			arms, references = append(arms, cell.Arm), append(references, summary.ReferenceName(c.Reference))
		}
	})
	if len(arms) == 0 {
		return nil
	}
	title := "Share of pods/s lost with " + sole(arms, "each arm") + " instead of " + sole(references, "the reference")
	rows := chart.Rows{Axis: chart.Axis{Label: title + ". Bar: mean. Whisker: 95% interval.", Kind: human.Fraction, Linear: true}, Groups: groups}
	if wide {
		rows.Width = posterWidth
	}
	return []Figure{{Title: title, Chart: rows.Draw()}}
}

// Section lists a tier's comparisons with its brief metrics, and the overhead of each speed.
func (m Maker) Section(s summary.Section) Figure {
	t := newTable([]string{"Arm"})
	for _, column := range s.Columns {
		if t.Columns = append(t.Columns, Column{column.Short, Number}); column.Speed {
			t.Columns = append(t.Columns, Column{"overhead", Number})
		}
	}
	for _, c := range s.Comparisons {
		t.Add(Cell{Text: c.Title(), Aside: s.Status(c), Link: "#" + Anchor(c), Tone: Heading})
		for _, arm := range c.Arms {
			row := []Cell{m.arm(arm)}
			if c.IsControl(arm) {
				row[0].Aside = string(summary.NoiseFloor)
			}
			for _, column := range s.Columns {
				overhead := blank
				if cell := c.Metric("", column.Unit).Cell(arm); cell != nil {
					overhead = markedVersus(cell)
				}
				if row = append(row, Cell{Text: cmp.Or(c.Brief(column.Unit, arm), blank.Text)}); column.Speed {
					row = append(row, overhead)
				}
			}
			t.Add(row...)
		}
	}
	return Figure{Title: s.Heading(), Table: t}
}
