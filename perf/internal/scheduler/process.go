package scheduler

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/supervise"
)

// slowReply is how long an arm may take to reply before the supervisor is told whom it is waiting for.
const slowReply = time.Second

// process is the coordinator's handle on an arm. The process is stopped except within [process.do].
type process struct {
	arm      string
	child    *supervise.Child
	commands *gob.Encoder
	replies  *gob.Decoder
	reporter *job.Reporter
	// startup is the time from building its scheduler to the first binding.
	startup time.Duration
}

func startProcess(j job.Job, spec arm.Spec, reporter *job.Reporter) (*process, error) {
	j.Arms = []arm.Spec{spec}
	child, err := supervise.StartChild(j)
	if err != nil {
		return nil, fmt.Errorf("starting the process of arm %s: %w", spec.Name, err)
	}
	return &process{arm: spec.Name, child: child, commands: gob.NewEncoder(child.In), replies: gob.NewDecoder(child.Out), reporter: reporter}, nil
}

func (p *process) pid() int { return p.child.Pid }

// do lets the arm run for one command.
func (p *process) do(c command, note string) (*reply, error) {
	if err := p.child.Signal(syscall.SIGCONT); err != nil {
		return nil, err
	}
	if err := p.commands.Encode(c); err != nil {
		return nil, p.died(note)
	}
	return p.await(note)
}

// await returns the arm's next reply, once all its threads have stopped.
func (p *process) await(note string) (*reply, error) {
	slow := time.AfterFunc(slowReply, func() { p.reporter.Send(job.Event{Arm: p.arm, Note: note}) })
	defer slow.Stop()
	var got reply
	if err := p.replies.Decode(&got); err != nil {
		return nil, p.died(note)
	}
	if err := p.child.Signal(syscall.SIGSTOP); err != nil {
		return nil, err
	}
	if status := p.wait(syscall.WUNTRACED); !status.Stopped() {
		return nil, &death{p.arm, note, status}
	}
	return &got, nil
}

func (p *process) wait(options int) (status syscall.WaitStatus) {
	for {
		if _, err := syscall.Wait4(p.pid(), &status, options, nil); !errors.Is(err, syscall.EINTR) {
			return status
		}
	}
}

func (p *process) died(note string) error { return &death{p.arm, note, p.wait(0)} }

func (p *process) kill() { _ = p.child.Kill() } // It may be gone already.

// death is the end of an arm's process.
type death struct {
	arm, note string
	status    syscall.WaitStatus
}

func (d *death) Error() string { return "the process of arm " + d.arm + " ended while " + d.note }

// follow ends the coordinator as the arm ended. The supervisor then gives the
// cause from their common log, as for any worker. An arm that found a fault
// itself has told the supervisor already.
func (d *death) follow(reporter *job.Reporter) {
	reporter.Step(d.arm, d.note)
	if d.status.Signaled() && d.status.Signal() == syscall.SIGKILL {
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL) // If that fails, the exit below serves.
	}
	os.Exit(max(d.status.ExitStatus(), 1))
}
