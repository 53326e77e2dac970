package supervise

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/perf/internal/job"
)

// The test binary is the worker too. A job's kind tells it how to behave.
func TestMain(m *testing.M) {
	Serve(func(j job.Job, reporter *job.Reporter) (*job.Result, error) {
		reporter.Step("mine", "misbehaving")
		switch {
		case j.Kind == "answer":
			return &job.Result{PerfDash: []byte(os.TempDir())}, nil
		case j.Kind == "fail":
			return nil, job.Blame("other", errors.New("no good"))
		case j.Kind == "panic":
			panic("boom")
		case j.Kind == "hog" && j.Child:
			hoard := strings.Repeat("x", 600<<20)
			in, _ := ParentPipes()
			_, err := io.ReadAll(in)
			runtime.KeepAlive(hoard)
			return nil, err
		case j.Kind == "hog":
			child, err := StartChild(j)
			if err != nil {
				return nil, err
			}
			defer runtime.KeepAlive(child)
			reporter.Send(job.Event{Note: "waiting", Children: []int{child.Pid}})
		}
		for ; ; time.Sleep(10 * time.Millisecond) {
			reporter.Send(job.Event{Arm: "mine", Note: "standing still"})
		}
	})
	m.Run()
}

func TestEveryEndOfAWorkerHasItsCause(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: starts workers")
	}
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	result, err := s.Run(t.Context(), job.Job{Kind: "answer"}, "", Limits{Stall: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(string(result.PerfDash)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the job's folder %s is still there: %v", result.PerfDash, err)
	}
	for kind, tc := range map[job.Kind]struct {
		limits Limits
		want   string
	}{
		"fail":  {Limits{Stall: time.Minute}, "arm other: no good"},
		"panic": {Limits{Stall: time.Minute}, "arm mine: the worker crashed (panic: boom) while misbehaving"},
		"stall": {Limits{Stall: 3 * time.Second}, "the worker made no progress for 3s"},
		"hog":   {Limits{Stall: time.Minute, Memory: 500 << 20}, "the worker ran out of memory"},
	} {
		if kind == "hog" && runtime.GOOS != "linux" {
			continue
		}
		_, err := s.Run(t.Context(), job.Job{Kind: kind}, "", tc.limits)
		if _, isFailure := errors.AsType[*job.Failure](err); !isFailure || !strings.Contains(fmt.Sprint(err), tc.want) {
			t.Errorf("%s: got %v, want %s", kind, err, tc.want)
		}
	}
	if err := s.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(s.scratch); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the scratch folder is still there: %v", err)
	}
}
