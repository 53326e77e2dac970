// Command volumezone is a guest that decides as Kubernetes' in-tree VolumeZone does:
// it keeps a pod in the zones and regions that the labels of its bound volumes name.
package main

import (
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// VolumeZone is the plugin, with the resources that it reads and the feature gate that it follows.
type VolumeZone struct {
	claims, volumes, classes *sdk.Store
	resizePreemption         bool
}

var (
	_ sdk.EnqueueExtensions = (*VolumeZone)(nil)
	_ sdk.SignPlugin        = (*VolumeZone)(nil)
	_ sdk.PreFilterPlugin   = (*VolumeZone)(nil)
	_ sdk.FilterPlugin      = (*VolumeZone)(nil)

	skip      = sdk.NewStatus(sdk.Skip)
	wrongZone = unresolvable("node(s) had no available volume zone")
)

const (
	claimVolumeType = "persistentVolumeClaim"
	// delayedBinding is the mode of a StorageClass whose volumes are made where the pod goes.
	delayedBinding = "WaitForFirstConsumer"
)

var (
	objectName      = sdk.NewPath(sdk.Value.Text, "metadata", "name")
	objectNamespace = sdk.NewPath(sdk.Value.Text, "metadata", "namespace")
	volumeName      = sdk.NewPath(sdk.Value.Text, "spec", "volumeName")
	className       = sdk.NewPath(sdk.Value.Text, "spec", "storageClassName")
	// annotatedClass is the older way to name a claim's class. It counts even if it is empty.
	annotatedClass = sdk.NewPath(asIs, "metadata", "annotations", "volume.beta.kubernetes.io/storage-class")
	bindingMode    = sdk.NewPath(asIs, "volumeBindingMode")
)

func asIs(v sdk.Value) sdk.Value { return v }

func unresolvable(reason string) *sdk.Status {
	return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, reason)
}

func notFound(resource, name string) *sdk.Status {
	return unresolvable(resource + " " + strconv.Quote(name) + " not found")
}

// New returns the plugin, which has no arguments. The argument watch must name its three resources.
func New(_ []byte, handle sdk.Handle) (*VolumeZone, error) {
	cluster := handle.(sdk.Cluster)
	return &VolumeZone{
		claims:           cluster.Watch("persistentvolumeclaims"),
		volumes:          cluster.Watch("persistentvolumes"),
		classes:          cluster.Watch("storageclasses.v1.storage.k8s.io"),
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
	}, nil
}

// PreFilter looks up where the pod's volumes are.
func (p *VolumeZone) PreFilter(state *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) ([]string, *sdk.Status) {
	required, status := p.topologiesOf(pod)
	if status != nil {
		return nil, status
	}
	if len(required) == 0 {
		return nil, skip
	}
	state.Data = required
	return nil, nil
}

// Filter looks the volumes up itself in a profile that does not call PreFilter.
func (p *VolumeZone) Filter(state *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	required, known := state.Data.(topologies)
	if !known {
		var status *sdk.Status
		required, status = p.topologiesOf(pod)
		if status != nil {
			return status
		}
	}
	if !required.allow(node.Node().LabelSet()) {
		return wrongZone
	}
	return nil
}

// topologiesOf returns what all the pod's volumes require of a node, or why the pod can run nowhere.
func (p *VolumeZone) topologiesOf(pod *sdk.Pod) (all topologies, status *sdk.Status) {
	if p.resizePreemption && pod.ResizeDeferred() { // It already runs where its volumes are.
		return nil, nil
	}
	for _, volume := range pod.Volumes() {
		if volume.Type != claimVolumeType {
			continue
		}
		required, status := p.topologiesOfClaim(pod.Namespace(), volume.ClaimName)
		if status != nil {
			return nil, status
		}
		all = append(all, required...)
	}
	return all, nil
}

func (p *VolumeZone) topologiesOfClaim(namespace, name string) (topologies, *sdk.Status) {
	if name == "" {
		return nil, unresolvable("PersistentVolumeClaim had no name")
	}
	claim := p.claims.Get(namespace, name)
	if claim == nil {
		return nil, notFound("persistentvolumeclaim", name)
	}
	boundTo := volumeName.Of(claim.Object)
	if boundTo == "" {
		return nil, p.checkUnbound(claim)
	}
	volume := p.volumes.Get("", boundTo)
	if volume == nil {
		return nil, notFound("persistentvolume", boundTo)
	}
	return volumeTopologies.Of(volume.Object), nil
}

// checkUnbound lets a claim without a volume pass only if its class waits for the pod.
func (p *VolumeZone) checkUnbound(claim *sdk.Item) *sdk.Status {
	name := className.Of(claim.Object)
	if annotation := annotatedClass.Of(claim.Object); !annotation.IsNull() {
		name = annotation.Text()
	}
	if name == "" {
		return unresolvable("PersistentVolumeClaim had no pv name and storageClass name")
	}
	class := p.classes.Get("", name)
	if class == nil {
		return notFound("storageclass.storage.k8s.io", name)
	}
	mode := bindingMode.Of(class.Object)
	switch {
	case mode.IsNull():
		return unresolvable("VolumeBindingMode not set for StorageClass " + strconv.Quote(name))
	case mode.Text() != delayedBinding:
		return unresolvable("PersistentVolume had no name")
	}
	return nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (*VolumeZone) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: "storage.k8s.io/StorageClass", Actions: sdk.Add, Hint: delaysBinding},
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeLabel},
		{Resource: "PersistentVolumeClaim", Actions: sdk.Add | sdk.Update, Hint: isClaimOfPod},
		{Resource: "PersistentVolume", Actions: sdk.Add | sdk.Update, Hint: isNewOrMoved},
	}
}

func delaysBinding(_ *sdk.Pod, class sdk.Change) (bool, error) {
	return bindingMode.Of(class.New).Text() == delayedBinding, nil
}

func isClaimOfPod(pod *sdk.Pod, claim sdk.Change) (bool, error) {
	if claim.New == nil || objectNamespace.Of(claim.New) != pod.Namespace() {
		return false, nil
	}
	name := objectName.Of(claim.New)
	return slices.ContainsFunc(pod.Volumes(), func(v sdk.Volume) bool { return v.Type == claimVolumeType && v.ClaimName == name }), nil
}

func isNewOrMoved(_ *sdk.Pod, volume sdk.Change) (bool, error) {
	return volume.Old == nil || !volumeTopologies.Of(volume.Old).equal(volumeTopologies.Of(volume.New)), nil
}
