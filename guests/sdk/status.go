package sdk

import "time"

// Code is the kind of a [Status], with the scheduling framework's meaning.
type Code uint32

// The codes.
const (
	Success                      Code = 0
	Error                        Code = 1
	Unschedulable                Code = 2
	UnschedulableAndUnresolvable Code = 3
	Wait                         Code = 4
	Skip                         Code = 5
	Pending                      Code = 6
)

// Status is a plugin's answer; nil is success. It never changes, so one kept in
// a variable can be returned for every node.
type Status struct {
	code    Code
	reasons []string
	// delay is that of [AskAgain], and otherwise 0.
	delay time.Duration
}

// NewStatus returns a status, which can be an equal one that it has returned before.
func NewStatus(code Code, reasons ...string) *Status { return newStatus(code, reasons) }

// AsStatus returns an [Error] status with err's text, or nil for nil.
func AsStatus(err error) *Status {
	if err == nil {
		return nil
	}
	return NewStatus(Error, err.Error())
}

// AskAgain is how PreBind and Bind wait. The scheduler goes on with other pods, and calls the method
// again after the delay, with the same state, for up to 15 minutes in all. Sleeping in a method would
// stop every pod. The status has the code [Wait], and is only that at other extension points.
func AskAgain(delay time.Duration) *Status { return &Status{code: Wait, delay: max(delay, 1)} }

// Delay returns the delay of a status from [AskAgain], and 0 for any other.
func (s *Status) Delay() time.Duration {
	if s == nil {
		return 0
	}
	return s.delay
}

// Code returns the status's code.
func (s *Status) Code() Code {
	if s == nil {
		return Success
	}
	return s.code
}

// IsSuccess reports whether the code is [Success].
func (s *Status) IsSuccess() bool { return s.Code() == Success }

// Reasons returns the status's reasons.
func (s *Status) Reasons() []string {
	if s == nil {
		return nil
	}
	return s.reasons
}
