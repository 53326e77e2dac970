// Package placement compares where the arms of a plugin put pods. A worker calls [Compare].
//
// The scheduler breaks ties at random, so two runs of one arm put most pods on
// different nodes. What an arm does decide is the set of best nodes. The
// reference therefore places the pods first, and each other arm is asked for its
// best nodes in the very states that the reference went through.
package placement

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

const (
	// The number of pods times that of nodes stays within mostPairs, unless that would leave fewer than leastPods.
	mostPairs = 500_000
	leastPods = 50
	// passTime is when an arm that is slow ends the comparison for all, at the pods that it has seen.
	passTime = 5 * time.Second
)

// placer takes the same pods through each arm.
type placer struct {
	env     arm.Environment
	objects *apiobjects.Set
	// pods are those to place, of all that are pending.
	pods, pending []*v1.Pod
	reporter      *job.Reporter
}

// decision is an arm's answer for a pod.
type decision struct {
	// best are the nodes with the highest score, by name. It is empty if the pod fits none.
	best []string
	// node is where the pod went, or "".
	node string
}

// Compare returns the pods and arms of a [results.Placement]. The first of arms is the reference.
func Compare(ctx context.Context, env arm.Environment, arms []arm.Spec, objects *apiobjects.Set, reporter *job.Reporter) (results.Placement, error) {
	c := &placer{env: env, objects: objects, reporter: reporter}
	sequence := apiobjects.NewSequence(objects.Pods, 1)
	for i := range sequence.Len() {
		c.pending = append(c.pending, sequence.Pod(i))
	}
	c.pods = c.pending[:min(len(c.pending), max(mostPairs/len(objects.Nodes), leastPods))]
	reference, _, err := c.place(ctx, arms[0], atRandom(1), comparing)
	if err != nil {
		return results.Placement{}, err
	}
	c.pods = c.pods[:len(reference)]
	answers := [][]decision{reference}
	follow := func(spec arm.Spec) error {
		decisions, _, err := c.place(ctx, spec, func(pod int, _ []string) string { return reference[pod].node }, comparing)
		answers = append(answers, decisions)
		c.pods = c.pods[:len(decisions)]
		return err
	}
	for _, spec := range arms[1:] {
		if err := follow(spec); err != nil {
			return results.Placement{}, err
		}
	}
	if p := c.summarize(arms, answers); !p.Differs() {
		return p, nil
	}

	// The control shows how far the reference differs from itself. A user may have given that name to a guest.
	if !slices.ContainsFunc(arms, func(s arm.Spec) bool { return s.Name == results.ArmControl }) {
		control := arms[0]
		control.Name = results.ArmControl
		arms = append(slices.Clone(arms), control)
		if err := follow(control); err != nil {
			return results.Placement{}, err
		}
	}
	p := c.summarize(arms, answers)
	for i, spec := range arms {
		if _, p.Arms[i].Packing, err = c.place(ctx, spec, atRandom(uint64(1+i)), filling); err != nil {
			return results.Placement{}, err
		}
	}
	return p, nil
}

// chooser picks the node for a pod, given its index and the arm's best nodes.
type chooser func(pod int, best []string) string

func atRandom(seed uint64) chooser {
	random := rand.New(rand.NewPCG(seed, 0))
	return func(_ int, best []string) string {
		if len(best) == 0 {
			return ""
		}
		return best[random.IntN(len(best))]
	}
}

// purpose is what a pass over the pods is for.
type purpose int

const (
	// comparing ends after passTime. In an imported cluster the pods leave as they do
	// when they are timed: in one that has filled up, any two arms would agree.
	comparing purpose = iota
	// filling places every pod for good.
	filling
)

// place takes the pods through an arm in a new cluster.
func (p *placer) place(ctx context.Context, spec arm.Spec, choose chooser, why purpose) (decisions []decision, packing *results.Packing, err error) {
	defer func() { err = job.Blame(spec.Name, err) }()
	p.reporter.Step(spec.Name, "starting to place pods")
	s, err := newScheduler(ctx, p.env, spec, p.objects)
	if err != nil {
		return nil, nil, err
	}
	defer s.close()
	// A gang's plugin rejects a pod whose siblings it cannot find.
	for _, pod := range slices.Concat(p.objects.PendingPods, p.pending) {
		s.State.SetPending(pod)
	}
	start := time.Now()
	var placed []*v1.Pod
	for i, pod := range p.pods {
		if why == comparing && i > 0 && time.Since(start) > passTime {
			break
		}
		p.reporter.Tick("placing pods")
		best, err := s.bestNodes(ctx, pod)
		if err != nil {
			return nil, nil, fmt.Errorf("placing pod %s: %w", pod.Name, err)
		}
		d := decision{best, choose(i, best)}
		decisions = append(decisions, d)
		if d.node != "" {
			pod, err = s.State.Bind(pod, d.node)
			placed = append(placed, pod)
		}
		if why == comparing && p.objects.Room.Tight() && len(placed) == int(p.objects.Room) {
			for _, pod := range placed {
				err = errors.Join(err, s.State.Evict(pod))
			}
			placed = nil
		}
		if err != nil {
			return nil, nil, err
		}
	}
	nodes, err := s.State.Update()
	return decisions, newPacking(decisions, nodes), err
}

func (p *placer) summarize(arms []arm.Spec, answers [][]decision) results.Placement {
	summary := results.Placement{Pods: len(p.pods)}
	for _, d := range answers[0][:summary.Pods] {
		if d.node == "" {
			summary.Unplaced++
		}
	}
	for i, spec := range arms {
		a := results.ArmPlacement{Arm: spec.Name}
		for j, pod := range p.pods {
			own := answers[i][j].best
			reference := answers[0][j].best
			if slices.Equal(own, reference) {
				continue
			}
			a.Differing++
			if a.Example == "" {
				a.Example = fmt.Sprintf("for pod %s, %s prefers %s, and %s prefers %s", pod.Name, spec.Name, describe(own), arms[0].Name, describe(reference))
			}
		}
		summary.Arms = append(summary.Arms, a)
	}
	return summary
}

func describe(nodes []string) string {
	const named = 2
	switch {
	case len(nodes) == 0:
		return "no node"
	case len(nodes) <= named:
		return strings.Join(nodes, " or ")
	}
	return fmt.Sprintf("any of %d nodes (%s, …)", len(nodes), strings.Join(nodes[:named], ", "))
}
