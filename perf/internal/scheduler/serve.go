package scheduler

import (
	"context"
	"encoding/gob"
	"errors"
	"os"
	"runtime"
	"time"

	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/events"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/profile"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/observe"
	"github.com/schedbench/schedbench/perf/internal/pacing"
	"github.com/schedbench/schedbench/perf/internal/profiling"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/perf/internal/supervise"
	"github.com/schedbench/schedbench/perf/internal/tier"
)

// server is an arm's process: a scheduler, and the objects that it works on.
type server struct {
	task    tier.Task
	cluster *cluster
	arm     *observe.Arm
	monitor *monitor
	// tracker is set in an arm that plays.
	tracker *tracker
	// backlog is set where the fuel of a queue sort is counted.
	backlog *backlog
	serial  *observe.SerialClock
	pacer   *pacing.Pacer
	// measurement is set from begin on.
	measurement *measurement
}

// serve answers the coordinator's commands until that ends the process.
func serve(ctx context.Context, task tier.Task) error {
	if err := tier.SetFeatureGates(task.Workload.FeatureGates()); err != nil {
		return err
	}
	if task.Kind == job.Profile {
		runtime.MemProfileRate = profiling.SchedulerAllocsRate
	}
	cluster, err := newCluster(ctx, task.Kind == job.Meter)
	if err != nil {
		return err
	}
	s := &server{task: task, cluster: cluster, pacer: pacing.NewPacer()}
	s.monitor = newMonitor(s.fail, func(took time.Duration) { task.Reporter.PodTook(task.Arms[0].Name, took) })
	s.arm = &observe.Arm{Spec: task.Arms[0], Catalog: task.Catalog, CacheDir: task.CacheDir, Journal: &observe.Journal{Observed: s.monitor.observed}, Bound: s.monitor.podBound, Fail: s.fail}
	in, out := supervise.ParentPipes()
	commands := gob.NewDecoder(in)
	replies := gob.NewEncoder(out)
	for answer := (&reply{}); ; {
		var c command
		if replies.Encode(answer) != nil || commands.Decode(&c) != nil {
			// The coordinator is gone, which is no fault of the arm. The supervisor says why.
			os.Exit(0)
		}
		if answer, err = s.do(ctx, c); err != nil {
			return s.blame(err)
		}
	}
}

// blame ties an error to the arm, unless it names its own cause. A guest's fault comes first, since all else follows from that.
func (s *server) blame(err error) error {
	if fault := s.arm.Fault(); fault != nil {
		err = fault
	} else if failure, named := errors.AsType[*job.Failure](err); named {
		return failure
	}
	return job.Blame(s.task.Arms[0].Name, err)
}

// fail ends the process, from any goroutine.
func (s *server) fail(err error) { s.task.Reporter.Exit(nil, s.blame(err)) }

func (s *server) do(ctx context.Context, c command) (answer *reply, err error) {
	answer = &reply{}
	switch c.Step {
	case start:
		answer.Took, err = s.start(ctx, c)
		answer.CompileTime = s.guests().Stats().CompileTime
	case warmUp, turn, play, probe:
		answer, err = s.takeTurn(ctx, c)
	case confine:
		runtime.GOMAXPROCS(c.Cores)
	case begin:
		s.measurement, err = beginMeasuring(s.arm, s.pacer, s.task.Kind == job.Profile)
	case collect:
		answer.Took = s.pacer.Collect()
	case end:
		if s.task.Kind == job.Meter {
			answer.Totals = &totals{FuelPerPod: s.guests().FuelPerPod(s.measurement.guests, s.measurement.pods)}
		} else {
			answer.Totals, answer.Profiles, err = s.measurement.end(ctx, s.pacer)
		}
	}
	if stuck, isStuck := errors.AsType[stuckPod](err); isStuck {
		answer.Stuck = stuck.Error()
		err = nil
	}
	answer.CollectionsSoFar = pacing.Collections()
	return answer, errors.Join(s.arm.Fault(), err)
}

func (s *server) guests() arm.Guests {
	_, guests := s.arm.Running()
	return guests
}

