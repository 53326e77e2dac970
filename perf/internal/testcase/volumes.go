package testcase

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/storage/volume"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// The templates of a createPods operation that makes volumes, after that of its pods.
const (
	volumeTemplate = 1
	claimTemplate  = 2
)

// volumeClaimName is that of the claim which createPods makes for a pod.
func volumeClaimName(index int) string { return fmt.Sprintf("pvc-%d", index) }

// addVolume adds the volume that createPods makes for a pod, and the claim that is bound to it.
func (b *objectsBuilder) addVolume(s *maker, index int, pod *v1.Pod) error {
	object, err := s.object(volumeTemplate, index)
	if err != nil {
		return err
	}
	pv := object.(*v1.PersistentVolume)
	if object, err = s.object(claimTemplate, index); err != nil {
		return err
	}
	claim := object.(*v1.PersistentVolumeClaim)

	id := fmt.Sprintf("vol-%d", index)
	pv.Name = s.namespace + "-" + id
	if pv.Spec.CSI != nil {
		pv.Spec.CSI.VolumeHandle = pv.Name
	} else if pv.Spec.AWSElasticBlockStore != nil {
		pv.Spec.AWSElasticBlockStore.VolumeID = id
	}
	claim.Name = volumeClaimName(index)
	claim.Spec.VolumeName = pv.Name
	claim.Status.Phase = v1.ClaimBound
	pv.Spec.ClaimRef = &v1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name}
	pv.Status.Phase = v1.VolumeBound

	for _, object := range []apiobjects.Object{claim, pv} {
		if err := b.add(object); err != nil {
			return err
		}
	}
	b.volumes[pod.UID] = []apiobjects.Object{claim, pv}
	return nil
}

// bindClaims binds each claim that a volume is reserved for, as scheduler_perf does in place of a volume controller.
func (b *objectsBuilder) bindClaims() {
	reserved := map[types.NamespacedName]string{}
	for _, pv := range ofType[*v1.PersistentVolume](b.Others) {
		if ref := pv.Spec.ClaimRef; ref != nil {
			reserved[types.NamespacedName{Namespace: ref.Namespace, Name: ref.Name}] = pv.Name
		}
	}
	for _, claim := range ofType[*v1.PersistentVolumeClaim](b.Others) {
		name := reserved[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}]
		if name != "" && claim.Spec.VolumeName == "" {
			claim.Spec.VolumeName = name
			metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
			b.record(claim)
		}
	}
}

// csiNode returns what a nodeAllocatableStrategy makes for a node.
func (m *maker) csiNode(node string) *storagev1.CSINode {
	strategy := m.NodeAllocatableStrategy
	csiNode := &storagev1.CSINode{ObjectMeta: metav1.ObjectMeta{Name: node}}
	metav1.SetMetaDataAnnotation(&csiNode.ObjectMeta, v1.MigratedPluginsAnnotationKey, strings.Join(strategy.MigratedPlugins, ","))
	for _, name := range slices.Sorted(maps.Keys(strategy.CSINodeAllocatable)) {
		driver := storagev1.CSINodeDriver{Name: name, NodeID: node}
		if allocatable := strategy.CSINodeAllocatable[name]; allocatable != nil {
			driver.Allocatable = &storagev1.VolumeNodeResources{Count: allocatable.Count}
		}
		csiNode.Spec.Drivers = append(csiNode.Spec.Drivers, driver)
	}
	return csiNode
}

// setCSINode adds a CSINode or, if its node has one from an earlier strategy, merges it into that.
func (b *objectsBuilder) setCSINode(csiNode *storagev1.CSINode) error {
	earlier, exists := b.csiNodes[csiNode.Name]
	if !exists {
		b.csiNodes[csiNode.Name] = csiNode
		return b.add(csiNode)
	}
	kept := slices.DeleteFunc(earlier.Spec.Drivers, func(old storagev1.CSINodeDriver) bool {
		return slices.ContainsFunc(csiNode.Spec.Drivers, func(driver storagev1.CSINodeDriver) bool { return driver.Name == old.Name })
	})
	earlier.Spec.Drivers = slices.Concat(kept, csiNode.Spec.Drivers)
	earlier.Annotations = csiNode.Annotations
	b.record(earlier)
	return nil
}

// ofType picks the objects of one type.
func ofType[T apiobjects.Object](objects []apiobjects.Object) (picked []T) {
	for _, object := range objects {
		if typed, ok := object.(T); ok {
			picked = append(picked, typed)
		}
	}
	return picked
}
