package main

import "github.com/schedbench/schedbench/guests/sdk"

// termIndex has the terms of the running pods by node, as the scheduler keeps them for
// the in-tree plugin. So a cycle does not go through the pods that have none.
type termIndex struct {
	// requiredWeight is what a required affinity scores.
	requiredWeight int64
	// nodes has an entry for each node of the snapshot, in its order.
	nodes []nodeTerms
	// withTerms is the buffer of update's result.
	withTerms []*nodeTerms
}

// nodeTerms are the terms of one node's pods.
type nodeTerms struct {
	info *sdk.NodeInfo
	// pods are those that the terms were taken from.
	pods []*sdk.Pod
	// repelling are the required anti-affinities, and scoring all the others.
	repelling, scoring []term
}

// update reads the nodes whose pods have changed. It returns those that have terms, which hold until the next update.
func (x *termIndex) update(snapshot []*sdk.NodeInfo) []*nodeTerms {
	if len(x.nodes) != len(snapshot) {
		resized := make([]nodeTerms, len(snapshot))
		copy(resized, x.nodes)
		x.nodes = resized
	}
	x.withTerms = x.withTerms[:0]
	for i, info := range snapshot {
		entry := &x.nodes[i]
		pods := info.Pods()
		if entry.info != info || !isSameSlice(entry.pods, pods) {
			x.read(entry, info)
		}
		if len(entry.repelling) > 0 || len(entry.scoring) > 0 {
			x.withTerms = append(x.withTerms, entry)
		}
	}
	return x.withTerms
}

func isSameSlice(a, b []*sdk.Pod) bool { return len(a) == len(b) && (len(a) == 0 || &a[0] == &b[0]) }

// read fills an entry anew, in the buffers that it has.
func (x *termIndex) read(entry *nodeTerms, info *sdk.NodeInfo) {
	*entry = nodeTerms{info: info, pods: info.Pods(), repelling: entry.repelling[:0], scoring: entry.scoring[:0]}
	for _, pod := range entry.pods {
		if !hasPodAffinity.Of(&pod.Object) {
			continue
		}
		entry.repelling = appendRequired(entry.repelling, pod, pod.PodAntiAffinity(), 0)
		entry.scoring = appendPreferred(entry.scoring, pod)
		if x.requiredWeight > 0 {
			entry.scoring = appendRequired(entry.scoring, pod, pod.PodAffinity(), x.requiredWeight)
		}
	}
}
