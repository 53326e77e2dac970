package dump

import (
	"cmp"
	"fmt"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/component-helpers/storage/volume"
	csitranslation "k8s.io/csi-translation-lib"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// Like keep.go, this file lists what stays: of claims, volumes, storage classes and CSI's objects.

func keepClaim(claim *v1.PersistentVolumeClaim, annotations Annotations) *v1.PersistentVolumeClaim {
	spec := &claim.Spec
	return &v1.PersistentVolumeClaim{
		ObjectMeta: keepNamespacedMeta(claim, annotations),
		Spec: v1.PersistentVolumeClaimSpec{
			AccessModes: spec.AccessModes, Selector: spec.Selector, Resources: v1.VolumeResourceRequirements{Requests: spec.Resources.Requests},
			VolumeName: spec.VolumeName, StorageClassName: spec.StorageClassName, VolumeMode: spec.VolumeMode,
		},
		Status: v1.PersistentVolumeClaimStatus{Phase: claim.Status.Phase},
	}
}

func keepPersistentVolume(pv *v1.PersistentVolume, annotations Annotations) *v1.PersistentVolume {
	spec := &pv.Spec
	kept := &v1.PersistentVolume{
		ObjectMeta: keepMeta(pv, annotations),
		Spec: v1.PersistentVolumeSpec{
			Capacity: spec.Capacity, AccessModes: spec.AccessModes, StorageClassName: spec.StorageClassName,
			VolumeMode: spec.VolumeMode, NodeAffinity: spec.NodeAffinity,
		},
		Status: v1.PersistentVolumeStatus{Phase: pv.Status.Phase},
	}
	if spec.ClaimRef != nil {
		kept.Spec.ClaimRef = &v1.ObjectReference{Namespace: spec.ClaimRef.Namespace, Name: spec.ClaimRef.Name}
	}
	switch {
	case spec.CSI != nil:
		kept.Spec.CSI = csiSource(spec.CSI.Driver, pv.Name)
	case translator.IsPVMigratable(pv):
		plugin, _ := translator.GetInTreePluginNameFromSpec(pv, nil) // A migratable volume has one.
		kept.Spec.CSI = csiSource(plugin, pv.Name)
	case spec.Local != nil:
		kept.Spec.Local = &v1.LocalVolumeSource{Path: volumePath}
	default:
		kept.Spec.HostPath = &v1.HostPathVolumeSource{Path: volumePath}
	}
	return kept
}

// volumePath stands for the place of any volume that no driver attaches.
const volumePath = "/volume"

var translator = csitranslation.New()

// csiSource has the CSI driver that serves a provisioner. A real handle may name a
// server or an account, and the scheduler only tells volumes apart by it.
func csiSource(provisioner, volumeName string) *v1.CSIPersistentVolumeSource {
	migrated, _ := translator.GetCSINameFromInTreeName(provisioner) // It is empty unless the provisioner is in-tree.
	return &v1.CSIPersistentVolumeSource{Driver: cmp.Or(migrated, provisioner), VolumeHandle: volumeName}
}

func keepStorageClass(class *storagev1.StorageClass, annotations Annotations) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta:  keepMeta(class, annotations),
		Provisioner: class.Provisioner, VolumeBindingMode: class.VolumeBindingMode, AllowedTopologies: class.AllowedTopologies,
	}
}

func keepCSINode(node *storagev1.CSINode, annotations Annotations) *storagev1.CSINode {
	kept := &storagev1.CSINode{ObjectMeta: keepMeta(node, annotations)}
	for _, d := range node.Spec.Drivers {
		kept.Spec.Drivers = append(kept.Spec.Drivers, storagev1.CSINodeDriver{Name: d.Name, NodeID: node.Name, TopologyKeys: d.TopologyKeys, Allocatable: d.Allocatable})
	}
	return kept
}

