package hook

import (
	"context"
	"hash/crc32"
	"math/rand/v2"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
)

// Options returns what kube-scheduler's own command gives to [scheduler.New] for a configuration.
// Its test names the options that are left out, and why.
func Options(cfg *config.KubeSchedulerConfiguration, plugins frameworkruntime.Registry) []scheduler.Option {
	return []scheduler.Option{
		scheduler.WithComponentConfigVersion(cfg.APIVersion),
		scheduler.WithProfiles(cfg.Profiles...),
		scheduler.WithPercentageOfNodesToScore(cfg.PercentageOfNodesToScore),
		scheduler.WithPodInitialBackoffSeconds(cfg.PodInitialBackoffSeconds),
		scheduler.WithPodMaxBackoffSeconds(cfg.PodMaxBackoffSeconds),
		scheduler.WithExtenders(cfg.Extenders...),
		scheduler.WithParallelism(cfg.Parallelism),
		scheduler.WithFrameworkOutOfTreeRegistry(plugins),
	}
}

// Profile returns the whole profile behind the handle that a plugin's factory gets.
func Profile(handle fwk.Handle) (framework.Framework, error) {
	profile, ok := handle.(framework.Framework)
	if !ok {
		return nil, changed("framework behind a plugin's handle")
	}
	return profile, nil
}

// Loop is told of the scheduling loop's steps, on the loop's own goroutine.
type Loop struct {
	// Waiting is called when the loop is ready for a pod: at its start, and after each attempt.
	Waiting func()
	// Took is called when it has taken a pod off the queue. The pod is nil for a group, and at the end.
	Took func(*v1.Pod)
}

// Listen connects a scheduler to l, from the loop's next step on.
func (l Loop) Listen(sched *scheduler.Scheduler) {
	next := sched.NextEntity
	sched.NextEntity = func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		l.Waiting()
		entity, err := next(logger)
		var pod *v1.Pod
		if info, ok := entity.(*framework.QueuedPodInfo); ok {
			pod = info.Pod
		}
		l.Took(pod)
		return entity, err
	}
}

// OnFailure has failed called for each attempt that does not bind its pod, before the pod goes back to the queue.
func OnFailure(sched *scheduler.Scheduler, failed func(*v1.Pod, *fwk.Status)) {
	handle := sched.FailureHandler
	sched.FailureHandler = func(ctx context.Context, f framework.Framework, info *framework.QueuedPodInfo, status *fwk.Status, nominating *fwk.NominatingInfo, start time.Time) {
		failed(info.Pod, status)
		handle(ctx, f, info, status, nominating, start)
	}
}

// pluginMetricsPercent is a copy of the scheduler's share of cycles in which it times every call of every plugin.
const pluginMetricsPercent = 10

// SampleAlike has all schedulers with one seed time their plugins in the same pods' cycles. A scheduler draws
// those at random, and they cost far more than the others, so an arm that happened to draw more would look slower.
func SampleAlike(sched *scheduler.Scheduler, seed uint64) {
	schedulePod := sched.SchedulePod
	sched.SchedulePod = func(ctx context.Context, f framework.Framework, state fwk.CycleState, info *framework.QueuedPodInfo) (scheduler.ScheduleResult, error) {
		state.(*framework.CycleState).SetRecordPluginMetrics(sampled(info.Pod, seed))
		return schedulePod(ctx, f, state, info)
	}
}

func sampled(pod *v1.Pod, seed uint64) bool {
	draw := rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(pod.Name)))).Uint64()
	return draw%100 < pluginMetricsPercent
}
