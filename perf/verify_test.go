package perf_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/internal/harness"
	"github.com/schedbench/schedbench/perf/internal/job"
)

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: verifies a guest in a worker")
	}
	t.Parallel()
}

func TestVerifyTakesNodesFromCreateAny(t *testing.T) {
	skipIfShort(t)
	agreements, err := harness.Verify(t.Context(), perf.Options{
		Plugins: []string{"NodeUnschedulable"}, Workloads: []string{"internal/workload/testdata/any/config.yaml"},
	})
	if err != nil || len(agreements) != 1 || !agreements[0].Exercised || len(agreements[0].Gaps) > 0 {
		t.Fatalf("got %+v, %v", agreements, err)
	}
	if !slices.ContainsFunc(agreements[0].Tally, func(o job.AnswerCount) bool { return o.Reason == "node(s) were unschedulable" && o.Count > 0 }) {
		t.Errorf("no rejection is among %+v", agreements[0].Tally)
	}
}

// No pod of a cluster without pod groups gets an answer from GangScheduling.
func TestAnAgreementOnNothingIsNoPass(t *testing.T) {
	skipIfShort(t)
	o := perf.Options{
		Plugins: []string{"GangScheduling"}, Workloads: []string{"basic"}, Arms: []string{results.ArmNative},
		Guests: []perf.Guest{{Arm: results.ArmWasm, File: testguest.Faulty(t, "")}}, ExtensionPoints: []string{"Permit"},
	}
	agreements, err := harness.Verify(t.Context(), o)
	if exit.CodeOf(err) != exit.Inconclusive || errors.Is(err, perf.ErrFailed) || len(agreements) != 1 || agreements[0].Exercised {
		t.Errorf("got %+v, %v", agreements, err)
	}

	var progress strings.Builder
	run := small(t, results.Cycle, o.Plugins...)
	run.Arms = o.Arms
	run.Guests = o.Guests
	run.ExtensionPoints = o.ExtensionPoints
	run.Progress = &progress
	dir, err := perf.Run(t.Context(), run)
	if err != nil {
		t.Fatal(err)
	}
	if v := openFolder(t, dir).Run.Verification; !slices.Equal(v.Unexercised, o.Plugins) || !strings.Contains(progress.String(), "showed nothing") {
		t.Errorf("got %+v after\n%s", v, progress.String())
	}
}

func TestWorkIsListedOnceHoweverARunIsVerified(t *testing.T) {
	skipIfShort(t)
	for name, change := range map[string]func(*perf.Options){
		"verified": func(o *perf.Options) { o.Arms = []string{results.ArmNative, results.ArmWasm} },
		"not verified": func(o *perf.Options) {
			o.Arms = []string{results.ArmWasm}
			o.NoVerify = true
		},
		"one arm": func(o *perf.Options) { o.Arms = []string{results.ArmNative} },
	} {
		t.Run(name, func(t *testing.T) {
			o := small(t, results.Cycle, "NodeUnschedulable")
			o.Workloads = []string{"basic", "cordoned"}
			change(&o)
			dir, err := perf.Run(t.Context(), o)
			if err == nil {
				_, err = perf.Run(t.Context(), perf.Options{Out: dir, Resume: true})
			}
			if err != nil {
				t.Fatal(err)
			}
			work := openFolder(t, dir).Run.Work
			if len(work) != 2 || work[0].Workload != "basic" || work[0].Filtered == 0 || work[0].Rejected > 0 || work[1].Rejected == 0 {
				t.Errorf("got %+v", work)
			}
		})
	}
}
