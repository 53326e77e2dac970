package perf_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
)

// assertNothingLeft checks that the worker that left the evidence is gone, with its etcd and its files.
func assertNothingLeft(t *testing.T, evidence string) {
	t.Helper()
	worker := readEvidence[whereabouts](t, evidence, "whereabouts")
	if _, err := os.Stat(filepath.Dir(worker.TempDir)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the scratch folder of %s is still there: %v", worker.TempDir, err)
	}
	if runtime.GOOS != "linux" {
		return
	}
	inGroup := func(p procfs.Proc) bool {
		stat, err := p.Stat()
		return err == nil && stat.PGRP == worker.Group && stat.State != "Z"
	}
	// A process that was killed takes a moment to go.
	for patience := 100; ; patience-- {
		processes, err := procfs.AllProcs()
		if err != nil || patience == 0 {
			t.Fatalf("the process group %d is still there: %v", worker.Group, err)
		}
		if !slices.ContainsFunc(processes, inGroup) {
			return
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// mustFail runs o, and returns its folder and only failure.
func mustFail(t *testing.T, o perf.Options, causes ...string) (*results.Folder, results.Failure) {
	t.Helper()
	dir, err := perf.Run(t.Context(), o)
	if !errors.Is(err, perf.ErrFailed) {
		t.Fatalf("got %v, want ErrFailed", err)
	}
	folder := openFolder(t, dir)
	if len(folder.Run.Failures) != 1 {
		t.Fatalf("want one failure, got %+v", folder.Run.Failures)
	}
	failure := folder.Run.Failures[0]
	for _, cause := range causes {
		if !strings.Contains(failure.Cause, cause) {
			t.Errorf("the cause %q lacks %q", failure.Cause, cause)
		}
	}
	if log, err := os.ReadFile(filepath.Join(dir, failure.Log)); err != nil || len(log) == 0 {
		t.Errorf("the log %q has %d bytes: %v", failure.Log, len(log), err)
	}
	if slices.ContainsFunc(folder.Run.Finished, func(ref results.SampleRef) bool { return ref.Comparison == failure.Comparison }) {
		t.Errorf("the failed comparison has a number: %+v", folder.Run.Finished)
	}
	return folder, failure
}

func TestAFaultIsAFailureAndNeverANumber(t *testing.T) {
	t.Parallel()
	// Long enough for a worker, or an API server, to start on a busy machine.
	const cycleStall, clusterStall = 10 * time.Second, 40 * time.Second
	for _, tc := range []struct {
		tier   results.Tier
		plugin string
		stall  time.Duration
		causes []string
	}{
		{results.Cycle, "Hang", cycleStall, []string{"no progress for 10s", "--stall-timeout"}},
		{results.Cycle, "Crash", 0, []string{"crashed", "panic: scripted crash"}},
		{results.Cycle, "Hog", 0, []string{"ran out of memory", "--memory-limit"}},
		{results.Cycle, "Reject", 0, []string{"should bind", "scripted refusal"}},
		{results.Cycle, "Idle", 0, []string{"was not called"}},
		{results.Scheduler, "Hang", cycleStall, []string{"no progress for 10s"}},
		{results.Scheduler, "Crash", 0, []string{"crashed", "panic: scripted crash"}},
		{results.Scheduler, "Hog", 0, []string{"ran out of memory"}},
		{results.Scheduler, "Reject", 0, []string{"should bind", "scripted refusal"}},
		{results.Scheduler, "Idle", 0, []string{"Idle was not called"}},
		{results.Scheduler, "Wait", 0, []string{"is held at Permit by Wait"}},
		{results.Scheduler, "Signal", 0, []string{"its process was ended by the signal SIGTERM"}},
		{results.Cycle, "Signal", 0, []string{"the worker was ended by the signal SIGTERM"}},
		{results.Cluster, "Wait", 0, []string{"is held at Permit by Wait, and nothing has released it"}},
		{results.Cluster, "Err", 0, []string{"scheduling pod", "scripted error"}},
		{results.Cluster, "Reject", clusterStall, []string{"should bind", "scripted refusal"}},
		{results.Cluster, "Crash", 0, []string{"crashed", "panic: scripted crash"}},
		{results.Cluster, "Hog", 0, []string{"ran out of memory"}},
		{results.Cluster, "Idle", 0, []string{"Idle was not called"}},
	} {
		t.Run(string(tc.tier)+"/"+tc.plugin, func(t *testing.T) {
			t.Parallel()
			if tc.plugin == "Hog" && runtime.GOOS != "linux" {
				t.Skip("the memory limit works only on Linux")
			}
			evidence, config := evidenceConfig(t)
			o := small(t, tc.tier, tc.plugin)
			o.GuestConfig = config
			o.StallTimeout = tc.stall
			o.MemoryLimit = 900 << 20
			if _, failure := mustFail(t, o, tc.causes...); failure.Arm != results.ArmNative || failure.Round != 1 {
				t.Errorf("blamed %+v", failure)
			}
			assertNothingLeft(t, evidence)
		})
	}
}

func TestAKilledWorkerIsNotBlamedOnAnArm(t *testing.T) {
	t.Parallel()
	o := small(t, results.Scheduler, "KillWorker")
	o.Arms = []string{results.ArmNative, results.ArmControl}
	if _, failure := mustFail(t, o, "the worker was killed"); failure.Arm != "" {
		t.Errorf("blamed %+v", failure)
	}
}

func TestAPanicInPostBindIsTheCauseOfWhatFollows(t *testing.T) {
	t.Parallel()
	var progress strings.Builder
	o := small(t, results.Scheduler, "Mine")
	o.Arms = []string{results.ArmWasm}
	o.Guests = []perf.Guest{{Arm: results.ArmWasm, File: testguest.Faulty(t, "postbind-panics")}}
	o.Progress = &progress
	mustFail(t, o, "failed in PostBind: panic: no")
	if text := progress.String(); !strings.Contains(text, `panic: no \x1b[2Jledger`) || strings.Contains(text, "\x1b") {
		t.Errorf("the progress is %q", text)
	}
}

func TestAFaultFailsTheRunEvenIfTheGuestIsIgnorable(t *testing.T) {
	t.Parallel()
	for _, tier := range []results.Tier{results.Cycle, results.Scheduler, results.Cluster} {
		t.Run(string(tier), func(t *testing.T) {
			t.Parallel()
			o := small(t, tier, "Mine")
			o.Arms = []string{results.ArmWasm}
			o.Guests = []perf.Guest{{Arm: results.ArmWasm, File: testguest.Faulty(t, "postbind-panics")}}
			o.GuestArgs = []perf.GuestArg{{Key: "ignorable", Value: "true"}}
			o.NoVerify = true
			o.NoPlacements = true
			mustFail(t, o, "failed in PostBind: panic: no")
		})
	}
}

func TestASlowArmIsCalledSlow(t *testing.T) {
	t.Parallel()
	// A slow filter shows before any tier starts.
	for _, tc := range []struct {
		tier   results.Tier
		plugin string
		round  int
	}{{results.Cycle, "Slow", 1}, {results.Scheduler, "Slow", 1}, {results.Cluster, "Slow", 1}, {results.Scheduler, "SlowFilter", 0}} {
		t.Run(string(tc.tier)+"/"+tc.plugin, func(t *testing.T) {
			t.Parallel()
			o := small(t, tc.tier, tc.plugin)
			o.Rounds = 0
			o.TimeLimit = 10 * time.Second
			_, failure := mustFail(t, o, "it is slow", "--time-limit is 10s")
			_, rest, _ := strings.Cut(failure.Cause, "a pod takes ")
			text, _, _ := strings.Cut(rest, ",")
			if perPod, err := time.ParseDuration(text); err != nil || perPod < slowPod || failure.Arm != results.ArmNative || failure.Round != tc.round {
				t.Errorf("got %+v", failure)
			}
		})
	}
}

func TestOtherComparisonsGoOn(t *testing.T) {
	t.Parallel()
	o := small(t, results.Cycle, "Crash", "NodeNumber")
	o.Rounds = 2
	if folder, _ := mustFail(t, o, "crashed"); len(folder.Run.Finished) != o.Rounds {
		t.Errorf("NodeNumber has the samples %+v, want %d", folder.Run.Finished, o.Rounds)
	}
}

// guestWithFilter writes a guest on the upstream interface whose filter has the given instructions.
func guestWithFilter(t *testing.T, instructions string) perf.Guest {
	section := func(id byte, content string) string { return string([]byte{id, byte(len(content))}) + content }
	body := "\x00" + instructions + "\x41\x00\x0b" // no locals, the instructions, i32.const 0, end
	module := "\x00asm\x01\x00\x00\x00" +
		section(1, "\x01\x60\x00\x01\x7f") + // one type, () -> i32
		section(3, "\x01\x00") + // one function of it
		section(5, "\x01\x00\x01") + // one page of memory
		section(7, "\x02\x06memory\x02\x00\x06filter\x00\x00") +
		section(10, "\x01"+string([]byte{byte(len(body))})+body)
	file := filepath.Join(t.TempDir(), "my guest.wasm")
	if err := os.WriteFile(file, []byte(module), 0o600); err != nil {
		t.Fatal(err)
	}
	return perf.Guest{Arm: results.ArmWasm, File: file}
}

func TestABadGuestIsAFailure(t *testing.T) {
	t.Parallel()
	const loop, trap = "\x03\x40\x0c\x00\x0b", "\x00"
	for name, tc := range map[string]struct {
		tier         results.Tier
		instructions string
		stall        time.Duration
		cause        string
	}{
		"loop":              {results.Cycle, loop, 0, "longer than callTimeout, 3s"},
		"trap":              {results.Cycle, trap, 0, "unreachable"},
		"trap in scheduler": {results.Scheduler, trap, 0, "unreachable"},
		"trap in cluster":   {results.Cluster, trap, 0, "unreachable"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := small(t, tc.tier, "Mine")
			o.Arms = []string{results.ArmWasm}
			o.Guests = []perf.Guest{guestWithFilter(t, tc.instructions)}
			o.StallTimeout = tc.stall
			folder, failure := mustFail(t, o, tc.cause)
			if failure.Arm != results.ArmWasm || !slices.Equal(folder.Run.Verification.Unverified, []string{"Mine"}) {
				t.Errorf("got %+v and %+v", failure, folder.Run.Verification)
			}
		})
	}
}

func TestAPlacementThatFailsIsRecorded(t *testing.T) {
	t.Parallel()
	o := small(t, results.Scheduler, "Mine")
	o.Arms = nil
	o.Guests = []perf.Guest{{Arm: results.ArmWasm, File: testguest.Build(t, "./testdata/untimed")}}
	omissions := mustRun(t, o).Run.Omissions
	if len(omissions) != 1 || omissions[0].Part != results.PlacementPart || !strings.Contains(omissions[0].Cause, "an untimed pod") || omissions[0].Log == "" {
		t.Errorf("the omissions are %+v", omissions)
	}
}
