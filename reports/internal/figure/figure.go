// Package figure pairs each of the report's charts with the table of its
// numbers. It decides what is shown; package chart draws, and packages page and digest lay out.
package figure

import (
	"fmt"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Figure is a table and, if it has one, the chart of it.
type Figure struct {
	Title string
	// Finding is what the figure shows, and Note how to read it.
	Finding, Note string
	Chart         *chart.Drawing
	Table         layout.Table
}

var findingTones = map[summary.Finding]layout.Tone{
	summary.Worse: layout.Bad, summary.Better: layout.Good, summary.Indistinguishable: layout.Unsure, summary.TooFewRounds: layout.Unsure,
	summary.NoiseFloor: layout.Unsure, summary.Moved: layout.Unsure, summary.HostOnly: layout.Unsure,
}

// Maker makes the figures of one report, with one colour for each arm.
type Maker struct{ palette chart.Palette }

// NewMaker returns a maker for the arms of the given summaries.
func NewMaker(summaries ...*summary.Summary) Maker {
	var arms []string
	for _, s := range summaries {
		for _, c := range s.Comparisons {
			arms = append(arms, c.Arms...)
		}
		for _, p := range s.Placements() {
			for _, arm := range p.Arms {
				arms = append(arms, arm.Arm)
			}
		}
	}
	return Maker{chart.NewPalette(arms)}
}

func (m Maker) arm(name string) layout.Cell {
	return layout.Cell{Text: name, Color: string(m.palette.Color(name))}
}

// statistic heads a column of a metric's values.
func statistic(metric *summary.Metric) string {
	return strings.ToUpper(metric.Statistic()[:1]) + metric.Statistic()[1:]
}

// versus gives a cell's overhead or, against a reference that costs nothing, its difference.
func versus(c *summary.Cell) layout.Cell {
	var cell layout.Cell
	switch {
	case c.IsReference:
		return layout.Cell{Text: "reference", Tone: layout.Unsure}
	case c.Point == point.Attempt.String():
		return layout.Cell{Text: "mostly the wait to bind", Tone: layout.Unsure}
	case c.MovedTo != "":
		return layout.Cell{Text: "work moved to " + c.MovedTo, Tone: layout.Unsure}
	case c.Overhead != nil:
		cell = layout.Estimate(human.Ratio, *c.Overhead)
	case c.Compared():
		cell = layout.Difference(c.Metric.Kind, c.Difference)
	default:
		return layout.Blank
	}
	if v := c.Finding(); v == summary.Worse || v == summary.Better {
		cell.Tone = layout.Strong
	}
	if c.GuestShare != "" {
		cell.Remark = hostOnly(c)
	}
	return cell
}

// markedVersus is [versus] for a table that has no column of findings.
func markedVersus(c *summary.Cell) layout.Cell {
	cell := versus(c)
	if c.Unclear() {
		cell.Text = "~" + cell.Text
	}
	return cell
}

// hostOnly goes beside a comparison that leaves the guest's allocations out.
func hostOnly(c *summary.Cell) string { return "host only, guest: " + c.GuestShare }

func finding(c *summary.Cell) layout.Cell {
	cell := layout.Cell{Text: string(c.Finding()), Tone: findingTones[c.Finding()]}
	if c.CouldBeChance() {
		cell.Aside = "given the number of rows"
	} else if c.Noisy() {
		cell.Aside = "noisy"
	}
	return cell
}

// sampleLimit is how many samples a cell of a table spells out.
const sampleLimit = 12

func samples(kind human.Kind, values []float64) layout.Cell {
	var texts []string
	for _, v := range values[:min(len(values), sampleLimit)] {
		texts = append(texts, kind.Format(v))
	}
	cell := layout.Cell{Text: strings.Join(texts, "; ")}
	if more := len(values) - sampleLimit; more > 0 {
		cell.Aside = "and " + human.Int(more) + " more in the CSV"
	}
	return cell
}

// Anchor is the id of a comparison's part of the page.
func Anchor(c *summary.Comparison) string {
	var id strings.Builder
	for _, b := range []byte(c.ID) {
		switch {
		case 'a' <= b && b <= 'z', 'A' <= b && b <= 'Z', '0' <= b && b <= '9':
			id.WriteByte(b)
		case b == '/':
			id.WriteByte('.')
		case b == '=':
			id.WriteByte('-')
		default:
			fmt.Fprintf(&id, "_%02x", b)
		}
	}
	return id.String()
}
