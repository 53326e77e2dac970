package imported

import (
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// createOthers returns an operation for each kind and namespace of [Cluster.Others].
func (c *Cluster) createOthers() (ops []operation) {
	type group struct {
		kind      schema.GroupVersionKind
		namespace string
	}
	index := map[group]int{}
	for _, o := range append(c.Others(), c.ownersAsServices()...) {
		kind := KindOf(o)
		if kind.GroupKind() == priorityClassKind && strings.HasPrefix(o.GetName(), "system-") {
			continue // Every cluster has these.
		}
		o = exportedObject(o)
		g := group{kind, o.GetNamespace()}
		if _, listed := index[g]; !listed {
			index[g] = len(ops)
			ops = append(ops, operation{Opcode: "createAny", Namespace: g.namespace, TemplatePath: objectFile})
		}
		op := &ops[index[g]]
		op.Count++
		op.TemplateParams.Objects = append(op.TemplateParams.Objects, o)
	}
	return ops
}

var priorityClassKind = schema.GroupKind{Group: schedulingv1.GroupName, Kind: "PriorityClass"}

func exportedObject(original Object) Object {
	o := original.DeepCopyObject().(Object)
	o.GetObjectKind().SetGroupVersionKind(KindOf(o))
	o.SetNamespace(exportedNamespace(o.GetNamespace()))
	switch o := o.(type) {
	case *v1.PersistentVolume:
		if claim := o.Spec.ClaimRef; claim != nil {
			claim.Namespace = exportedNamespace(claim.Namespace)
		}
	case *unstructured.Unstructured:
		if o.GroupVersionKind() == DefinitionKind {
			removeSubresources(o)
		}
	}
	return o
}

// removeSubresources lets createAny set the status of a definition's objects, which takes a second request otherwise.
func removeSubresources(definition *unstructured.Unstructured) {
	field, _, _ := unstructured.NestedFieldNoCopy(definition.Object, "spec", "versions")
	versions, _ := field.([]any)
	for _, version := range versions {
		members, _ := version.(map[string]any)
		delete(members, "subresources")
	}
}

// ownersAsServices returns a Service with the selector of each pending pod's controller, which the
// scheduler spreads by in the same way. scheduler_perf cannot give a pod its owner's UID, and its
// garbage collector deletes a pod that has another.
func (c *Cluster) ownersAsServices() (services []Object) {
	selectors := map[Key]map[string]string{}
	add := func(owner Object, selector *metav1.LabelSelector) {
		if selector != nil && len(selector.MatchLabels) > 0 {
			selectors[KeyOf(owner)] = selector.MatchLabels
		}
	}
	for _, o := range c.ReplicaSets {
		add(o, o.Spec.Selector)
	}
	for _, o := range c.StatefulSets {
		add(o, o.Spec.Selector)
	}
	for _, o := range c.ReplicationControllers {
		add(o, &metav1.LabelSelector{MatchLabels: o.Spec.Selector})
	}
	type namespacedOwner struct {
		namespace string
		Owner
	}
	done := map[namespacedOwner]bool{}
	for _, p := range c.Pending {
		selector, found := FindOwner(selectors, p)
		if !found || done[namespacedOwner{p.Namespace, *p.Owner}] {
			continue
		}
		done[namespacedOwner{p.Namespace, *p.Owner}] = true
		services = append(services, &v1.Service{
			ObjectMeta: metav1.ObjectMeta{Namespace: p.Namespace, Name: fmt.Sprint("schedbench-owner-", len(services))},
			Spec:       v1.ServiceSpec{Selector: selector, ClusterIP: v1.ClusterIPNone},
		})
	}
	return services
}
