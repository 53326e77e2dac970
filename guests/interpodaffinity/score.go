package main

import "github.com/schedbench/schedbench/guests/sdk"

var (
	badSelector = sdk.NewStatus(sdk.Error, badSelectorReason)
	noPreScore  = sdk.NewStatus(sdk.Error, "InterPodAffinity must be enabled at PreScore too")
)

// PreScore adds up, for each domain, the weights of the terms between the pod and those that run there.
func (p *InterPodAffinity) PreScore(cycle *sdk.CycleState, pod *sdk.Pod, _ sdk.Nodes) *sdk.Status {
	hasPreferences := len(pod.PodAffinity().Preferred) > 0 || len(pod.PodAntiAffinity().Preferred) > 0
	if p.args.IgnorePreferredTermsOfExistingPods && !hasPreferences {
		return skip
	}
	if hasRejectedTerm(pod) {
		return badSelector
	}
	all := p.handle.Nodes().List()
	var scores tally
	if hasPreferences {
		preferred := appendPreferred(nil, pod)
		p.resolveNamespaces(preferred)
		for _, node := range all {
			for _, running := range node.Pods() {
				scores.addWeights(preferred, running, nil, node)
			}
		}
	}
	namespaceLabels := p.namespaceLabelsOf(pod)
	for _, node := range p.running.update(all) {
		scores.addWeights(node.scoring, pod, namespaceLabels, node.info)
	}
	if scores == nil {
		return skip
	}
	stateOf(cycle).scores = scores
	return nil
}

// addWeights adds the weight of each term that selects the pod to the node's domain.
func (t *tally) addWeights(terms []term, pod *sdk.Pod, namespaceLabels sdk.LabelSet, node *sdk.NodeInfo) {
	for i := range terms {
		if terms[i].selects(pod, namespaceLabels) {
			t.add(node, terms[i].TopologyKey, terms[i].weight)
		}
	}
}

// Score is the sum over the node's domains, which can be negative.
func (*InterPodAffinity) Score(cycle *sdk.CycleState, _ *sdk.Pod, node *sdk.NodeInfo) (int64, *sdk.Status) {
	scores := stateOf(cycle).scores
	if scores == nil {
		return 0, noPreScore
	}
	return scores.sum(node.Node().LabelSet()), nil
}

// NormalizeScore stretches the scores over the whole range. If all are equal, they become 0.
func (*InterPodAffinity) NormalizeScore(cycle *sdk.CycleState, _ *sdk.Pod, scores []sdk.NodeScore) *sdk.Status {
	if stateOf(cycle).scores == nil {
		return noPreScore
	}
	if len(scores) == 0 {
		return nil
	}
	least := scores[0].Score
	most := least
	for i := range scores {
		least = min(least, scores[i].Score)
		most = max(most, scores[i].Score)
	}
	span := float64(max(most-least, 1))
	for i := range scores {
		// Integers would round some scores up by one from the in-tree plugin's.
		share := float64(scores[i].Score-least) / span
		scores[i].Score = int64(float64(sdk.MaxScore) * share)
	}
	return nil
}
