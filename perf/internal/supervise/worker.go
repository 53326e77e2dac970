package supervise

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
)

const (
	checkInterval = 250 * time.Millisecond
	// dumpTime is how long a stalled worker gets to write its stacks to the log.
	dumpTime = time.Second
)

// worker is a running worker process.
type worker struct {
	cmd     *exec.Cmd
	stdin   io.WriteCloser
	logPath string
	// exited is closed when the process has ended, and events when it and its children have no more to say.
	events chan job.Event
	exited chan struct{}
	// children are the processes that it has said it started.
	children []int
}

func follow(cmd *exec.Cmd, stdin io.WriteCloser, pipe *os.File, logPath string) *worker {
	w := &worker{cmd: cmd, stdin: stdin, logPath: logPath, events: make(chan job.Event), exited: make(chan struct{})}
	go func() {
		for decoder := json.NewDecoder(pipe); ; {
			var e job.Event
			if decoder.Decode(&e) != nil {
				break
			}
			w.events <- e
		}
		close(w.events)
		_ = pipe.Close()
	}()
	go func() {
		_ = cmd.Wait() // ProcessState tells how it ended.
		// Its children would keep the pipe open.
		killGroup(cmd.Process.Pid)
		close(w.exited)
	}()
	return w
}

// await returns the worker's result, or why there is none.
func (w *worker) await(ctx context.Context, limits Limits) (*job.Result, error) {
	ticker := time.NewTicker(checkInterval)
	defer ticker.Stop()
	last := job.Event{Note: "starting"}
	fail := func(format string, args ...any) error {
		return &job.Failure{Arm: last.Arm, Cause: fmt.Sprintf(format, args...)}
	}
	// Idle time is counted in ticks, so that a suspended supervisor blames nobody.
	var idle time.Duration
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case e, ok := <-w.events:
			switch {
			case !ok:
				if len(w.children) > 0 {
					last.Arm = "" // The arms have processes of their own.
				}
				return nil, fail("the worker %s while %s", w.death(), last.Note)
			case e.ChildEnded != nil:
				return nil, &job.Failure{Arm: e.Arm, Cause: fmt.Sprintf("its process %s while %s", w.describe(*e.ChildEnded), e.Note)}
			case e.Result != nil && e.Result.Failure != nil:
				return nil, e.Result.Failure
			case e.Result != nil:
				return e.Result, nil
			case e.Moved:
				idle = 0
			}
			last = e
			if e.Children != nil {
				w.children = e.Children
			}
			if e.Slow != nil && limits.Slow != nil {
				if err := limits.Slow(*e.Slow); err != nil {
					return nil, err
				}
			}
		case <-ticker.C:
			if held := w.resident(); limits.Memory > 0 && held > limits.Memory {
				return nil, fail("the worker ran out of memory while %s: it held %d MiB, and --memory-limit is %d MiB",
					last.Note, held>>20, limits.Memory>>20)
			}
			idle += checkInterval
			if idle >= limits.Stall {
				w.dumpStacks()
				return nil, fail("the worker made no progress for %s while %s; if it was only slow, raise --stall-timeout", limits.Stall, last.Note)
			}
		}
	}
}

// resident is the memory that the worker and its children hold.
func (w *worker) resident() (bytes uint64) {
	for _, pid := range append(w.children, w.cmd.Process.Pid) {
		bytes += machine.Resident(pid)
	}
	return bytes
}

func (w *worker) dumpStacks() {
	for _, pid := range w.children {
		_ = syscall.Kill(pid, syscall.SIGQUIT) // Only the one that runs will answer.
	}
	if w.cmd.Process.Signal(syscall.SIGQUIT) == nil {
		select {
		case <-w.exited:
		case <-time.After(dumpTime):
		}
	}
}

// end kills what is left of the worker's process group, and waits for the worker.
func (w *worker) end() {
	killGroup(w.cmd.Process.Pid)
	for range w.events {
		// Its last words are of no interest.
	}
	<-w.exited
}

// lastWords matches the line in which Go's runtime, klog or scheduler_perf says why it gives up.
var lastWords = regexp.MustCompile(`(?m)^(?:panic|fatal error|SIG[A-Z]+): .*|^F\d{4} .*|FATAL ERROR: (?:<\n\s*)?.*`)

var spaces = regexp.MustCompile(`\s+`)

// death describes the end of a worker that gave no result.
func (w *worker) death() string {
	select {
	case <-w.exited:
	case <-time.After(dumpTime):
		return "stopped reporting"
	}
	return w.describe(w.cmd.ProcessState.Sys().(syscall.WaitStatus))
}

// describe says how the worker, or one of its children, has ended. They write to one log.
func (w *worker) describe(status syscall.WaitStatus) string {
	switch {
	case status.Signaled() && status.Signal() == syscall.SIGKILL:
		return "was killed, perhaps for lack of memory,"
	case status.Signaled():
		return fmt.Sprintf("was ended by the signal %s (%s)", unix.SignalName(status.Signal()), status.Signal())
	}
	cause := fmt.Sprint("exit status ", status.ExitStatus())
	if log, err := os.ReadFile(w.logPath); err == nil {
		if words := lastWords.Find(log); words != nil {
			cause = fmt.Sprintf("%.500s", spaces.ReplaceAll(words, []byte(" ")))
		}
	}
	return "crashed (" + cause + ")"
}
