package verify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// tally counts what the reference answered at the points that were compared. Its zero value is ready.
type tally struct {
	// equal counts the other arms' answers that matched.
	equal       int
	counts      [point.Count]map[reply]int
	scores      map[int64]bool
	exercised   bool
	unfinished  bool
	gaps, notes lines
	// read are the resources that the reference read, and varied those whose objects were changed.
	read, varied []schema.GroupResource
	// These are set if the reference went through the waiting pods, had one wait, and let one go on.
	listedWaiting, waited, allowed bool
	// ranNoPlugins is set if it ran other plugins that were not there.
	ranNoPlugins bool
}

// clone returns a tally that later counts leave alone. Its lists are only ever appended to.
func (t *tally) clone() tally {
	other := *t
	other.scores = maps.Clone(t.scores)
	for at, counts := range t.counts {
		other.counts[at] = maps.Clone(counts)
	}
	return other
}

func addOnce[S ~[]E, E comparable](list S, element E) S {
	if slices.Contains(list, element) {
		return list
	}
	return append(slices.Clip(list), element)
}

type reply struct{ status, reason string }

// lines are sentences, none of them twice.
type lines []string

func (l *lines) add(format string, args ...any) {
	*l = addOnce(*l, fmt.Sprintf(format, args...))
}

func (t *tally) count(at point.Point, o reply, n int) {
	if t.counts[at] == nil {
		t.counts[at] = map[reply]int{}
	}
	t.counts[at][o] += n
}

// countStatus counts a status once for each of its reasons.
func (t *tally) countStatus(at point.Point, status *fwk.Status) {
	if status.IsSuccess() || len(status.Reasons()) == 0 {
		t.count(at, reply{status: status.Code().String()}, 1)
		return
	}
	for _, reason := range status.Reasons() {
		t.count(at, reply{status.Code().String(), reason}, 1)
	}
}

func (t *tally) add(a *answers, l limit) {
	for _, rank := range a.ranks {
		t.count(point.QueueSort, reply{status: rank.String()}, 1)
		t.exercised = t.exercised || rank.before != rank.after
	}
	if a.err != nil {
		t.count(point.Attempt, reply{status: fwk.Error.String()}, 1)
		return
	}
	for at := range point.Count {
		status, called := a.cycle.Status(at)
		switch {
		case !called, at == point.PostFilter, at != point.SignPod && !l.has(at) && (at.Calls() != 0 || !slices.Contains(l, at.PluginSet())):
		case at == point.PreFilter && !a.cycle.Narrowed.AllNodes():
			t.count(at, reply{fwk.Success.String(), "named some nodes"}, 1)
		default:
			t.countStatus(at, status)
		}
	}
	if preFilter, _ := a.cycle.Status(point.PreFilter); a.filters && l.has(point.Filter) && !preFilter.IsSkip() {
		for i, status := range a.statuses {
			if a.reachedFilter(i) {
				t.countStatus(point.Filter, status)
			}
		}
	}
	if a.scored && l.has(point.Score) {
		if t.scores == nil {
			t.scores = map[int64]bool{}
		}
		for _, score := range a.scores {
			t.scores[score] = true
		}
		t.count(point.Score, reply{status: fwk.Success.String()}, len(a.scores))
		t.exercised = t.exercised || ranks(a.scores)
	}
	t.exercised = t.exercised || a.rejects(l)
	if a.remedy.called && l.has(point.PostFilter) {
		t.addRemedy(a.remedy)
	}
	t.addEffects(a, l)
}

// addRemedy leaves out PostFilter's reasons, which are not compared.
func (t *tally) addRemedy(r remedy) {
	answer := reply{status: r.code.String()}
	switch {
	case len(r.evicted) == 1:
		answer.reason = "evicted one pod"
	case len(r.evicted) > 1:
		answer.reason = "evicted several pods"
	}
	t.count(point.PostFilter, answer, 1)
	t.exercised = t.exercised || r.nominated != "" || len(r.evicted) > 0
}

func (t *tally) addEffects(a *answers, l limit) {
	t.waited = t.waited || a.held
	for _, w := range a.released {
		if w.Refusal == nil {
			t.allowed = true
			t.count(point.Permit, reply{"after waiting", "allowed"}, 1)
		} else {
			t.count(point.Permit, reply{"after waiting", "rejected"}, 1)
		}
	}
	if len(a.activated) > 0 && l.whole() {
		t.count(point.Attempt, reply{status: "activated other pods"}, 1)
	}
}

// ranks reports whether scores tell two nodes apart.
func ranks(scores []int64) bool { return slices.Min(scores) != slices.Max(scores) }

func (t *tally) addHints(hints []hinted) {
	for _, h := range hints {
		if h.err != nil {
			t.count(point.QueueingHint, reply{status: fwk.Error.String()}, 1)
		} else {
			t.count(point.QueueingHint, reply{status: h.String()}, 1)
		}
	}
}

func (t *tally) agreement() job.Agreement {
	a := job.Agreement{Answers: t.equal, Exercised: t.exercised, Unfinished: t.unfinished, DistinctScores: len(t.scores), Gaps: t.gaps, Notes: t.notes}
	a.Unvaried = t.unvaried()
	if t.listedWaiting && t.waited && !t.allowed {
		a.Gaps = addOnce(a.Gaps, "no pod that waited at Permit was ever allowed; give a --workload with smaller gangs")
	}
	for _, at := range point.All() {
		from := len(a.Tally)
		for o, n := range t.counts[at] {
			a.Tally = append(a.Tally, job.AnswerCount{Point: at.String(), Status: o.status, Reason: o.reason, Count: n})
		}
		slices.SortFunc(a.Tally[from:], func(x, y job.AnswerCount) int {
			return cmp.Or(y.Count-x.Count, cmp.Compare(x.Status, y.Status), cmp.Compare(x.Reason, y.Reason))
		})
	}
	return a
}
