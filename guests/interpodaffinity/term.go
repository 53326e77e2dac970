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

// term is one of a pod's terms, ready for matching.
type term struct {
	sdk.PodAffinityTerm
	// ownNamespace is the pod's, if the term names no others.
	ownNamespace sdk.Symbol
	// weight is for scoring, and negative for anti-affinity.
	weight int64
}

func newTerm(owner *sdk.Pod, given sdk.PodAffinityTerm, weight int64) term {
	t := term{PodAffinityTerm: given, weight: weight}
	if len(given.Namespaces) == 0 && given.NamespaceSelector == nil {
		t.ownNamespace = owner.NamespaceSymbol()
	}
	return t
}

// appendRequired appends a pod's required terms of one kind. If Kubernetes rejects one of them, none counts.
func appendRequired(terms []term, owner *sdk.Pod, affinity *sdk.PodAffinity, weight int64) []term {
	if rejectsRequired(affinity) {
		return terms
	}
	for _, given := range affinity.Required {
		terms = append(terms, newTerm(owner, given, weight))
	}
	return terms
}

// appendPreferred is the same for the preferred terms, of both kinds.
func appendPreferred(terms []term, owner *sdk.Pod) []term {
	appendKind := func(affinity *sdk.PodAffinity, sign int64) {
		if rejectsPreferred(affinity) {
			return
		}
		for _, given := range affinity.Preferred {
			terms = append(terms, newTerm(owner, given.Term, sign*given.Weight))
		}
	}
	appendKind(owner.PodAffinity(), 1)
	appendKind(owner.PodAntiAffinity(), -1)
	return terms
}

func affinityOf(pod *sdk.Pod) []term { return appendRequired(nil, pod, pod.PodAffinity(), 0) }

func antiAffinityOf(pod *sdk.Pod) []term { return appendRequired(nil, pod, pod.PodAntiAffinity(), 0) }

// runningAntiAffinityOf spares a pod that has none from having its terms read.
func runningAntiAffinityOf(pod *sdk.Pod) []term {
	if !hasPodAffinity.Of(&pod.Object) {
		return nil
	}
	return antiAffinityOf(pod)
}

func rejectsRequired(affinity *sdk.PodAffinity) bool {
	return slices.ContainsFunc(affinity.Required, isRejected)
}

func rejectsPreferred(affinity *sdk.PodAffinity) bool {
	return slices.ContainsFunc(affinity.Preferred, func(t sdk.PreferredPodTerm) bool { return isRejected(t.Term) })
}

func hasRejectedRequired(pod *sdk.Pod) bool {
	return rejectsRequired(pod.PodAffinity()) || rejectsRequired(pod.PodAntiAffinity())
}

func hasRejectedTerm(pod *sdk.Pod) bool {
	return hasRejectedRequired(pod) || rejectsPreferred(pod.PodAffinity()) || rejectsPreferred(pod.PodAntiAffinity())
}

// isRejected reports whether a term has a selector that is not valid. The API server keeps old pods that have such.
func isRejected(t sdk.PodAffinityTerm) bool {
	return t.Selector != nil && sdk.Rejected(t.Selector.Requirements) ||
		t.NamespaceSelector != nil && sdk.Rejected(t.NamespaceSelector.Requirements)
}

// selects reports whether the term is about a pod, whose namespace has the given labels.
func (t *term) selects(pod *sdk.Pod, namespaceLabels sdk.LabelSet) bool {
	namespace := pod.NamespaceSymbol()
	return t.Selector.Matches(pod.LabelSet()) &&
		(namespace == t.ownNamespace || slices.Contains(t.Namespaces, namespace) || t.NamespaceSelector.Matches(namespaceLabels))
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
