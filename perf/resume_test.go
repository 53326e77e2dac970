package perf_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
)

// interrupter cancels a run when its progress first says a word.
type interrupter struct {
	word   string
	cancel context.CancelFunc
}

func (i interrupter) Write(line []byte) (int, error) {
	if strings.Contains(string(line), i.word) {
		i.cancel()
	}
	return len(line), nil
}

func runUntil(t *testing.T, o perf.Options, word string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	o.Progress = interrupter{word, cancel}
	if _, err := perf.Run(ctx, o); !errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "--resume") {
		t.Fatalf("got %v, want an interruption in a program's words", err)
	}
}

func TestResumeKeepsItsRequestBesideNoVerifyAndNoProfiles(t *testing.T) {
	t.Parallel()
	o := small(t, results.Cycle, "NodeNumber")
	o.Rounds = 2
	o.NoProfiles = false
	runUntil(t, o, "round 2")
	run := mustRun(t, perf.Options{Resume: true, Out: o.Out, NoVerify: true, NoProfiles: true}).Run
	if len(run.Finished) != 2 || len(run.Profiles) != 0 || run.Plan.Profiles || !run.Verification.Skipped {
		t.Errorf("got %+v", run)
	}
}

func TestUnverifiedSamplesKeepTheirMarkUntilAVerificationEnds(t *testing.T) {
	t.Parallel()
	o := small(t, results.Cycle, "NodeNumber")
	o.Arms = []string{results.ArmNative, results.ArmExtender}
	o.NoVerify = true
	mustRun(t, o)
	o.Resume = true
	o.NoVerify = false
	runUntil(t, o, "verifying")
	if v := openFolder(t, o.Out).Run.Verification; !v.Skipped {
		t.Errorf("after the interruption: %+v", v)
	}
	if v := mustRun(t, o).Run.Verification; v.Skipped || v.Answers == 0 {
		t.Errorf("after the verification: %+v", v)
	}
}
