package runner

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/progress"
	"github.com/schedbench/schedbench/perf/internal/supervise"
	"github.com/schedbench/schedbench/perf/internal/tiers"
)

// fakeWorkers answer each job with its serial number as every arm's time.
type fakeWorkers struct {
	jobs []string
	// meddle, if set, sees each job's serial number and result, and may fail it.
	meddle func(int, *job.Result) error
	// last is the latest job.
	last job.Job
}

func (f *fakeWorkers) Run(_ context.Context, j job.Job, _ string, _ supervise.Limits) (*job.Result, error) {
	result := &job.Result{}
	description := fmt.Sprint(j.Kind, " ", j.Comparisons[0].Tier, " ", j.Comparisons[0].Plugin)
	serial := len(f.jobs) + 1
	for _, spec := range j.Arms {
		description += " " + spec.Name
		if j.Kind == job.Profile {
			result.Profiles = append(result.Profiles, job.ProfileData{Arm: spec.Name, Kind: results.CPUProfile})
			continue
		}
		result.Samples = append(result.Samples, job.Sample{Arm: spec.Name, Sample: results.Sample{
			Pods: 1, Values: []results.Value{{Value: float64(serial), Unit: results.UnitTime}}, Settings: &results.Settings{Parallelism: 16},
		}})
	}
	f.jobs = append(f.jobs, description)
	f.last = j
	if f.meddle != nil {
		return result, f.meddle(serial, result)
	}
	return result, nil
}

type fixture struct {
	*Runner
	workers *fakeWorkers
	dir     string
}

func newFixture(t *testing.T, plugins ...string) fixture {
	p, err := plan.New(request.Request{Plugins: plugins, Arms: []string{"native", "extender"}, Tiers: []results.Tier{results.Cycle, results.Cluster}, Rounds: 2}, arm.Catalog{})
	if err != nil {
		t.Fatal(err)
	}
	workers := &fakeWorkers{}
	// The tests of order and resuming cover both a worker for a round and one for each arm.
	for i, c := range p.Comparisons {
		if c.Tier == results.Cluster {
			p.Comparisons[i].Pairing = results.ClusterPerArm
			p.Comparisons[i].Planner = tiers.Of(results.Cycle)
		}
	}
	return fixture{&Runner{Plan: p, Workers: workers, Progress: progress.New(nil), Now: time.Now}, workers, t.TempDir()}
}

func (f fixture) newRun() *results.Run {
	return &results.Run{FormatVersion: results.FormatVersion, Plan: f.Plan.Record(), Machine: results.Machine{GOMAXPROCS: 1}}
}

// measure starts or resumes the fixture's run.
func (f fixture) measure(t *testing.T, resume bool) error {
	t.Helper()
	open := func() (*store.Store, error) { return store.Create(f.dir, f.newRun(), f.Plan.Request) }
	if resume {
		open = func() (*store.Store, error) { return store.Resume(f.dir, f.newRun()) }
	}
	s, err := open()
	if err != nil {
		t.Fatal(err)
	}
	return errors.Join(f.Measure(t.Context(), s), s.Close())
}

// stored returns the folder's run, and its values in the order of bench.txt.
func (f fixture) stored(t *testing.T) (*results.Run, string) {
	t.Helper()
	r, err := results.Open(f.dir)
	if err != nil {
		t.Fatal(err)
	}
	var values []string
	for _, s := range r.Series {
		values = append(values, fmt.Sprint(s.Arm, s.Values))
	}
	return r.Folders[0].Run, strings.Join(values, " ")
}

func TestOrderOfSamples(t *testing.T) {
	f := newFixture(t, "NodeNumber", "ImageLocality")
	if err := f.measure(t, false); err != nil {
		t.Fatal(err)
	}
	want := []string{
		"measure cycle NodeNumber native extender", "measure cycle ImageLocality native extender",
		"measure cycle NodeNumber extender native", "measure cycle ImageLocality extender native",
		"profile cycle NodeNumber native extender", "profile cycle ImageLocality native extender",
		"measure cluster NodeNumber native", "measure cluster NodeNumber extender",
		"measure cluster ImageLocality native", "measure cluster ImageLocality extender",
		"measure cluster NodeNumber extender", "measure cluster NodeNumber native",
		"measure cluster ImageLocality extender", "measure cluster ImageLocality native",
		"profile cluster NodeNumber native", "profile cluster NodeNumber extender",
		"profile cluster ImageLocality native", "profile cluster ImageLocality extender",
	}
	if !slices.Equal(f.workers.jobs, want) {
		t.Errorf("got\n%s", strings.Join(f.workers.jobs, "\n"))
	}
}

