package main

import (
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

const badSelectorReason = "parsing pod: an affinity term has a label selector that is not valid"

var (
	tooFar      = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "node(s) didn't match pod affinity rules")
	tooNear     = sdk.NewStatus(sdk.Unschedulable, "node(s) didn't match pod anti-affinity rules")
	repelled    = sdk.NewStatus(sdk.Unschedulable, "node(s) didn't satisfy existing pods anti-affinity rules")
	unparsable  = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, badSelectorReason)
	noPreFilter = sdk.NewStatus(sdk.Error, "InterPodAffinity must be enabled at PreFilter too")
)

// rules are the required terms that bear on a pod, with the pods that they have counted.
// A term is local if Filter checks it against the node's own pods, as the hostname fast path does.
type rules struct {
	pod              *sdk.Pod
	namespaceLabels  sdk.LabelSet
	hostnameFastPath bool

	// affinity asks for one pod that all its terms select, so they are local only together.
	affinity      []term
	affinityLocal bool
	// selectsItself lets the pod be the first of those that it wants to be near.
	selectsItself                   bool
	antiAffinity, localAntiAffinity []term

	// wanted counts the pods that affinity selects, or wantedAnywhere does if that is local.
	wanted         tally
	wantedAnywhere int64
	// unwanted counts the pods that antiAffinity selects, and repelling the running pods' terms that select this one.
	unwanted, repelling tally
}

func (p *InterPodAffinity) newRules(pod *sdk.Pod) *rules {
	affinity := affinityOf(pod)
	antiAffinity := antiAffinityOf(pod)
	p.resolveNamespaces(affinity)
	p.resolveNamespaces(antiAffinity)
	r := &rules{
		pod: pod, namespaceLabels: p.namespaceLabelsOf(pod), hostnameFastPath: p.hostnameFastPath,
		affinity: affinity, selectsItself: allSelect(affinity, pod),
	}
	r.affinityLocal = !slices.ContainsFunc(affinity, func(t term) bool { return !r.isLocal(&t) })
	for _, t := range antiAffinity {
		if r.isLocal(&t) {
			r.localAntiAffinity = append(r.localAntiAffinity, t)
		} else {
			r.antiAffinity = append(r.antiAffinity, t)
		}
	}
	return r
}

func (r *rules) isLocal(t *term) bool { return r.hostnameFastPath && t.TopologyKey == hostname }

func (r *rules) clone() *rules {
	if r == nil {
		return nil
	}
	clone := *r
	clone.wanted = r.wanted.clone()
	clone.unwanted = r.unwanted.clone()
	clone.repelling = r.repelling.clone()
	return &clone
}

// PreFilter counts the running pods that the pod's terms select, and their terms that select it.
func (p *InterPodAffinity) PreFilter(cycle *sdk.CycleState, pod *sdk.Pod, nodes sdk.Nodes) ([]string, *sdk.Status) {
	if p.isOnlyResizing(pod) {
		return nil, skip
	}
	if hasRejectedTerm(pod) {
		return nil, unparsable
	}
	r := p.newRules(pod)
	all := nodes.List()
	anyLocal := false
	for _, node := range p.running.update(all) {
		if r.countRepelling(node.repelling, node.info, 1) {
			anyLocal = true
		}
	}
	hasTerms := len(r.affinity) > 0 || len(r.antiAffinity) > 0 || len(r.localAntiAffinity) > 0
	if !hasTerms && r.repelling.allZero() && !anyLocal {
		return nil, skip
	}
	if len(r.affinity) > 0 || len(r.antiAffinity) > 0 {
		for _, node := range all {
			for _, running := range node.Pods() {
				r.countSelected(running, node, 1)
			}
		}
	}
	stateOf(cycle).rules = r
	return nil, nil
}

func (p *InterPodAffinity) isOnlyResizing(pod *sdk.Pod) bool {
	return p.resizePreemption && pod.ResizeDeferred()
}

// countRepelling counts the anti-affinity of a node's pods, and reports whether it left out a local term.
func (r *rules) countRepelling(terms []term, node *sdk.NodeInfo, by int64) (anyLocal bool) {
	for i := range terms {
		t := &terms[i]
		if r.isLocal(t) {
			anyLocal = true
		} else if t.selects(r.pod, r.namespaceLabels) {
			r.repelling.add(node, t.TopologyKey, by)
		}
	}
	return anyLocal
}

// countSelected counts a running pod under the terms of this one.
func (r *rules) countSelected(running *sdk.Pod, node *sdk.NodeInfo, by int64) {
	switch {
	case !allSelect(r.affinity, running):
	case r.affinityLocal:
		r.wantedAnywhere += by
	default:
		for i := range r.affinity {
			r.wanted.add(node, r.affinity[i].TopologyKey, by)
		}
	}
	for i := range r.antiAffinity {
		t := &r.antiAffinity[i]
		if t.selects(running, nil) {
			r.unwanted.add(node, t.TopologyKey, by)
		}
	}
}

// AddPod implements sdk.PreFilterExtensions.
func (*InterPodAffinity) AddPod(cycle *sdk.CycleState, _, added *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	return stateOf(cycle).rules.change(added, node, 1)
}

// RemovePod implements sdk.PreFilterExtensions.
func (*InterPodAffinity) RemovePod(cycle *sdk.CycleState, _, removed *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	return stateOf(cycle).rules.change(removed, node, -1)
}

func (r *rules) change(pod *sdk.Pod, node *sdk.NodeInfo, by int64) *sdk.Status {
	if r == nil {
		return noPreFilter
	}
	r.countRepelling(runningAntiAffinityOf(pod), node, by)
	r.countSelected(pod, node, by)
	return nil
}

// Filter implements sdk.FilterPlugin.
func (p *InterPodAffinity) Filter(cycle *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	if p.isOnlyResizing(pod) {
		return nil
	}
	r := stateOf(cycle).rules
	if r == nil {
		return noPreFilter
	}
	labels := node.Node().LabelSet()
	// neighbours are the pods that the local terms are checked against.
	var neighbours []*sdk.Pod
	if r.hostnameFastPath {
		if _, found := labels.Get(hostname); found {
			neighbours = node.Pods()
		}
	}
	switch {
	case len(r.affinity) > 0 && !r.meetsAffinity(labels, neighbours):
		return tooFar
	case r.unwanted.anyPositive(labels) || slices.ContainsFunc(neighbours, r.avoidsLocally):
		return tooNear
	case r.repelling.anyPositive(labels) || slices.ContainsFunc(neighbours, r.isRepelledLocallyBy):
		return repelled
	}
	return nil
}

func (r *rules) meetsAffinity(node sdk.LabelSet, neighbours []*sdk.Pod) bool {
	met := true
	for i := range r.affinity {
		key := r.affinity[i].TopologyKey
		value, found := node.Get(key)
		if !found {
			return false
		}
		met = met && r.wanted.under(key)[value] > 0
	}
	if r.affinityLocal {
		met = slices.ContainsFunc(neighbours, func(pod *sdk.Pod) bool { return allSelect(r.affinity, pod) })
	}
	return met || r.selectsItself && r.wantedAnywhere <= 0 && r.wanted.allZero()
}

func (r *rules) avoidsLocally(neighbour *sdk.Pod) bool {
	return anySelects(r.localAntiAffinity, neighbour)
}

func (r *rules) isRepelledLocallyBy(neighbour *sdk.Pod) bool {
	return slices.ContainsFunc(runningAntiAffinityOf(neighbour), func(t term) bool { return r.isLocal(&t) && t.selects(r.pod, r.namespaceLabels) })
}
