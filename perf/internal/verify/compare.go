package verify

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// difference is a pair of answers that should have been equal.
type difference struct {
	arm string
	// on is the extension point, with what else was special about the question.
	on string
	// node is "" if the answer is about no node.
	node      string
	want, got string
	// event is set for a queueing hint.
	event *drive.Event
}

// comparison holds one arm's answers to the reference's. It keeps the first difference.
type comparison struct {
	limit     limit
	want, got *answers
	equal     int
	first     *difference
}

// compare returns the first of an arm's answers that differs from the reference's, or nil.
func (s *session) compare(r *running, q *question, want, got *answers) *difference {
	c := &comparison{limit: s.limit, want: want, got: got}
	switch {
	case want.err != nil && (!s.limit.whole() || r.extender):
		// The error may come from a point that the arm does not have.
	case want.err != nil:
		c.check(got.err != nil, onError, "", func(a *answers) string { return failure(a.err) })
	default:
		c.all(r, q)
	}
	if c.first == nil && got.alike && got.err == nil && want.err == nil {
		c.first = s.judgeTwins(want, got)
	}
	if c.first != nil {
		c.first.arm = r.Name
	}
	s.tally.equal += c.equal
	return c.first
}

const onError = "whether the pod fails"

func failure(err error) string {
	if err == nil {
		return "no error"
	}
	return err.Error()
}

func (c *comparison) all(r *running, q *question) {
	if c.got.statuses != nil && (r.extender || c.gate()) {
		// A wrong Filter comes first, since later errors may only follow from it.
		c.filter(r.extender)
	}
	c.check(c.got.err == nil, onError, "", func(a *answers) string { return failure(a.err) })
	if c.first != nil || c.want.status(point.PreEnqueue) != nil {
		return
	}
	// An extender always normalises.
	if c.limit.has(point.Score) && (!r.extender || c.limit.has(point.NormalizeScore)) {
		c.score(r.extender)
	}
	if r.extender {
		return
	}
	if c.limit.has(point.Filter) && len(c.want.changed) == len(c.got.changed) {
		for i, changed := range c.want.changed {
			c.statuses("Filter "+changed.change, q.node, func(a *answers) *fwk.Status { return a.changed[i].status })
		}
	}
	if c.want.chosen != "" {
		c.binding()
	} else if c.limit.has(point.PostFilter) {
		c.check(postFiltered(c.want) == postFiltered(c.got), point.PostFilter.String(), "", postFiltered)
	}
}

// check counts an answer. It describes the two only if they differ, which keeps equal ones cheap.
func (c *comparison) check(equal bool, on, node string, describe func(*answers) string) {
	if !equal && c.first == nil {
		c.first = &difference{on: on, node: node, want: describe(c.want), got: describe(c.got)}
	}
	if on != onError {
		c.equal++
	}
}

func (c *comparison) statuses(on, node string, of func(*answers) *fwk.Status) {
	c.check(sameStatus(of(c.want), of(c.got)), on, node, func(a *answers) string { return describe(of(a)) })
}

func (c *comparison) at(at point.Point, node string) {
	if c.limit.has(at) {
		c.statuses(at.String(), node, func(a *answers) *fwk.Status { return a.status(at) })
	}
}

// gate compares PreEnqueue, and reports whether the pod got past it.
func (c *comparison) gate() bool {
	c.at(point.PreEnqueue, "")
	return c.first == nil && c.want.status(point.PreEnqueue) == nil
}

func (c *comparison) filter(extender bool) {
	if !extender && c.limit.has(point.PreFilter) {
		// To reject a pod at PreFilter is to reject it on every node.
		if !c.limit.has(point.Filter) || !slices.EqualFunc(c.want.statuses, c.got.statuses, sameStatus) {
			c.at(point.PreFilter, "")
		}
		c.check(narrowed(c.want) == narrowed(c.got), "PreFilter's node names", "", narrowed)
	}
	if !c.limit.has(point.Filter) {
		return
	}
	whole := c.limit.has(point.PreFilter)
	for i, node := range c.want.cycle.Nodes {
		if whole || c.want.reachedFilter(i) {
			c.statuses(point.Filter.String(), node.Node().Name, func(a *answers) *fwk.Status { return a.statuses[i] })
		}
	}
}

func (c *comparison) score(extender bool) {
	if len(c.want.scores) != len(c.got.scores) {
		return // The arm stopped at a PreFilter that is outside the limit.
	}
	for i, want := range c.want.scores {
		if extender {
			want -= want % drive.ExtenderStep
		}
		c.check(want == c.got.scores[i], point.Score.String(), c.want.cycle.Feasible[i].Node().Name, func(a *answers) string { return fmt.Sprint(a.scores[i]) })
	}
}

// binding compares up to the point at which the reference turned the pod away.
func (c *comparison) binding() {
	for _, at := range []point.Point{point.Reserve, point.Permit, point.PreBind} {
		c.at(at, c.want.chosen)
		if at == point.Permit && c.limit.has(at) {
			c.check(c.want.timeout() == c.got.timeout(), "Permit's timeout", c.want.chosen, func(a *answers) string { return a.timeout().String() })
		}
		if c.want.status(at).IsRejected() {
			return
		}
	}
}

func narrowed(a *answers) string {
	if a.cycle.Narrowed.AllNodes() {
		return "all nodes"
	}
	return fmt.Sprint(sets.List(a.cycle.Narrowed.NodeNames))
}

// postFiltered describes PostFilter's answer. A plugin without one cannot help the pod either.
func postFiltered(a *answers) string {
	code := fwk.Unschedulable
	if status, called := a.cycle.Status(point.PostFilter); called {
		code = status.Code()
	}
	if a.nominated == "" {
		return code.String()
	}
	return fmt.Sprintf("%s, nominating %s", code, a.nominated)
}

// sameStatus allows reasons in any order: NodeResourcesFit takes its own from a map.
func sameStatus(a, b *fwk.Status) bool {
	if a.Code() != b.Code() {
		return false
	}
	return a.IsSuccess() || slices.Equal(a.Reasons(), b.Reasons()) || slices.Equal(sortedReasons(a), sortedReasons(b))
}

// sortedReasons splits the message, since an extender has nothing else.
func sortedReasons(status *fwk.Status) []string {
	return slices.Sorted(strings.SplitSeq(status.Message(), ", "))
}

func describe(status *fwk.Status) string {
	if status.IsSuccess() || status.Message() == "" {
		return status.Code().String()
	}
	return fmt.Sprintf("%s %q", status.Code(), status.Message())
}
