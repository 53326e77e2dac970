// Package figure pairs each of the report's charts with the table of its
// numbers. It decides what is shown; package chart draws, and packages page and export lay out.
package figure

import (
	"fmt"
	"strings"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Figure is a table and, if it has one, the chart of it.
type Figure struct {
	Title string
	// Finding is what the figure shows, and Note how to read it.
	Finding, Note string
	Chart         *chart.Drawing
	Table         Table
}

// Table is rows of text under headings.
type Table struct {
	Columns []Column
	Rows    [][]Cell
}

// Column is a heading, and the look of the cells under it.
type Column struct {
	Title string
	Look  Look
}

// Look is how a column is set, named by its CSS class.
type Look string

// The looks.
const (
	Words   Look = "words"
	Number  Look = "number"
	Code    Look = "code"
	Samples Look = "samples"
)

// Cell is an entry of a table.
type Cell struct {
	Text string
	// Aside and then Remark follow Text in smaller type, and Hint shows under the pointer.
	Aside, Remark, Hint string
	// Color, if set, puts an arm's colour before Text.
	Color chart.Color
	Link  string
	Tone  Tone
}

// Tone colours a judgement, named by its CSS class.
type Tone string

// The tones.
const (
	Bad    Tone = "bad"
	Good   Tone = "good"
	Unsure Tone = "unsure"
	Strong Tone = "strong"
	// Heading is for the only cell of a row, which heads the rows below it.
	Heading Tone = "heading"
	// Repeated is for a name that the row above has too.
	Repeated Tone = "repeated"
)

var findingTones = map[summary.Finding]Tone{
	summary.Worse: Bad, summary.Better: Good, summary.Indistinguishable: Unsure, summary.TooFewRounds: Unsure,
	summary.NoiseFloor: Unsure, summary.Moved: Unsure, summary.HostOnly: Unsure,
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

func (m Maker) arm(name string) Cell { return Cell{Text: name, Color: m.palette.Color(name)} }

// statistic heads a column of a metric's values.
func statistic(metric *summary.Metric) string {
	return strings.ToUpper(metric.Statistic()[:1]) + metric.Statistic()[1:]
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// columns makes one look's columns.
func columns(look Look, titles ...string) []Column {
	all := make([]Column, len(titles))
	for i, title := range titles {
		all[i] = Column{title, look}
	}
	return all
}

// newTable starts a table of some columns of words and then some of numbers.
func newTable(words []string, numbers ...string) Table {
	return Table{Columns: append(columns(Words, words...), columns(Number, numbers...)...)}
}

var blank = Cell{Text: "–", Tone: Unsure}

func estimate(kind human.Kind, e results.Estimate) Cell {
	cell := Cell{Text: kind.Center(e)}
	if e.Lo != e.Hi {
		cell.Aside = kind.Interval(e)
	}
	return cell
}

func difference(kind human.Kind, e results.Estimate) Cell {
	cell := Cell{Text: kind.Signed(e.Center)}
	if e.Bounded() && e.Lo != e.Hi {
		cell.Aside = kind.SignedInterval(e)
	}
	return cell
}

// versus gives a cell's overhead or, against a reference that costs nothing, its difference.
func versus(c *summary.Cell) Cell {
	var cell Cell
	switch {
	case c.IsReference:
		return Cell{Text: "reference", Tone: Unsure}
	case c.Name.Get("point") == results.PointAttempt:
		return Cell{Text: "mostly the wait to bind", Tone: Unsure}
	case c.MovedTo != "":
		return Cell{Text: "work moved to " + c.MovedTo, Tone: Unsure}
	case c.Overhead != nil:
		cell = estimate(human.Ratio, *c.Overhead)
	case c.Compared():
		cell = difference(human.KindOf(c.Unit), c.Difference)
	default:
		return blank
	}
	if v := c.Finding(); v == summary.Worse || v == summary.Better {
		cell.Tone = Strong
	}
	if c.GuestShare != "" {
		cell.Remark = hostOnly(c)
	}
	return cell
}

// markedVersus is [versus] for a table that has no column of findings.
func markedVersus(c *summary.Cell) Cell {
	cell := versus(c)
	if c.Unclear() {
		cell.Text = "~" + cell.Text
	}
	return cell
}

// hostOnly goes beside a comparison that leaves the guest's allocations out.
func hostOnly(c *summary.Cell) string { return "host only, guest: " + c.GuestShare }

func finding(c *summary.Cell) Cell {
	cell := Cell{Text: string(c.Finding()), Tone: findingTones[c.Finding()]}
	if c.CouldBeChance() {
		cell.Aside = "given the number of rows"
	} else if c.Noisy() {
		cell.Aside = "noisy"
	}
	return cell
}

// sampleLimit is how many samples a cell of a table spells out.
const sampleLimit = 12

func samples(kind human.Kind, values []float64) Cell {
	var texts []string
	for _, v := range values[:min(len(values), sampleLimit)] {
		texts = append(texts, kind.Format(v))
	}
	cell := Cell{Text: strings.Join(texts, "; ")}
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