func keepCSIDriver(driver *storagev1.CSIDriver, annotations Annotations) *storagev1.CSIDriver {
	spec := &driver.Spec
	return &storagev1.CSIDriver{
		ObjectMeta: keepMeta(driver, annotations),
		Spec: storagev1.CSIDriverSpec{
			AttachRequired: spec.AttachRequired, StorageCapacity: spec.StorageCapacity, PreventPodSchedulingIfMissing: spec.PreventPodSchedulingIfMissing,
		},
	}
}

// claims ties pods to the claims that they can be scheduled with, which are the bound ones: nothing provisions a volume in a run.
type claims struct {
	cluster *imported.Cluster
	byName  map[imported.Key]*v1.PersistentVolumeClaim
	volumes map[string]*v1.PersistentVolume
	classes map[string]*storagev1.StorageClass
	// provisioned counts the volumes that were made up.
	provisioned int
}

func newClaims(cluster *imported.Cluster) *claims {
	c := &claims{
		cluster: cluster, byName: map[imported.Key]*v1.PersistentVolumeClaim{},
		volumes: map[string]*v1.PersistentVolume{}, classes: map[string]*storagev1.StorageClass{},
	}
	for _, claim := range cluster.Claims {
		c.byName[imported.Key{Namespace: claim.Namespace, Name: claim.Name}] = claim
	}
	for _, pv := range cluster.Volumes {
		c.volumes[pv.Name] = pv
	}
	for _, class := range cluster.StorageClasses {
		c.classes[class.Name] = class
	}
	return c
}

// bind binds a pod's claim if it is not bound, and reports whether the dump has what that takes.
func (c *claims) bind(namespace, name string) bool {
	claim := c.byName[imported.Key{Namespace: namespace, Name: name}]
	if claim == nil {
		return false
	}
	if claim.Spec.VolumeName == "" {
		c.provision(claim)
	}
	if c.volumes[claim.Spec.VolumeName] == nil {
		return false
	}
	metav1.SetMetaDataAnnotation(&claim.ObjectMeta, volume.AnnBindCompleted, "yes")
	claim.Status.Phase = v1.ClaimBound
	return true
}

// provision gives a claim a volume that is reachable from wherever its class could make one.
func (c *claims) provision(claim *v1.PersistentVolumeClaim) {
	class := c.classes[volume.GetPersistentVolumeClaimClass(claim)]
	if class == nil || class.Provisioner == volume.NotSupportedProvisioner {
		return
	}
	name := fmt.Sprintf("provisioned.%s.%s", claim.Namespace, claim.Name)
	pv := &v1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1.PersistentVolumeSpec{
			Capacity: claim.Spec.Resources.Requests, AccessModes: claim.Spec.AccessModes, StorageClassName: class.Name, VolumeMode: claim.Spec.VolumeMode,
			ClaimRef: &v1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}, NodeAffinity: allowedNodes(class),
		},
		Status: v1.PersistentVolumeStatus{Phase: v1.VolumeBound},
	}
	pv.Spec.CSI = csiSource(class.Provisioner, name)
	// A provisioner from before CSI, such as rancher.io/local-path, has no name that a driver could have.
	if len(validation.IsDNS1123Subdomain(pv.Spec.CSI.Driver)) > 0 {
		pv.Spec.PersistentVolumeSource = v1.PersistentVolumeSource{HostPath: &v1.HostPathVolumeSource{Path: volumePath}}
	}
	claim.Spec.VolumeName = name
	c.volumes[name] = pv
	c.cluster.Volumes = append(c.cluster.Volumes, pv)
	c.provisioned++
}

func allowedNodes(class *storagev1.StorageClass) *v1.VolumeNodeAffinity {
	if len(class.AllowedTopologies) == 0 {
		return nil
	}
	var nodes v1.NodeSelector
	for _, topology := range class.AllowedTopologies {
		var term v1.NodeSelectorTerm
		for _, label := range topology.MatchLabelExpressions {
			term.MatchExpressions = append(term.MatchExpressions, v1.NodeSelectorRequirement{Key: label.Key, Operator: v1.NodeSelectorOpIn, Values: label.Values})
		}
		nodes.NodeSelectorTerms = append(nodes.NodeSelectorTerms, term)
	}
	return &v1.VolumeNodeAffinity{Required: &nodes}
}
