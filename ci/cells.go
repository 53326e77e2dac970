package ci

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/perf/benchunit"

	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/results"
)

// figureHeadings name what [Row.figures] returns.
var figureHeadings = []string{"base", "head", "change", "p", "n", "detects"}

const legend = "× is overhead over the reference arm in the same round. p is before the correction for the number of rows.\n" +
	"\"detects\" is the smallest change that would have failed the row. A status in brackets is not judged.\n"

// label is the status as a table shows it.
func (r Row) label() string {
	if !r.Judged {
		return "(" + string(r.Status) + ")"
	}
	return string(r.Status)
}

// shownNote spares a table the advice on rows that do not count.
func (r Row) shownNote() string {
	if !r.Judged {
		return ""
	}
	return r.Note
}

func (r Row) title() string { return tty.Line(string(r.Name) + " " + r.Unit) }

func (r Row) figures() []string {
	value := func(e results.Estimate) string {
		switch {
		case e.N == 0:
			return "-"
		case r.Reference != "":
			return times(e.Center)
		}
		return scaled(e.Center, r.Unit)
	}
	if !r.compared() {
		return []string{value(r.Base), value(r.Head), "-", "-", strconv.Itoa(r.Base.N + r.Head.N), "-"}
	}
	n := strconv.Itoa(r.Base.N)
	if r.Head.N != r.Base.N {
		n += "+" + strconv.Itoa(r.Head.N)
	}
	detects := percent(r.Detectable)
	switch {
	case r.Base.Center == 0 && r.detectableBytes > 0 && !math.IsInf(r.detectableBytes, 0):
		detects = fmt.Sprintf("%.0fB", r.detectableBytes)
	case r.Base.Center == 0 && r.Status != Inconclusive:
		detects = "any"
	case math.IsInf(r.Detectable, 0):
		detects = "none"
	}
	return []string{value(r.Base), value(r.Head), signedPercent(r.Change), fmt.Sprintf("%.3f", r.P), n, detects}
}

// tableRows leaves out the extension points that neither count nor changed,
// which would outnumber all other rows. The caption says how to read the rest.
func (v *Verdict) tableRows() (rows []Row, caption string) {
	for _, r := range v.Rows {
		if r.Judged || r.Name.Get("point") == "" || r.Status != Unchanged && r.Status != Inconclusive {
			rows = append(rows, r)
		}
	}
	caption = "Medians; " + legend
	if slices.ContainsFunc(rows, func(r Row) bool { return r.Mean }) {
		caption = "Means, but medians for percentiles and for the points within a pod's time.\n" + legend
	}
	if v.paired {
		caption += "Both sides ran in every round, and are compared round by round.\n"
	}
	if n := len(v.Rows) - len(rows); n > 0 {
		caption += fmt.Sprintf("Rows of extension points that show no change (%d) are only in --format json.\n", n)
	}
	return rows, caption
}

// scaled writes a value as benchstat does, but with the "s" of a time: "1.013µs", "4.000Ki".
func scaled(v float64, unit string) string {
	tidyValue, tidyUnit := benchunit.Tidy(v, unit)
	switch {
	case math.Abs(v) >= 1e15:
		return strconv.FormatFloat(v, 'g', 4, 64)
	case tidyUnit != unit && strings.Contains(tidyUnit, "sec"):
		return benchunit.Scale(tidyValue, benchunit.Decimal) + "s"
	case math.Abs(v) < 1000:
		return strconv.FormatFloat(v, 'g', 4, 64)
	}
	return benchunit.Scale(v, benchunit.ClassOf(unit))
}

// quantity writes a value in its unit as a policy would give it.
func quantity(v float64, unit string) string { return strconv.FormatFloat(v, 'g', 7, 64) + " " + unit }

func times(ratio float64) string { return fmt.Sprintf("%#.4g×", ratio) }

func percent(fraction float64) string {
	return strings.TrimSuffix(fmt.Sprintf("%.1f", 100*fraction), ".0") + "%"
}

func signedPercent(fraction float64) string {
	if math.IsInf(fraction, 0) {
		return "from 0"
	}
	return fmt.Sprintf("%+.2f%%", 100*fraction)
}
