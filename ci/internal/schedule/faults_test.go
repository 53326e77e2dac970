package schedule

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/ci/internal/fake"
	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/verdict"
)

// fakeGuests is a sampler of two guests that starts no process, and writes only a sample and a profile of each take.
type fakeGuests struct {
	t      *testing.T
	guests [2]fake.Guest
	random *rand.Rand
}

func (fakeGuests) Paired() bool { return true }

func (f fakeGuests) Take(_ context.Context, b measure.Batch) (base, head *results.Result, err error) {
	workload := cmp.Or(append(b.Workloads, "basic")...)
	c := results.Comparison{Tier: b.Tier, Plugin: b.Plugins[0], Workload: workload, WorkloadRef: workload, Nodes: 500, Pods: fake.Pods, SampleTime: b.SampleTime, Rounds: b.Rounds}
	if b.Tier == results.Scheduler {
		c.Cores = 1
	}
	var sides [2]*results.Result
	for i, guest := range f.guests {
		run := &results.Run{
			FormatVersion: results.FormatVersion, Plan: results.Plan{Comparisons: []results.Comparison{c}},
			Finished: []results.SampleRef{{Comparison: c.ID(), Arm: results.ArmWasm, File: "sample"}},
			Profiles: []results.Profile{{Comparison: c.ID(), Arm: results.ArmWasm, Kind: results.GuestProfile, File: "profile", Pods: 1}},
		}
		if guest.Has("unexercised", c) {
			run.Verification.Unexercised = b.Plugins
		}
		if guest.Has("slow-to-verify", c) {
			run.Verification.Unfinished = b.Plugins
		}
		r := &results.Result{Folders: []*results.Folder{{Dir: f.t.TempDir(), Run: run}}}
		add := func(name string, iterations int, v results.Value) {
			at := slices.IndexFunc(r.Series, func(s *results.Series) bool { return string(s.Name) == name && s.Unit == v.Unit })
			if at < 0 {
				at = len(r.Series)
				r.Series = append(r.Series, results.NewSeries(results.NewRow(results.Name(name), v.Unit)))
			}
			s := r.Series[at]
			s.Values = append(s.Values, v.Value)
			s.Iterations = append(s.Iterations, iterations)
		}
		var sample *results.Sample
		for round := range b.Rounds {
			ask := fake.Ask{Fuel: b.Fuel && round == 0, Footprint: round < b.FootprintRounds}
			for _, arm := range []string{results.ArmNative, results.ArmWasm} {
				sample = (fake.Guest{"10"}).Sample(c, ask, f.random)
				if arm == results.ArmWasm {
					ask.IsGuest = true
					sample = guest.Sample(c, ask, f.random)
				} else if !guest.Has("native", c) {
					continue
				}
				for _, v := range sample.Values {
					add(c.ID()+"/arm="+arm, sample.Pods, v)
				}
				for _, p := range sample.Points {
					add(c.ID()+"/point="+p.Point+"/arm="+arm, p.Count, results.Value{Value: p.Mean, Unit: results.UnitTime})
				}
			}
		}
		data, jsonErr := json.Marshal(sample)
		dir := r.Folders[0].Dir
		err = errors.Join(err, jsonErr, os.WriteFile(filepath.Join(dir, "sample"), data, 0o644), os.WriteFile(filepath.Join(dir, "profile"), guest.Profile(), 0o644))
		sides[i] = r
	}
	return sides[0], sides[1], err
}

const policies = "../../../internal/policy/testdata"