func TestResumeAfterAnyStop(t *testing.T) {
	const jobs = 9
	for name, stop := range map[string]func(fixture) error{
		"interrupt": func(fixture) error { return context.Canceled },
		"failure":   func(fixture) error { return &job.Failure{Cause: "scripted"} },
		"unwritable folder": func(f fixture) error {
			return errors.Join(os.Rename(f.dir, f.dir+".away"), os.WriteFile(f.dir, nil, 0o644))
		},
	} {
		for at := 2; at <= jobs; at++ {
			t.Run(fmt.Sprint(name, " at ", at), func(t *testing.T) {
				f := newFixture(t, "NodeNumber")
				f.workers.meddle = func(serial int, _ *job.Result) error {
					if serial == at {
						return stop(f)
					}
					return nil
				}
				err := f.measure(t, false)
				if name == "unwritable folder" {
					if err := errors.Join(os.Remove(f.dir), os.Rename(f.dir+".away", f.dir)); err != nil {
						t.Fatal(err)
					}
				}
				before, _ := f.stored(t)
				if stopped := errors.Is(err, context.Canceled) || errors.Is(err, syscall.ENOTDIR); stopped == (len(before.Failures) == 1) {
					t.Fatalf("got the error %v and the failures %v", err, before.Failures)
				}
				if err := f.measure(t, true); err != nil {
					t.Fatal(err)
				}
				after, values := f.stored(t)
				if len(f.workers.jobs) != jobs+1 || after.Missing() != 0 || len(after.Profiles) != 4 || len(after.Failures) != 0 {
					t.Errorf("after %d jobs: %d samples missing, %d profiles, failures %v", len(f.workers.jobs), after.Missing(), len(after.Profiles), after.Failures)
				}
				if !slices.Equal(after.Finished[:len(before.Finished)], before.Finished) || len(strings.Fields(values)) != 8 {
					t.Errorf("bench.txt has %s, from %v and before that %v", values, after.Finished, before.Finished)
				}
			})
		}
	}
}

func TestResumeRefusesAChange(t *testing.T) {
	f := newFixture(t, "NodeNumber")
	if err := f.measure(t, false); err != nil {
		t.Fatal(err)
	}
	_, before := f.stored(t)
	for want, change := range map[string]func(*results.Run){
		"the schedbench binary has changed": func(r *results.Run) { r.Versions.BinarySHA256 = "other" },
		"the plan":                          func(r *results.Run) { r.Plan.Comparisons[0].WorkloadSHA256 = "other" },
		"a guest":                           func(r *results.Run) { r.Guests = []results.Guest{{SHA256: "other"}} },
		"the machine has changed":           func(r *results.Run) { r.Machine.CPU = "other" },
	} {
		now := f.newRun()
		change(now)
		if _, err := store.Resume(f.dir, now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	if _, err := store.Create(f.dir, f.newRun(), f.Plan.Request); err == nil || !strings.Contains(err.Error(), "never overwritten") {
		t.Errorf("starting over: got %v", err)
	}
	held, err := store.Resume(f.dir, f.newRun())
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = held.Close() }()
	if _, err := store.Resume(f.dir, f.newRun()); err == nil || !strings.Contains(err.Error(), "another schedbench") {
		t.Errorf("resuming twice at once: got %v", err)
	}
	if _, after := f.stored(t); after != before {
		t.Errorf("the result went from %s to %s", before, after)
	}
}

func TestArmsWithOtherSettingsAreNotCompared(t *testing.T) {
	f := newFixture(t, "NodeNumber")
	const firstClusterExtenderJob = 5
	f.workers.meddle = func(serial int, result *job.Result) error {
		if serial == firstClusterExtenderJob {
			result.Samples[0].Settings.Parallelism++
		}
		return nil
	}
	if err := f.measure(t, false); err != nil {
		t.Fatal(err)
	}
	run, values := f.stored(t)
	if len(run.Failures) != 1 || !strings.Contains(run.Failures[0].Cause, "did different work") || values != "native[1 2] extender[1 2] native[4]" {
		t.Errorf("got %s and %+v", values, run.Failures)
	}
}
