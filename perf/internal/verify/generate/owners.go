package generate

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// listOwners lists what PodTopologySpread takes its default selectors from. Each is named after the app that it selects.
func (g *generator) listOwners(namespace string) {
	g.list(&v1.Service{ObjectMeta: meta(namespace, apps[0]), Spec: v1.ServiceSpec{Selector: map[string]string{labelApp: apps[0], labelVersion: versions[0]}}})
	for _, app := range apps[1:] {
		selected := map[string]string{labelApp: app}
		selector := &metav1.LabelSelector{MatchLabels: selected}
		g.list(
			&appsv1.ReplicaSet{ObjectMeta: meta(namespace, app), Spec: appsv1.ReplicaSetSpec{Selector: selector}},
			&appsv1.StatefulSet{ObjectMeta: meta(namespace, app), Spec: appsv1.StatefulSetSpec{Selector: selector}},
			&v1.ReplicationController{ObjectMeta: meta(namespace, app), Spec: v1.ReplicationControllerSpec{Selector: selected}},
		)
	}
}

// addOwners gives some pods a controller, which may not be listed, and some an owner that does not control them.
func (g *generator) addOwners(pod *v1.Pod) {
	if g.oneIn(8) {
		pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: apps[2], UID: meta(pod.Namespace, "earlier").UID}}
	}
	if pod.Labels[labelApp] == "" || !g.oneIn(2) {
		return
	}
	owner := meta(pod.Namespace, pod.Labels[labelApp])
	apps := appsv1.SchemeGroupVersion
	kind := pick(g, apps.WithKind("ReplicaSet"), apps.WithKind("ReplicaSet"), apps.WithKind("StatefulSet"), apps.WithKind("DaemonSet"),
		v1.SchemeGroupVersion.WithKind("ReplicationController"), batchv1.SchemeGroupVersion.WithKind("Job"))
	pod.OwnerReferences = append(pod.OwnerReferences, *metav1.NewControllerRef(&owner, kind))
}
