// Package verdict is the gate's answer, and the formats in which it is written.
// Package judge makes a [Verdict]; the commands gate and report print it.
package verdict

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
)

// Verdict is the gate's answer.
type Verdict struct {
	// Base and Head say what was compared.
	Base, Head string
	// Command, if set, is the command line that reproduces the verdict.
	Command []string
	// Identical is set if both sides were built to the same bytes, so that they passed without being measured.
	Identical bool
	// Rows are worst first, the judged before those that inform.
	Rows []Row
	// Failures are measurements that failed or could not be read. Any fails the gate.
	Failures []string
	// Unmeasured says what the gate had no time for. Any keeps it from passing.
	Unmeasured []string
	// Warnings do not change the outcome. They include what the measurement could not see.
	Warnings []string
	// Grown lists, where rows regressed and both sides have profiles, the functions that cost more.
	Grown []Growth
	// Paired is set if the two sides were measured in the same rounds.
	Paired bool
}

// ExitCode is 1 for a regression, a drift, a broken budget, a vanished benchmark or a
// failure; else 3 if a regression could have gone unseen; else 0.
func (v *Verdict) ExitCode() exit.Code {
	has := func(code exit.Code) bool {
		return slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Code() == code })
	}
	switch {
	case len(v.Failures) > 0 || has(exit.Failed):
		return exit.Failed
	case has(exit.Inconclusive) || v.judgedNothing() || len(v.Unmeasured) > 0:
		return exit.Inconclusive
	}
	return exit.OK
}

// Err returns the Failures as an error with the code [exit.Failed], or nil if there are none.
func (v *Verdict) Err() error {
	if len(v.Failures) == 0 {
		return nil
	}
	return exit.With(exit.Failed, errors.New(strings.Join(v.Failures, "\n")))
}

const nothingJudged = "no row was judged; measure the same benchmarks of the cycle or scheduler tier on both sides, or give a --policy that judges these rows"

func (v *Verdict) judgedNothing() bool {
	return !v.Identical && len(v.Failures) == 0 && !slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Judged })
}

// outcome is the exit code in a word.
func (v *Verdict) outcome() string {
	switch v.ExitCode() {
	case exit.OK:
		return "pass"
	case exit.Inconclusive:
		return "inconclusive"
	}
	return "fail"
}

// Summary is the verdict in one line, such as "FAIL: 1 regressed, 5 unchanged; 3 not judged".
func (v *Verdict) Summary() string {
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
	for _, status := range statuses {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[status], status))
		}
	}
	if len(v.Unmeasured) > 0 {
		parts = append(parts, "not everything was measured")
	}
	text := strings.Join(parts, ", ")
	if v.judgedNothing() {
		text = nothingJudged
	} else if informing > 0 {
		text += fmt.Sprintf("; %d not judged", informing)
	}
	return strings.ToUpper(v.outcome()) + ": " + text
}
