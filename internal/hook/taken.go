package hook

import (
	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/framework"
)

// OnTaken has taken called for each pod that the scheduling loop takes off the queue, alone or in a group.
func OnTaken(sched *scheduler.Scheduler, taken func(*v1.Pod)) {
	next := sched.NextEntity
	sched.NextEntity = func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		entity, err := next(logger)
		if entity != nil {
			entity.ForEachPodInfo(func(info *framework.QueuedPodInfo) bool {
				taken(info.Pod)
				return true
			})
		}
		return entity, err
	}
}
