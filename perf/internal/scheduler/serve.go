package scheduler

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/profile"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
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
	api     *apiServer
	arm     *observe.Arm
	monitor *monitor
	serial  *observe.SerialClock
	pacer   *pacing.Pacer
	// cohorts are the turns whose pods are still on their nodes, oldest first.
	cohorts []cohort
	// measurement is set from begin on.
	measurement *measurement
}

// cohort is one turn's pods, and the pods that they preempted. Those come back
// when the cohort leaves, so that later pods have to preempt as often.
type cohort struct {
	pods    []types.NamespacedName
	victims []*v1.Pod
}

// serve answers the coordinator's commands until that ends the process.
func serve(ctx context.Context, task tier.Task) error {
	if err := tier.SetFeatureGates(task.Workload.FeatureGates()); err != nil {
		return err
	}
	if task.Kind == job.Profile {
		runtime.MemProfileRate = profiling.SchedulerAllocsRate
	}
	s := &server{task: task, api: newAPIServer(), pacer: pacing.NewPacer()}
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
		var err error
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
	case warmUp, turn:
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
	answer.CollectionsSoFar = pacing.Collections()
	return answer, errors.Join(s.arm.Fault(), err)
}

func (s *server) guests() arm.Guests {
	_, guests := s.arm.Running()
	return guests
}

// takeTurn schedules a command's pods, and says what that took.
func (s *server) takeTurn(ctx context.Context, c command) (answer *reply, err error) {
	answer = &reply{Cores: runtime.GOMAXPROCS(0)}
	collections := pacing.Collections()
	before := observe.ReadProcess()
	answer.Took, answer.Observations, err = s.schedule(ctx, c)
	answer.Used.Add(before, observe.ReadProcess())
	answer.Serial = s.serial.Take()
	answer.LongestCall = s.guests().TakeLongestCall()
	if s.measurement != nil {
		answer.Burnt = s.guests().Burnt(s.measurement.guests)
	}
	answer.CollectionsDue = s.pacer.Due(answer.Used.Bytes, pacing.Collections()-collections)
	return answer, err
}

// start returns the time from building the scheduler to its first binding.
func (s *server) start(ctx context.Context, c command) (time.Duration, error) {
	for _, change := range c.Changes {
		o, err := change.Object.decode()
		if err != nil {
			return 0, err
		}
		s.api.put(o)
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
	informers := kubescheduler.NewInformerFactory(s.api.client, 0, nil)
	// Events are made as usual. With no sink started, they go no further.
	recorders := profile.NewRecorderFactory(events.NewBroadcaster(&events.EventSinkImpl{Interface: s.api.client.EventsV1()}))
	sched, err := kubescheduler.New(ctx, s.api.client, informers, nil, recorders, hook.Options(cfg, s.arm.Registry())...)
	if err == nil {
		err = errors.Join(s.arm.Journal.TimeQueue(sched), observe.ConnectExtenders(ctx, sched, s.task.Workload.Extenders().Called, s.fail))
	}
	if err != nil {
		return 0, err
	}
	profiles, _ := s.arm.Running()
	s.monitor.attach(sched, profiles[0])
	hook.SampleAlike(sched, s.task.Seed)
	s.arm.Journal.TimeLoop(sched)
	s.serial = observe.NewSerialClock(sched, s.arm.LockHeld)
	informers.Start(ctx.Done())
	if err := informers.WaitForCacheSyncWithContext(ctx).Err; err != nil {
		return 0, err
	}
	for !handlersSynced(ctx, sched) {
	}
	go sched.Run(ctx)

	first := command{Step: warmUp, Pods: c.Pods}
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

// schedule carries out a warm-up or a turn. All of it is timed, the departure of
// old pods too, so that no work of the scheduler or its collector goes unbilled.
func (s *server) schedule(ctx context.Context, c command) (took time.Duration, observations []observe.Observation, err error) {
	began := time.Now()
	if c.Step == turn {
		s.retire(c.Resident)
	}
	arrivals, err := s.decodePods(c.Pods)
	if err != nil {
		return 0, nil, err
	}
	s.monitor.expect(arrivals)
	var names []types.NamespacedName
	for _, pod := range arrivals {
		names = append(names, nameOf(pod))
		s.api.put(pod)
		s.restIfMetered()
	}
	var idle time.Duration
	await := func(bound int) error {
		lost, err := s.monitor.await(klog.FromContext(ctx), bound, func() bool { return c.GiveWay && s.api.removeBound(names) })
		idle += lost
		return err
	}
	for i, change := range c.Changes {
		if change.After > 0 && (i == 0 || change.After > c.Changes[i-1].After) {
			err = await(change.After)
		}
		if err = errors.Join(err, s.apply(change)); err != nil {
			return 0, nil, err
		}
		s.restIfMetered()
	}
	if err := await(allDone); err != nil {
		return 0, nil, err
	}
	took = time.Since(began) - idle

	if victims := s.api.takeEvicted(); c.Step == turn {
		s.cohorts = append(s.cohorts, cohort{names, victims})
	}
	s.api.client.ClearActions()
	s.arm.Journal.Drain(func(o observe.Observation) {
		if s.measurement != nil && (o.Pod == "" || slices.ContainsFunc(arrivals, func(pod *v1.Pod) bool { return pod.UID == o.Pod })) {
			observations = append(observations, s.measurement.count(o))
		}
	})
	if s.measurement != nil {
		s.measurement.pods += len(arrivals)
	}
	return took, observations, nil
}

// decodePods refuses a pod that the scheduler would never take.
func (s *server) decodePods(all []encoded) (decoded []*v1.Pod, err error) {
	for _, e := range all {
		o, err := e.decode()
		if err != nil {
			return nil, err
		}
		switch pod, profiles := o.(*v1.Pod), s.monitor.sched.Profiles; {
		case pod.Spec.NodeName != "":
			return nil, fmt.Errorf("the measured pod %s names its node, so no scheduler would see it; take nodeName out of its template", pod.Name)
		case profiles[pod.Spec.SchedulerName] == nil:
			return nil, fmt.Errorf("pod %s asks for the scheduler %s, and the configuration has only %v; make them agree",
				pod.Name, pod.Spec.SchedulerName, slices.Sorted(maps.Keys(profiles)))
		default:
			decoded = append(decoded, pod)
		}
	}
	return decoded, nil
}

func (s *server) apply(c change) error {
	o, err := c.Object.decode()
	switch pod, isPod := o.(*v1.Pod); {
	case err != nil:
		return err
	case c.Delete:
		s.api.remove(c.Object.Resource, nameOf(o))
		return nil
	case isPod:
		pod.UID = uuid.NewUUID() // It may have been here before.
	}
	s.api.put(o)
	return nil
}

// retire has the oldest cohorts leave, until no more than resident pods are left.
func (s *server) retire(resident int) {
	present := 0
	for _, c := range s.cohorts {
		present += len(c.pods)
	}
	for ; present > resident; s.cohorts = slices.Delete(s.cohorts, 0, 1) {
		oldest := s.cohorts[0]
		for _, name := range oldest.pods {
			s.api.remove(pods, name)
			s.restIfMetered()
		}
		present -= len(oldest.pods)
		for _, victim := range oldest.victims {
			// A measured pod that was preempted has only left early.
			if !apiobjects.InSequence(victim) {
				back := *victim
				back.Status.Conditions = nil
				s.api.put(&back)
				s.restIfMetered()
			}
		}
	}
}
