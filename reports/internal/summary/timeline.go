package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/changepoint"
	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
)

// Timeline puts a history into words: that of a store, or that of a report's results.
type Timeline struct{ *history.History }

// Method says how the changes were found.
const Method = "Steps and drifts are found with PELT, and held against each series' own noise. Intervals are 95%. × is overhead over the reference arm."

// UnconfirmedTitle heads the series whose first or latest runs stick out.
var UnconfirmedTitle = fmt.Sprintf("Off their level in the first or latest runs; a level needs %d in a row", changepoint.MinRun)

// Label names a place by its commit, or by its number if it has none.
func (t Timeline) Label(at int) string {
	return cmp.Or(t.Commits[at].Short(), fmt.Sprint("result ", at+1))
}

// Extent says what the history covers.
func (t Timeline) Extent() string {
	if len(t.Commits) == 0 {
		return "No run is on this branch; `schedbench history add RESULT` files one."
	}
	return fmt.Sprintf("%s of %s series over %s, from %s to %s.", human.Plural(t.Runs, "run"), human.Int(len(t.Series)),
		human.Plural(len(t.Commits), "commit"), t.Label(0), t.Label(len(t.Commits)-1))
}

// Sentence counts the changes.
func (t Timeline) Sentence() string {
	const fewest = 2 * changepoint.MinRun
	worse := 0
	for _, c := range t.Changes {
		if c.Worse() {
			worse++
		}
	}
	switch {
	case len(t.Changes) > 0:
		return fmt.Sprintf("%s: %d for the worse, %d for the better.", human.Plural(len(t.Changes), "change"), worse, len(t.Changes)-worse)
	case !slices.ContainsFunc(t.Series, func(s *history.Series) bool { return len(s.Points) >= fewest }):
		return fmt.Sprintf("Too few runs to find a step or a drift, which takes %d.", fewest)
	}
	return "No step or drift stands out from the noise."
}

// Notices say what is left out or uncertain.
func (t Timeline) Notices() (notices []Notice) {
	if len(t.Damaged) > 0 {
		notices = append(notices, Notice{Severe: true, Title: "Files left out", Text: human.List(t.Damaged) + "."})
	}
	for _, warning := range t.Warnings {
		notices = append(notices, Notice{Title: "Commits", Text: warning + "."})
	}
	if len(t.Renamings) > 0 {
		notices = append(notices, Notice{Title: "Names", Text: human.List(t.Renamings) + "."})
	}
	return notices
}

// SeriesTitle names a series, as in "Cycle/arm=wasm ns/op over native".
func SeriesTitle(s *history.Series) string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s over %s", s.Name, s.Unit, s.Reference), " over ")
}

// SeriesKind is how a series' figures are written.
func SeriesKind(s *history.Series) human.Kind {
	if s.Reference != "" {
		return human.Ratio
	}
	return s.Metric.Kind
}

// ChangeWords describe a change.
type ChangeWords struct {
	// Size is as "+10.2% worse". Interval, Cause and Accepted may be empty.
	Size, Interval string
	// Levels is as "1.20× to 1.32×", and Place as "step at 0123456789".
	Levels, Place, Subject string
	// Cause is the range of commits that a step may come from.
	Cause    string
	Accepted string
}

// Describe puts a change into words.
func (t Timeline) Describe(c history.Change) ChangeWords {
	kind := SeriesKind(c.Series)
	w := ChangeWords{Size: human.Change(c.Size.Center), Levels: kind.Format(c.Before) + " to " + kind.Format(c.After),
		Place: "since " + t.Label(c.First), Subject: t.Commits[c.First].Subject}
	if math.IsInf(c.Size.Center, 0) {
		w.Size += ","
	} else if c.Size.Bounded() && human.Fraction.Signed(c.Size.Lo) != human.Fraction.Signed(c.Size.Hi) {
		w.Interval = human.Fraction.SignedInterval(c.Size)
	}
	if c.Worse() {
		w.Size += " worse"
	} else {
		w.Size += " better"
	}
	switch {
	case c.IsDrift():
		w.Place = fmt.Sprintf("drift of %s up to %s, starting at %s", human.Plural(c.Last-c.First+1, "commit"), t.Label(c.Last), t.Label(c.First))
	case !c.Unconfirmed:
		w.Place = "step at " + t.Label(c.First)
	}
	if !c.IsDrift() && c.Earliest != c.Latest {
		w.Cause = fmt.Sprintf("the cause is one of the %s from %s to %s", human.Plural(c.Latest-c.Earliest+1, "commit"), t.Label(c.Earliest), t.Label(c.Latest))
	}
	if a := c.Accepted; a != nil {
		w.Accepted = strings.TrimSuffix("accepted at "+a.Short()+": "+a.Reason, ": ")
	}
	return w
}

// Detail is all but the size, in one sentence.
func (w ChangeWords) Detail() string {
	return Clauses(w.Levels, strings.TrimSuffix(w.Place+` "`+w.Subject+`"`, ` ""`), w.Cause, w.Accepted)
}

// Headline is the size with its interval.
func (w ChangeWords) Headline() string { return strings.TrimSuffix(w.Size+" ("+w.Interval+")", " ()") }

// Clauses joins those that are not empty with semicolons.
func Clauses(clauses ...string) string {
	return strings.Join(slices.DeleteFunc(clauses, func(clause string) bool { return clause == "" }), "; ")
}

// BreakLines describe the latest changes of setting, and count the rest.
func (t Timeline) BreakLines() (lines []string) {
	const most = 10
	earlier := max(0, len(t.Breaks)-most)
	if earlier > 0 {
		lines = append(lines, human.Plural(earlier, "earlier one")+", which the JSON lists")
	}
	for _, b := range t.Breaks[earlier:] {
		lines = append(lines, fmt.Sprintf("at %s, in %s series: %s", t.Label(b.At), human.Int(b.Series), DescribeBreak(b.From, b.To)))
	}
	return lines
}

// BreaksTitle heads the [Timeline.BreakLines].
const BreaksTitle = "New segments, across which nothing is compared"

// DescribeBreak says how two settings differ.
func DescribeBreak(from, to history.Setting) string {
	var machine, compilers, workload, method string
	if from.Machine != to.Machine {
		machine = fmt.Sprintf("the machine changed from %s to %s", from.Machine, to.Machine)
	} else if from.Cores != to.Cores {
		machine = fmt.Sprintf("the cores changed from %d to %d", from.Cores, to.Cores)
	}
	if from.Compilers != to.Compilers {
		compilers = fmt.Sprintf("the compilers changed from %s to %s", cmp.Or(from.Compilers, "unknown ones"), cmp.Or(to.Compilers, "unknown ones"))
	}
	if from.Workload != to.Workload {
		workload = "the workload changed"
	}
	if from.Method != to.Method {
		method = "schedbench's method of measuring changed"
	}
	return Clauses(machine, compilers, workload, method)
}