// judgeGuests gives the verdict of a default gate on two fake guests. The policy is a path, or "".
func judgeGuests(t *testing.T, base, head, policyFile string) *verdict.Verdict {
	t.Helper()
	p, err := policy.Load(policyFile)
	if err != nil {
		t.Fatal(err)
	}
	from := fakeGuests{t, [2]fake.Guest{strings.Fields(base + " preempted"), strings.Fields(head + " preempted")}, rand.New(rand.NewPCG(1, 2))}
	s := &Schedule{Request: request.Request{Plugins: []string{"Guest"}, TimeLimit: 2 * time.Minute}, Sampler: from, Policy: p, Progress: io.Discard}
	v, err := s.Judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestEachKindOfFaultFails(t *testing.T) {
	for _, c := range []struct{ base, head, worst, says string }{
		{"20", "21.6", "Cycle/plugin=Guest", ""},
		{"20 works", "21.6 works", "Cycle/plugin=Guest", "guest-fuel/op"},
		{"20", "20 cold", "cores=1/arm=wasm ns/op", "The whole scheduler's time: +"},
		{"20", "20 blob", "rss-B", "Worst: resident memory of Guest on basic"},
		{"20", "20 slow-start", "startup-ns", ""},
		{"20", "20 slow@batching", "workload=batching", "with Guest on batching"},
		{"20", "20 leak", "guest-growth-B/op", "B for each pod"},
		{"20", "20 drip", "guest-growth-B/op", "B for each pod"},
		{"20", "20 allocates", "guest-B/op", ""},
		{"20", "20 slow-SignPod", "point=SignPod", "grew: main.slow-SignPod, called by example.com/sdk.call: from 0"},
		{"20", "20 slow-QueueingHint", "point=QueueingHint", ""},
		{"20", "20 slow-PostFilter", "point=PostFilter", ""},
		{"20", "20 slow@churn", "workload=churn", ""},
		{"20", "20 slow@cordoned", "workload=cordoned", "%), with Guest on cordoned"},
		{"20", "20 slow@unschedulable", "Scheduler/", ""},
		{"20 preempts", "20 preempts slow@preemption", "workload=preemption", ""},
		{"20", "20 slow-tail", "p99-ns", ""},
		// No round of a first measurement has all pods of these.
		{"1500", "1500 rare-pod@basic", "workload=basic", ""},
		{"3000", "3000 rarest-pod@realistic", "workload=realistic", ""},
	} {
		t.Run(c.head, func(t *testing.T) {
			v := judgeGuests(t, c.base, c.head, "")
			text := testbench.Written(t, v, verdict.Text)
			if worst := v.Rows[0]; v.ExitCode() != 1 || worst.Status != verdict.Regressed || !strings.Contains(worst.Title(), c.worst) {
				t.Errorf("want exit 1 for a row with %q, got:\n%s", c.worst, text)
			}
			testbench.WantIn(t, text, c.says)
		})
	}
}

func TestALargeRegressionEndsTheMeasuring(t *testing.T) {
	v := judgeGuests(t, "20", "20 slow-SignPod slow-to-verify@basic", "")
	text := testbench.Written(t, v, verdict.Text)
	testbench.WantIn(t, text, "point=SignPod", "measured again", "measuring was cut short from the scheduler tier of Guest on", "The whole scheduler's time: ")
	if v.ExitCode() != 1 {
		t.Errorf("got exit %d", v.ExitCode())
	}
	if i := slices.IndexFunc(v.Rows, func(r verdict.Row) bool { return r.Comparison.Workload != "basic" }); i >= 0 {
		t.Errorf("%s was measured after the failure", v.Rows[i].Name)
	}
}

func TestHarmlessChangesPass(t *testing.T) {
	for _, c := range [][2]string{
		{"20", "20 crumb"},
		// The plugin has next to nothing to do, and its fuel is the same.
		{"20 noisy@churn", "20 noisy@churn"},
	} {
		if v := judgeGuests(t, c[0], c[1], ""); v.ExitCode() != 0 {
			t.Errorf("%s: got exit %d:\n%s", c[1], v.ExitCode(), testbench.Written(t, v, verdict.Text))
		}
	}
}

func TestNoiseThatFuelCannotExcuseIsNoPass(t *testing.T) {
	for _, guest := range []string{"20 noisy@basic", "20 noisy@churn unmetered"} {
		if v := judgeGuests(t, guest, guest, ""); v.ExitCode() != 3 {
			t.Errorf("%s: got exit %d:\n%s", guest, v.ExitCode(), testbench.Written(t, v, verdict.Text))
		}
	}
}

func TestFuelDoesNotExcuseATimeThatLooksFarWorse(t *testing.T) {
	c := &results.Comparison{Tier: results.Cycle, Plugin: "P", Workload: "churn", Nodes: 1}
	added := &subject{Comparison: c, added: true}
	fuel := &judge.Pair{Row: verdict.Row{Row: results.Row{Benchmark: added.timeRow().Benchmark, Unit: results.UnitGuestFuel}, Judged: true, Status: verdict.Unchanged}}
	for change, want := range map[float64]bool{0.1: true, 1: false} {
		doubt := &judge.Pair{Row: verdict.Row{Row: added.timeRow(), Judged: true, Status: verdict.Inconclusive, Change: change}}
		if got := fuelExcuses(added, doubt, []*judge.Pair{doubt, fuel}); got != want {
			t.Errorf("a change of %v is excused: %v, want %v", change, got, want)
		}
	}
}

func TestAnUnfinishedVerificationIsNoPass(t *testing.T) {
	v := judgeGuests(t, "20", "20 slow-to-verify@basic", "")
	testbench.WantIn(t, testbench.Written(t, v, verdict.Text), "the rest of the verification of Guest", "--verify-time")
	if v.ExitCode() != 3 {
		t.Errorf("got exit %d, want 3", v.ExitCode())
	}
}

func TestIdenticalGuestsPassUnderStoredPolicies(t *testing.T) {
	budgets := "threshold: 1%\nrules:\n- {match: '*', inform: false}\n- {match: '/point:Filter', inform: true}\n- {match: '/arm:wasm .unit:allocs/op', max: 20}"
	for name, file := range map[string]string{
		"built in": "", "every key": policies + "/policy-v1.yaml", "first built in": policies + "/gate-v1.yaml", "format 2": policies + "/policy-v2.yaml", "budgets": testbench.WriteFile(t, "policy.yaml", budgets),
	} {
		t.Run(name, func(t *testing.T) {
			v := judgeGuests(t, "20 native", "20 native", file)
			if v.ExitCode() != 0 {
				t.Errorf("got exit %d:\n%s", v.ExitCode(), testbench.Written(t, v, verdict.Text))
			}
		})
	}
}

func TestAPassSaysWhatItDidNotSee(t *testing.T) {
	for _, c := range []struct {
		base, head, policy, says string
	}{
		{"20 reserves preempts", "20 reserves preempts", "", "never called, and so not measured: Unreserve\n"},
		{"20", "20", "", "Not ruled out: a slowdown of "},
		{"20 upstream", "20", "", "guest memory growth per pod was not seen"},
		{"20", "20 unexercised", "", "verifying Guest showed nothing"},
		{"20", "20 slow-SignPod", policies + "/gate-v1.yaml", "SignPod of Guest regressed"},
		{"90000", "90000", "", "a rare slow one could have been missed"},
	} {
		t.Run(c.base+" "+c.head, func(t *testing.T) {
			v := judgeGuests(t, c.base, c.head, c.policy)
			testbench.WantIn(t, testbench.Written(t, v, verdict.Text), c.says, "PASS")
			if v.ExitCode() != 0 {
				t.Errorf("got exit %d", v.ExitCode())
			}
		})
	}
}
