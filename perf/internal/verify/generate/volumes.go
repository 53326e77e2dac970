package generate

import (
	"fmt"

	v1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	volumehelper "k8s.io/component-helpers/storage/volume"
)

const csiDriver = "disk.example.com"

// The storage classes: of volumes that exist already, that are made for a pod, and that are made at once.
const classLocal, classDynamic, classImmediate = "local", "dynamic", "immediate"

// boundClaims have a volume each, with these labels.
var boundClaims = []struct {
	name   string
	mode   v1.PersistentVolumeAccessMode
	labels map[string]string
	// zone is where the volume's node affinity allows it, or "" for anywhere.
	zone string
}{
	{"anywhere", v1.ReadWriteMany, nil, ""},
	{"exclusive", v1.ReadWriteOncePod, nil, ""},
	{"zonal", v1.ReadWriteOnce, map[string]string{v1.LabelTopologyZone: "a"}, "a"},
	{"two-zones", v1.ReadWriteOnce, map[string]string{v1.LabelTopologyZone: "b__c"}, ""},
	{"beta-zonal", v1.ReadWriteOnce, map[string]string{v1.LabelFailureDomainBetaZone: "b"}, "b"},
	{"regional", v1.ReadWriteOnce, map[string]string{v1.LabelTopologyRegion: "east"}, ""},
}

func storage(size string) v1.ResourceList {
	return v1.ResourceList{v1.ResourceStorage: resource.MustParse(size)}
}

func claimSpec(class string, mode v1.PersistentVolumeAccessMode) v1.PersistentVolumeClaimSpec {
	return v1.PersistentVolumeClaimSpec{
		StorageClassName: &class, AccessModes: []v1.PersistentVolumeAccessMode{mode}, VolumeMode: new(v1.PersistentVolumeFilesystem),
		Resources: v1.VolumeResourceRequirements{Requests: storage("10Gi")},
	}
}

func volume(name, size, zone string, mode v1.PersistentVolumeAccessMode) *v1.PersistentVolume {
	pv := &v1.PersistentVolume{ObjectMeta: meta("", name), Status: v1.PersistentVolumeStatus{Phase: v1.VolumeAvailable}, Spec: v1.PersistentVolumeSpec{
		StorageClassName: classLocal, Capacity: storage(size), AccessModes: []v1.PersistentVolumeAccessMode{mode}, VolumeMode: new(v1.PersistentVolumeFilesystem),
		PersistentVolumeSource: v1.PersistentVolumeSource{CSI: &v1.CSIPersistentVolumeSource{Driver: csiDriver, VolumeHandle: name}},
	}}
	if zone != "" {
		pv.Spec.NodeAffinity = &v1.VolumeNodeAffinity{Required: nodesWith(v1.LabelTopologyZone, zone)}
	}
	return pv
}

func nodesWith(label, value string) *v1.NodeSelector {
	return &v1.NodeSelector{NodeSelectorTerms: []v1.NodeSelectorTerm{{
		MatchExpressions: []v1.NodeSelectorRequirement{{Key: label, Operator: v1.NodeSelectorOpIn, Values: []string{value}}},
	}}}
}

// listStorage lists the classes, the free volumes, and how many volumes each node can attach.
func (g *generator) listStorage() {
	later := new(storagev1.VolumeBindingWaitForFirstConsumer)
	g.list(
		&storagev1.StorageClass{ObjectMeta: meta("", classLocal), Provisioner: volumehelper.NotSupportedProvisioner, VolumeBindingMode: later},
		&storagev1.StorageClass{ObjectMeta: meta("", classDynamic), Provisioner: csiDriver, VolumeBindingMode: later},
		&storagev1.StorageClass{ObjectMeta: meta("", classImmediate), Provisioner: csiDriver, VolumeBindingMode: new(storagev1.VolumeBindingImmediate)},
		&storagev1.CSIDriver{ObjectMeta: meta("", csiDriver), Spec: storagev1.CSIDriverSpec{StorageCapacity: new(true)}},
	)
	// A claim is for 10Gi: just what the first zone has, and more than the last.
	for i, size := range []string{"10Gi", "40Gi", "9Gi"} {
		g.list(volume("free-"+zones[i], size, zones[i], v1.ReadWriteOnce), &storagev1.CSIStorageCapacity{
			ObjectMeta: meta(metav1.NamespaceSystem, zones[i]), StorageClassName: classDynamic, Capacity: new(resource.MustParse(size)),
			NodeTopology: &metav1.LabelSelector{MatchLabels: map[string]string{v1.LabelTopologyZone: zones[i]}},
		})
	}
	for i := range equippedNodes {
		if i%4 == 3 {
			continue
		}
		g.list(&storagev1.CSINode{ObjectMeta: meta("", nodeName(i)), Spec: storagev1.CSINodeSpec{Drivers: []storagev1.CSINodeDriver{{
			Name: csiDriver, NodeID: nodeName(i), Allocatable: &storagev1.VolumeNodeResources{Count: new(int32(1 + i%4))},
		}}}})
	}
	g.list(&storagev1.VolumeAttachment{ObjectMeta: meta("", "left-behind"), Spec: storagev1.VolumeAttachmentSpec{
		Attacher: csiDriver, NodeName: nodeName(1), Source: storagev1.VolumeAttachmentSource{PersistentVolumeName: new("free-" + zones[2])},
	}})
}

