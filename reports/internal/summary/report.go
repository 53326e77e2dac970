package summary

import (
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Report is the results that one report shows.
type Report struct {
	// History is oldest first, and never empty. The report is about its last.
	History []*Summary
	// Base, if set, is what that one is compared with, and Changes is the gate's verdict.
	Base    *Summary
	Changes *verdict.Verdict

	timeline *history.History
}

// Head is the result that the report is about.
func (r *Report) Head() *Summary { return r.History[len(r.History)-1] }

// All lists every result once: the base, then the history.
func (r *Report) All() []*Summary {
	if r.Base == nil || slices.Contains(r.History, r.Base) {
		return r.History
	}
	return append([]*Summary{r.Base}, r.History...)
}

// Notices are those of the head, then what limits the trust in the other results.
func (r *Report) Notices() []Notice {
	notices := slices.Clone(r.Head().Notices)
	for _, s := range r.All() {
		severe := slices.DeleteFunc(slices.Clone(s.Notices), func(n Notice) bool { return !n.Severe })
		if s != r.Head() && len(severe) > 0 {
			text := fmt.Sprintf("%s: %s. Its own report has the details.", s.Result.Path, NoticeTitles(severe))
			notices = append(notices, Notice{Title: "Another result", Text: tty.Line(text)})
		}
	}
	var changed []string
	for _, t := range r.Trends() {
		if slices.ContainsFunc(t.Points, func(p history.Point) bool { return p.Workload != t.Latest().Workload }) {
			changed = append(changed, t.Comparison.FullTitle())
		}
	}
	if len(changed) > 0 {
		text := "The results differ in the workload of " + human.List(slices.Compact(changed)) + ", so its trend is in separate segments."
		notices = append(notices, Notice{Title: "Workload changed", Text: tty.Line(text)})
	}
	if slices.ContainsFunc(r.Trends(), Trend.spansMethods) {
		text := "The results were measured by different versions of schedbench's method, so the trends are in separate segments."
		notices = append(notices, Notice{Title: "Method changed", Text: text})
	}
	return notices
}

// NoticesBySeverity parts the notices into those that go before the answer and those that follow it.
func (r *Report) NoticesBySeverity() (severe, mild []Notice) {
	for _, n := range r.Notices() {
		if n.Severe {
			severe = append(severe, n)
		} else {
			mild = append(mild, n)
		}
	}
	return severe, mild
}

// ChangeSentence gives the gate's verdict, or "" if there is no base.
func (r *Report) ChangeSentence() string {
	if r.Changes == nil {
		return ""
	}
	return tty.Line(fmt.Sprintf("Against %s, the gate says %s.", r.Base.Result.Path, r.Changes.Tally()))
}
