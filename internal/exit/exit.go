// Package exit ties errors to schedbench's exit codes.
package exit

import "errors"

// Code is an exit code.
type Code int

// The exit codes.
const (
	// OK is success; for the gate, nothing regressed.
	OK Code = 0
	// Failed is a regression, a vanished benchmark, arms that disagree or a failed measurement.
	Failed Code = 1
	// Usage is wrong usage or unreadable input. Nothing was measured or judged.
	Usage Code = 2
	// Inconclusive is for data that could not have shown a regression, or a disagreement.
	Inconclusive Code = 3
)

type codedError struct {
	error
	code Code
}

func (e codedError) Unwrap() error { return e.error }

func (e codedError) Is(target error) bool { return e.code == Failed && target == ErrFailed }

// ErrFailed is what every error with the code [Failed] is, to [errors.Is].
var ErrFailed = errors.New("the measurement failed")

// With gives err an exit code. It returns nil for a nil err.
func With(code Code, err error) error {
	if err == nil {
		return nil
	}
	return codedError{err, code}
}

// CodeOf returns the code that err was given. An error without one is [Usage],
// like those of the flag parser.
func CodeOf(err error) Code {
	if err == nil {
		return OK
	}
	if coded, ok := errors.AsType[codedError](err); ok {
		return coded.code
	}
	return Usage
}