// listClaims lists the bound claims, and an unbound one named after each class.
func (g *generator) listClaims(namespace string) {
	for _, c := range boundClaims {
		claim := &v1.PersistentVolumeClaim{ObjectMeta: meta(namespace, c.name), Spec: claimSpec(classLocal, c.mode)}
		pv := volume(namespace+"-"+c.name, "10Gi", c.zone, c.mode)
		pv.Labels = c.labels
		pv.Status.Phase = v1.VolumeBound
		pv.Spec.ClaimRef = &v1.ObjectReference{Namespace: namespace, Name: c.name, UID: claim.UID}
		claim.Spec.VolumeName = pv.Name
		claim.Status.Phase = v1.ClaimBound
		claim.Annotations = map[string]string{volumehelper.AnnBindCompleted: "yes"}
		g.list(claim, pv)
	}
	for _, class := range []string{classLocal, classDynamic, classImmediate} {
		g.list(&v1.PersistentVolumeClaim{ObjectMeta: meta(namespace, class), Spec: claimSpec(class, v1.ReadWriteOnce)})
	}
}

func (g *generator) addVolumes(pod *v1.Pod) {
	if !g.oneIn(2) {
		return
	}
	for i := range 1 + g.IntN(3) {
		name := fmt.Sprintf("volume-%d", i)
		pod.Spec.Volumes = append(pod.Spec.Volumes, v1.Volume{Name: name, VolumeSource: g.volumeSource(pod, name)})
	}
}

func (g *generator) volumeSource(pod *v1.Pod, name string) (source v1.VolumeSource) {
	switch disk, readOnly := pick(g, "one", "two"), g.oneIn(2); g.IntN(20) {
	case 0, 1, 2, 3, 4:
		source.Image = &v1.ImageVolumeSource{Reference: pick(g, images...)}
	case 5:
		source.EmptyDir = &v1.EmptyDirVolumeSource{}
	case 6:
		source.GCEPersistentDisk = &v1.GCEPersistentDiskVolumeSource{PDName: disk, ReadOnly: readOnly}
	case 7:
		source.AWSElasticBlockStore = &v1.AWSElasticBlockStoreVolumeSource{VolumeID: disk, ReadOnly: readOnly}
	case 8:
		source.ISCSI = &v1.ISCSIVolumeSource{TargetPortal: "192.0.2.1", IQN: "iqn.2026-01.com.example:" + disk, ReadOnly: readOnly}
	case 9:
		source.RBD = &v1.RBDVolumeSource{CephMonitors: some(g, "192.0.2.1", "192.0.2.2"), RBDImage: disk, ReadOnly: readOnly}
	case 10:
		// An ephemeral volume's claim is named after its pod and owned by it.
		claim := &v1.PersistentVolumeClaim{ObjectMeta: meta(pod.Namespace, pod.Name+"-"+name), Spec: claimSpec(classDynamic, v1.ReadWriteOnce)}
		claim.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(pod, v1.SchemeGroupVersion.WithKind("Pod"))}
		g.list(claim)
		source.Ephemeral = &v1.EphemeralVolumeSource{VolumeClaimTemplate: &v1.PersistentVolumeClaimTemplate{Spec: claim.Spec}}
	case 11, 12:
		source.PersistentVolumeClaim = &v1.PersistentVolumeClaimVolumeSource{ClaimName: pick(g, classLocal, classLocal, classDynamic, classDynamic, classImmediate, "missing")}
	default:
		source.PersistentVolumeClaim = &v1.PersistentVolumeClaimVolumeSource{ClaimName: pick(g, boundClaims...).name, ReadOnly: readOnly}
	}
	return source
}
