package testcase

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// Needs returns the first reason of each kind, with the operation's file and line.
func (tc *Case) Needs() apiobjects.Needs {
	var all apiobjects.Needs
	steps := tc.untilMeasured()
	firstMeasured := slices.IndexFunc(steps, func(s step) bool { return s.measured && s.count > 0 })
	lowestPriority := int32(math.MaxInt32)
	for i := range steps {
		s := &steps[i]
		needs := s.needs()
		switch {
		case needs != apiobjects.Needs{}:
		case s.Opcode != churn && s.makes("Node") && firstMeasured >= 0 && i > firstMeasured:
			needs.APIServer = "adds nodes after the measured pods"
		case s.Opcode == createPods && s.count > 0:
			pod, err := (&maker{step: s}).pod(0)
			if err != nil {
				return apiobjects.Needs{APIServer: err.Error()}
			}
			priority := ptr.Deref(pod.Spec.Priority, 0)
			needs = podNeeds(pod, s.measured, tc.awaited(i, len(steps)-1), priority > lowestPriority)
			lowestPriority = min(lowestPriority, priority)
		}
		at := func(reason string) string {
			if reason == "" {
				return ""
			}
			return fmt.Sprintf("%s at %s %s", s.Opcode, s.pos.Where(), reason)
		}
		all = apiobjects.Needs{Scheduler: cmp.Or(all.Scheduler, at(needs.Scheduler)), APIServer: cmp.Or(all.APIServer, at(needs.APIServer))}
	}
	switch {
	case all.APIServer != "":
	case firstMeasured < 0:
		all.APIServer = "no pods are created while metrics are collected"
	case tc.Size().Nodes == 0:
		all.APIServer = "it has no nodes"
	}
	return all
}

func (s *step) needs() (needs apiobjects.Needs) {
	switch s.Opcode {
	case createNodes:
		if s.NodeAllocatableStrategy != nil {
			needs.APIServer = "makes CSINode objects, which need an API server"
		}
	case createPods:
		if s.makes("PersistentVolumeClaim") {
			needs.APIServer = "makes volumes, which need an API server"
		}
	case churn:
		for _, t := range s.templates {
			switch t.kind {
			case "Node":
			case "Pod", "Service":
				needs.Scheduler = fmt.Sprintf("churns %s objects, which need a scheduler", t.kind)
			default:
				needs.APIServer = fmt.Sprintf("churns %s objects, which need an API server", t.kind)
			}
		}
	case updateAny:
		if s.count > 0 && s.templates[0].kind != "Node" {
			needs.APIServer = fmt.Sprintf("updates %s objects, which needs an API server", s.templates[0].kind)
		}
	case createAny:
		if s.count > 0 && !s.makes("Node") && !s.makes("Namespace") {
			needs.APIServer = fmt.Sprintf("makes %s objects, which need an API server", s.templates[0].kind)
		}
	case allocResourceClaims, createPodGroups, createResourceClaims, deletePods:
		needs.APIServer = "needs an API server"
	}
	return needs
}

func podNeeds(pod *v1.Pod, measured, awaited, outranks bool) apiobjects.Needs {
	claimsVolume := func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	switch {
	case len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Volumes, claimsVolume):
		return apiobjects.Needs{APIServer: "makes pods with claims, which need an API server"}
	case len(pod.Spec.SchedulingGates) > 0 && (measured || awaited):
		return apiobjects.Needs{APIServer: "makes gated pods that have to bind, which needs an API server"}
	case measured && !awaited:
		return apiobjects.Needs{APIServer: "measures pods that need not bind"}
	case !awaited:
		return apiobjects.Needs{Scheduler: "leaves pods waiting in the scheduling queue"}
	case measured && outranks:
		return apiobjects.Needs{Scheduler: "makes pods that preempt others"}
	}
	return apiobjects.Needs{}
}
