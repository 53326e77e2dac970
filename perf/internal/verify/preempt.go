package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

const (
	// mostCandidates is on how many nodes evictions may help. Kubernetes' preemption starts at a
	// random node and stops when it has enough candidates, which by default are far more than this.
	mostCandidates = 6
	// tieBreaks is how often the reference is asked again for the choice of another arm.
	// Kubernetes takes the first of equal candidates out of a map, so each has about one chance in eight or better.
	tieBreaks = 200
)

// remedy is what PostFilter answered and did. A plugin without one cannot help the pod either.
type remedy struct {
	called    bool
	code      fwk.Code
	nominated string
	// evicted are the pods' names, sorted.
	evicted []string
}

var noRemedy = remedy{code: fwk.Unschedulable}

func (r remedy) String() string {
	text := r.code.String()
	if r.nominated != "" {
		text += ", nominating " + r.nominated
	}
	if len(r.evicted) > 0 {
		text += ", evicting " + strings.Join(r.evicted, " and ")
	}
	return text
}

// preparePreemption gives each arm that has PostFilter the filters and scorers that it may run.
func (s *session) preparePreemption() error {
	if !s.limit.has(point.PostFilter) {
		return nil
	}
	postFilters := func(r *running) bool { return r.Driver.PostFilters() }
	if !slices.ContainsFunc(s.arms, postFilters) {
		return nil
	}
	// The plugin's own filter and scores bear on its victims.
	for at, plugins := range s.arms[0].Driver.Choosers() {
		if len(plugins) > 0 && !s.limit.has(at) {
			s.tally.gaps.add("victims were not compared, since %s has points from PreFilter to Score that --extension-points leaves out", s.arms[0].Name)
			return nil
		}
	}
	for i, r := range s.arms {
		if !postFilters(r) {
			continue
		}
		own := r.State.Uses().Resources
		var err error
		if r.profile, err = s.env.ProfileAround(r.Standalone, s.check.Arms[i]); err != nil {
			return fmt.Errorf("starting the filters and scorers that the PostFilter of %s may run: %w", r.Name, err)
		}
		r.profileReads = slices.DeleteFunc(r.State.Uses().Resources, func(read schema.GroupResource) bool { return slices.Contains(own, read) })
	}
	s.preempts = true
	return nil
}

// chooseCandidates has some questions end in preemption, and most of those in which it has a chance.
func (s *session) chooseCandidates(q *question) {
	nodes := s.arms[0].nodes
	hasVictim := false
	for _, i := range s.random.Perm(len(nodes))[:min(len(nodes), mostCandidates)] {
		q.candidates = append(q.candidates, nodes[i].Node().Name)
		hasVictim = hasVictim || slices.ContainsFunc(nodes[i].GetPods(), func(resident fwk.PodInfo) bool {
			return corev1helpers.PodPriority(resident.GetPod()) < corev1helpers.PodPriority(q.pod)
		})
	}
	if hasVictim && s.oneIn(2) || s.oneIn(16) {
		q.ending = preempting
	}
}

// preempt takes a question's pod through the arm's whole profile, in a cycle of its own, and then to PostFilter.
func (s *session) preempt(ctx context.Context, r *running, q *question) (remedy, error) {
	if r.profile == nil {
		return noRemedy, nil
	}
	c := r.Driver.Begin(ctx, q.pod.DeepCopy(), r.nodes)
	defer c.End()
	candidates := slices.DeleteFunc(slices.Clone(r.nodes), func(node fwk.NodeInfo) bool { return !slices.Contains(q.candidates, node.Node().Name) })
	statuses, err := r.profile.Reject(ctx, c.State(), c.Pod, candidates)
	if statuses == nil {
		return noRemedy, err
	}
	return s.postFilter(r, c, func() (string, error) { return c.PostFilterOn(statuses) })
}

// postFilter makes a cycle's call of PostFilter. The pods that it evicts are put back, so that the arms' clusters stay alike.
func (s *session) postFilter(r *running, c *drive.Cycle, call func() (nominated string, err error)) (remedy, error) {
	nominated, err := call()
	status, called := c.Status(point.PostFilter)
	if !called {
		return noRemedy, err
	}
	if nominated != "" || status.IsSuccess() {
		// Kubernetes evicts on a goroutine of its own.
		s.pause()
		err = errors.Join(err, r.State.Drain())
	}
	found := remedy{called: true, code: status.Code(), nominated: nominated, evicted: namesOf(r.State.UndoEvictions())}
	return found, errors.Join(err, r.State.Settle())
}

func namesOf(pods []*v1.Pod) (names []string) {
	for _, pod := range pods {
		names = append(names, pod.Name)
	}
	slices.Sort(names)
	return names
}

// allowTie takes an arm's choice of node and victims for the reference's, if the reference makes that choice too when it is asked again.
func (s *session) allowTie(ctx context.Context, q *question, want, got *answers) error {
	if q.ending != preempting || want.remedy.nominated == "" || got.remedy.nominated == "" || want.remedy.String() == got.remedy.String() {
		return nil
	}
	reference := s.arms[0]
	return s.call(reference, q.pod, func() {
		for range s.tieBreaks {
			again, err := s.preempt(ctx, reference, q)
			s.sawTie = s.sawTie || again.String() != want.remedy.String()
			if err == nil && again.String() == got.remedy.String() {
				got.remedy = want.remedy
				return
			}
		}
	})
}
