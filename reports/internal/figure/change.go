package figure

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/internal/verdict"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

var statusTones = map[verdict.Status]layout.Tone{
	verdict.Regressed: layout.Bad, verdict.OverBudget: layout.Bad, verdict.Vanished: layout.Bad, verdict.Improved: layout.Good, verdict.Unchanged: layout.Unsure,
}

// rowName splits a row's name into its comparison, and the arm and measure within it.
func rowName(r *summary.Report, row verdict.Row) (comparison, measure string) {
	c := cmp.Or(r.Head().Find(row.Benchmark), r.Base.Find(row.Benchmark))
	if c == nil || c.Tier == "" {
		return string(row.Name), row.Unit
	}
	return c.FullTitle(), strings.Join(strings.Fields(r.Head().Arms.Name(row.Arm)+" "+row.Point+" "+row.Unit), " ")
}

func changeTable(r *summary.Report, rows []verdict.Row) layout.Table {
	t := layout.NewTable([]string{"Benchmark", "Status"}, verdict.FigureHeadings...)
	for _, row := range rows {
		comparison, measure := rowName(r, row)
		if row.Reference != "" {
			measure += " ÷ " + row.Reference
		}
		if cell := r.Head().Find(row.Benchmark).Metric(row.Point, row.Unit).Cell(row.Arm); cell != nil && cell.GuestShare != "" {
			measure += "; " + hostOnly(cell)
		}
		status := layout.Cell{Text: string(row.Status), Aside: row.Note, Tone: statusTones[row.Status]}
		if !row.Judged {
			status.Text += ", not judged"
		}
		t.Add(append([]layout.Cell{{Text: comparison, Aside: measure}, status}, row.Figures()...)...)
	}
	return t
}

// Changes shows what the gate judged, worst first, and the rows that only
// inform but moved. The rest is the other rows, and those that are exactly equal.
func (m Maker) Changes(r *summary.Report) (moved []Figure, rest layout.Table) {
	var judged, notable, others []verdict.Row
	for _, row := range r.Changes.Rows {
		switch {
		case row.Judged && (row.Status != verdict.Unchanged || row.Change != 0):
			judged = append(judged, row)
		case !isPercentile(row) && (row.Status == verdict.Regressed || row.Status == verdict.Improved || row.Status == verdict.OverBudget):
			notable = append(notable, row)
		default:
			others = append(others, row)
		}
	}
	for rows := range slices.Chunk(judged, chartRows) {
		moved = append(moved, Figure{Title: "Judged by the gate, worst first", Chart: m.changeChart(r, rows), Table: changeTable(r, rows),
			Note: "A regression is significant after correcting for the number of rows, and larger than the policy's threshold. " +
				"Where there is a reference arm the overhead is judged, which cancels the machine's drift. A bar is hollow unless the gate found a change."})
	}
	if len(notable) > 0 {
		moved = append(moved, Figure{Title: "Changed, but not judged", Note: "These rows only inform, and do not fail the gate. A point also improves when its work has merely moved to another.", Table: changeTable(r, notable)})
	}
	return moved, changeTable(r, others)
}

// isPercentile marks the rows that mostly repeat their point's mean.
func isPercentile(row verdict.Row) bool {
	return row.Point != "" && row.Unit != results.UnitTime
}

func (m Maker) changeChart(r *summary.Report, rows []verdict.Row) *chart.Drawing {
	var groups []chart.Group
	for _, row := range rows {
		if row.Compared() && !math.IsInf(row.Change, 0) {
			comparison, measure := rowName(r, row)
			groups = addRow(groups, comparison, chart.Row{Label: measure, Value: human.Change(row.Change),
				Color: m.palette.Color(row.Arm), Mark: chart.Bar{To: chart.Exactly(row.Change), Hollow: row.Status == verdict.Unchanged || row.Status == verdict.Inconclusive}})
		}
	}
	if len(groups) == 0 {
		return nil
	}
	return chart.Rows{Axis: chart.Axis{Label: "Change from base to head", Kind: human.Fraction, Linear: true}, Groups: groups}.Draw()
}

// Regression is the rows of one arm that got worse, with what its profiles say of them.
type Regression struct {
	Title    string
	Table    layout.Table
	Profiles []Figure
	// Missing says why there are no Profiles.
	Missing string
}

// Regressions has an entry for each arm of schedbench's tiers with a regression.
func (m Maker) Regressions(r *summary.Report) []Regression {
	var arms []results.Benchmark
	rows := map[results.Benchmark][]verdict.Row{}
	for _, row := range r.Changes.Rows {
		c := r.Head().Find(row.Benchmark)
		arm := row.Whole()
		// One point of an arm whose whole did not regress is too slight a lead.
		if row.Status != verdict.Regressed || c == nil || c.Tier == "" || rows[arm] == nil && !row.Judged && row.Point != "" {
			continue
		}
		// The reference's own time drifts with the machine.
		if !row.Judged && (row.Arm == c.Reference || isPercentile(row)) {
			continue
		}
		if rows[arm] == nil {
			arms = append(arms, arm)
		}
		rows[arm] = append(rows[arm], row)
	}
	var all []Regression
	for _, arm := range arms {
		all = append(all, m.regression(r, arm, rows[arm]))
	}
	return all
}

func (m Maker) regression(r *summary.Report, b results.Benchmark, rows []verdict.Row) Regression {
	c := r.Head().Find(b)
	out := Regression{Title: "Regression of " + m.names.Name(b.Arm) + ": " + c.FullTitle(), Table: changeTable(r, rows)}
	head := c.Profiles()
	base := r.Base.Find(b).Profiles()
	for _, kind := range stacks.Kinds {
		explains := slices.ContainsFunc(rows, func(row verdict.Row) bool {
			return slices.Contains(results.ProfilesOf(results.MetricOf(row.Row)), kind)
		})
		after := head.Of(kind).Arm(b.Arm)
		before := base.Of(kind).Arm(b.Arm)
		if explains && after != nil && before != nil {
			out.Profiles = append(out.Profiles, m.SiteDifference(ProfileTitles[kind]+", head minus base", after, before))
		}
	}
	if len(out.Profiles) == 0 {
		out.Missing = "There is no profile difference, since the two results do not both have a readable profile of this arm."
	}
	return out
}
