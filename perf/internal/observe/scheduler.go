package observe

import (
	"context"
	"fmt"
	"reflect"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/pkg/scheduler/backend/queue"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// TimeLoop records, in the series [Scheduling], the time from when the
// scheduling loop takes a pod off the queue until it comes back for the next.
func (j *Journal) TimeLoop(sched *scheduler.Scheduler) {
	next := sched.NextEntity
	var current Observation
	sched.NextEntity = func(logger klog.Logger) (framework.QueuedEntityInfo, error) {
		if current.Pod != "" {
			current.Took = time.Since(current.Start)
			j.record(current)
		}
		entity, err := next(logger)
		current = Observation{}
		if info, ok := entity.(*framework.QueuedPodInfo); ok && info.Pod != nil {
			current = Observation{Series: Scheduling, Profile: info.Pod.Spec.SchedulerName, Pod: info.Pod.UID, Start: time.Now()}
		}
		return entity, err
	}
}

// TimeQueue records the calls that the scheduling queue makes: SignPod for a
// whole profile, and each plugin's queueing hints. Kubernetes
// times few of them, through a buffer that overflows, and has no hook, so this
// wraps the functions in the queue's own tables. The queue must be idle.
func (j *Journal) TimeQueue(sched *scheduler.Scheduler) error {
	var (
		signers map[string]queue.PodSigner
		hints   queue.QueueingHintMapPerProfile
	)
	for name, table := range map[string]any{"podSigners": &signers, "queueingHintMap": &hints} {
		field, target := reflect.ValueOf(sched.SchedulingQueue).Elem().FieldByName(name), reflect.ValueOf(table).Elem()
		if !field.IsValid() || field.Type() != target.Type() {
			return fmt.Errorf("the scheduling queue of this Kubernetes has no %s as schedbench knows it", name)
		}
		target.Set(reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem())
	}
	for profile, sign := range signers {
		signers[profile] = func(ctx context.Context, pod *v1.Pod) fwk.PodSignature {
			defer j.since(point.SignPod, profile, time.Now())
			return sign(ctx, pod)
		}
	}
	for profile, byEvent := range hints {
		// One function can stand under several events.
		wrapped := map[*queue.QueueingHintFunction]bool{}
		for _, functions := range byEvent {
			for _, f := range functions {
				if hint := f.QueueingHintFn; !wrapped[f] {
					wrapped[f] = true
					f.QueueingHintFn = func(logger klog.Logger, pod *v1.Pod, old, now any) (fwk.QueueingHint, error) {
						defer j.since(point.QueueingHint, profile, time.Now())
						return hint(logger, pod, old, now)
					}
				}
			}
		}
	}
	return nil
}
