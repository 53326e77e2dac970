package upstream

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	fwk "k8s.io/kube-scheduler/framework"
)

// This file reads what the guest hands back, and trusts nothing in it.

// splitNULs returns the strings that are each ended by a NUL.
func splitNULs(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}

// applyScores sets scores from a JSON object, all of them or none. An empty or missing object leaves them as they are.
func applyScores(scores fwk.NodeScoreList, data []byte) error {
	var byName map[string]int64
	if len(data) > 0 {
		if err := json.Unmarshal(data, &byName); err != nil {
			return fmt.Errorf("its normalized scores are not a JSON object of integers: %w", err)
		}
	}
	if len(byName) == 0 {
		return nil
	}
	if len(byName) != len(scores) {
		return fmt.Errorf("it gave %d normalized scores for %d nodes", len(byName), len(scores))
	}
	for _, s := range scores {
		if _, ok := byName[s.Name]; !ok {
			return fmt.Errorf("it gave no normalized score for node %s", s.Name)
		}
	}
	for i := range scores {
		scores[i].Score = byName[scores[i].Name]
	}
	return nil
}

// eventResources are the interface's resources by number. What PodSchedulingContext
// told, before Kubernetes removed it, now shows in the ResourceClaim.
var eventResources = [...]fwk.EventResource{fwk.Pod, fwk.Node, fwk.PersistentVolume, fwk.PersistentVolumeClaim, fwk.ResourceClaim,
	fwk.ResourceClaim, fwk.StorageClass, fwk.CSINode, fwk.CSIDriver, fwk.CSIStorageCapacity, fwk.WildCard}

// eventActions are the interface's actions by bit.
var eventActions = [...]fwk.ActionType{fwk.Add, fwk.Delete, fwk.UpdateNodeAllocatable, fwk.UpdateNodeLabel, fwk.UpdateNodeTaint, fwk.UpdateNodeCondition}

// anyUpdate is all the interface's update bits.
const anyUpdate = 60

func decodeEvents(data []byte) ([]fwk.ClusterEventWithHint, error) {
	if len(data)%8 != 0 {
		return nil, fmt.Errorf("its cluster events take %d bytes, which is not a multiple of 8", len(data))
	}
	var events []fwk.ClusterEventWithHint
	for ; len(data) > 0; data = data[8:] {
		resource := binary.LittleEndian.Uint32(data)
		bits := binary.LittleEndian.Uint32(data[4:])
		if resource >= uint32(len(eventResources)) || bits>>len(eventActions) != 0 {
			return nil, fmt.Errorf("it registered the unknown event of resource %d and actions %d", resource, bits)
		}
		event := fwk.ClusterEvent{Resource: eventResources[resource]}
		for bit, action := range eventActions {
			if bits&(1<<bit) != 0 {
				event.ActionType |= action
			}
		}
		// The interface's update bits are all about nodes. On another resource, any of them means any update.
		if updates := bits & anyUpdate; updates == anyUpdate || updates != 0 && event.Resource != fwk.Node {
			event.ActionType |= fwk.Update
		}
		events = append(events, fwk.ClusterEventWithHint{Event: event})
	}
	return events, nil
}

// recordedEvent is the argument of eventf.
type recordedEvent struct {
	RegardingReference, RelatedReference reference
	Eventtype, Reason, Action, Note      string
}

type reference struct{ Kind, APIVersion, Name, Namespace, UID, ResourceVersion string }

// object returns nil for a reference to nothing.
func (r reference) object() runtime.Object {
	if r == (reference{}) {
		return nil
	}
	return &v1.ObjectReference{Kind: r.Kind, APIVersion: r.APIVersion, Name: r.Name, Namespace: r.Namespace, UID: types.UID(r.UID), ResourceVersion: r.ResourceVersion}
}

func decodeRecordedEvent(data []byte) (event recordedEvent, err error) {
	if err := json.Unmarshal(data, &event); err != nil {
		return event, fmt.Errorf("its event is not the JSON that eventf takes: %w", err)
	}
	return event, nil
}
