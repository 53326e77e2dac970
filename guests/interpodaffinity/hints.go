package main

import "github.com/schedbench/schedbench/guests/sdk"

// As in the in-tree plugin, the hints take every namespace for one without labels,
// and queue the pod if they meet a term that Kubernetes rejects.

// EventsToRegister implements sdk.EnqueueExtensions.
func (*InterPodAffinity) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceAssignedPod, Actions: sdk.Add | sdk.UpdatePodLabel | sdk.Delete, Hint: podChangeHelps},
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodLabel},
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.UpdateNodeLabel, Hint: nodeChangeHelps},
	}
}

func podChangeHelps(pod *sdk.Pod, change sdk.Change) (bool, error) {
	before := change.OldPod
	after := change.NewPod
	if isUnplaced(before) || isUnplaced(after) {
		return false, nil
	}
	affinity := affinityOf(pod)
	antiAffinity := antiAffinityOf(pod)
	switch {
	case hasRejectedRequired(pod):
		return true, nil
	case before == nil:
		return allSelect(affinity, after), nil
	case after == nil:
		return anySelects(antiAffinity, before) || anySelects(antiAffinityOf(before), pod) || rejectsRequired(before.PodAntiAffinity()), nil
	}
	becameWanted := !allSelect(affinity, before) && allSelect(affinity, after)
	becameHarmless := anySelects(antiAffinity, before) && !anySelects(antiAffinity, after)
	return becameWanted || becameHarmless, nil
}

func isUnplaced(pod *sdk.Pod) bool {
	return pod != nil && pod.NodeName() == "" && pod.NominatedNodeName() == ""
}

func nodeChangeHelps(pod *sdk.Pod, change sdk.Change) (bool, error) {
	affinity := affinityOf(pod)
	antiAffinity := antiAffinityOf(pod)
	isNew := change.OldNode == nil
	if hasRejectedRequired(pod) || isNew && len(antiAffinity) > 0 {
		return true, nil
	}
	var before sdk.LabelSet
	if !isNew {
		before = change.OldNode.LabelSet()
	}
	after := change.NewNode.LabelSet()
	joinsADomain := hasOtherDomain(affinity, after, before)
	leavesADomain := hasOtherDomain(antiAffinity, before, after)
	return joinsADomain || leavesADomain, nil
}

// hasOtherDomain reports whether, under the key of any term, labels are in a domain that others are not in.
func hasOtherDomain(terms []term, labels, others sdk.LabelSet) bool {
	for i := range terms {
		value, found := labels.Get(terms[i].TopologyKey)
		other, _ := others.Get(terms[i].TopologyKey) // The zero Symbol equals no value.
		if found && value != other {
			return true
		}
	}
	return false
}
