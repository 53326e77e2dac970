package dump

import (
	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Like keep.go, this file lists what stays: of the Services and controllers by whose selectors the scheduler spreads pods.

// spreadingOwners are the controllers that the scheduler looks up.
var spreadingOwners = []string{"ReplicaSet", "StatefulSet", "ReplicationController"}

// keepService makes the Service headless, so that it needs neither ports nor an address.
func keepService(service *v1.Service, annotations Annotations) *v1.Service {
	return &v1.Service{
		ObjectMeta: keepNamespacedMeta(service, annotations),
		Spec:       v1.ServiceSpec{Selector: service.Spec.Selector, ClusterIP: v1.ClusterIPNone},
	}
}

func keepReplicaSet(set *appsv1.ReplicaSet, annotations Annotations) *appsv1.ReplicaSet {
	return &appsv1.ReplicaSet{
		ObjectMeta: keepNamespacedMeta(set, annotations),
		Spec:       appsv1.ReplicaSetSpec{Replicas: set.Spec.Replicas, Selector: set.Spec.Selector, Template: keepTemplate(&set.Spec.Template)},
	}
}

func keepStatefulSet(set *appsv1.StatefulSet, annotations Annotations) *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: keepNamespacedMeta(set, annotations),
		Spec:       appsv1.StatefulSetSpec{Replicas: set.Spec.Replicas, Selector: set.Spec.Selector, Template: keepTemplate(&set.Spec.Template)},
	}
}

func keepReplicationController(controller *v1.ReplicationController, annotations Annotations) *v1.ReplicationController {
	kept := &v1.ReplicationController{
		ObjectMeta: keepNamespacedMeta(controller, annotations),
		Spec:       v1.ReplicationControllerSpec{Replicas: controller.Spec.Replicas, Selector: controller.Spec.Selector},
	}
	if controller.Spec.Template != nil {
		kept.Spec.Template = new(keepTemplate(controller.Spec.Template))
	}
	return kept
}

// keepTemplate returns the least that an API server accepts: the labels, which the selector must match, and a container.
func keepTemplate(template *v1.PodTemplateSpec) v1.PodTemplateSpec {
	return v1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: template.Labels},
		Spec:       v1.PodSpec{Containers: []v1.Container{{Name: "none", Image: "none"}}},
	}
}
