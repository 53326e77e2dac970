package verify

import (
	"cmp"
	"fmt"
	"slices"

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
}

type reply struct{ status, reason string }

// lines are sentences, none of them twice.
type lines []string

func (l *lines) add(format string, args ...any) {
	if line := fmt.Sprintf(format, args...); !slices.Contains(*l, line) {
		*l = append(*l, line)
	}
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
	if a.err != nil {
		t.count(point.Attempt, reply{status: fwk.Error.String()}, 1)
		return
	}
	for at := range point.Count {
		status, called := a.cycle.Status(at)
		switch {
		case !called, at != point.SignPod && !l.has(at) && (at.Calls() != 0 || !slices.Contains(l, at.PluginSet())):
		case at == point.PreFilter && !a.cycle.Narrowed.AllNodes():
			t.count(at, reply{fwk.Success.String(), "named some nodes"}, 1)
		case at == point.PostFilter:
			// Its reasons are not compared.
			t.count(at, reply{status: status.Code().String()}, 1)
			t.exercised = t.exercised || a.nominated != ""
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
	for at, counts := range t.counts {
		from := len(a.Tally)
		for o, n := range counts {
			a.Tally = append(a.Tally, job.AnswerCount{Point: point.Point(at).String(), Status: o.status, Reason: o.reason, Count: n})
		}
		slices.SortFunc(a.Tally[from:], func(x, y job.AnswerCount) int {
			return cmp.Or(y.Count-x.Count, cmp.Compare(x.Status, y.Status), cmp.Compare(x.Reason, y.Reason))
		})
	}
	return a
}
