package verdict

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Tally is the outcome with a count of the rows, such as "FAIL: 1 regressed, 5 unchanged; 3 not judged".
func (v *Verdict) Tally() string {
	word := strings.ToUpper(v.outcome())
	if v.excused() {
		word = "ACCEPTED"
	}
	if v.judgedNothing() {
		return word + ": " + nothingJudged
	}
	counts := map[Status]int{}
	informing := 0
	for _, r := range v.Rows {
		if r.Judged {
			counts[r.Status]++
		} else {
			informing++
		}
	}
	var parts []string
	if v.Identical {
		parts = append(parts, "both sides build to the same bytes, so nothing was measured")
	}
	if len(v.Failures) > 0 {
		parts = append(parts, "a measurement failed")
	}
	if len(v.Disagreements) > 0 {
		parts = append(parts, "the answers differ")
	}
	for _, status := range statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(v.Unmeasured) > 0 {
		parts = append(parts, "something could not be judged")
	}
	text := word + ": " + strings.Join(parts, ", ")
	if informing > 0 {
		text += fmt.Sprintf("; %d not judged", informing)
	}
	return text
}

// Summary is the verdict in one line: the [Verdict.Tally], the worst row, what the change costs
// the whole scheduler and, for a pass, the largest slowdowns that the data leave possible.
func (v *Verdict) Summary() string {
	sentences := []string{v.Tally(), v.worstRow(), v.schedulerCost(), v.notRuledOutSentence()}
	if v.Accepted != "" {
		sentences = append(sentences, fmt.Sprintf("Reason to accept: %.200s", v.Accepted))
	}
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), ". ")
}

// worstRow describes the row that decides the outcome, with the function that grew, or returns "".
func (v *Verdict) worstRow() string {
	if len(v.Rows) == 0 || v.Rows[0].Code() == exit.OK {
		return ""
	}
	r := v.Rows[0]
	text := fmt.Sprintf("Worst: %.200s", r.inWords())
	if r.Status != Regressed {
		return text + ", " + string(r.Status)
	}
	text += fmt.Sprintf(", from %s to %s", r.side(r.Base).Text, r.side(r.Head).Text)
	if !math.IsInf(r.Change, 0) {
		text += " (" + human.Change(r.Change) + ")"
	}
	if len(v.Grown) > 0 {
		text += fmt.Sprintf("; it grew in %.200s", v.Grown[0].function(path.Base))
	}
	return text
}

// inWords names one of schedbench's rows as a sentence would, and any other by its title.
func (r Row) inWords() string {
	if !r.Ours() {
		return r.Title()
	}
	what := strings.ToLower(results.MetricOf(r.Row).Label)
	if r.Point != "" {
		what = r.Point + " " + r.Unit
	}
	return what + " of " + r.subject()
}

// subject names what one of schedbench's rows measured, as in "NodeNumber on basic".
func (r Row) subject() string {
	plugin := r.Comparison.Plugin
	if r.Arm != results.ArmWasm && r.Arm != "" {
		plugin += " (" + r.Arm + ")"
	}
	return plugin + " on " + r.Comparison.Workload
}

// schedulerCost gives the change in a pod's time in the scheduler tier: the worst that regressed, or else the sharpest.
func (v *Verdict) schedulerCost() string {
	var chosen *Row
	for i, r := range v.Rows {
		if !r.Judged || !r.Compared() || slowdownOf(r) != ofScheduler {
			continue
		}
		if chosen == nil || chosen.Status != Regressed && r.Threshold < chosen.Threshold {
			chosen = &v.Rows[i]
		}
	}
	if chosen == nil {
		return ""
	}
	change := stats.Estimate{Center: chosen.Change, Lo: chosen.Interval[0], Hi: chosen.Interval[1]}
	return fmt.Sprintf("The whole scheduler's time: %s, with %.120s", human.Fraction.Difference(change), chosen.subject())
}

// slowdown is a kind of time, in the words that follow the size of a slowdown.
type slowdown string

// The kinds of slowdown that a pass gives a bound for.
const (
	ofScheduler slowdown = " in the whole scheduler"
	ofSerial    slowdown = " in its serial time"
	ofPlugin    slowdown = " in the plugin's own calls"
	ofOther     slowdown = " in a benchmark"
)

// slowdownOf returns the kind of a row, or "" if it is not a time or a rate.
func slowdownOf(r Row) slowdown {
	switch {
	case !r.Ours() && !results.MetricOf(r.Row).Count:
		return ofOther
	case !r.IsPodTime():
		return ""
	case r.Comparison.Tier == results.Cycle:
		return ofPlugin
	case r.Unit == results.UnitSerialPerPod:
		return ofSerial
	}
	return ofScheduler
}

// notRuledOut returns the largest slowdown of a kind that a judged row's interval holds. ok is false if there is no such row.
func (v *Verdict) notRuledOut(kind slowdown) (largest float64, ok bool) {
	for _, r := range v.Rows {
		if !r.Judged || !r.Compared() || slowdownOf(r) != kind {
			continue
		}
		worst := r.Interval[1]
		if r.HigherIsBetter {
			worst = -r.Interval[0]
		}
		if !math.IsNaN(worst) {
			largest = max(largest, worst)
			ok = true
		}
	}
	return largest, ok
}

func (v *Verdict) notRuledOutSentence() string {
	if v.ownCode() != exit.OK {
		return ""
	}
	var bounds []string
	for _, kind := range []slowdown{ofScheduler, ofSerial, ofPlugin, ofOther} {
		if largest, ok := v.notRuledOut(kind); ok {
			bounds = append(bounds, human.Fraction.Format(largest)+string(kind))
		}
	}
	if len(bounds) == 0 {
		return ""
	}
	return "Not ruled out: a slowdown of " + human.And(bounds)
}
