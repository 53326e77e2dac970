package testcase

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1beta1 "k8s.io/api/scheduling/v1beta1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

var (
	podGroupKind      = schema.GroupKind{Group: schedulingv1beta1.GroupName, Kind: "PodGroup"}
	resourceClaimKind = schema.GroupKind{Group: resourcev1.GroupName, Kind: "ResourceClaim"}
	volumeClaimKind   = schema.GroupKind{Kind: "PersistentVolumeClaim"}
)

// findBelongings fills [apiobjects.Set.Belongings], once all objects are there.
func (b *objectsBuilder) findBelongings() {
	if len(b.Others) == 0 {
		return
	}
	others := map[objectKey]apiobjects.Object{}
	for _, object := range b.Others {
		others[keyOf(object)] = object
	}
	// What other pods use, or what a churn changes, has to be there all the time.
	shared := map[objectKey]bool{}
	for _, pod := range slices.Concat(b.WarmupPods, b.PendingPods) {
		for _, key := range usedBy(pod) {
			shared[key] = true
		}
	}
	for _, churn := range b.Churn {
		for _, change := range churn.Changes {
			shared[keyOf(change.Object)] = true
		}
	}
	isShared := func(object apiobjects.Object) bool { return shared[keyOf(object)] }
	users := map[objectKey]int{}
	for _, pod := range b.Pods {
		for _, key := range usedBy(pod) {
			users[key]++
		}
	}
	b.Belongings = map[types.UID][]apiobjects.Object{}
	for _, pod := range b.Pods {
		var belongings []apiobjects.Object
		if volume := b.volumes[pod.UID]; volume != nil && users[keyOf(volume[0])] == 1 && !slices.ContainsFunc(volume, isShared) {
			belongings = append(belongings, volume...)
		}
		for _, key := range usedBy(pod) {
			// The scheduler changes nothing of a bound volume's claim, so one of createAny can stay.
			if key.kind != volumeClaimKind && others[key] != nil && !shared[key] {
				belongings = append(belongings, others[key])
			}
		}
		if len(belongings) > 0 {
			b.Belongings[pod.UID] = belongings
		}
	}
}

// usedBy returns the claims and the pod group that a pod names. They need not exist.
func usedBy(pod *v1.Pod) (used []objectKey) {
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			used = append(used, objectKey{volumeClaimKind, pod.Namespace, source.ClaimName})
		}
	}
	for _, claim := range pod.Spec.ResourceClaims {
		if claim.ResourceClaimName != nil {
			used = append(used, objectKey{resourceClaimKind, pod.Namespace, *claim.ResourceClaimName})
		}
	}
	if group := pod.Spec.SchedulingGroup; group != nil && group.PodGroupName != nil {
		used = append(used, objectKey{podGroupKind, pod.Namespace, *group.PodGroupName})
	}
	return used
}
