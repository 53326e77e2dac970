package hook

import (
	"context"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
)

// WatchCustomResources tells a scheduler's queue of changes to the custom resources for which its plugins have
// registered events, and returns those resources. [scheduler.New] does that itself if it is given a
// factory, and scheduler_perf gives it none. The queue must be idle, and the caller starts the factory.
func WatchCustomResources(ctx context.Context, sched *scheduler.Scheduler, factory dynamicinformer.DynamicSharedInformerFactory) ([]schema.GroupVersionResource, error) {
	hints, err := privateField[queue.QueueingHintMapPerProfile](sched.SchedulingQueue, "queueingHintMap")
	if err != nil {
		return nil, err
	}
	wanted := map[fwk.EventResource]fwk.ActionType{}
	for _, byEvent := range hints {
		for event := range byEvent {
			wanted[event.Resource] |= event.ActionType
		}
	}
	var watched []schema.GroupVersionResource
	for name, actions := range wanted {
		// A custom resource is PLURAL.VERSION.GROUP. The scheduler's own are KIND or GROUP/KIND.
		resource, _ := schema.ParseResourceArg(string(name))
		if resource == nil || strings.Contains(string(name), "/") {
			continue
		}
		tell := func(action fwk.ActionType, old, now any) {
			if actions&action != 0 {
				event := fwk.ClusterEvent{Resource: name, ActionType: action}
				sched.SchedulingQueue.MoveAllToActiveOrBackoffQueue(klog.FromContext(ctx), event, old, now, nil)
			}
		}
		_, err := factory.ForResource(*resource).Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
			AddFunc:    func(now any) { tell(fwk.Add, nil, now) },
			UpdateFunc: func(old, now any) { tell(fwk.Update, old, now) },
			DeleteFunc: func(old any) { tell(fwk.Delete, old, nil) },
		})
		if err != nil {
			return nil, err
		}
		watched = append(watched, *resource)
	}
	return watched, nil
}
