package scheduler

import (
	"encoding/gob"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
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
	// watched is set from [process.watchInterference] on, and cpus are then those that it is pinned to, if any.
	watched bool
	cpus    []int
	// runDelay is the kernel's figure at the end of the last command.
	runDelay time.Duration
}

func startProcess(j job.Job, spec arm.Spec, reporter *job.Reporter) (*process, error) {
	j.Arms = []arm.Spec{spec}
	j.Gangs = nil // Only the coordinator needs them.
	child, err := supervise.StartChild(j)
	if err != nil {
		return nil, fmt.Errorf("starting the process of arm %s: %w", spec.Name, err)
	}
	return &process{arm: spec.Name, child: child, commands: gob.NewEncoder(child.In), replies: gob.NewDecoder(child.Out), reporter: reporter}, nil
}

func (p *process) pid() int { return p.child.Pid }

// watchInterference has the replies to later commands say for how long the process waited for a core.
func (p *process) watchInterference(cpus []int) {
	p.watched = true
	p.cpus = cpus
	p.runDelay = machine.RunDelay(p.pid())
}

// do lets the arm run for one command.
func (p *process) do(c command, note string) (*reply, error) {
	if !p.watched {
		return p.exchange(c, note)
	}
	stolen := machine.Stolen(p.cpus)
	paused := awake.Paused()
	got, err := p.exchange(c, note)
	if err != nil {
		return nil, err
	}
	runDelay := machine.RunDelay(p.pid())
	got.interference.waited = runDelay - p.runDelay + machine.Stolen(p.cpus) - stolen
	got.interference.stopped = got.interference.stopped || awake.Paused() > paused
	p.runDelay = runDelay
	return got, nil
}

func (p *process) exchange(c command, note string) (*reply, error) {
	if err := p.child.Signal(syscall.SIGCONT); err != nil {
		return nil, err
	}
	// This takes the kernel's notice of that signal, so that another one can be told from it.
	if _, err := p.continued(note); err != nil {
		return nil, err
	}
	if err := p.commands.Encode(c); err != nil {
		return nil, p.died(note)
	}
	got, err := p.await(note)
	if err == nil && got.Stuck != "" {
		return nil, &stuckArm{job.Failure{Arm: p.arm, Cause: got.Stuck}}
	}
	return got, err
}

// stuckArm is an arm in which a pod was not bound. It may be waiting for pods that it was not given.
type stuckArm struct{ failure job.Failure }

func (s *stuckArm) Error() string { return s.failure.Error() }
func (s *stuckArm) Unwrap() error { return &s.failure }

// await returns the arm's next reply, once all its threads have stopped.
func (p *process) await(note string) (*reply, error) {
	got, err := p.read(note)
	if err != nil {
		return nil, p.died(note)
	}
	if got.interference.stopped, err = p.continued(note); err != nil {
		return nil, err
	}
	return got, p.stop(note)
}

// read waits for a reply, and meanwhile tells the supervisor whom it is waiting for.
func (p *process) read(note string) (*reply, error) {
	done := make(chan struct{})
	defer close(done)
	slow := time.AfterFunc(slowReply, func() {
		for {
			p.reporter.Send(job.Event{Arm: p.arm, Note: note})
			select {
			case <-done:
				return
			case <-time.After(slowReply):
			}
		}
	})
	defer slow.Stop()
	var got reply
	return &got, p.replies.Decode(&got)
}

// continued reports whether the process has gone on from a stop since it was last asked.
func (p *process) continued(note string) (bool, error) {
	status, changed := p.wait(syscall.WCONTINUED | syscall.WNOHANG)
	if changed && ended(status) {
		return false, &death{p.arm, note, status}
	}
	return changed, nil
}

// stop stops the process, and does so again if somebody else lets it go on at that moment.
func (p *process) stop(note string) error {
	for {
		if err := p.child.Signal(syscall.SIGSTOP); err != nil {
			return err
		}
		status, _ := p.wait(syscall.WUNTRACED | syscall.WCONTINUED)
		if ended(status) {
			return &death{p.arm, note, status}
		}
		if stopped(status) {
			return nil
		}
	}
}

// wait is wait4. changed is false if WNOHANG found nothing to report.
func (p *process) wait(options int) (status syscall.WaitStatus, changed bool) {
	for {
		pid, err := syscall.Wait4(p.pid(), &status, options, nil)
		if !errors.Is(err, syscall.EINTR) {
			return status, pid != 0
		}
	}
}

func ended(status syscall.WaitStatus) bool { return status.Exited() || status.Signaled() }

// stopped is status.Stopped, which on macOS mistakes a stop by SIGSTOP for a continuation.
func stopped(status syscall.WaitStatus) bool {
	const stopMark = 0x7f
	return status&0xff == stopMark && syscall.Signal(status>>8) != syscall.SIGCONT
}

func (p *process) died(note string) error {
	status, _ := p.wait(0)
	return &death{p.arm, note, status}
}

// kill ends the process, and waits until it has let go of its core and its memory.
func (p *process) kill() {
	if p.child.Kill() == nil { // It may be gone already.
		p.wait(0)
	}
}

// death is the end of an arm's process.
type death struct {
	arm, note string
	status    syscall.WaitStatus
}

func (d *death) Error() string { return "the process of arm " + d.arm + " ended while " + d.note }

// report has the supervisor give the cause, from the log that all the processes share.
// An arm that found a fault itself has told the supervisor already.
func (d *death) report(reporter *job.Reporter) {
	reporter.Send(job.Event{Arm: d.arm, Note: d.note, ChildEnded: &d.status})
}
