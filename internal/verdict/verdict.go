// Package verdict is the gate's answer, and the formats in which it is written.
// Package judge makes a [Verdict]; the commands gate and report print it.
package verdict

import (
	"errors"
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
	// Disagreements say how the head answers otherwise than the base. Any fails the gate.
	Disagreements []string
	// Unmeasured says what should have been judged and was not, and why. Any keeps the gate from passing.
	Unmeasured []string
	// Warnings do not change the outcome. They include what the measurement could not see.
	Warnings []string
	// Grown lists, where rows regressed and both sides have profiles, the functions that cost more.
	Grown []Growth
	// Paired is set if the two sides were measured in the same rounds.
	Paired bool
	// Accepted, if set, is the user's reason for letting the change through, whatever it does but fail.
	Accepted string
}

// ExitCode is 1 for a regression, a drift, a broken budget, a vanished benchmark, other answers or a
// failure; else 3 if a regression could have gone unseen; else 0. A change that is Accepted has 1 for a failure alone.
func (v *Verdict) ExitCode() exit.Code {
	if v.excused() {
		return exit.OK
	}
	return v.ownCode()
}

// excused reports whether the gate passes only because the change is accepted.
func (v *Verdict) excused() bool {
	return v.Accepted != "" && len(v.Failures) == 0 && v.ownCode() != exit.OK
}

// ownCode is the exit code if the change were not accepted.
func (v *Verdict) ownCode() exit.Code {
	has := func(code exit.Code) bool {
		return slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Code() == code })
	}
	switch {
	case len(v.Failures)+len(v.Disagreements) > 0 || has(exit.Failed):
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
	return !v.Identical && len(v.Failures)+len(v.Disagreements) == 0 && !slices.ContainsFunc(v.Rows, func(r Row) bool { return r.Judged })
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
