package main

import (
	"path/filepath"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/testguest"
)

// TestGateOnFaultyGuests holds the real tiers against the rows that package ci's own tests make up.
func TestGateOnFaultyGuests(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests and measures them")
	}
	t.Setenv(asCommand, "1") // The gate runs this binary.
	sound := testguest.Faulty(t, "")
	gate := func(t *testing.T, fault string, more ...string) string {
		args := []string{"gate", sound, testguest.Faulty(t, fault), "--nodes", "20", "--pods", "40", "--rounds", "4", "--sample-time", "10ms"}
		stdout, _ := schedbench(t, exit.Failed, append(args, more...)...)
		return stdout
	}
	t.Run("leak", func(t *testing.T) {
		contains(t, gate(t, "leak", "--workload", "basic", "--no-verify"),
			"the guest's memory grows by 2", "cut short from the scheduler tier", "The whole scheduler's time: ", "never called, and so not measured: Unreserve")
	})
	t.Run("slow-sign", func(t *testing.T) {
		out := filepath.Join(t.TempDir(), "gate")
		contains(t, gate(t, "slow-sign", "--workload", "basic", "--tier", "cycle", "--no-verify", "--out", out), "point=SignPod", "grew: main.")
		report, _ := schedbench(t, exit.OK, "report", filepath.Join(out, "head"), "--base", filepath.Join(out, "base"), "--format", "text")
		contains(t, report, "grew: main.")
	})
	t.Run("sign-panics", func(t *testing.T) {
		contains(t, gate(t, "sign-panics", "--no-verify"), "no signature")
	})
}

func TestGateOnChangesThatThePluginsOwnTimeDoesNotShow(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: builds guests and measures them")
	}
	t.Setenv(asCommand, "1")
	base := testguest.Scoring(t, "")
	for change, c := range map[string]struct{ workload, says string }{
		"blob":     {"basic", "resident memory of Guest on basic"},
		"finesign": {"batching", "with Guest on batching"},
	} {
		args := []string{"gate", base, testguest.Scoring(t, change), "--tier", "scheduler", "--workload", c.workload,
			"--nodes", "200", "--pods", "100", "--warmup-pods", "10", "--rounds", "4", "--sample-time", "20ms", "--no-verify", "--no-fuel"}
		stdout, _ := schedbench(t, exit.Failed, args...)
		contains(t, stdout, c.says)
	}
}

func TestGateRefusesWrongUsage(t *testing.T) {
	for want, args := range map[string][]string{
		"--rounds is 0":                     {"--against", "HEAD", "--rounds", "0"},
		"--rounds is for measuring":         {"old.txt", "new.txt", "--rounds", "6"},
		"either BASE and HEAD or --against": {"old.txt", "new.txt", "--against", "HEAD"},
		"must be KEY=VALUE":                 {"--against", "HEAD", "--guest-arg", "callTimeout"},
	} {
		_, stderr := schedbench(t, exit.Usage, append([]string{"gate"}, args...)...)
		contains(t, stderr, want)
	}
}
