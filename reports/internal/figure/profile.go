package figure

import (
	"fmt"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/reports/internal/chart"
)

// siteRows is how many functions a table of a profile lists.
const siteRows = 10

// leastTicks gives a function with a twentieth of the time 10 ticks, and so an error of a third.
const leastTicks = 200

// ProfileTitles say what each kind of profile shows.
var ProfileTitles = map[results.ProfileKind]string{
	results.CPUProfile:    "CPU time per pod",
	results.AllocsProfile: "Host bytes allocated per pod",
	results.GuestProfile:  "Share of the guest's time",
}

func function(name string) layout.Cell {
	_, short := stacks.SplitName(name)
	return layout.Cell{Text: short, Hint: name}
}

func siteTable(kind results.ProfileKind) layout.Table {
	var t layout.Table
	t.AddColumns(layout.Code, "Function")
	t.AddColumns(layout.Number, "Itself", "With callees")
	if kind == results.AllocsProfile {
		t.AddColumns(layout.Number, "Objects")
	}
	return t
}

// Sites lists the functions that cost an arm most, per pod.
func (m Maker) Sites(file *stacks.File) Figure {
	p := file.Own
	sum := file.Own.Sum()
	f := Figure{Title: m.names.Name(file.Arm), Table: siteTable(file.Kind), Note: "Over " + human.Plural(file.Pods, "pod")}
	format := p.Kind.Format
	if file.Kind == results.CPUProfile {
		f.Note += ", in " + human.Plural(p.Samples, "tick")
	}
	f.Note += "."
	if file.Process != nil && file.Process.Sum().Self > 0 {
		f.Note += fmt.Sprintf(" The scheduler's own stacks are %s of the process.", human.Fraction.Format(sum.Self/file.Process.Sum().Self))
	}
	if sum.Self == 0 {
		f.Finding = "The profile recorded nothing."
		if file.Kind == results.AllocsProfile {
			f.Finding = "No allocation was recorded."
		}
		return f
	}
	if file.Kind == results.CPUProfile && p.Samples < leastTicks {
		f.Note += " With so few ticks, the order is largely chance."
	}
	for _, site := range p.Top(siteRows) {
		f.Table.Add(siteRow(file.Kind, function(site.Function), site, format, human.Count.Format)...)
	}
	f.Table.Add(siteRow(file.Kind, layout.Cell{Text: "All functions", Tone: layout.Strong}, sum, format, human.Count.Format)...)
	return f
}

func siteRow(kind results.ProfileKind, name layout.Cell, site stacks.Site, cost, count func(float64) string) []layout.Cell {
	row := []layout.Cell{name, {Text: cost(site.Self), Tone: name.Tone}, {Text: cost(site.Total)}}
	if kind == results.AllocsProfile {
		row = append(row, layout.Cell{Text: count(site.Objects)})
	}
	return row
}

// TicksNote says how coarse a CPU profile is.
func TicksNote(file *stacks.File) string {
	note := "A profile is one untimed sample. It says where to look, and has no interval."
	if p := file.Own; p.Samples > 0 {
		note += " One tick of the profiler is " + p.Kind.Format(p.Sum().Self/float64(p.Samples)) + " per pod, and a difference of a few is chance."
	}
	return note
}

// SiteDifference shows the functions whose cost per pod differs most between two profiles of one kind.
func (m Maker) SiteDifference(title string, file, base *stacks.File) Figure {
	kind := file.Own.Kind
	f := Figure{Title: title, Table: siteTable(file.Kind)}
	if file.Kind == results.CPUProfile {
		f.Note = TicksNote(file)
	}
	var groups []chart.Group
	for _, site := range stacks.Difference(file.Own, base.Own, siteRows) {
		color := m.palette.Color(file.Arm)
		if site.Self < 0 {
			color = m.palette.Color(base.Arm)
		}
		groups = append(groups, chart.Group{Title: function(site.Function).Text, Light: true, Rows: []chart.Row{
			{Value: kind.Signed(site.Self), Color: color, Mark: chart.Bar{To: chart.Exactly(site.Self)}}}})
		f.Table.Add(siteRow(file.Kind, function(site.Function), site, kind.Signed, human.Count.Signed)...)
	}
	if len(groups) == 0 {
		f.Finding = "No function differs."
		return f
	}
	sum := file.Own.Sum().Minus(base.Own.Sum())
	f.Table.Add(siteRow(file.Kind, layout.Cell{Text: "All functions", Tone: layout.Strong}, sum, kind.Signed, human.Count.Signed)...)
	f.Chart = chart.Rows{Axis: chart.Axis{Label: "Difference in the function itself", Kind: kind, Linear: true}, Groups: groups}.Draw()
	return f
}
