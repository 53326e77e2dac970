package verify

import (
	"context"
	"errors"
	"slices"
	"time"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// ending is how a pod's cycle goes on after Filter.
type ending int

const (
	// bound is through Score to PostBind, unless the pod has to wait at Permit.
	bound ending = iota
	// abandoned is through Score and Permit to Unreserve, as if another plugin had refused.
	abandoned
	// unschedulable is to PostFilter, as if another plugin had rejected every node, whichever pods leave it.
	unschedulable
	// preempting is to PostFilter in a whole profile, whose filters may accept a node once pods have left it.
	preempting
)

// question is all that the arms are asked about one pod.
type question struct {
	pod *v1.Pod
	// twin, if set, is an earlier pod to which an arm gave the same signature.
	twin *v1.Pod
	// node is asked about again with pods removed, and with added. The pod goes there if it fits.
	node   string
	added  *v1.Pod
	ending ending
	// candidates are the nodes on which preemption may help.
	candidates []string
	// rival, if set, is the pod that this one is sorted against, once for each of queueings.
	rival     *v1.Pod
	queueings []queueing
	// timeOut ends the wait of the pod that has been at Permit longest.
	timeOut bool
	// events returns those to ask the queueing hints about, should the pod be rejected.
	events func() ([]drive.Event, error)
}

// question makes the choices for pod. Its neighbour comes next, and another pod of the cluster's lends it what changes need.
func (s *session) question(ctx context.Context, pod, neighbour, other *v1.Pod) (*question, error) {
	nodes := s.arms[0].nodes
	node := nodes[s.random.IntN(len(nodes))]
	donor := nodes[s.random.IntN(len(nodes))]
	if len(node.GetPods()) == 0 {
		node, donor = donor, node
	}
	added := *other
	added.Name = "nominated-" + other.Name
	added.UID = "nominated-" + other.UID
	added.Spec.NodeName = node.Node().Name
	q := &question{pod: pod, node: node.Node().Name, added: &added}
	q.events = func() ([]drive.Event, error) { return s.events(ctx, pod, other, node, donor.Node()) }
	switch s.random.IntN(8) {
	case 0:
		q.ending = unschedulable
	case 1:
		q.ending = abandoned
	}
	if s.preempts {
		s.chooseCandidates(q)
	}
	s.spareGangs(q)
	if q.ending == bound && hasClaims(pod) {
		q.ending = abandoned // PreBind would wait for a controller to bind the claims.
	}
	if s.limit.has(point.QueueSort) && slices.ContainsFunc(s.arms, func(r *running) bool { return r.Driver.Sorts() }) {
		s.chooseRival(q, neighbour, other)
	}
	var err error
	q.twin, err = s.findTwin(ctx, pod)
	return q, err
}

func hasClaims(pod *v1.Pod) bool {
	return len(pod.Spec.ResourceClaims) > 0 ||
		slices.ContainsFunc(pod.Spec.Volumes, func(v v1.Volume) bool { return v.PersistentVolumeClaim != nil || v.Ephemeral != nil })
}

// answers are all that an arm said to a question.
type answers struct {
	// err is set if the plugin answered Error, or what the scheduler takes as one. The rest is then void.
	err error
	// cycle has the statuses of the points that are called once for a pod.
	cycle *drive.Cycle
	// filters and scored tell whether the plugin has Filter, and whether its Score ran.
	filters, scored bool
	// statuses has one for each of cycle.Nodes, and scores one for each of cycle.Feasible.
	statuses []*fwk.Status
	scores   []int64
	changed  []changedNode
	remedy   remedy
	// ranks has one for each of the question's queueings.
	ranks []rank
	// chosen is the node given to Reserve, and placed the same if the pod is bound there. held is set if it waits there.
	chosen, placed string
	held           bool
	// released are the pods whose wait at Permit has ended, and activated the pending ones that are to be tried at once.
	released  []arm.Waiter
	activated []*v1.Pod
	// alike is set if the arm signed the pod and its twin alike, and apart then tells how it answered them differently.
	alike bool
	apart *difference
}

// changedNode is Filter's answer for a copy of a node with other pods.
type changedNode struct {
	change string
	status *fwk.Status
}

// status is the answer at a point, or Success if the plugin skipped or lacks it.
func (a *answers) status(at point.Point) *fwk.Status {
	if status, _ := a.cycle.Status(at); !status.IsSkip() {
		return status
	}
	return nil
}

// timeout is how long Permit has the pod wait. The framework allows no more than 15 minutes.
func (a *answers) timeout() time.Duration { return min(a.cycle.Timeout, 15*time.Minute) }

// reachedFilter reports whether PreEnqueue and PreFilter let the i-th node through.
func (a *answers) reachedFilter(i int) bool {
	return a.statuses[i] != drive.LeftOut && a.status(point.PreEnqueue) == nil && a.status(point.PreFilter) == nil
}

// rejects reports whether the arm turned the pod away from a node, or held it up, at a point within the limit.
func (a *answers) rejects(l limit) bool {
	for _, at := range []point.Point{point.PreEnqueue, point.PreFilter, point.Reserve, point.Permit, point.PreBind} {
		if l.has(at) && a.status(at) != nil {
			return true
		}
	}
	for i, status := range a.statuses {
		if !status.IsSuccess() && (status == drive.LeftOut && l.has(point.PreFilter) || a.reachedFilter(i) && l.has(point.Filter)) {
			return true
		}
	}
	return false
}

// ask takes a question's pod through a cycle of one arm. An arm other than the
// reference goes the way that the reference went, whose answers are in want, unless that failed.
func (s *session) ask(ctx context.Context, r *running, q *question, want *answers) *answers {
	c := r.Driver.Begin(ctx, q.pod.DeepCopy(), r.nodes)
	defer c.End()
	a := &answers{cycle: c, filters: r.Driver.Filters(), remedy: noRemedy, ranks: r.ranks(q)}
	a.err = s.askCycle(ctx, r, q, a, want)
	a.err = errors.Join(a.err, s.askEffects(r, q, a))
	return a
}

func (s *session) askCycle(ctx context.Context, r *running, q *question, a, want *answers) error {
	c := a.cycle
	mayWait := s.limit.has(point.Permit) && (want == nil || want.held)
	if want == nil || want.err != nil {
		want = a
	}
	if err := s.askTwins(ctx, r, q, a); err != nil {
		return err
	}
	// A pod's time leaves out the questions that only a verification asks.
	began := time.Now()
	var extra time.Duration
	defer func() { s.reporter.PodTook(r.Name, time.Since(began)-extra) }()
	if err := c.Filter(r.nodes); err != nil {
		return err
	}
	a.statuses = c.Statuses
	// Where an arm stops short of the reference, the comparison ends before what it left out.
	if want.status(point.PreEnqueue) != nil || a.status(point.PreEnqueue) != nil {
		return nil
	}
	asked := time.Now()
	err := askChanged(r, q, a, want)
	if err == nil && q.ending == preempting {
		a.remedy, err = s.preempt(ctx, r, q)
	}
	extra = time.Since(asked)
	if err != nil || q.ending == preempting {
		return err
	}
	if want != a {
		c.Feasible = nil
		for i, status := range want.statuses {
			if status.IsSuccess() {
				c.Feasible = append(c.Feasible, r.nodes[i])
			}
		}
	}
	if q.ending == unschedulable || len(c.Feasible) == 0 {
		a.remedy, err = s.postFilter(r, c, c.PostFilter)
	} else if a.status(point.PreFilter) == nil {
		err = askBinding(r, q, a, mayWait)
	}
	return err
}

// askChanged asks about the question's node as preemption does, and as a pod nominated to it makes the scheduler do.
func askChanged(r *running, q *question, a, want *answers) error {
	i := slices.IndexFunc(r.nodes, func(n fwk.NodeInfo) bool { return n.Node().Name == q.node })
	if i < 0 || r.extender || !want.reachedFilter(i) || !a.reachedFilter(i) {
		return nil
	}
	added, err := framework.NewPodInfo(q.added)
	if err != nil {
		return err
	}
	pods := r.nodes[i].GetPods()
	first := pods[:min(len(pods), 1)]
	for _, change := range []struct {
		name           string
		removed, added []fwk.PodInfo
	}{
		{withAddedPod, nil, []fwk.PodInfo{added}},
		{"with the node's first pod removed", first, nil},
		{"with all of the node's pods removed", pods, nil},
		{"with all of the node's pods removed and the first added again", pods, first},
	} {
		if len(change.removed)+len(change.added) == 0 {
			continue
		}
		status, err := a.cycle.FilterChanged(r.nodes[i], change.removed, change.added)
		if err != nil {
			return err
		}
		a.changed = append(a.changed, changedNode{change.name, status})
	}
	return nil
}

const withAddedPod = "with a pod added to the node"

// askBinding scores the feasible nodes, and takes the pod to one of them. Unless it may wait, it goes straight on from Permit.
func askBinding(r *running, q *question, a *answers, mayWait bool) error {
	c := a.cycle
	if err := c.Score(); err != nil {
		return err
	}
	a.scores = c.Totals()
	a.scored = scored(r.Driver, c)
	a.chosen = q.node
	if !slices.ContainsFunc(c.Feasible, func(n fwk.NodeInfo) bool { return n.Node().Name == q.node }) {
		a.chosen = c.Feasible[len(c.Feasible)/2].Node().Name
	}
	if refusal, err := c.Permit(a.chosen); refusal != nil || err != nil {
		return err
	}
	a.activated = c.TakeActivated()
	if q.ending == abandoned {
		if hasClaims(q.pod) {
			a.placed = a.chosen // Later pods are to meet its volumes.
		}
		return c.Unreserve(a.chosen)
	}
	if len(c.WaitsFor) > 0 && mayWait {
		a.held = true
		return r.Hold(c, a.chosen)
	}
	if refusal, err := c.Finish(a.chosen); refusal != nil || err != nil {
		return err
	}
	a.activated = append(a.activated, c.TakeActivated()...)
	a.placed = a.chosen
	return nil
}

// scored reports whether [drive.Cycle.Score] got as far as the plugin's Score.
func scored(d *drive.Driver, c *drive.Cycle) bool {
	status, _ := c.Status(point.PreScore)
	return d.Scores() && len(c.Feasible) > 0 && !status.IsSkip()
}
