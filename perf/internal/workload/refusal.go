package workload

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	corevalidation "k8s.io/kubernetes/pkg/apis/core/validation"
	"k8s.io/kubernetes/pkg/capabilities"
	podregistry "k8s.io/kubernetes/pkg/registry/core/pod"
)

// AllowPrivileged has this process's API server accept privileged containers, as
// those of real clusters do. It has to be called before the server starts.
func AllowPrivileged() { capabilities.Initialize(capabilities.Capabilities{AllowPrivileged: true}) }

// CheckAccepted returns the API server's complaint about the first or the last
// pod or node of an operation, from the server's own validation. A case with
// feature gates is left to the server, since those change what is valid.
func (w *Workload) CheckAccepted() error {
	if len(w.gates()) > 0 {
		return nil
	}
	AllowPrivileged()
	for i := range w.steps {
		m := &maker{step: &w.steps[i]}
		if i > 0 && m.source == w.steps[i-1].source || m.Opcode == updateAny {
			continue
		}
		for j, t := range m.templates {
			// A pod's claim is added to it later.
			if t.path == "" || !m.makes(t.kind) || m.makes("PersistentVolumeClaim") {
				continue
			}
			for _, index := range []int{0, max(m.count-1, 0)} {
				faults, err := m.validate(j, index)
				if err != nil {
					return err
				} else if len(faults) > 0 {
					return fmt.Errorf("%s: the API server would refuse this %s: %.500s (used at %s)", t.path, t.kind, faults.ToAggregate().Error(), m.pos.Where())
				}
			}
		}
	}
	return nil
}

func (m *maker) validate(template, index int) (field.ErrorList, error) {
	switch m.templates[template].kind {
	case "Pod":
		pod, err := m.podFrom(template, index)
		if err != nil {
			return nil, err
		}
		return validatePod(pod)
	case "Node":
		node, err := m.node(template, index)
		if err != nil {
			return nil, err
		}
		return validateNode(node)
	}
	return nil, nil
}

func validatePod(admitted *v1.Pod) (field.ErrorList, error) {
	var pod core.Pod
	err := corev1.Convert_v1_Pod_To_core_Pod(admitted.DeepCopy(), &pod, nil)
	if pod.Name == "" && pod.GenerateName != "" {
		pod.Name = pod.GenerateName + "x"
	}
	return podregistry.Strategy.Validate(context.Background(), &pod), err
}

func validateNode(admitted *v1.Node) (field.ErrorList, error) {
	var node core.Node
	err := corev1.Convert_v1_Node_To_core_Node(admitted, &node, nil)
	node.Name = cmp.Or(node.Name, node.GenerateName+"x")
	return corevalidation.ValidateNode(&node), err
}

// refusals returns the API server's complaints about an imported cluster: its nodes, and one pod of each spec.
func (c *importedCluster) refusals() (complaints []string, err error) {
	AllowPrivileged()
	for i := range c.scaled.Nodes {
		node := admitNode(c.scaled.Nodes[i].DeepCopy())
		if faults, err := validateNode(node); err != nil {
			return nil, err
		} else if len(faults) > 0 {
			complaints = append(complaints, fmt.Sprintf("node %s: %.300s", node.Name, faults[0]))
		}
	}
	store := newPodStore(c.scaled)
	for _, p := range slices.Concat(c.scaled.Running, c.scaled.Pending) {
		if store.admitted[p.Spec] != nil {
			continue
		}
		pod, err := store.admit(p)
		if err != nil {
			return nil, err
		}
		if faults, err := validatePod(pod); err != nil {
			return nil, err
		} else if len(faults) > 0 {
			complaints = append(complaints, fmt.Sprintf("pod %s/%s: %.300s", p.Namespace, p.Name, faults[0]))
		}
	}
	return complaints, nil
}

// Operation names the operation that scheduler_perf gives that number, and its templates.
func (w *Workload) Operation(index int) string {
	if index < 0 || index >= len(w.steps) || w.imported != nil {
		return w.Name()
	}
	s := w.steps[index]
	var paths []string
	for _, t := range s.templates {
		if t.path != "" {
			paths = append(paths, t.path)
		}
	}
	if len(paths) == 0 {
		return fmt.Sprintf("%s at %s", s.Opcode, s.pos.Where())
	}
	return fmt.Sprintf("%s of %s at %s", s.Opcode, strings.Join(paths, " and "), s.pos.Where())
}

// MeasuredOperation is [Workload.Operation] for the one that ends the last measured phase.
func (w *Workload) MeasuredOperation() string { return w.Operation(len(w.untilMeasured()) - 1) }

// WaitsIdlyFor reports whether scheduler_perf, while a pod of the namespace is
// pending, does nothing but wait for it. If such a pod is unschedulable, it stays so.
func (w *Workload) WaitsIdlyFor(namespace string) bool {
	waits := w.imported != nil
	for i := range w.steps {
		s := &w.steps[i]
		switch {
		case s.Opcode == churn, s.Opcode == updateAny && s.count > 0, s.Opcode == deletePods && s.SkipWaitToCompletion:
			return false
		case s.namespace != namespace || !s.makes("Pod"):
		case s.Opcode != createPods || s.steady:
			return false
		case !s.SkipWaitToCompletion:
			waits = true
		default:
			// Only more pods may come between these and their barrier.
			next := slices.IndexFunc(w.steps[i:], func(s step) bool { return s.Opcode != createPods || !s.SkipWaitToCompletion })
			if waits = next >= 0 && w.awaited(i, i+next); !waits {
				return false
			}
		}
	}
	return waits
}
