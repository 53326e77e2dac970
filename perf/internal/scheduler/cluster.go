package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/internal/apistore"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// cluster is an arm's objects. It keeps them steady while pods come and go.
type cluster struct {
	store *apistore.Store
	// stepwise has the scheduler finish all that it can do before the next event. Events that overlap race
	// with each other, so that a pod which fits nowhere would be tried more often in one run than in another.
	stepwise bool
	// orderly is [command.Orderly].
	orderly bool
	// cohorts are the turns whose pods are still on their nodes, oldest first.
	cohorts []cohort

	mu sync.Mutex
	// evicted are the pods that the scheduler has deleted since [cluster.takeEvicted].
	evicted []*v1.Pod
	// dependents has the objects that clients have created, such as claims, by their owners.
	dependents map[types.UID][]apiobjects.Object
}

// cohort is one turn's pods with their belongings, and the pods that they preempted. Those
// come back when the cohort leaves, so that later pods have to preempt as often.
type cohort struct {
	pods, victims []*v1.Pod
	belongings    []apiobjects.Object
}

func newCluster(ctx context.Context, stepwise bool) (*cluster, error) {
	store, err := apistore.New(ctx)
	if err != nil {
		return nil, err
	}
	c := &cluster{store: store, stepwise: stepwise, dependents: map[types.UID][]apiobjects.Object{}}
	store.OnWrite(c.written)
	return c, nil
}

func (c *cluster) written(write apistore.Write) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch write.Verb {
	case apistore.Delete:
		if pod, isPod := write.Old.(*v1.Pod); isPod {
			c.evicted = append(c.evicted, pod)
		}
	case apistore.Create:
		for _, owner := range write.New.GetOwnerReferences() {
			c.dependents[owner.UID] = append(c.dependents[owner.UID], write.New)
		}
	}
}

func (c *cluster) takeEvicted() []*v1.Pod {
	c.mu.Lock()
	defer c.mu.Unlock()
	evicted := c.evicted
	c.evicted = nil
	return evicted
}

// fill stores the objects of a start.
func (c *cluster) fill(start command) error {
	c.orderly = start.Orderly
	for _, change := range start.Changes {
		o, err := change.Object.decode()
		if err == nil {
			err = c.store.Put(o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// put creates or replaces an object, which the caller must not change afterwards.
func (c *cluster) put(o apiobjects.Object) error {
	defer c.endStep()
	return c.store.Put(o)
}

func (c *cluster) endStep() {
	if c.stepwise {
		rest()
	}
}

// remove deletes those of some objects that exist, and then what they own. There is no garbage collector to do so.
func remove[T apiobjects.Object](c *cluster, objects ...T) error {
	var orphans []apiobjects.Object
	for _, o := range objects {
		stored, exists := c.store.Get(o)
		if !exists {
			continue
		}
		if err := c.store.Remove(stored); err != nil {
			return err
		}
		c.endStep()
		c.mu.Lock()
		orphans = append(orphans, c.dependents[stored.GetUID()]...)
		delete(c.dependents, stored.GetUID())
		c.mu.Unlock()
	}
	if len(orphans) == 0 {
		return nil
	}
	// A controller that found the dependents gone before their owners would make them again.
	rest()
	return remove(c, orphans...)
}

// apply makes a change of a churn, or of pending pods.
func (c *cluster) apply(change change) error {
	o, err := change.Object.decode()
	switch {
	case err != nil:
		return err
	case change.Delete:
		return remove(c, o)
	}
	return c.put(o)
}

// removeBound deletes those of some pods that have a node, and reports whether there were any.
func (c *cluster) removeBound(pods []*v1.Pod) (bool, error) {
	bound := slices.DeleteFunc(slices.Clone(pods), func(pod *v1.Pod) bool {
		stored, exists := c.store.Get(pod)
		return !exists || stored.(*v1.Pod).Spec.NodeName == ""
	})
	return len(bound) > 0, remove(c, bound...)
}

// prepare makes way for a turn's pods, and creates their belongings.
func (c *cluster) prepare(turn command) (belongings []apiobjects.Object, err error) {
	if err := c.retire(turn); err != nil {
		return nil, err
	}
	for _, e := range turn.Belongings {
		belonging, err := e.decode()
		if err != nil {
			return nil, err
		}
		belonging.SetUID("") // It may have been here before, and gets a new one.
		if err := c.put(belonging); err != nil {
			return nil, err
		}
		belongings = append(belongings, belonging)
	}
	if c.orderly {
		rest()
	}
	return belongings, nil
}

// retire has the oldest cohorts leave, until no more are left than a turn allows.
func (c *cluster) retire(turn command) error {
	if turn.Repeat {
		if err := c.dismiss(len(c.cohorts) - 1); err != nil {
			return err
		}
	}
	present := 0
	for _, cohort := range c.cohorts {
		present += len(cohort.pods)
	}
	for present > turn.Resident {
		present -= len(c.cohorts[0].pods)
		if err := c.dismiss(0); err != nil {
			return err
		}
	}
	return nil
}

// dismiss has a cohort leave, and its victims come back.
func (c *cluster) dismiss(i int) error {
	leaving := c.cohorts[i]
	c.cohorts = slices.Delete(c.cohorts, i, i+1)
	err := remove(c, leaving.pods...)
	if len(leaving.belongings) > 0 {
		rest()
		err = errors.Join(err, remove(c, leaving.belongings...))
	}
	for _, victim := range leaving.victims {
		// A measured pod that was preempted has only left early.
		if !apiobjects.InSequence(victim) {
			back := *victim
			back.Status.Conditions = nil
			err = errors.Join(err, c.put(&back))
		}
	}
	return err
}
