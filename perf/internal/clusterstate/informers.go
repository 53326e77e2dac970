package clusterstate

import (
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/informers/apps"
	"k8s.io/client-go/informers/core"
	"k8s.io/client-go/informers/internalinterfaces"
	"k8s.io/client-go/informers/policy"
	"k8s.io/client-go/informers/resource"
	"k8s.io/client-go/informers/scheduling"
	"k8s.io/client-go/informers/storage"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"k8s.io/kubernetes/pkg/scheduler"
)

// informerFactory runs only the informers that plugins ask for.
//
// A scheduler runs many more, so a plugin can count on a full lister of pods, say, even
// if it first asks for it in the middle of a cycle. Such an informer is started then.
type informerFactory struct {
	informers.SharedInformerFactory
	state *State
	// started is set while no factory of a plugin is running.
	started atomic.Bool
}

// StartInformers fills the listers that the plugins made so far have asked for.
func (w *State) StartInformers() error {
	w.informers.started.Store(true)
	w.informers.fill()
	w.unsettled.Store(len(w.store.Reads()) > 0 || w.Served())
	return w.Settle()
}

func (f *informerFactory) fill() {
	f.StartWithContext(f.state.ctx)
	f.WaitForCacheSyncWithContext(f.state.ctx)
}

// InformerFor implements [informers.SharedInformerFactory].
func (f *informerFactory) InformerFor(object runtime.Object, newInformer internalinterfaces.NewInformerFunc) cache.SharedIndexInformer {
	switch object.(type) {
	case *v1.Pod:
		f.state.serve()
		newInformer = newPodInformer
	case *v1.Node:
		f.state.serve()
	}
	informer := f.SharedInformerFactory.InformerFor(object, newInformer)
	if f.started.Load() && !informer.HasSynced() {
		f.fill()
	}
	return informer
}

// newPodInformer returns the scheduler's own, which has no index and leaves out finished pods.
func newPodInformer(client kubernetes.Interface, resync time.Duration) cache.SharedIndexInformer {
	return scheduler.NewInformerFactory(client, resync, nil).InformerFor(&v1.Pod{}, nil)
}

// ForResource implements [informers.SharedInformerFactory].
func (f *informerFactory) ForResource(served schema.GroupVersionResource) (informers.GenericInformer, error) {
	// The embedded factory would go past InformerFor.
	switch served {
	case v1.SchemeGroupVersion.WithResource("pods"):
		f.Core().V1().Pods().Informer()
	case v1.SchemeGroupVersion.WithResource("nodes"):
		f.Core().V1().Nodes().Informer()
	}
	generic, err := f.SharedInformerFactory.ForResource(served)
	if err == nil && f.started.Load() && !generic.Informer().HasSynced() {
		f.fill()
	}
	return generic, err
}

// These are the API groups of which a scheduler runs informers.

func (f *informerFactory) Apps() apps.Interface { return apps.New(f, v1.NamespaceAll, nil) }

func (f *informerFactory) Core() core.Interface { return core.New(f, v1.NamespaceAll, nil) }

func (f *informerFactory) Policy() policy.Interface { return policy.New(f, v1.NamespaceAll, nil) }

func (f *informerFactory) Resource() resource.Interface { return resource.New(f, v1.NamespaceAll, nil) }

func (f *informerFactory) Scheduling() scheduling.Interface {
	return scheduling.New(f, v1.NamespaceAll, nil)
}

func (f *informerFactory) Storage() storage.Interface { return storage.New(f, v1.NamespaceAll, nil) }
