package vary

import (
	"maps"
	"math/rand/v2"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	volumehelper "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// edit says how an object gets to an edited version and back.
type edit int

const (
	unchanged edit = iota
	// updated is by an update, both ways.
	updated
	// recreated is by deleting and creating it, since an immutable field differs.
	recreated
	// reverted is to an earlier stage of its life, from which an update leads back.
	reverted
)

// edit changes, in place, a field that a scheduler reads. The donor is of the same kind, and may lend its value.
func (o *Objects) edit(object, donor apiobjects.Object) edit {
	switch object := object.(type) {
	case *unstructured.Unstructured:
		return o.schemas.edit(o.random, object, donor.(*unstructured.Unstructured))
	case *v1.ConfigMap:
		object.Data = borrow(o.random, object.Data, donor.(*v1.ConfigMap).Data)
		return recreated // It may be marked as immutable.
	case *v1.Service:
		object.Spec.Selector = borrow(o.random, object.Spec.Selector, donor.(*v1.Service).Spec.Selector)
	case *appsv1.ReplicaSet:
		object.Spec = donor.(*appsv1.ReplicaSet).Spec
		return recreated
	case *appsv1.StatefulSet:
		object.Spec = donor.(*appsv1.StatefulSet).Spec
		return recreated
	case *v1.ReplicationController:
		object.Spec = donor.(*v1.ReplicationController).Spec
	case *policyv1.PodDisruptionBudget:
		object.Status.DisruptionsAllowed = (object.Status.DisruptionsAllowed + 1 + o.random.Int32N(2)) % 3
	case *schedulingv1.PriorityClass:
		object.Value = donor.(*schedulingv1.PriorityClass).Value
		return recreated
	case *v1.PersistentVolumeClaim:
		object.Spec.VolumeName = ""
		object.Status = v1.PersistentVolumeClaimStatus{Phase: v1.ClaimPending}
		delete(object.Annotations, volumehelper.AnnBindCompleted)
		return reverted
	case *v1.PersistentVolume:
		object.Spec.NodeAffinity = donor.(*v1.PersistentVolume).Spec.NodeAffinity
		object.Labels = donor.GetLabels()
		return recreated
	case *storagev1.StorageClass:
		object.VolumeBindingMode = donor.(*storagev1.StorageClass).VolumeBindingMode
		return recreated
	case *storagev1.CSIDriver:
		object.Spec.StorageCapacity = new(!ptr.Deref(object.Spec.StorageCapacity, false))
	case *storagev1.CSIStorageCapacity:
		object.Capacity = donor.(*storagev1.CSIStorageCapacity).Capacity
	case *storagev1.CSINode:
		for i := range object.Spec.Drivers {
			object.Spec.Drivers[i].Allocatable = &storagev1.VolumeNodeResources{Count: new(o.random.Int32N(4))}
		}
	case *resourcev1.ResourceSlice:
		object.Spec.Devices = object.Spec.Devices[:len(object.Spec.Devices)/2]
	default:
		return unchanged
	}
	return updated
}

// relabel changes an object's labels or annotations, which every kind allows.
func relabel(random *rand.Rand, object, donor apiobjects.Object) {
	if len(object.GetAnnotations()) > 0 && random.IntN(2) == 0 {
		object.SetAnnotations(borrow(random, object.GetAnnotations(), donor.GetAnnotations()))
		return
	}
	name, named := object.GetLabels()[v1.LabelMetadataName]
	labels := borrow(random, object.GetLabels(), donor.GetLabels())
	if named {
		labels[v1.LabelMetadataName] = name // The API server sets it.
	}
	object.SetLabels(labels)
}

// borrow returns the donor's entries or, if those are the same, all but one. It is never nil.
func borrow(random *rand.Rand, own, donors map[string]string) map[string]string {
	borrowed := map[string]string{}
	maps.Copy(borrowed, donors)
	if maps.Equal(own, donors) && len(own) > 0 {
		delete(borrowed, pick(random, slices.Sorted(maps.Keys(own))...))
	}
	return borrowed
}
