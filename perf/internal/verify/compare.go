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
	// queueing is set for QueueSort.
	queueing *queueing
}

// matcher holds one arm's answers to the reference's. It keeps the first difference.
type matcher struct {
	limit     limit
	want, got *answers
	equal     int
	first     *difference
}

// compare returns the first of an arm's answers that differs from the reference's, or nil.
func (s *session) compare(r *running, q *question, want, got *answers) *difference {
	m := &matcher{limit: s.limit, want: want, got: got}
	if !r.extender {
		m.order(q)
	}
	switch {
	case want.err != nil && (!s.limit.whole() || r.extender):
		// The error may come from a point that the arm does not have.
	case want.err != nil:
		m.check(got.err != nil, onError, "", func(a *answers) string { return failure(a.err) })
	default:
		m.all(r, q)
		if !r.extender {
			m.effects(r)
		}
	}
	if m.first == nil && got.alike && got.err == nil && want.err == nil {
		m.first = s.judgeTwins(want, got)
	}
	if m.first != nil {
		m.first.arm = r.Name
	}
	s.tally.equal += m.equal
	return m.first
}

// What arms can differ on, besides extension points.
const (
	onError     = "whether the pod fails"
	onWaiting   = "the pods that wait at Permit"
	onActivated = "the pods to activate"
)

func failure(err error) string {
	if err == nil {
		return "no error"
	}
	return err.Error()
}

func (m *matcher) all(r *running, q *question) {
	if m.got.statuses != nil && (r.extender || m.gate()) {
		// A wrong Filter comes first, since later errors may only follow from it.
		m.filter(r.extender)
	}
	m.check(m.got.err == nil, onError, "", func(a *answers) string { return failure(a.err) })
	if m.first != nil || m.want.status(point.PreEnqueue) != nil {
		return
	}
	// An extender always normalises.
	if m.limit.has(point.Score) && (!r.extender || m.limit.has(point.NormalizeScore)) {
		m.score(r.extender)
	}
	if r.extender {
		return
	}
	if m.limit.has(point.Filter) && len(m.want.changed) == len(m.got.changed) {
		for i, changed := range m.want.changed {
			m.statuses("Filter "+changed.change, q.node, func(a *answers) *fwk.Status { return a.changed[i].status })
		}
	}
	if m.want.chosen != "" {
		m.binding()
	} else if m.limit.has(point.PostFilter) {
		m.texts(point.PostFilter.String(), func(a *answers) string { return a.remedy.String() })
	}
}

func (m *matcher) order(q *question) {
	for i := range q.queueings {
		m.check(m.want.ranks[i] == m.got.ranks[i], point.QueueSort.String(), "", func(a *answers) string { return a.ranks[i].String() })
		if m.first != nil {
			m.first.queueing = &q.queueings[i]
			return
		}
	}
}

// effects compares what the arms did to other pods, if they did anything.
func (m *matcher) effects(r *running) {
	if len(m.want.released)+len(m.got.released) > 0 {
		m.texts(onWaiting, released)
	}
	// Any point may activate pods. As with hints, an arm may have more of them tried, never fewer.
	if len(m.want.activated) > 0 && m.limit.whole() {
		m.check(includes(m.got.activated, m.want.activated), onActivated, "", activated)
	}
	r.activatesMore = r.activatesMore || !includes(m.want.activated, m.got.activated)
}

// texts compares answers by their descriptions.
func (m *matcher) texts(on string, describe func(*answers) string) {
	m.check(describe(m.want) == describe(m.got), on, "", describe)
}

// check counts an answer. It describes the two only if they differ, which keeps equal ones cheap.
func (m *matcher) check(equal bool, on, node string, describe func(*answers) string) {
	if !equal && m.first == nil {
		m.first = &difference{on: on, node: node, want: describe(m.want), got: describe(m.got)}
	}
	if on != onError {
		m.equal++
	}
}

func (m *matcher) statuses(on, node string, of func(*answers) *fwk.Status) {
	m.check(sameStatus(of(m.want), of(m.got)), on, node, func(a *answers) string { return describe(of(a)) })
}

func (m *matcher) at(at point.Point, node string) {
	if m.limit.has(at) {
		m.statuses(at.String(), node, func(a *answers) *fwk.Status { return a.status(at) })
	}
}

// gate compares PreEnqueue, and reports whether the pod got past it.
func (m *matcher) gate() bool {
	m.at(point.PreEnqueue, "")
	return m.first == nil && m.want.status(point.PreEnqueue) == nil
}

func (m *matcher) filter(extender bool) {
	if !extender && m.limit.has(point.PreFilter) {
		// To reject a pod at PreFilter is to reject it on every node.
		if !m.limit.has(point.Filter) || !slices.EqualFunc(m.want.statuses, m.got.statuses, sameStatus) {
			m.at(point.PreFilter, "")
		}
		m.check(narrowed(m.want) == narrowed(m.got), "PreFilter's node names", "", narrowed)
	}
	if !m.limit.has(point.Filter) {
		return
	}
	whole := m.limit.has(point.PreFilter)
	for i, node := range m.want.cycle.Nodes {
		if whole || m.want.reachedFilter(i) {
			m.statuses(point.Filter.String(), node.Node().Name, func(a *answers) *fwk.Status { return a.statuses[i] })
		}
	}
}

func (m *matcher) score(extender bool) {
	if len(m.want.scores) != len(m.got.scores) {
		return // The arm stopped at a PreFilter that is outside the limit.
	}
	for i, want := range m.want.scores {
		if extender {
			want -= want % drive.ExtenderStep
		}
		m.check(want == m.got.scores[i], point.Score.String(), m.want.cycle.Feasible[i].Node().Name, func(a *answers) string { return fmt.Sprint(a.scores[i]) })
	}
}

// binding compares up to the point at which the reference turned the pod away.
func (m *matcher) binding() {
	for _, at := range []point.Point{point.Reserve, point.Permit, point.PreBind} {
		m.at(at, m.want.chosen)
		if at == point.Permit && m.limit.has(at) {
			m.check(m.want.timeout() == m.got.timeout(), "Permit's timeout", m.want.chosen, func(a *answers) string { return a.timeout().String() })
		}
		if m.want.status(at).IsRejected() {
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
