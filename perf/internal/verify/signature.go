package verify

import (
	"context"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"github.com/schedbench/schedbench/internal/point"
)

// The scheduler reuses one pod's answers for another of the same signature. So
// where an arm signs a pod as it did an earlier one, its twin, it is asked about both.

const onSignature = "SignPod"

// signatures has the latest pods to which each arm but the reference gave each signature.
type signatures map[signature][]signedPod

type signature struct {
	arm, text string
	// resizing keeps bound pods that wait to be resized apart. Many in-tree plugins let them pass, and none signs that.
	resizing bool
}

type signedPod struct {
	pod *v1.Pod
	// reference is the reference's signature of it.
	reference string
}

// keptPods is how many pods are kept for a signature.
const keptPods = 8

func (r *running) sign(ctx context.Context, pod *v1.Pod) (string, error) {
	c := r.Driver.Begin(ctx, pod, nil)
	defer c.End()
	return c.SignPod()
}

// findTwin returns an earlier pod that an arm signed like pod, or nil. The
// likeliest to be answered differently is one that the reference tells apart.
func (s *session) findTwin(ctx context.Context, pod *v1.Pod) (twin *v1.Pod, err error) {
	var reference string
	toldApart := false
	for i, r := range s.arms {
		var text string
		// An Error status comes again when the arm is asked about the pod, and is compared then.
		if err := s.call(r, pod, func() { text, _ = r.sign(ctx, pod) }); err != nil {
			return nil, err
		}
		if i == 0 {
			reference = text
		}
		if i == 0 || text == "" {
			continue
		}
		key := signature{r.Name, text, resource.IsPodResizeDeferred(pod)}
		earlier := s.signed[key]
		for _, j := range s.random.Perm(len(earlier)) {
			if !toldApart {
				twin = earlier[j].pod
				toldApart = earlier[j].reference != reference
			}
		}
		s.signed[key] = append(earlier[max(len(earlier)+1-keptPods, 0):], signedPod{pod, reference})
	}
	return twin, nil
}

// askTwins signs the question's pod and, if it has a twin, has the arm filter and score both.
func (s *session) askTwins(ctx context.Context, r *running, q *question, a *answers) error {
	signed, err := a.cycle.SignPod()
	if err != nil || q.twin == nil || r.extender {
		return err
	}
	// Every arm makes the same calls, in case it keeps state. An Error for the twin was compared in its own turn.
	twinSigned, _ := r.sign(ctx, q.twin)
	mine := r.placements(ctx, q.pod)
	twins := r.placements(ctx, q.twin)
	a.alike = signed != "" && signed == twinSigned && mine != nil && twins != nil
	if !a.alike {
		return nil
	}
	for i, node := range r.nodes {
		if mine[i] != twins[i] {
			a.apart = &difference{on: onSignature, node: node.Node().Name, want: mine[i].String(), got: twins[i].String()}
			break
		}
	}
	return nil
}

// placement is a node's score for a pod, or rejected.
type placement int64

const rejected placement = -1 << 63

func (p placement) String() string {
	if p == rejected {
		return "rejected"
	}
	return fmt.Sprintf("accepted, with the score %d", p)
}

// placements returns what a signature stands for: a placement for each node. It is nil for a pod that is gated or fails.
func (r *running) placements(ctx context.Context, pod *v1.Pod) []placement {
	c := r.Driver.Begin(ctx, pod, r.nodes)
	defer c.End()
	if c.Filter(r.nodes) != nil || c.Score() != nil {
		return nil
	}
	if gated, _ := c.Status(point.PreEnqueue); gated != nil {
		return nil
	}
	all := slices.Repeat([]placement{rejected}, len(r.nodes))
	scores := c.Totals()
	for i, status := range c.Statuses {
		if status.IsSuccess() {
			all[i] = placement(scores[0])
			scores = scores[1:]
		}
	}
	return all
}

// judgeTwins returns how an arm told two pods apart that it signed alike. A flaw that
// it shares with the reference is only noted: ImageLocality, for one, signs no image volumes.
func (s *session) judgeTwins(want, got *answers) *difference {
	switch {
	case got.apart == nil:
		s.tally.equal++
	case want.apart != nil:
		s.tally.notes.add("%s itself gives one signature to pods that it answers differently; the other arms may do so for the same pods", s.arms[0].Name)
	default:
		return got.apart
	}
	return nil
}
