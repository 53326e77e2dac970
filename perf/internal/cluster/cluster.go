// Package cluster is the cluster tier: one arm in Kubernetes' own
// scheduler_perf, with a real API server and etcd.
//
// scheduler_perf runs the workload unchanged, and this package measures beside
// it. The journal keeps each duration that the scheduler reports, the recorder
// notes the phases and bind times, and the subject checks that the arm under
// test is what ran.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	benchmark "k8s.io/kubernetes/test/integration/scheduler_perf"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/profiling"
	"github.com/schedbench/schedbench/perf/internal/tier"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// allocsProfileRate is the mean number of bytes between recorded allocations.
// The runtime's 512 KiB would miss a plugin's share.
const allocsProfileRate = 16 << 10

// sample is one run of scheduler_perf.
type sample struct {
	tier.Task
	Arm arm.Spec
	// Profile makes it an untimed sample that gives profiles.
	Profile bool

	dir      string
	journal  observe.Journal
	subject  *observe.Arm
	recorder *recorder
	settings *results.Settings
}

// run takes the sample and ends the process through the reporter, since
// scheduler_perf needs the testing package to own it. It returns only if it
// could not start.
func (s *sample) run() error {
	s.dir, s.subject = os.TempDir(), &observe.Arm{Spec: s.Arm, Catalog: s.Catalog, Journal: &s.journal, Fail: s.fail}
	s.recorder = &recorder{planned: s.Workload.Phases(), subject: s.subject, fail: s.fail}
	s.subject.Bound = s.recorder.bound
	s.journal.Reserve(1 << 16)
	if s.Profile {
		runtime.MemProfileRate = allocsProfileRate
		s.recorder.profiles = map[results.ProfileKind][]*profile.Profile{}
	}
	configPath, err := s.Workload.WriteConfig(s.dir, workload.Overrides{SchedulerConfigPath: s.schedulerConfigPath(), FeatureGates: s.FeatureGates()})
	if err != nil {
		return err
	}
	// With ARTIFACTS set, as in Kubernetes' CI, scheduler_perf would take the log elsewhere.
	if err := os.Unsetenv("ARTIFACTS"); err != nil {
		return err
	}
	os.Args = []string{os.Args[0], "-test.bench=.", "-test.benchtime=1x", "-perf-scheduling-label-filter=", "-data-items-dir=" + s.dataDir()}
	testing.Init()
	if err := benchmark.InitTests(); err != nil {
		return err
	}
	hookPhases(s.recorder.startPhase, s.recorder.stopPhase)
	s.Reporter.Step(s.Arm.Name, "starting etcd, the API server and the scheduler")
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(matchAll, nil, []testing.InternalBenchmark{{Name: "BenchmarkPerfScheduling", F: func(b *testing.B) {
		benchmark.RunBenchmarkPerfScheduling(b, configPath, "schedbench", s.subject.Registry(), benchmark.WithPreRunFn(s.configure), benchmark.WithPrepareFn(s.started))
		// If it failed, the process exits without a result, and the supervisor finds the cause in the log.
		if !b.Failed() {
			result, err := s.result()
			s.Reporter.Exit(result, job.Blame(s.Arm.Name, err))
		}
	}}}, nil)
	return errors.New("scheduler_perf did not run")
}

func (s *sample) schedulerConfigPath() string { return filepath.Join(s.dir, "arm-scheduler.yaml") }
func (s *sample) dataDir() string             { return filepath.Join(s.dir, "data-items") }

func (s *sample) fail(err error) { s.Reporter.Exit(nil, job.Blame(s.Arm.Name, err)) }

// configure writes the scheduler's configuration. It runs once scheduler_perf
// has set the feature gates, on which the default plugins depend.
func (s *sample) configure(tCtx ktesting.TContext, _ *benchmark.Workload) (cleanup func(), err error) {
	if err := s.journal.Listen(); err != nil {
		return nil, err
	}
	cfg, err := arm.DecodeConfig(s.Workload.SchedulerConfig())
	if err != nil {
		return nil, err
	}
	if err := s.subject.Configure(tCtx, cfg); err != nil {
		return nil, err
	}
	data, err := arm.EncodeConfig(cfg)
	if err != nil {
		return nil, err
	}
	return nil, os.WriteFile(s.schedulerConfigPath(), data, 0o600)
}

// started runs when the scheduler is up, before the workload's first operation.
func (s *sample) started(tCtx ktesting.TContext) error {
	s.settings = s.subject.Settings(tCtx)
	go s.watch(tCtx)
	return nil
}

// watch tells the supervisor whether the sample advances, and ends it at a guest's first fault.
func (s *sample) watch(ctx context.Context) {
	profiles, guests := s.subject.Running()
	informers := profiles[0].SharedInformerFactory().Core().V1()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var last string
	// Objects count by their peak, since some workloads create and delete for ever.
	var peakObjects int
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := guests.Fault(); err != nil {
			s.fail(err)
		}
		standing, measuring := s.recorder.standing()
		event := job.Event{Arm: s.Arm.Name, Note: standing, Moved: standing != last}
		last = standing
		if !measuring {
			objects := len(informers.Nodes().Informer().GetStore().ListKeys()) + len(informers.Pods().Informer().GetStore().ListKeys())
			event.Moved, peakObjects = event.Moved || objects > peakObjects, max(objects, peakObjects)
		}
		if n := s.journal.UnschedulableAttempts(); n > 0 {
			event.Note += fmt.Sprintf(" and %d attempts that found no node", n)
		}
		s.Reporter.Send(event)
	}
}

func (s *sample) result() (*job.Result, error) {
	phases := s.recorder.finished
	if len(phases) == 0 || len(phases) != len(s.recorder.planned) {
		return nil, fmt.Errorf("scheduler_perf measured %d phases where the workload shows %d", len(phases), len(s.recorder.planned))
	}
	_, guests := s.subject.Running()
	if err := guests.Fault(); err != nil {
		return nil, err
	}
	sample, err := summarize(phases, &s.journal, s.subject)
	if err != nil {
		return nil, err
	}
	result := &job.Result{}
	if s.Profile {
		for _, kind := range []results.ProfileKind{results.CPUProfile, results.AllocsProfile} {
			data, err := profiling.Encode(s.recorder.profiles[kind]...)
			if err != nil {
				return nil, err
			}
			result.Profiles = append(result.Profiles, job.ProfileData{Arm: s.Arm.Name, Kind: kind, Pods: sample.Pods, Data: data})
		}
		return result, nil
	}
	sample.Settings = s.settings
	result.Samples = []job.Sample{{Arm: s.Arm.Name, Sample: sample}}
	files, err := filepath.Glob(filepath.Join(s.dataDir(), "*.json"))
	if err != nil || len(files) != 1 {
		return nil, errors.Join(fmt.Errorf("scheduler_perf wrote %d JSON files, not one", len(files)), err)
	}
	result.PerfDash, err = os.ReadFile(files[0])
	return result, err
}
