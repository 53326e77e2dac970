package observe

import (
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
)

// extenders connects an arm's extenders to the running scheduler.
type extenders struct {
	standalone *arm.Standalone
	fail       func(error)
	journal    *Journal
	watched    []*watchedExtender
}

// attach feeds the extenders' cache of nodes, and watches the scheduler's requests.
func (e *extenders) attach(handle fwk.Handle) error {
	for _, extender := range e.standalone.Extenders {
		err := hook.ReplaceExtender(handle.Extenders(), extender.URLPrefix, func(client fwk.Extender) fwk.Extender {
			watched := &watchedExtender{Extender: client, arm: e}
			e.watched = append(e.watched, watched)
			return watched
		})
		if err != nil {
			return err
		}
	}
	set := func(obj any) { e.standalone.State.SetNode(obj.(*v1.Node)) }
	_, err := handle.SharedInformerFactory().Core().V1().Nodes().Informer().AddEventHandler(cache.ResourceEventHandlerFuncs{
		AddFunc:    set,
		UpdateFunc: func(_, obj any) { set(obj) },
		DeleteFunc: func(obj any) {
			name, err := cache.DeletionHandlingMetaNamespaceKeyFunc(obj)
			if err == nil {
				err = e.standalone.State.DeleteNode(name)
			}
			if err != nil {
				e.fail(fmt.Errorf("the extender lost track of the nodes: %w", err))
			}
		},
	})
	return err
}

// requests counts the answered requests to a part's extender.
func (e *extenders) requests(part arm.Part) int64 {
	for _, w := range e.watched {
		if strings.HasSuffix(w.Name(), "/"+part.Native) {
			return w.answered.Load()
		}
	}
	return 0
}

// watchedExtender fails the sample when a request fails. The scheduler itself
// would go on without the scores, and be faster for it.
type watchedExtender struct {
	fwk.Extender
	arm      *extenders
	answered atomic.Int64
}

func (w *watchedExtender) note(start time.Time, sent bool, err error) {
	if err != nil {
		w.arm.fail(fmt.Errorf("an extender request failed: %w", err))
	} else if sent {
		w.answered.Add(1)
		w.arm.journal.since(point.Extender, "", start)
	}
}

func (w *watchedExtender) Filter(pod *v1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodeInfo, extenderv1.FailedNodesMap, extenderv1.FailedNodesMap, error) {
	start := time.Now()
	passed, failed, unresolvable, err := w.Extender.Filter(pod, nodes)
	w.note(start, w.IsFilter(), err)
	return passed, failed, unresolvable, err
}

func (w *watchedExtender) Prioritize(pod *v1.Pod, nodes []fwk.NodeInfo) (*extenderv1.HostPriorityList, int64, error) {
	start := time.Now()
	priorities, weight, err := w.Extender.Prioritize(pod, nodes)
	w.note(start, w.IsPrioritizer(), err)
	return priorities, weight, err
}
