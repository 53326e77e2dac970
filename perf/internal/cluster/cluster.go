// Package cluster is the cluster tier: Kubernetes' own scheduler_perf, with a
// real API server and etcd. A worker calls it through [Tier].
//
// A cluster is one run of scheduler_perf, and a method measures within it.
// Where it can, the arms share the cluster and take turns (shared.go, turns.go).
// Otherwise scheduler_perf runs the workload unchanged for a single arm (solo.go).
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	benchmark "k8s.io/kubernetes/test/integration/scheduler_perf"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/testcluster"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/clusterplan"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/tier"
)

// Tier measures in the cluster tier.
type Tier struct{}

// Measure implements [tier.Measurer].
func (Tier) Measure(_ context.Context, task tier.Task) (*job.Result, error) { return nil, run(task) }

// Profile implements [tier.Measurer].
func (Tier) Profile(_ context.Context, task tier.Task) (*job.Result, error) { return nil, run(task) }

// method is a way to measure within a run of scheduler_perf.
type method interface {
	// startPhase and stopPhase follow scheduler_perf's collecting of metrics.
	startPhase()
	stopPhase()
	// nodesCreated is called after each createNodes operation. scheduler_perf waits for it.
	nodesCreated(ktesting.TContext) error
	// bound is called for each pod that the scheduler has bound.
	bound(*v1.Pod)
	// standing says how far the run is. While measuring, it changes only when a measured pod binds.
	standing() (note string, measuring bool)
	// result is called once scheduler_perf has ended.
	result() (*job.Result, error)
}

// cluster is one run of scheduler_perf, with all of the task's arms in its scheduler.
type cluster struct {
	tier.Task
	dir     string
	journal observe.Journal
	method  method
	arms    *arms
	content content
	// b is the benchmark in which scheduler_perf runs the workload, from [cluster.configure] on.
	b *testing.B
	// firstPlugin does what has to come before any factory.
	firstPlugin sync.Once
	// running is the index of the arm that a failure is blamed on.
	running atomic.Int32
}

// run does the task and ends the process through the reporter, since
// scheduler_perf needs the testing package to own it. It returns only if it
// could not start.
func run(task tier.Task) error {
	c := &cluster{Task: task, dir: os.TempDir()}
	c.journal.Reserve(1 << 16)
	c.journal.Observed = c.observed
	c.arms = newArms(c)
	apiobjects.AllowPrivileged()
	var err error
	if c.content, err = contentOf(c.Workload); err != nil {
		return err
	}
	alone := c.arms.alone && c.content.phases() != nil
	if alone {
		c.method = newSolo(c)
	} else {
		c.method = newShared(c)
	}
	if c.Kind == job.Profile {
		runtime.MemProfileRate = allocsProfileRate
	}
	configPath, err := c.content.writeConfig(c.dir, c.schedulerConfigPath(), alone)
	if err != nil {
		return err
	}
	if err := c.prepareEnvironment(); err != nil {
		return err
	}
	os.Args = []string{os.Args[0], "-test.bench=.", "-test.benchtime=1x", "-perf-scheduling-label-filter=", "-data-items-dir=" + c.dataDir()}
	testing.Init()
	if err := benchmark.InitTests(); err != nil {
		return err
	}
	hook.Phases{Start: c.method.startPhase, Stop: c.method.stopPhase, Fail: c.fail}.Listen()
	c.step(0, "starting etcd, the API server and the scheduler")
	matchAll := func(_, _ string) (bool, error) { return true, nil }
	testing.Main(matchAll, nil, []testing.InternalBenchmark{{Name: "BenchmarkPerfScheduling", F: func(b *testing.B) {
		benchmark.RunBenchmarkPerfScheduling(b, configPath, "schedbench", c.arms.registry(),
			benchmark.WithPreRunFn(c.configure), benchmark.WithNodeUpdateFn(c.nodesCreated),
			// The supervisor ends a run that stalls. One that is only slow may go on.
			benchmark.WithPodsSchedulingTimeout(clusterplan.LongestRun))
		// If it failed, the process exits without a result, and the supervisor finds the cause in the log.
		if !b.Failed() {
			c.exit(c.result())
		}
	}}}, nil)
	return errors.New("scheduler_perf did not run")
}

// prepareEnvironment lets scheduler_perf start etcd and the API server from this binary.
func (c *cluster) prepareEnvironment() error {
	executable, err := machine.Executable()
	if err != nil {
		return err
	}
	// With ARTIFACTS set, as in Kubernetes' CI, scheduler_perf would take the log elsewhere.
	failed := os.Unsetenv("ARTIFACTS")
	err = testcluster.Prepare(c.dir, executable, func(key, value string) {
		failed = errors.Join(failed, os.Setenv(key, value))
	})
	return errors.Join(err, failed)
}

func (c *cluster) schedulerConfigPath() string { return filepath.Join(c.dir, "arm-scheduler.yaml") }
func (c *cluster) dataDir() string             { return filepath.Join(c.dir, "data-items") }

// step tells the supervisor which arm runs from now on.
func (c *cluster) step(arm int, note string) {
	c.running.Store(int32(arm))
	c.Reporter.Step(c.Arms[arm].Name, note)
}

// observed tells the supervisor if the running arm is slow.
func (c *cluster) observed(o observe.Observation) {
	if o.Series == observe.Scheduling {
		c.Reporter.PodTook(c.Arms[c.running.Load()].Name, o.Took)
	}
}

