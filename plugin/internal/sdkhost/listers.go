package sdkhost

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	appslisters "k8s.io/client-go/listers/apps/v1"
	corelisters "k8s.io/client-go/listers/core/v1"

	"github.com/schedbench/schedbench/guests/abi"
)

// This file answers the guest's requests for objects other than pods and nodes.

// listers are made only for a guest that asks, since each has the scheduler watch one more kind of object.
type listers struct {
	services     corelisters.ServiceLister
	controllers  corelisters.ReplicationControllerLister
	replicaSets  appslisters.ReplicaSetLister
	statefulSets appslisters.StatefulSetLister
}

func (in *instance) serveListers(request abi.Request, d *abi.Decoder) error {
	g, starting := in.guest, in.running().op == abi.Init
	switch {
	case request == abi.WatchSelectors && starting:
		g.watchSelectors()
	case request == abi.WatchSelectors:
		return errors.New("it called WatchSelectors after it had started; call it from the constructor")
	case g.handle == nil || starting:
		return errNoScheduler
	case request == abi.HasDeviceClass:
		devices, name := g.handle.SharedDRAManager(), v1.ResourceName(d.Text())
		in.answer.Bool(devices != nil && devices.DeviceClassResolver().GetDeviceClass(name) != nil)
	case g.listers == nil:
		return errors.New("it asked for selectors that are not watched; call WatchSelectors from the constructor")
	case request == abi.ServiceSelectors:
		return g.listers.writeServiceSelectors(&in.answer, d.Text())
	default:
		pod, err := in.objects.pod(objectID(d.Uint()))
		if err != nil {
			return err
		}
		writeSelector(&in.answer, g.listers.controllerSelector(pod))
	}
	return nil
}

// watchSelectors must run before the scheduler starts its informers.
func (g *Guest) watchSelectors() {
	if g.listers != nil || g.handle == nil || g.handle.SharedInformerFactory() == nil {
		return
	}
	core, apps := g.handle.SharedInformerFactory().Core().V1(), g.handle.SharedInformerFactory().Apps().V1()
	g.listers = &listers{core.Services().Lister(), core.ReplicationControllers().Lister(), apps.ReplicaSets().Lister(), apps.StatefulSets().Lister()}
}

func (l *listers) writeServiceSelectors(e *abi.Encoder, namespace string) error {
	services, err := l.services.Services(namespace).List(labels.Everything())
	services = slices.DeleteFunc(services, func(s *v1.Service) bool { return s.Spec.Selector == nil })
	e.Len(len(services))
	for _, service := range services {
		writeSelector(e, &metav1.LabelSelector{MatchLabels: service.Spec.Selector})
	}
	return err
}

// controllerSelector returns nil also if the controller is gone, which is a lister's only error.
func (l *listers) controllerSelector(pod *v1.Pod) *metav1.LabelSelector {
	switch owner := metav1.GetControllerOfNoCopy(pod); {
	case owner == nil:
	case owner.APIVersion == "v1" && owner.Kind == "ReplicationController":
		if c, err := l.controllers.ReplicationControllers(pod.Namespace).Get(owner.Name); err == nil {
			return &metav1.LabelSelector{MatchLabels: c.Spec.Selector}
		}
	case owner.APIVersion == "apps/v1" && owner.Kind == "ReplicaSet":
		if c, err := l.replicaSets.ReplicaSets(pod.Namespace).Get(owner.Name); err == nil {
			return c.Spec.Selector
		}
	case owner.APIVersion == "apps/v1" && owner.Kind == "StatefulSet":
		if c, err := l.statefulSets.StatefulSets(pod.Namespace).Get(owner.Name); err == nil {
			return c.Spec.Selector
		}
	}
	return nil
}
