package workload

import (
	"fmt"
	"math"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// CycleObstacle says why the cycle tier, which has only nodes, namespaces and
// pods and no scheduling queue, cannot represent the workload. It is "" if it can.
func (w *Workload) CycleObstacle() string {
	steps := w.untilMeasured()
	firstMeasured := slices.IndexFunc(steps, func(s step) bool { return s.measured && s.count > 0 })
	lowestPriority := int32(math.MaxInt32)
	for i := range steps {
		s := &steps[i]
		obstacle := s.obstacle()
		switch {
		case obstacle != "":
		case s.Opcode == createNodes && firstMeasured >= 0 && i > firstMeasured:
			obstacle = "adds nodes after the measured pods"
		case s.Opcode == createPods && s.count > 0:
			pod, err := (&maker{step: s}).pod(0)
			if err != nil {
				return err.Error()
			}
			priority := ptr.Deref(pod.Spec.Priority, 0)
			switch obstacle = podObstacle(pod); {
			case obstacle != "":
			case !w.awaited(i, len(steps)-1):
				obstacle = "leaves pods waiting in the scheduling queue"
			case s.measured && priority > lowestPriority:
				obstacle = "makes pods that preempt others"
			}
			lowestPriority = min(lowestPriority, priority)
		}
		if obstacle != "" {
			return fmt.Sprintf("%s at %s %s", s.Opcode, s.pos.Where(), obstacle)
		}
	}
	switch {
	case firstMeasured < 0:
		return "no pods are created while metrics are collected"
	case w.Size().Nodes == 0:
		return "it has no nodes"
	}
	return ""
}

func (s *step) obstacle() string {
	switch s.Opcode {
	case createNodes:
		if s.NodeAllocatableStrategy != nil {
			return "makes CSINode objects, which need an API server"
		}
	case createPods:
		if s.makes("PersistentVolumeClaim") {
			return "makes volumes, which need an API server"
		}
	case churn:
		if i := slices.IndexFunc(s.templates, func(t objectTemplate) bool { return t.kind != "Node" }); i >= 0 {
			return fmt.Sprintf("churns %s objects, which need an API server", s.templates[i].kind)
		}
		if s.Mode.Value != "recreate" {
			return "only adds nodes, which cannot be repeated"
		}
	case allocResourceClaims, createAny, createPodGroups, createResourceClaims, deletePods, updateAny:
		return "needs an API server"
	}
	return ""
}

func podObstacle(pod *v1.Pod) string {
	claimsVolume := func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil }
	switch {
	case len(pod.Spec.SchedulingGates) > 0:
		return "makes gated pods, which need the scheduling queue"
	case len(pod.Spec.ResourceClaims) > 0 || slices.ContainsFunc(pod.Spec.Volumes, claimsVolume):
		return "makes pods with claims, which need an API server"
	}
	return ""
}
