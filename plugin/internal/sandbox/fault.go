package sandbox

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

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

// Fail discards the instance, counts a fault, and returns the error to report.
func (i *Instance) Fail(during fmt.Stringer, cause error) error {
	kind, what := i.explain(cause)
	message := fmt.Sprintf("guest %q failed in %s: %s", i.module.Name(), during, strings.ToValidUTF8(what[:min(len(what), maxQuoted)], "?"))
	if len(i.output) > 0 {
		message += fmt.Sprintf("; it printed %q", []byte(i.output))
	}
	err := errors.New(message)
	if !i.dead {
		i.fault = err
		i.module.LastFault.Store(&message)
		i.module.Faults.Add(1)
		i.module.FaultsByCause[kind].Add(1)
	}
	i.Discard()
	return err
}

// Fault returns the error that ended the instance, or nil if none did.
func (i *Instance) Fault() error { return i.fault }

func (i *Instance) explain(cause error) (Cause, string) {
	output := string(i.output)
	var exit *sys.ExitError
	switch crash := goCrash.FindString(output); {
	case errors.Is(cause, errTimeout):
		return CauseTimeout, fmt.Sprintf("it ran for longer than callTimeout, %s", i.module.config.CallTimeout)
	case strings.Contains(output, "out of memory"):
		return CauseMemory, fmt.Sprintf("it ran out of memory; maxMemoryMiB is %d", i.module.config.MaxMemoryMiB)
	case crash != "": // It says more than the trap that follows it.
		for _, frame := range goFrame.FindAllStringSubmatch(output, -1) {
			if !libraryFile.MatchString(frame[1]) {
				return CausePanic, crash + ", at " + frame[1]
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
