package ci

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

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/perf/results"
)

// fakeGuests is a sampler of two guests that starts no process, and writes only a sample and a profile of each take.
type fakeGuests struct {
	t      *testing.T
	guests [2]fakeGuest
	random *rand.Rand
}

func (fakeGuests) Paired() bool { return true }

func (f fakeGuests) Take(_ context.Context, b measure.Batch) (base, head *results.Result, err error) {
	workload := cmp.Or(append(b.Workloads, "basic")...)
	c := results.Comparison{Tier: b.Tier, Plugin: b.Plugins[0], Workload: workload, WorkloadRef: workload, Nodes: 500, Pods: fakePods, SampleTime: b.SampleTime, Rounds: b.Rounds}
	var sides [2]*results.Result
	for i, guest := range f.guests {
		run := &results.Run{
			FormatVersion: results.FormatVersion, Plan: results.Plan{Comparisons: []results.Comparison{c}},
			Finished: []results.SampleRef{{Comparison: c.ID(), Arm: results.ArmWasm, File: "sample"}},
			Profiles: []results.Profile{{Comparison: c.ID(), Arm: results.ArmWasm, Kind: results.GuestProfile, File: "profile", Pods: 1}},
		}
		if guest.has("unexercised", c) {
			run.Verification.Unexercised = b.Plugins
		}
		if guest.has("slow-to-verify", c) {
			run.Verification.Unfinished = b.Plugins
		}
		r := &results.Result{Folders: []*results.Folder{{Dir: f.t.TempDir(), Run: run}}}
		add := func(name string, iterations int, v results.Value) {
			at := slices.IndexFunc(r.Series, func(s *results.Series) bool { return string(s.Name) == name && s.Unit == v.Unit })
			if at < 0 {
				at, r.Series = len(r.Series), append(r.Series, &results.Series{Name: results.Name(name), Unit: v.Unit, HigherIsBetter: v.Unit == results.UnitThroughput})
			}
			s := r.Series[at]
			s.Values, s.Iterations = append(s.Values, v.Value), append(s.Iterations, iterations)
		}
		var sample *results.Sample
		for range b.Rounds {
			for _, arm := range []string{results.ArmNative, results.ArmWasm} {
				if sample = (fakeGuest{"10"}).sample(c, false, f.random); arm == results.ArmWasm {
					sample = guest.sample(c, true, f.random)
				} else if !guest.has("native", c) {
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
		err = errors.Join(err, jsonErr, os.WriteFile(filepath.Join(dir, "sample"), data, 0o644), os.WriteFile(filepath.Join(dir, "profile"), guest.profile(), 0o644))
		sides[i] = r
	}
	return sides[0], sides[1], err
}

// judgeGuests gives the verdict of a default gate on two fake guests. The policy is a path, or "".
func judgeGuests(t *testing.T, base, head, policy string) *Verdict {
	t.Helper()
	p, err := LoadPolicy(policy)
	if err != nil {
		t.Fatal(err)
	}
	from := fakeGuests{t, [2]fakeGuest{strings.Fields(base + " preempted"), strings.Fields(head + " preempted")}, rand.New(rand.NewPCG(1, 2))}
	s := &schedule{request: Measure{Plugins: []string{"Guest"}, TimeLimit: 2 * time.Minute}, from: from, policy: p, progress: io.Discard}
	v, err := s.judge(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func wantIn(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestEachKindOfFaultFails(t *testing.T) {
	for _, c := range []struct{ base, head, worst, says string }{
		{"20", "21.6", "Cycle/plugin=Guest", ""},
		{"20", "20 leak", "guest-growth-B/op", "B for each pod"},
		{"20", "20 drip", "guest-growth-B/op", "B for each pod"},
		{"20", "20 allocates", "guest-B/op", ""},
		{"20", "20 slow-SignPod", "point=SignPod", "grew: main.slow-SignPod, called by example.com/sdk.call: from 0"},
		{"20", "20 slow-QueueingHint", "point=QueueingHint", ""},
		{"20", "20 slow-PostFilter", "point=PostFilter", ""},
		{"20", "20 slow@churn", "workload=churn", ""},
		{"20", "20 slow@cordoned", "workload=cordoned", ""},
		{"20", "20 slow@unschedulable", "Scheduler/", ""},
		{"20 preempts", "20 preempts slow@preemption", "workload=preemption", ""},
		{"20", "20 slow-tail", "p99-ns", ""},
		// No round of a first measurement has all pods of these.
		{"1500", "1500 rare-pod@basic", "workload=basic", ""},
		{"3000", "3000 rarest-pod@realistic", "workload=realistic", ""},
	} {
		t.Run(c.head, func(t *testing.T) {
			v := judgeGuests(t, c.base, c.head, "")
			text := written(t, v, Text)
			if worst := v.Rows[0]; v.ExitCode() != 1 || worst.Status != Regressed || !strings.Contains(worst.title(), c.worst) {
				t.Errorf("want exit 1 for a row with %q, got:\n%s", c.worst, text)
			}
			wantIn(t, text, c.says)
		})
	}
}

func TestAGrossRegressionEndsTheMeasuring(t *testing.T) {
	v := judgeGuests(t, "20", "20 slow-SignPod slow-to-verify@basic", "")
	text := written(t, v, Text)
	if wantIn(t, text, "point=SignPod", "measured again", "measuring stopped before the cycle tier of Guest on cordoned"); v.ExitCode() != 1 {
		t.Errorf("got exit %d", v.ExitCode())
	}
	if i := slices.IndexFunc(v.Rows, func(r Row) bool { return r.Name.Get("workload") != "basic" }); i >= 0 {
		t.Errorf("%s was measured after the failure", v.Rows[i].Name)
	}
}

func TestAnUnfinishedVerificationIsNoPass(t *testing.T) {
	v := judgeGuests(t, "20", "20 slow-to-verify@basic", "")
	if wantIn(t, written(t, v, Text), "the rest of the verification of Guest", "--verify-time"); v.ExitCode() != 3 {
		t.Errorf("got exit %d, want 3", v.ExitCode())
	}
}

func TestIdenticalGuestsPassUnderStoredPolicies(t *testing.T) {
	budgets := "threshold: 1%\nrules:\n- {match: '*', inform: false}\n- {match: '/point:Filter', inform: true}\n- {match: '/arm:wasm .unit:allocs/op', max: 20}"
	for name, policy := range map[string]string{
		"built in": "", "every key": "testdata/policy-v1.yaml", "first built in": "testdata/gate-v1.yaml", "budgets": writeFile(t, "policy.yaml", budgets),
	} {
		t.Run(name, func(t *testing.T) {
			v := judgeGuests(t, "20 native", "20 native", policy)
			if v.ExitCode() != 0 {
				t.Errorf("got exit %d:\n%s", v.ExitCode(), written(t, v, Text))
			}
		})
	}
}

func TestARuleTightensANewKindOfRowOnlyByNamingIt(t *testing.T) {
	const scheduler, cycle = "Scheduler/plugin=P/workload=basic/nodes=9", "Cycle/plugin=P/workload=basic/nodes=9"
	for _, c := range []struct {
		rule, name, unit string
		head             float64
		code             int
	}{
		{"match: '/arm:wasm .unit:allocs/op', max: 20", scheduler, "allocs/op", 1e4, 0},
		{"match: '.name:(Cycle OR Scheduler) .unit:allocs/op', max: 20", scheduler, "allocs/op", 1e4, 1},
		{"match: '.name:Scheduler', threshold: 1%", scheduler, "ns/op", 1.03e4, 1},
		{"match: '*', threshold: 1%", scheduler, "ns/op", 1.03e4, 0},
		{"match: '*', threshold: 1%", scheduler, "ns/op", 1.1e4, 1},
		{"match: '/plugin:P', threshold: 50%", scheduler, "ns/op", 1.1e4, 0},
		{"match: '/plugin:P', inform: true", cycle, "guest-B/op", 2e4, 0},
		{"match: '*', inform: false", scheduler, "startup-ns", 2e4, 0},
		{"match: '.unit:startup-ns', inform: false", scheduler, "startup-ns", 2e4, 1},
		{"match: '/point:/./', threshold: 1%", cycle + "/point=SignPod", "ns/op", 1.2e4, 0},
		{"match: '/point:SignPod', threshold: 1%", cycle + "/point=SignPod", "ns/op", 1.2e4, 1},
	} {
		name := c.name + "/arm=wasm"
		v := judgeTexts(t, timed("Steady", 1)+counted(name, c.unit, 1e4), timed("Steady", 1)+counted(name, c.unit, c.head), "rules: [{"+c.rule+"}]")
		if v.ExitCode() != c.code {
			t.Errorf("%s on %s %s: got exit %d, want %d", c.rule, c.name, c.unit, v.ExitCode(), c.code)
		}
		if strings.Contains(c.rule, "max:") && c.code == 0 {
			wantIn(t, strings.Join(v.Warnings, "\n"), "matches no row")
		}
	}
}

func TestAPassSaysWhatItDidNotSee(t *testing.T) {
	for _, c := range []struct {
		base, head, policy, says string
	}{
		{"20 reserves preempts", "20 reserves preempts", "", "never called, and so not measured: Unreserve\n"},
		{"20 upstream", "20", "", "guest memory growth per pod was not seen"},
		{"20", "20 unexercised", "", "verifying Guest showed nothing"},
		{"20", "20 slow-SignPod", "testdata/gate-v1.yaml", "SignPod of Guest regressed"},
		{"90000", "90000", "", "a rare slow one could have been missed"},
	} {
		t.Run(c.base+" "+c.head, func(t *testing.T) {
			v := judgeGuests(t, c.base, c.head, c.policy)
			if wantIn(t, written(t, v, Text), c.says, "PASS"); v.ExitCode() != 0 {
				t.Errorf("got exit %d", v.ExitCode())
			}
		})
	}
}
