package imported

import (
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// ClaimUse says that one of a pod's volumes is a claim. The spec has an empty folder in its place, so that replicas can share it.
type ClaimUse struct {
	// Volume is a name in the pod's spec.
	Volume   string `json:"volume"`
	Claim    string `json:"claim"`
	ReadOnly bool   `json:"readOnly,omitempty"`
}

// withClaims returns a spec's volumes with the claims in their places.
func withClaims(volumes []v1.Volume, uses []ClaimUse) []v1.Volume {
	if len(uses) == 0 {
		return volumes
	}
	volumes = slices.Clone(volumes)
	for _, use := range uses {
		i := slices.IndexFunc(volumes, func(v v1.Volume) bool { return v.Name == use.Volume })
		volumes[i].VolumeSource = v1.VolumeSource{PersistentVolumeClaim: &v1.PersistentVolumeClaimVolumeSource{ClaimName: use.Claim, ReadOnly: use.ReadOnly}}
	}
	return volumes
}

// Binding is a claim and the volume that it is bound to.
type Binding struct {
	Claim  *v1.PersistentVolumeClaim
	Volume *v1.PersistentVolume
}

// Bindings has bound claims by their name.
type Bindings map[types.NamespacedName]Binding

// Bindings returns the claims whose volume the cluster has. Its pods use no others.
func (c *Cluster) Bindings() Bindings {
	volumes := map[string]*v1.PersistentVolume{}
	for _, volume := range c.Volumes {
		volumes[volume.Name] = volume
	}
	bindings := Bindings{}
	for _, claim := range c.Claims {
		volume := volumes[claim.Spec.VolumeName]
		if volume != nil {
			bindings[types.NamespacedName{Namespace: claim.Namespace, Name: claim.Name}] = Binding{claim, volume}
		}
	}
	return bindings
}

// Of returns the binding of a pod's claim, which is empty if there is none.
func (all Bindings) Of(p Pod, use ClaimUse) Binding {
	return all[types.NamespacedName{Namespace: p.Namespace, Name: use.Claim}]
}

// Shared reports whether pods on several nodes can use the claim.
func (b Binding) Shared() bool {
	modes := b.Claim.Spec.AccessModes
	return slices.Contains(modes, v1.ReadWriteMany) || slices.Contains(modes, v1.ReadOnlyMany)
}

// ForOnePod reports whether the scheduler keeps a second pod from using the claim.
func (b Binding) ForOnePod() bool {
	return slices.Contains(b.Claim.Spec.AccessModes, v1.ReadWriteOncePod)
}

// Copy returns another claim and volume in the same place, whose names have a prefix.
func (b Binding) Copy(prefix string) Binding {
	claim := b.Claim.DeepCopy()
	volume := b.Volume.DeepCopy()
	claim.Name = prefix + claim.Name
	volume.Name = prefix + volume.Name
	claim.Spec.VolumeName = volume.Name
	volume.Spec.ClaimRef = &v1.ObjectReference{Namespace: claim.Namespace, Name: claim.Name}
	if volume.Spec.CSI != nil {
		// A node's limit counts the handles.
		volume.Spec.CSI.VolumeHandle = volume.Name
	}
	return Binding{claim, volume}
}

// With returns the cluster with further claims and volumes.
func (c *Cluster) With(bindings []Binding) *Cluster {
	larger := *c
	larger.Claims = slices.Clip(c.Claims)
	larger.Volumes = slices.Clip(c.Volumes)
	for _, b := range bindings {
		larger.Claims = append(larger.Claims, b.Claim)
		larger.Volumes = append(larger.Volumes, b.Volume)
	}
	return &larger
}

// nodeRequirements lists what a volume asks of a node's labels.
func nodeRequirements(volume *v1.PersistentVolume) (all []v1.NodeSelectorRequirement) {
	affinity := volume.Spec.NodeAffinity
	if affinity == nil || affinity.Required == nil {
		return nil
	}
	for _, term := range affinity.Required.NodeSelectorTerms {
		all = append(all, term.MatchExpressions...)
	}
	return all
}