// exit ends the process. An error that names no arm is blamed on the running one.
func (c *cluster) exit(result *job.Result, err error) {
	if _, blamed := errors.AsType[*job.Failure](err); !blamed {
		err = job.Blame(c.Arms[c.running.Load()].Name, err)
	}
	c.Reporter.Exit(result, err)
}

func (c *cluster) fail(err error) { c.exit(nil, err) }

// configure writes the scheduler's configuration. It runs once scheduler_perf
// has set the feature gates, on which the default plugins depend.
func (c *cluster) configure(tCtx ktesting.TContext, _ *benchmark.Workload) (cleanup func(), err error) {
	c.b = tCtx.TB().(*testing.B)
	c.exitOnFailure()
	if err := c.journal.Listen(); err != nil {
		return nil, err
	}
	data, err := c.arms.configure(tCtx, c.Workload.SchedulerConfig())
	if err != nil {
		return nil, err
	}
	return nil, os.WriteFile(c.schedulerConfigPath(), data, 0o600)
}

// startingPlugin is called before each factory that is not in-tree. scheduler_perf
// has no earlier hook at which the API server runs.
func (c *cluster) startingPlugin(ctx context.Context, arm int, handle fwk.Handle) {
	c.firstPlugin.Do(func() {
		c.skipTearDown()
		c.exitOnFailure()
		if err := c.establishDefinitions(ctx, handle.KubeConfig()); err != nil {
			c.exit(nil, job.AsFailure(err))
		}
	})
	c.step(arm, "starting the scheduler's plugins")
}

// nodesCreated is the only hook to which scheduler_perf hands its scheduler.
// The first call comes before the workload's own operations, while the queue is empty.
func (c *cluster) nodesCreated(tCtx ktesting.TContext, sched *scheduler.Scheduler, _ *benchmark.Workload, _ *v1.NodeList) error {
	if c.arms.scheduler == nil {
		if err := observe.ConnectExtenders(tCtx, sched, c.Workload.Extenders().Called, c.fail); err != nil {
			c.fail(err)
		}
		c.arms.attach(tCtx, sched)
		c.journal.TimeLoop(sched)
		if err := c.journal.TimeQueue(sched); err != nil {
			c.fail(err)
		}
		if err := watchCustomResources(tCtx, sched); err != nil {
			c.exit(nil, job.AsFailure(err))
		}
		c.step(0, "preparing the workload")
		c.exitOnFailure()
		go c.watch(tCtx)
		if err := c.content.populate(c, tCtx); err != nil {
			c.exit(nil, job.AsFailure(err))
		}
	}
	if err := c.method.nodesCreated(tCtx); err != nil {
		c.fail(err)
	}
	return nil
}

// skipTearDown has scheduler_perf go on to its results once it has stopped the scheduler, which closes the plugins.
// It leaves out the clean-ups that have been added so far, which would wait ten minutes for any goroutine or watch
// that a plugin has left. The process is about to end anyway, and the supervisor ends etcd and removes the files.
func (c *cluster) skipTearDown() {
	c.b.Cleanup(func() {
		if err := hook.DropCleanups(c.b); err != nil {
			c.fail(err)
		}
	})
}

// watch tells the supervisor whether the run advances, ends it at a guest's first fault
// or when a pod can never bind, and keeps the ballast offset.
func (c *cluster) watch(ctx context.Context) {
	informers := c.arms.handle().SharedInformerFactory().Core().V1()
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	var last string
	// Objects count by their peak, since some workloads create and delete for ever.
	var peakObjects, peakHeld int
	// changed is when the run last advanced, or a gang may have come nearer to being whole.
	changed := time.Now()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		if err := c.arms.fault(); err != nil {
			c.fail(err)
		}
		c.arms.ballast.Offset()
		standing, measuring := c.method.standing()
		event := job.Event{Arm: c.Arms[c.running.Load()].Name, Note: standing, Moved: standing != last}
		last = standing
		// Counting costs time, which a phase that binds pods is spared.
		grew := false
		if !measuring || !event.Moved {
			stored := len(informers.Nodes().Informer().GetStore().ListKeys()) + len(informers.Pods().Informer().GetStore().ListKeys())
			held := c.heldPods()
			grew = stored > peakObjects || held > peakHeld
			peakObjects = max(stored, peakObjects)
			peakHeld = max(held, peakHeld)
		}
		event.Moved = event.Moved || grew && !measuring
		if n := c.journal.UnschedulableAttempts(); n > 0 {
			event.Note += fmt.Sprintf(" and %d attempts that found no node", n)
		}
		if event.Moved || grew {
			changed = time.Now()
		} else if stuck, err := c.stuck(time.Since(changed)); err != nil {
			c.fail(err)
		} else if stuck != "" {
			event.Note += ", and " + stuck
		}
		c.Reporter.Send(event)
	}
}

func (c *cluster) result() (*job.Result, error) {
	if err := c.arms.fault(); err != nil {
		return nil, err
	}
	result, err := c.method.result()
	if err != nil || c.Kind == job.Profile {
		return result, err
	}
	files, err := filepath.Glob(filepath.Join(c.dataDir(), "*.json"))
	if err != nil || len(files) != 1 {
		return nil, errors.Join(fmt.Errorf("scheduler_perf wrote %d JSON files, not one", len(files)), err)
	}
	result.PerfDash, err = os.ReadFile(files[0])
	return result, err
}
