package layout

import (
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/tty"
)

// Bars is a chart of ratios, in panels side by side. A bar starts at 1×. The HTML report draws the same chart.
type Bars struct {
	Panels []Panel
	Groups []BarGroup
}

// Panel is a column of bars with one scale, which runs from Least to Most and includes 1.
type Panel struct {
	Title       string
	Least, Most float64
}

// BarGroup is some rows under a heading.
type BarGroup struct {
	Title string
	Rows  []BarRow
}

// BarRow has an entry of Bars for each panel, which is nil where it has no bar.
type BarRow struct {
	Label string
	// Color is a CSS class of the HTML report.
	Color string
	Bars  []*Bar
}

// Bar is a ratio.
type Bar struct {
	stats.Estimate
	// Text is the figure as a table gives it.
	Text string
	// Unsure is set if the ratio cannot be told from 1. Such a bar is not drawn solid.
	Unsure bool
}

// Split parts the chart into charts of up to n panels, each without the rows that have no bar in it.
func (b Bars) Split(n int) (parts []Bars) {
	for from := 0; from < len(b.Panels); from += n {
		to := min(from+n, len(b.Panels))
		part := Bars{Panels: b.Panels[from:to]}
		for _, g := range b.Groups {
			group := BarGroup{Title: g.Title}
			for _, row := range g.Rows {
				row.Bars = row.Bars[from:to]
				if slices.ContainsFunc(row.Bars, func(bar *Bar) bool { return bar != nil }) {
					group.Rows = append(group.Rows, row)
				}
			}
			if len(group.Rows) > 0 {
				part.Groups = append(part.Groups, group)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// A panel's width in a terminal is between these. The least has room for a title and its scale.
const leastForPanel, mostForPanel = 21, 40

func (b Bars) text(t *terminal) {
	for _, line := range b.lines(min(t.width, defaultWidth)) {
		t.line(line)
	}
	t.separate = true
}

// markdown shows the terminal's chart, since GitHub shows no picture that is not a file of its own.
func (b Bars) markdown(m *markdown) {
	lines := b.lines(defaultWidth)
	if len(lines) == 0 {
		return
	}
	fence := fenceAround(strings.Join(lines, "\n"), "```")
	m.block(slices.Concat([]string{fence + "text"}, lines, []string{fence})...)
}

// lines draws the chart in room columns. A group's title stands left of its rows if all panels then still fit, and else above them.
func (b Bars) lines(room int) (lines []string) {
	var titleWidth, labelWidth int
	for _, g := range b.Groups {
		titleWidth = max(titleWidth, width(tty.Line(g.Title)))
		for _, row := range g.Rows {
			labelWidth = max(labelWidth, width(tty.Line(row.Label)))
		}
	}
	panelsThatFit := func() int { return (room - titleWidth - len(gap) - labelWidth) / (len(gap) + leastForPanel) }
	if panelsThatFit() < len(b.Panels) {
		titleWidth = 0
	}
	for _, part := range b.Split(max(panelsThatFit(), 1)) {
		lines = append(lines, part.panelLines(titleWidth, labelWidth, room)...)
	}
	return lines
}

func (b Bars) panelLines(titleWidth, labelWidth, room int) (lines []string) {
	panelWidth := (room-titleWidth-len(gap)-labelWidth)/len(b.Panels) - len(gap)
	panelWidth = min(max(panelWidth, leastForPanel), mostForPanel)
	add := func(title, label string, panels []string) {
		line := title + padding(title, titleWidth) + gap + label + padding(label, labelWidth)
		for _, panel := range panels {
			line += gap + panel + padding(panel, panelWidth)
		}
		lines = append(lines, strings.TrimRight(line, " "))
	}
	var headings []string
	for _, p := range b.Panels {
		headings = append(headings, tty.Line(p.Title)+", to "+human.Ratio.Tick(p.textMost()))
	}
	add("", "", headings)
	for _, g := range b.Groups {
		title := tty.Line(g.Title)
		if titleWidth == 0 {
			lines = append(lines, title)
			title = ""
		}
		for _, row := range g.Rows {
			var bars []string
			for i, bar := range row.Bars {
				bars = append(bars, b.Panels[i].draw(bar, panelWidth))
			}
			add(title, tty.Line(row.Label), bars)
			title = ""
		}
	}
	return lines
}

// textMost is the end of the scale in a terminal: Most, rounded up to two digits.
func (p Panel) textMost() float64 {
	step := math.Pow10(int(math.Log10(p.Most)) - 1)
	return max(math.Ceil(p.Most/step)*step, 1+step)
}

// eighths are the blocks that fill the left of a character, by an eighth more each.
var eighths = []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}

// draw writes a bar in at most the given number of characters, one of which is the line at 1×.
func (p Panel) draw(bar *Bar, characters int) string {
	if bar == nil {
		return ""
	}
	// One more character is lost in rounding the two sides up.
	perUnit := float64(characters-2) / (p.textMost() - p.Least)
	left := int(math.Ceil((1 - p.Least) * perUnit))
	length := math.Abs(bar.Center-1) * perUnit
	var blocks string
	switch {
	case bar.Unsure:
		blocks = strings.Repeat("░", int(math.Ceil(length)))
	case bar.Center > 1:
		filled := max(int(math.Round(8*length)), 1)
		blocks = strings.Repeat("█", filled/8) + eighths[filled%8]
	default:
		// Only halves can fill the right of a character.
		filled := max(int(math.Round(2*length)), 1)
		blocks = strings.Repeat("▐", filled%2) + strings.Repeat("█", filled/2)
	}
	if bar.Center < 1 {
		return padding(blocks, left) + blocks + "│"
	}
	return padding("", left) + "│" + blocks
}
