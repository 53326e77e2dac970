package apistore

import (
	"errors"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/util/dryrun"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"
)

// createSubresource binds or evicts a pod.
func (w writer) createSubresource(o Object) error {
	if w.resource != v1.SchemeGroupVersion.WithResource("pods") {
		return w.unsupported("create")
	}
	stored, err := w.find()
	if err != nil {
		return err
	}
	pod := stored.(*v1.Pod)
	body, err := typedBody(o)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	switch body := body.(type) {
	case *v1.Binding:
		if w.subresource == "binding" {
			return w.bind(pod, body)
		}
	case *policyv1.Eviction:
		if w.subresource == "eviction" {
			return w.evict(pod, ptr.Deref(body.DeleteOptions, metav1.DeleteOptions{}))
		}
	case *policyv1beta1.Eviction:
		if w.subresource == "eviction" {
			return w.evict(pod, ptr.Deref(body.DeleteOptions, metav1.DeleteOptions{}))
		}
	}
	return w.unsupported("create")
}

// typedBody gives a binding or eviction from the dynamic client its Go type.
func typedBody(o Object) (runtime.Object, error) {
	content, isUnstructured := o.(*unstructured.Unstructured)
	if !isUnstructured {
		return o, nil
	}
	return scheme.Scheme.ConvertToVersion(content, content.GroupVersionKind().GroupVersion())
}

func (w writer) bind(pod *v1.Pod, binding *v1.Binding) error {
	if err := w.checkPreconditions(pod, binding.UID, binding.ResourceVersion); err != nil {
		return err
	}
	switch {
	case binding.Target.Name == "":
		return apierrors.NewBadRequest("the binding names no node")
	case pod.Spec.NodeName != "":
		return w.conflict(pod, fmt.Errorf("it is already on node %s", pod.Spec.NodeName))
	case pod.DeletionTimestamp != nil:
		return w.conflict(pod, errors.New("it is being deleted"))
	case len(pod.Spec.SchedulingGates) > 0:
		return w.conflict(pod, errors.New("it has scheduling gates"))
	}
	bound := *pod
	bound.Spec.NodeName = binding.Target.Name
	bound.Status.NominatedNodeName = ""
	others := slices.DeleteFunc(slices.Clone(pod.Status.Conditions), func(c v1.PodCondition) bool { return c.Type == v1.PodScheduled })
	bound.Status.Conditions = append(others, v1.PodCondition{Type: v1.PodScheduled, Status: v1.ConditionTrue})
	if len(binding.Annotations) > 0 {
		bound.Annotations = labels.Merge(pod.Annotations, binding.Annotations)
	}
	if len(binding.Labels) > 0 {
		bound.Labels = labels.Merge(pod.Labels, binding.Labels)
	}
	w.commit(Bind, pod, &bound)
	return nil
}

// evict deletes a pod unless it is running under a budget that allows no disruption.
// It takes nothing off the budget, since no controller is there to give it back.
func (w writer) evict(pod *v1.Pod, options metav1.DeleteOptions) error {
	w.dryRun = w.dryRun || dryrun.IsDryRun(options.DryRun)
	notRunning := []v1.PodPhase{v1.PodPending, v1.PodSucceeded, v1.PodFailed}
	if slices.Contains(notRunning, pod.Status.Phase) || pod.DeletionTimestamp != nil {
		return w.delete(pod, options.Preconditions)
	}
	budgetKind, _ := w.store.kindAt(policyv1.SchemeGroupVersion.WithResource("poddisruptionbudgets"))
	budgets, err := w.store.selected(budgetKind, selector{namespace: pod.Namespace, labels: labels.Everything()})
	if err != nil {
		return err
	}
	for _, o := range budgets {
		budget := o.(*policyv1.PodDisruptionBudget)
		covered, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
		if err == nil && covered.Matches(labels.Set(pod.Labels)) && budget.Status.DisruptionsAllowed <= 0 {
			return apierrors.NewTooManyRequests(fmt.Sprintf("the disruption budget %s allows no eviction of pod %s", budget.Name, pod.Name), 0)
		}
	}
	return w.delete(pod, options.Preconditions)
}
