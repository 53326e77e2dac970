package apistore

import (
	"fmt"
	"strconv"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/selection"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
)

// selector picks the objects of a list or watch.
type selector struct {
	namespace string
	labels    labels.Selector
	fields    fields.Requirements
}

var everything = selector{labels: labels.Everything()}

func newSelector(k *kind, namespace string, options metav1.ListOptions) (selector, error) {
	byLabel, err := labels.Parse(options.LabelSelector)
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	byField, err := fields.ParseAndTransformSelector(options.FieldSelector, func(field, value string) (string, string, error) {
		if k.goType == nil {
			return field, value, nil
		}
		return legacyscheme.Scheme.ConvertFieldLabel(k.GroupVersionKind, field, value)
	})
	if err != nil {
		return selector{}, apierrors.NewBadRequest(err.Error())
	}
	return selector{namespace: k.key(namespace, "").Namespace, labels: byLabel, fields: byField.Requirements()}, nil
}

// matches is false for a nil object.
func (s selector) matches(o Object) bool {
	if o == nil || s.namespace != "" && s.namespace != o.GetNamespace() {
		return false
	}
	for _, requirement := range s.fields {
		equal := fieldValue(o, requirement.Field) == requirement.Value
		if equal == (requirement.Operator == selection.NotEquals) {
			return false
		}
	}
	return s.labels.Empty() || s.labels.Matches(labels.Set(o.GetLabels()))
}

// fieldValue returns a field as a selector sees it. Most are found by their path in the object's JSON.
// The cases before that are those that are asked of every pod, or that the JSON omits or names otherwise.
func fieldValue(o Object, field string) string {
	switch field {
	case "metadata.name":
		return o.GetName()
	case "metadata.namespace":
		return o.GetNamespace()
	}
	switch o := o.(type) {
	case *v1.Pod:
		switch field {
		case "status.phase":
			return string(o.Status.Phase)
		case "spec.nodeName":
			return o.Spec.NodeName
		case "spec.schedulerName":
			return o.Spec.SchedulerName
		case "spec.hostNetwork":
			return strconv.FormatBool(o.Spec.HostNetwork)
		}
	case *v1.Node:
		if field == "spec.unschedulable" {
			return strconv.FormatBool(o.Spec.Unschedulable)
		}
	case *batchv1.Job:
		if field == "status.successful" {
			return strconv.Itoa(int(o.Status.Succeeded))
		}
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(o)
	if err != nil {
		return ""
	}
	value, _, _ := unstructured.NestedFieldNoCopy(content, strings.Split(field, ".")...)
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}
