package testcase

import (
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
	measuresPods := false
	for i := range steps {
		s := &steps[i]
		needs := s.needs(steps[:i]).Or(s.volumeNeeds(steps))
		if firstMeasured >= 0 && i > firstMeasured {
			needs = needs.Or(s.lateNeeds(steps[firstMeasured:i]))
		}
		if s.Opcode == createPods && s.count > 0 {
			pod, err := (&maker{step: s}).pod(0)
			if err != nil {
				return apiobjects.Needs{APIServer: err.Error()}
			}
			priority := ptr.Deref(pod.Spec.Priority, 0)
			needs = needs.Or(podNeeds(pod)).Or(tc.waitingNeeds(i, pod, priority > lowestPriority))
			lowestPriority = min(lowestPriority, priority)
			measuresPods = measuresPods || s.measured && hasLabels(pod, s.phaseLabels)
		}
		all = all.Or(s.locate(needs))
	}
	switch {
	case all.APIServer != "":
	case firstMeasured < 0, all.Replay != "" && !measuresPods:
		all.APIServer = "no pods are created while metrics are collected"
	case tc.Size().Nodes == 0:
		all.APIServer = "it has no nodes"
	case all.Replay != "" && len(tc.phases) > 1:
		all.APIServer = all.Replay + ", and the case has several measured phases"
	case all.Replay != "" && slices.ContainsFunc(steps, func(s step) bool { return s.steady }):
		all.APIServer = all.Replay + ", and the case has pods in a steady state"
	}
	return all
}

// locate puts the step's name and line before each reason.
func (s *step) locate(needs apiobjects.Needs) apiobjects.Needs {
	for _, reason := range []*string{&needs.Scheduler, &needs.Controllers, &needs.Replay, &needs.APIServer} {
		if *reason != "" {
			*reason = fmt.Sprintf("%s at %s %s", s.Opcode, s.pos.Where(), *reason)
		}
	}
	return needs
}

// needs are those of an operation wherever it stands, given the earlier ones.
func (s *step) needs(earlier []step) (needs apiobjects.Needs) {
	switch s.Opcode {
	case churn:
		for _, t := range s.templates {
			if t.gvk.Kind != "Node" {
				needs.Scheduler = fmt.Sprintf("churns %s objects, which need a scheduler", t.gvk.Kind)
			}
		}
	case updateAny:
		if s.count > 0 && s.templates[0].gvk.Kind == "Pod" {
			needs.Replay = "updates pods"
		}
		if s.count > 0 && slices.ContainsFunc(s.Subresources, func(name string) bool { return name != "resize" }) {
			needs.APIServer = "updates a subresource, which needs an API server"
		}
	case deletePods:
		needs.Replay = "deletes pods"
	case allocResourceClaims:
		if slices.ContainsFunc(earlier, func(s step) bool { return s.makes("DeviceTaintRule") }) {
			needs.APIServer = "allocates devices under taint rules, which needs an API server"
		}
		if slices.ContainsFunc(earlier, func(s step) bool { return s.makesPod(claimsDevices) }) {
			needs.APIServer = "allocates devices after pods have claimed some, which needs an API server"
		}
	case createAny:
		if s.makesPod(func(pod *v1.Pod) bool { return pod.Spec.NodeName == "" }) {
			needs.Scheduler = "leaves pods waiting in the scheduling queue"
		}
	}
	if s.makes("DeviceClass") {
		needs.Controllers = "makes devices, which the scheduler allocates to claims"
	}
	return needs
}

// makesPod reports whether the step's first object is a pod of some sort.
func (s *step) makesPod(is func(*v1.Pod) bool) bool {
	if s.Opcode == churn || !s.makes("Pod") {
		return false
	}
	pod, err := (&maker{step: s}).request(0, 0)
	return err == nil && is(pod) // Making the objects gives the error.
}

func claimsDevices(pod *v1.Pod) bool { return len(pod.Spec.ResourceClaims) > 0 }

// volumeNeeds are those of volume claims that are not bound from the start. The scheduler
// looks only once a second whether a binding of its own has gone through, and a turn would be all waiting.
func (s *step) volumeNeeds(all []step) (needs apiobjects.Needs) {
	if s.Opcode != createAny || !s.makes("PersistentVolumeClaim") {
		return needs
	}
	object, _ := (&maker{step: s}).object(0, 0) // Making the objects gives the error.
	claim, isClaim := object.(*v1.PersistentVolumeClaim)
	if isClaim && claim.Spec.VolumeName == "" && !slices.ContainsFunc(all, reservesVolumes) {
		needs.APIServer = "makes volume claims that are not bound, which need an API server"
	}
	return needs
}

func reservesVolumes(s step) bool {
	if s.Opcode != createAny || !s.makes("PersistentVolume") {
		return false
	}
	object, _ := (&maker{step: &s}).object(0, 0) // Making the objects gives the error.
	volume, isVolume := object.(*v1.PersistentVolume)
	return isVolume && volume.Spec.ClaimRef != nil
}

// lateNeeds are those of an operation that follows measured pods, given the steps from those on.
func (s *step) lateNeeds(since []step) (needs apiobjects.Needs) {
	// A barrier for attempts says that the pods are meant to fail, until something helps them.
	podsWait := slices.ContainsFunc(since, func(s step) bool { return s.StageRequirement.Value == "Attempted" })
	switch {
	case s.Opcode == churn:
	case s.makes("Node"):
		needs.Replay = "adds nodes after the measured pods"
	case podsWait && s.Opcode == updateAny && s.count > 0:
		needs.Replay = "updates objects that measured pods wait for"
	case podsWait && s.Opcode == createPods && s.count > 0 && s.timed && !s.measured:
		needs.Replay = "adds pods that measured pods wait for"
	case s.Opcode == createAny && s.timed && s.count > 0 && !s.makes("Namespace"):
		needs.Replay = fmt.Sprintf("adds %s objects after the measured pods", s.templates[0].gvk.Kind)
	}
	return needs
}

// podNeeds are those of what a pod refers to.
func podNeeds(pod *v1.Pod) (needs apiobjects.Needs) {
	switch {
	case slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.Ephemeral != nil }):
		needs.APIServer = "makes pods with ephemeral volumes, which need an API server"
	case claimsDevices(pod):
		needs.Controllers = "makes pods with resource claims"
	case pod.Spec.SchedulingGroup != nil:
		needs.Controllers = "makes pods in a pod group"
	}
	return needs
}

// waitingNeeds are those of how the pods of step i get their nodes. pod is its first.
func (tc *Case) waitingNeeds(i int, pod *v1.Pod, outranks bool) (needs apiobjects.Needs) {
	steps := tc.untilMeasured()
	s := &steps[i]
	awaited := tc.awaited(i, len(steps)-1)
	byLabel := !awaited && slices.ContainsFunc(steps[i:], func(s step) bool { return s.waitsFor(pod) })
	switch {
	case s.measured && byLabel:
		needs.Replay = "measures pods that a barrier picks by their labels"
	case s.measured && !awaited:
		needs.APIServer = "measures pods that need not bind"
	case len(pod.Spec.SchedulingGates) > 0 && awaited:
		needs.Replay = "makes gated pods that have to bind"
	case !awaited:
		needs.Scheduler = "leaves pods waiting in the scheduling queue"
	case s.measured && outranks:
		needs.Scheduler = "makes pods that preempt others"
	}
	return needs
}
