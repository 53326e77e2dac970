package main

import (
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

var (
	hostname = sdk.NewSymbol("kubernetes.io/hostname")

	// hasPodAffinity is set even for an affinity without terms. A pod that is asked only
	// this takes far less of the guest's memory than one whose terms are read.
	hasPodAffinity = sdk.NewPath(func(affinity sdk.Value) bool {
		return !affinity.Get("podAffinity").IsNull() || !affinity.Get("podAntiAffinity").IsNull()
	}, "spec", "affinity")
)

// term is a term whose namespaces default to its pod's.
type term struct {
	sdk.PodAffinityTerm
	// weight is for scoring, and negative for anti-affinity.
	weight int64
}

func newTerm(owner *sdk.Pod, given sdk.PodAffinityTerm, weight int64) term {
	if len(given.Namespaces) == 0 && given.NamespaceSelector == nil {
		given.Namespaces = []sdk.Symbol{owner.NamespaceSymbol()}
	}
	return term{given, weight}
}

// requiredTerms returns a pod's required terms of one kind. If Kubernetes rejects one of them, none counts.
func requiredTerms(owner *sdk.Pod, affinity *sdk.PodAffinity) (terms []term, valid bool) {
	for _, given := range affinity.Required {
		if isRejected(given) {
			return nil, false
		}
		terms = append(terms, newTerm(owner, given, 0))
	}
	return terms, true
}

// preferredTerms is the same for the preferred terms. It multiplies their weights by sign.
func preferredTerms(owner *sdk.Pod, affinity *sdk.PodAffinity, sign int64) (terms []term, valid bool) {
	for _, given := range affinity.Preferred {
		if isRejected(given.Term) {
			return nil, false
		}
		terms = append(terms, newTerm(owner, given.Term, sign*given.Weight))
	}
	return terms, true
}

// isRejected reports whether a term has a selector that is not valid. The API server keeps old pods that have such.
func isRejected(t sdk.PodAffinityTerm) bool {
	return t.Selector != nil && sdk.Rejected(t.Selector.Requirements) ||
		t.NamespaceSelector != nil && sdk.Rejected(t.NamespaceSelector.Requirements)
}

// podTerms are all the terms of a pod.
type podTerms struct {
	affinity, antiAffinity, preferred []term
	// valid is unset if some were left out.
	valid bool
}

func termsOf(pod *sdk.Pod) podTerms {
	affinity, affinityValid := requiredTerms(pod, pod.PodAffinity())
	antiAffinity, antiAffinityValid := requiredTerms(pod, pod.PodAntiAffinity())
	near, nearValid := preferredTerms(pod, pod.PodAffinity(), 1)
	far, farValid := preferredTerms(pod, pod.PodAntiAffinity(), -1)
	return podTerms{affinity, antiAffinity, append(near, far...), affinityValid && antiAffinityValid && nearValid && farValid}
}

// antiAffinityOf returns the required anti-affinity of a running pod.
func antiAffinityOf(pod *sdk.Pod) []term {
	if !hasPodAffinity.Of(&pod.Object) {
		return nil
	}
	terms, _ := requiredTerms(pod, pod.PodAntiAffinity())
	return terms
}

// selects reports whether the term is about a pod, whose namespace has the given labels.
func (t *term) selects(pod *sdk.Pod, namespaceLabels sdk.LabelSet) bool {
	return t.Selector.Matches(pod.LabelSet()) &&
		(slices.Contains(t.Namespaces, pod.NamespaceSymbol()) || t.NamespaceSelector.Matches(namespaceLabels))
}

// allSelect reports whether there are terms, and each selects the pod. Like anySelects, it does not know the labels of namespaces.
func allSelect(terms []term, pod *sdk.Pod) bool {
	for i := range terms {
		if !terms[i].selects(pod, nil) {
			return false
		}
	}
	return len(terms) > 0
}

func anySelects(terms []term, pod *sdk.Pod) bool {
	for i := range terms {
		if terms[i].selects(pod, nil) {
			return true
		}
	}
	return false
}

// resolveNamespaces replaces each term's namespace selector with the namespaces that it
// selects now, so that matching a pod needs no labels of a namespace. An empty selector needs none anyway.
func (p *InterPodAffinity) resolveNamespaces(terms []term) {
	for i := range terms {
		t := &terms[i]
		if t.NamespaceSelector == nil || len(t.NamespaceSelector.Requirements) == 0 {
			continue
		}
		t.Namespaces = slices.Clip(t.Namespaces) // They are the pod's, and must not be changed.
		for _, namespace := range p.namespaces.List("", t.NamespaceSelector) {
			t.Namespaces = append(t.Namespaces, sdk.NewSymbol(namespace.Name))
		}
		t.NamespaceSelector = nil
	}
}

// namespaceLabelsOf takes a namespace that is not known for one without labels.
func (p *InterPodAffinity) namespaceLabelsOf(pod *sdk.Pod) sdk.LabelSet {
	namespace := p.namespaces.Get("", pod.NamespaceSymbol().String())
	if namespace == nil {
		return nil
	}
	return namespace.LabelSet()
}
