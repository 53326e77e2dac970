package supervise

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"

	"github.com/schedbench/schedbench/perf/internal/job"
)

// A child's descriptors for talking to the worker that started it.
const (
	childInFD = eventsFD + 1 + iota
	childOutFD
)

// events is this worker's pipe to the supervisor.
var events *os.File

// Child is a second worker, which a worker has started. It is in the same
// process group, writes to the same log, and reports to the same supervisor.
type Child struct {
	*os.Process
	// In and Out are pipes, whose other ends the child gets from [ParentPipes].
	In, Out *os.File
}

// StartChild has a new process do j, with [job.Job.Child] set. Only a worker may call it.
func StartChild(j job.Job) (*Child, error) {
	childIn, in, inErr := os.Pipe()
	out, childOut, outErr := os.Pipe()
	cmd := exec.Command(os.Args[0])
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.ExtraFiles = []*os.File{events, childIn, childOut}
	stdin, stdinErr := cmd.StdinPipe()
	err := errors.Join(inErr, outErr, stdinErr)
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	j.Child = true
	return &Child{cmd.Process, in, out}, errors.Join(childIn.Close(), childOut.Close(), json.NewEncoder(stdin).Encode(j), stdin.Close())
}

// ParentPipes returns, in a child, the other ends of [Child.In] and [Child.Out].
func ParentPipes() (in, out *os.File) {
	return os.NewFile(childInFD, "commands"), os.NewFile(childOutFD, "replies")
}
