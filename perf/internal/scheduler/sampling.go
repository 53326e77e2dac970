package scheduler

import (
	"context"
	"hash/crc32"
	"math/rand/v2"

	fwk "k8s.io/kube-scheduler/framework"
	kubescheduler "k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// pluginMetricsPercent is the scheduler's share of cycles in which it times every call of every plugin.
const pluginMetricsPercent = 10

// sampleAlike has all arms time their plugins in the same pods' cycles. The
// scheduler draws those at random, and they cost far more than the others, so
// an arm that happened to draw more would look slower.
func sampleAlike(sched *kubescheduler.Scheduler, seed uint64) {
	schedulePod := sched.SchedulePod
	sched.SchedulePod = func(ctx context.Context, f framework.Framework, state fwk.CycleState, info *framework.QueuedPodInfo) (kubescheduler.ScheduleResult, error) {
		draw := rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(info.Pod.Name)))).Uint64()
		state.(*framework.CycleState).SetRecordPluginMetrics(draw%100 < pluginMetricsPercent)
		return schedulePod(ctx, f, state, info)
	}
}
