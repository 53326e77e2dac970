// Package supervise runs jobs in worker processes, and sees to it that no
// process and no temporary file outlives them, however they or the supervisor end.
package supervise

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/schedbench/schedbench/internal/socketdir"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
)

// roleVariable tells the binary what it was started as.
const roleVariable = "SCHEDBENCH_ROLE"

const (
	workerRole  = "worker"
	janitorRole = "janitor"
)

// eventsFD is the worker's descriptor for events: the first after standard error.
const eventsFD = 3

// Serve does the work of a worker or janitor if the process was started
// as one, and then exits. Otherwise it returns at once.
func Serve(work func(job.Job, *job.Reporter) (*job.Result, error)) {
	switch os.Getenv(roleVariable) {
	case janitorRole:
		sweepAfter(os.Stdin, os.Args[1])
		os.Exit(0)
	case workerRole:
		syscall.CloseOnExec(eventsFD)
		events = os.NewFile(eventsFD, "events")
		reporter := job.NewReporter(events)
		var j job.Job
		if err := json.NewDecoder(os.Stdin).Decode(&j); err != nil {
			reporter.Exit(nil, fmt.Errorf("reading the job: %w", err))
		}
		reporter.Exit(work(j, reporter))
	}
}

// Limits are what a worker may use before it is ended.
type Limits struct {
	// Stall is how long its work may go without advancing.
	Stall time.Duration
	// Memory is in bytes of resident memory, or 0 for no limit.
	Memory uint64
	// Slow, if set, is told of an arm that is slow. An error ends the worker.
	Slow func(job.Slow) error
}

// Supervisor runs one job at a time.
type Supervisor struct {
	scratch, executable string
	janitor             *janitor
	jobs                int
}

// Start makes the scratch folder and starts the janitor.
func Start() (*Supervisor, error) {
	self, err := machine.Executable()
	if err != nil {
		return nil, err
	}
	scratch, err := socketdir.Make()
	if err != nil {
		return nil, err
	}
	// The link gives the processes a name that users recognise in ps.
	s := &Supervisor{scratch: scratch, executable: filepath.Join(scratch, "schedbench")}
	if err = os.Symlink(self, s.executable); err == nil {
		s.janitor, err = startJanitor(s.executable, scratch)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting a worker: %w", err), os.RemoveAll(scratch))
	}
	return s, nil
}

// Close removes the scratch folder and ends the janitor.
func (s *Supervisor) Close() error { return errors.Join(s.janitor.dismiss(), removeAll(s.scratch)) }

// Run has a new worker do j, with its output in the file at logPath, or
// nowhere lasting if that is empty. A job that failed gives a [*job.Failure];
// any other error is the supervisor's own, or ctx's.
func (s *Supervisor) Run(ctx context.Context, j job.Job, logPath string, limits Limits) (result *job.Result, err error) {
	s.jobs++
	dir := filepath.Join(s.scratch, fmt.Sprint(s.jobs))
	defer func() { err = errors.Join(err, removeAll(dir)) }()
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	if logPath == "" {
		logPath = filepath.Join(dir, "log")
	}
	w, err := s.startWorker([]string{"TMPDIR=" + dir, roleVariable + "=" + workerRole}, logPath)
	if err != nil {
		return nil, fmt.Errorf("starting a worker: %w", err)
	}
	// The worker waits for its job, so it does nothing that the janitor could miss.
	if err := s.janitor.watch(w.cmd.Process.Pid); err != nil {
		w.end()
		return nil, err
	}
	// A worker that dies before it has read the job is reported by its exit.
	go func() {
		_ = json.NewEncoder(w.stdin).Encode(j)
		_ = w.stdin.Close()
	}()
	result, err = w.await(ctx, limits)
	w.end()
	return result, errors.Join(err, s.janitor.watch(0))
}

func (s *Supervisor) startWorker(env []string, logPath string) (*worker, error) {
	log, err := os.Create(logPath)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // The worker has its own descriptor.
	pipe, eventsEnd, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer func() { _ = eventsEnd.Close() }()
	cmd := exec.Command(s.executable)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stdout = log
	cmd.Stderr = log
	cmd.ExtraFiles = []*os.File{eventsEnd}
	// In a group of its own, the worker can be ended together with its etcd,
	// and Ctrl-C reaches only the supervisor.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	var stdin io.WriteCloser
	if stdin, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, pipe.Close())
	}
	return follow(cmd, stdin, pipe, logPath), nil
}

// removeAll tries for a while, since a process that was just killed may still be writing.
func removeAll(dir string) (err error) {
	for range 40 {
		if err = os.RemoveAll(dir); err == nil {
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	return err
}
