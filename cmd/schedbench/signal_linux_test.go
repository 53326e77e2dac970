package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/results"
)

// background is schedbench in a process and a temporary folder of its own.
type background struct {
	cmd    *exec.Cmd
	temp   string
	stderr strings.Builder
}

func start(t *testing.T, args ...string) *background {
	if testing.Short() {
		t.Skip("slow: starts and stops whole runs")
	}
	// Not t.TempDir, which is too long for etcd's socket and would not be used.
	temp, err := os.MkdirTemp("/tmp", "t")
	if err != nil {
		t.Fatal(err)
	}
	b := &background{cmd: exec.CommandContext(t.Context(), os.Args[0], args...), temp: temp}
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	// Every process that it starts inherits the marker.
	b.cmd.Env = append(os.Environ(), asCommand+"="+temp, "TMPDIR="+temp)
	b.cmd.Stderr = &b.stderr
	b.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := b.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return b
}

// processes lists the names of the living processes that stem from b.
func (b *background) processes(t *testing.T) (names []string) {
	all, err := procfs.AllProcs()
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range all {
		// A process that has just ended has neither.
		environment, _ := p.Environ()
		if args, _ := p.CmdLine(); len(args) > 0 && slices.Contains(environment, asCommand+"="+b.temp) {
			names = append(names, filepath.Base(args[0]))
		}
	}
	return names
}

// stop signals b's process group, as a terminal does, and checks that nothing is left behind.
func (b *background) stop(t *testing.T, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(-b.cmd.Process.Pid, signal); err != nil {
		t.Fatal(err)
	}
	if err := b.cmd.Wait(); signal != syscall.SIGKILL {
		if code := b.cmd.ProcessState.ExitCode(); code != int(exit.Failed) {
			t.Errorf("exit %d: %v", code, err)
		}
		contains(t, b.stderr.String(), "--resume")
	}
	eventually(t, "no process or temporary file is left", func() bool {
		files, err := os.ReadDir(b.temp)
		return err == nil && len(files) == 0 && len(b.processes(t)) == 0
	})
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

var stoppingSignals = []syscall.Signal{syscall.SIGINT, syscall.SIGKILL}

func TestEtcdAndWorkersEndWithTheSupervisor(t *testing.T) {
	for _, signal := range stoppingSignals {
		t.Run(signal.String(), func(t *testing.T) {
			out := filepath.Join(t.TempDir(), "result")
			b := start(t, "run", "--tier", "cluster", "--plugin", "NodeNumber", "--arm", "native", "--out", out)
			eventually(t, "etcd runs", func() bool { return slices.Contains(b.processes(t), "etcd") })
			b.stop(t, signal)
			if folder, err := results.OpenFolder(out); err != nil || len(folder.Run.Failures) > 0 {
				t.Errorf("the folder does not open clean: %v, %+v", err, folder)
			}
		})
	}
}

func TestResumeFinishesAStoppedRun(t *testing.T) {
	for _, signal := range stoppingSignals {
		t.Run(signal.String(), func(t *testing.T) {
			const rounds = 8
			out := filepath.Join(t.TempDir(), "result")
			b := start(t, quickRun(out, "--plugin", "NodeUnschedulable", "--rounds", "8")...)
			eventually(t, "a sample is stored", func() bool {
				folder, err := results.OpenFolder(out)
				return err == nil && len(folder.Run.Finished) > 0
			})
			b.stop(t, signal)
			before, err := results.Open(out)
			if err != nil || before.Folders[0].Run.Missing() == 0 {
				t.Fatalf("the stopped run does not open, or is whole: %v", err)
			}

			_, stderr := schedbench(t, exit.Usage, quickRun(out, "--plugin", "NodeUnschedulable", "--rounds", "9", "--resume")...)
			contains(t, stderr, "the plan", "has changed")
			schedbench(t, exit.OK, "run", "--resume", "--out", out)
			after, err := results.Open(out)
			if err != nil {
				t.Fatal(err)
			}
			for i, series := range after.Series {
				if len(series.Values) != rounds && !series.Exact || series.Values[0] != before.Series[i].Values[0] {
					t.Errorf("%s went from %v to %v", series.Name, before.Series[i].Values, series.Values)
				}
			}
		})
	}
}

func TestARunWhoseReaderIsGoneWritesItsReport(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil || r.Close() != nil {
		t.Fatal(err)
	}
	defer func() { _ = w.Close() }()
	out := filepath.Join(t.TempDir(), "result")
	cmd := exec.CommandContext(t.Context(), os.Args[0], quickRun(out, "--plugin", "NodeNumber", "--arm", "native", "--rounds", "1", "--no-verify")...)
	cmd.Env = append(os.Environ(), asCommand+"=1")
	cmd.Stdout = w
	cmd.Stderr = w
	if err := cmd.Run(); err != nil {
		t.Error(err)
	}
	contains(t, read(t, filepath.Join(out, results.ReportFile)), "NodeNumber")
}
