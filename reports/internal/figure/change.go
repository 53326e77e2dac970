package figure

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/ci"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/stacks"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

var statusTones = map[ci.Status]Tone{
	ci.Regressed: Bad, ci.OverBudget: Bad, ci.Vanished: Bad, ci.Improved: Good, ci.Unchanged: Unsure,
}

// rowName splits a row's name into its comparison, and the arm and measure within it.
func rowName(r *summary.Report, row ci.Row) (comparison, measure string) {
	c := cmp.Or(r.Head().Find(row.Name), r.Base.Find(row.Name))
	if c == nil || c.Tier == "" {
		return string(row.Name), row.Unit
	}
	return c.FullTitle(), strings.Join(strings.Fields(row.Name.Get("arm")+" "+row.Name.Get("point")+" "+row.Unit), " ")
}

func changeTable(r *summary.Report, rows []ci.Row) Table {
	t := newTable([]string{"Benchmark", "Status"}, "Base", "Head", "Change", "p", "Could detect")
	for _, row := range rows {
		comparison, measure := rowName(r, row)
		kind := human.KindOf(row.Unit)
		if row.Reference != "" {
			kind, measure = human.Ratio, measure+" ÷ "+row.Reference
		}
		if cell := r.Head().Find(row.Name).Metric(row.Name.Get("point"), row.Unit).Cell(row.Name.Get("arm")); cell != nil && cell.GuestShare != "" {
			measure += "; " + hostOnly(cell)
		}
		cells := []Cell{{Text: comparison, Aside: measure}, {Text: string(row.Status), Aside: row.Note, Tone: statusTones[row.Status]}, blank, blank, blank, blank, blank}
		if !row.Judged {
			cells[1].Text += ", not judged"
		}
		for i, side := range []results.Estimate{row.Base, row.Head} {
			if side.N > 0 {
				cells[2+i] = estimate(kind, side)
			}
		}
		if row.Base.N > 0 && row.Head.N > 0 {
			cells[4], cells[5] = Cell{Text: "from 0", Tone: Strong}, Cell{Text: strconv.FormatFloat(row.P, 'f', 3, 64)}
			if row.P < 0.001 {
				cells[5].Text = "<0.001"
			}
			if !math.IsInf(row.Change, 0) {
				cells[4].Text = human.Fraction.Signed(row.Change)
			}
			if !math.IsInf(row.Detectable, 0) {
				cells[6] = Cell{Text: human.Fraction.Format(row.Detectable)}
			}
		}
		t.Add(cells...)
	}
	return t
}

// Changes shows what the gate judged, worst first, and the rows that only
// inform but moved. The rest is the other rows, and those that are exactly equal.
func (m Maker) Changes(r *summary.Report) (moved []Figure, rest Table) {
	var judged, notable, others []ci.Row
	for _, row := range r.Changes.Rows {
		switch {
		case row.Judged && (row.Status != ci.Unchanged || row.Change != 0):
			judged = append(judged, row)
		case !isPercentile(row) && (row.Status == ci.Regressed || row.Status == ci.Improved || row.Status == ci.OverBudget):
			notable = append(notable, row)
		default:
			others = append(others, row)
		}
	}
	for rows := range slices.Chunk(judged, chartRows) {
		moved = append(moved, Figure{Title: "Judged by the gate, worst first", Chart: m.changeChart(r, rows), Table: changeTable(r, rows),
			Note: "A regression is significant after correcting for the number of rows, and larger than the policy's threshold. " +
				"Where there is a reference arm the overhead is judged, which cancels the machine's drift."})
	}
	if len(notable) > 0 {
		moved = append(moved, Figure{Title: "Changed, but not judged", Note: "These rows only inform, and do not fail the gate. A point also improves when its work has merely moved to another.", Table: changeTable(r, notable)})
	}
	return moved, changeTable(r, others)
}

// isPercentile marks the rows that mostly repeat their point's mean.
func isPercentile(row ci.Row) bool {
	return row.Name.Get("point") != "" && row.Unit != results.UnitTime
}

func (m Maker) changeChart(r *summary.Report, rows []ci.Row) *chart.Drawing {
	var groups []chart.Group
	for _, row := range rows {
		if row.Base.N > 0 && row.Head.N > 0 && !math.IsInf(row.Change, 0) {
			comparison, measure := rowName(r, row)
			groups = addRow(groups, comparison, chart.Row{Label: measure, Value: human.Fraction.Signed(row.Change),
				Color: m.palette.Color(row.Name.Get("arm")), Mark: chart.Bar(chart.At(0, row.Change).Y)})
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
	Table    Table
	Profiles []Figure
	// Missing says why there are no Profiles.
	Missing string
}

// Regressions has an entry for each arm of schedbench's tiers with a regression.
func (m Maker) Regressions(r *summary.Report) []Regression {
	var arms []results.Name
	rows := map[results.Name][]ci.Row{}
	for _, row := range r.Changes.Rows {
		c, arm := r.Head().Find(row.Name), row.Name.Without("point")
		// One point of an arm whose whole did not regress is too slight a lead.
		if row.Status != ci.Regressed || c == nil || c.Tier == "" || rows[arm] == nil && !row.Judged && arm != row.Name {
			continue
		}
		// The reference's own time drifts with the machine.
		if !row.Judged && (row.Name.Get("arm") == c.Reference || isPercentile(row)) {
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

func (m Maker) regression(r *summary.Report, name results.Name, rows []ci.Row) Regression {
	c, arm := r.Head().Find(name), name.Get("arm")
	out := Regression{Title: "Regression of " + arm + ": " + c.FullTitle(), Table: changeTable(r, rows)}
	head, base := stacks.Load(c), stacks.Load(r.Base.Find(name))
	for _, kind := range stacks.Kinds {
		explains := slices.ContainsFunc(rows, func(row ci.Row) bool {
			isMemory := human.KindOf(row.Unit) != human.Nanoseconds && !strings.HasSuffix(row.Unit, "/s")
			return isMemory == (kind == results.AllocsProfile)
		})
		if after, before := head.Of(kind).Arm(arm), base.Of(kind).Arm(arm); explains && after != nil && before != nil {
			out.Profiles = append(out.Profiles, m.SiteDifference(ProfileTitles[kind]+", head minus base", after, before))
		}
	}
	if len(out.Profiles) == 0 {
		out.Missing = "There is no profile difference, since the two results do not both have a readable profile of this arm."
	}
	return out
}
