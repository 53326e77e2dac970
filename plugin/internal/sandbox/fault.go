package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/tetratelabs/wazero/sys"
)

var (
	// goCrash is the line that a Go guest's runtime prints when it crashes.
	goCrash = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)
	// goFrame is the file and line of a frame in the stack trace that follows it.
	goFrame = regexp.MustCompile(`(?m)^\t(\S.*\.go:\d+) `)
	// libraryFile matches the files of the Go runtime and of the SDK, as opposed to the guest's own.
	libraryFile = regexp.MustCompile(`(^|/)runtime/|/guests[^/]*/(sdk|abi)/`)
)

// Cause is the kind of a fault.
type Cause int

// The causes. CauseProtocol is a reply or a request that the host could not accept.
const (
	CauseTimeout Cause = iota
	CauseMemory
	CausePanic
	CauseExit
	CauseTrap
	CauseProtocol
	NumCauses
)

// String returns the cause's label in the scheduler's metrics.
func (c Cause) String() string {
	return [NumCauses]string{"timeout", "memory", "panic", "exit", "trap", "protocol"}[c]
}

const (
	// maxSummary caps the cause in a fault's one line.
	maxSummary = 300
	// maxQuoted caps both the cause and the guest's output in a fault's details.
	maxQuoted = 1024
)

// Fault is a failure of the guest, as opposed to a status that it has chosen to give.
type Fault struct{ summary, details string }

// Error returns one short line, since the scheduler puts it in a pod's condition and events.
func (f *Fault) Error() string { return f.summary }

// Details returns the same with the start of any stack trace, and of what the guest printed.
func (f *Fault) Details() string { return f.details }

// IsFault reports whether err is a [Fault], or follows from one.
func IsFault(err error) bool {
	_, ok := errors.AsType[*Fault](err)
	return ok
}

// Fail discards the instance, counts and logs a fault, and returns it.
func (i *Instance) Fail(during fmt.Stringer, cause error) error {
	fault := i.Report(during, cause)
	if !i.dead {
		i.fault = fault
	}
	i.Discard()
	return fault
}

// Report is [Instance.Fail] for a fault that the instance survives.
func (i *Instance) Report(during fmt.Stringer, cause error) error {
	m := i.module
	kind, what := i.explain(cause)
	heading := fmt.Sprintf("guest %q failed in %s: ", m.Name(), during)
	firstLine, _, _ := strings.Cut(what, "\n")
	fault := &Fault{summary: heading + printable(shorten(firstLine, maxSummary)), details: heading + shorten(what, maxQuoted)}
	if len(i.output) > 0 {
		fault.details += fmt.Sprintf("; it printed %q", shorten(string(i.output), maxQuoted))
	}
	if !i.dead {
		m.LastFault.Store(&fault.details)
		m.Faults.Add(1)
		m.FaultsByCause[kind].Add(1)
		m.logFault(fault, kind, shorten(cause.Error(), maxOutput), string(i.output))
	}
	return fault
}

// shorten returns at most limit bytes of text, as valid UTF-8.
func shorten(text string, limit int) string {
	return strings.ToValidUTF8(text[:min(len(text), limit)], "?")
}

// printable replaces control characters, which kubectl would pass on to a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// Fault returns the error that ended the instance, or nil if none did.
func (i *Instance) Fault() error { return i.fault }

func (i *Instance) explain(cause error) (Cause, string) {
	output := string(i.output)
	var exit *sys.ExitError
	switch crash := goCrash.FindString(output); {
	case errors.Is(cause, errTimeout):
		return CauseTimeout, fmt.Sprintf("it ran for longer than callTimeout, %s", i.module.config.CallTimeout)
	case i.share.refused:
		return CauseMemory, fmt.Sprintf("its instances together ran out of memory; maxTotalMemoryMiB is %d", i.module.config.MaxTotalMemoryMiB)
	case strings.Contains(output, "out of memory"):
		return CauseMemory, fmt.Sprintf("it ran out of memory; maxMemoryMiB is %d", i.module.config.MaxMemoryMiB)
	case crash != "": // It says more than the trap that follows it.
		for _, frame := range goFrame.FindAllStringSubmatch(output, -1) {
			if !libraryFile.MatchString(frame[1]) {
				return CausePanic, shorten(crash, maxSummary/2) + ", at " + frame[1]
			}
		}
		return CausePanic, crash
	case errors.As(cause, &exit):
		return CauseExit, fmt.Sprintf("it exited with code %d", exit.ExitCode())
	case strings.HasPrefix(cause.Error(), "wasm error: "), cause.Error() == "stack overflow":
		return CauseTrap, cause.Error()
	}
	return CauseProtocol, strings.Replace(cause.Error(), " (recovered by wazero)", "", 1)
}