// takeTurn carries out a command in which the scheduler works, and says what that took.
func (s *server) takeTurn(ctx context.Context, c command) (answer *reply, err error) {
	answer = &reply{Cores: runtime.GOMAXPROCS(0)}
	collections := pacing.Collections()
	before := observe.ReadProcess()
	if s.tracker != nil {
		err = s.play(ctx, c, answer)
	} else {
		answer.Took, answer.Observations, err = s.schedule(ctx, c)
	}
	answer.Used.Add(before, observe.ReadProcess())
	answer.Serial = s.serial.Take()
	answer.LongestCall = s.guests().TakeLongestCall()
	if s.measurement != nil {
		answer.Burnt = s.guests().Burnt(s.measurement.guests)
	}
	answer.CollectionsDue = s.pacer.Due(answer.Used.Bytes, pacing.Collections()-collections)
	return answer, err
}

// start returns the time from building the scheduler to its first binding or, if the command has no pods, until it is ready for some.
func (s *server) start(ctx context.Context, c command) (time.Duration, error) {
	if err := s.cluster.fill(c); err != nil {
		return 0, err
	}
	cfg, err := schedconfig.Decode(s.task.Workload.SchedulerConfig())
	if err == nil {
		err = errors.Join(s.arm.Journal.Listen(), s.arm.Configure(ctx, cfg))
	}
	if err != nil {
		return 0, err
	}
	if s.task.Kind == job.Meter {
		// Which nodes a cycle gets to would otherwise depend on how the workers are interrupted.
		cfg.Parallelism = 1
	}
	began := time.Now()
	store := s.cluster.store
	factory := kubescheduler.NewInformerFactory(store.Client(), 0, nil)
	customFactory := dynamicinformer.NewDynamicSharedInformerFactory(store.Dynamic(), 0)
	// Events are made as usual. With no sink started, they go no further.
	recorders := profile.NewRecorderFactory(events.NewBroadcaster(&events.EventSinkImpl{Interface: store.Client().EventsV1()}))
	options := append(hook.Options(cfg, s.arm.Registry()), kubescheduler.WithKubeConfig(store.Config()))
	client := store.Client()
	if c.Devices {
		client = claimingClient{client, s.awaitClaim}
	}
	sched, err := kubescheduler.New(ctx, client, factory, customFactory, recorders, options...)
	if err == nil {
		err = errors.Join(s.arm.Journal.TimeQueue(sched), observe.ConnectExtenders(ctx, sched, s.task.Workload.Extenders().Called, s.fail))
	}
	if err == nil && measuresQueueSort(s.task.Arms[0]) {
		err = hook.OnCompared(sched, func(start time.Time) { s.serial.Compared(start) })
	}
	if err != nil {
		return 0, err
	}
	profiles, _ := s.arm.Running()
	if c.Plays {
		s.tracker = newTracker(sched, profiles[0], s.fail)
	}
	s.monitor.attach(sched, profiles[0])
	if s.task.Kind == job.Meter && measuresQueueSort(s.task.Arms[0]) {
		s.backlog = newBacklog(sched)
	}
	hook.SampleAlike(sched, s.task.Seed)
	s.arm.Journal.TimeLoop(sched)
	s.serial = observe.NewSerialClock(sched, s.arm.LockHeld)
	if c.Devices {
		if err := s.startClaimController(ctx, factory); err != nil {
			return 0, err
		}
	}
	factory.Start(ctx.Done())
	customFactory.Start(ctx.Done())
	if err := factory.WaitForCacheSyncWithContext(ctx).Err; err != nil {
		return 0, err
	}
	for !handlersSynced(ctx, sched) {
	}
	go sched.Run(ctx)

	if len(c.Pods) == 0 {
		return time.Since(began), nil
	}
	first := command{Step: warmUp, Pods: c.Pods, Belongings: c.Belongings}
	if c.PodLeaves {
		first.Step = turn
	}
	_, _, err = s.schedule(ctx, first)
	return time.Since(began), err
}

// handlersSynced waits a millisecond at most. The scheduler's own wait looks only
// every 100 ms, which would add that much to some arms' start-up, by chance.
func handlersSynced(ctx context.Context, sched *kubescheduler.Scheduler) bool {
	ctx, cancel := context.WithTimeout(ctx, time.Millisecond)
	defer cancel()
	return sched.WaitForHandlersSync(ctx) == nil
}
