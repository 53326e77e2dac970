package sdk

import "time"

// This file has the fields that are read by their path. A new one needs nothing but its lines here.

var (
	ownersPath    = Path[[]Owner]{[]string{"metadata", "ownerReferences"}, ownersOf}
	createdPath   = Path[time.Time]{[]string{"metadata", "creationTimestamp"}, Value.Time}
	labelSetPath  = Path[LabelSet]{[]string{"metadata", "labels"}, Value.LabelSet}
	volumesPath   = Path[[]Volume]{[]string{"spec", "volumes"}, volumesOf}
	phasePath     = Path[string]{[]string{"status", "phase"}, Value.Text}
	startTimePath = Path[time.Time]{[]string{"status", "startTime"}, Value.Time}
)

// Owner is one of an object's metadata.ownerReferences.
type Owner struct {
	APIVersion, Kind, Name, UID string
	Controller                  bool
}

// Owners returns metadata.ownerReferences.
func (o *Object) Owners() []Owner { return ownersPath.Of(o) }

func ownersOf(references Value) []Owner {
	return convertItems(references, func(v Value) Owner {
		return Owner{
			APIVersion: v.Get("apiVersion").Text(), Kind: v.Get("kind").Text(), Name: v.Get("name").Text(), UID: v.Get("uid").Text(),
			Controller: v.Get("controller").Bool(),
		}
	})
}

// CreationTime returns metadata.creationTimestamp.
func (i *Item) CreationTime() time.Time { return createdPath.Of(i.Object) }

// LabelSet returns metadata.labels in the form that selectors match.
func (i *Item) LabelSet() LabelSet {
	switch {
	case i.Pod != nil:
		return i.Pod.LabelSet()
	case i.Node != nil:
		return i.Node.LabelSet()
	}
	return labelSetPath.Of(i.Object)
}

// Volume is one of a pod's volumes.
type Volume struct {
	Name string
	// Type is the key of its source, such as "persistentVolumeClaim", "ephemeral" or "configMap".
	Type string
	// ClaimName is set for the type persistentVolumeClaim.
	ClaimName string
}

// Volumes returns spec.volumes.
func (p *Pod) Volumes() []Volume { return volumesPath.Of(&p.Object) }

func volumesOf(volumes Value) []Volume {
	return convertItems(volumes, func(v Value) Volume {
		volume := Volume{Name: v.Get("name").Text(), ClaimName: v.Get("persistentVolumeClaim", "claimName").Text()}
		for _, key := range v.Keys() {
			if key != "name" {
				volume.Type = key
			}
		}
		return volume
	})
}

// Phase returns status.phase, such as "Pending" or "Running".
func (p *Pod) Phase() string { return phasePath.Of(&p.Object) }

// StartTime returns status.startTime, or the zero time.
func (p *Pod) StartTime() time.Time { return startTimePath.Of(&p.Object) }
