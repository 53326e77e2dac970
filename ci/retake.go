package ci

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
)

// retakes is how often a suspect row may be measured again. Each retake is
// judged on its own samples alone, at an equal share of alpha. Adding samples to
// the first ones until a row is significant would raise the false-alarm rate.
const retakes = 2

// sampler takes fresh samples of both sides.
type sampler interface {
	Take(ctx context.Context, plugins []string, rounds int, until time.Time) (base, head *results.Result, err error)
	// Paired reports whether both sides are measured in the same rounds.
	Paired() bool
}

// schedule is a first measurement of everything, and retakes of what is suspect.
type schedule struct {
	plugins  []string
	rounds   int
	limit    time.Duration
	progress io.Writer
}

func (s schedule) judge(ctx context.Context, from sampler, p *Policy) (*Verdict, error) {
	take := func(plugins []string, rounds int, until time.Time) (*Verdict, []*comparison, error) {
		base, head, err := from.Take(ctx, plugins, rounds, until)
		if err != nil {
			return nil, nil, err
		}
		return match(base, head, p)
	}
	start := time.Now()
	end := start.Add(s.limit)
	// Half of the time is kept for retakes.
	v, all, err := take(s.plugins, s.rounds, start.Add(s.limit/2))
	if err != nil {
		return nil, err
	}
	decide(all, alpha, from.Paired())
	firstTook := time.Since(start)

	for retake := 1; retake <= retakes && len(v.Failures) == 0; retake++ {
		suspects, plugins := suspectsOf(all)
		failed := slices.ContainsFunc(all, func(c *comparison) bool { return c.code() == exit.Failed })
		if len(suspects) == 0 || retake > 1 && (failed || time.Until(end) < firstTook) {
			break
		}
		fmt.Fprintf(s.progress, "measuring %s again\n", strings.Join(plugins, ", "))
		again, fresh, err := take(plugins, s.rounds*(1+retake), end)
		if err != nil {
			return nil, err
		}
		v.Failures = again.Failures
		fresh = slices.DeleteFunc(fresh, func(c *comparison) bool { return suspects[c.key()] == nil })
		decide(fresh, alpha/retakes, from.Paired())
		for _, c := range fresh {
			before := suspects[c.key()]
			if c.addNote("measured again"); before.compared() {
				c.Note += fmt.Sprintf(", after %s (p=%.3f)", signedPercent(before.Change), before.P)
			}
			*before = *c
		}
	}
	v.paired = from.Paired()
	v.setRows(all)
	return v, nil
}

// suspectsOf picks the rows that more samples could clear or convict, and their plugins.
func suspectsOf(all []*comparison) (suspects map[rowKey]*comparison, plugins []string) {
	suspects = map[rowKey]*comparison{}
	for _, c := range all {
		doubtful := c.Status == Regressed || c.Status == OverBudget || c.Status == Inconclusive && !c.lacksReference
		if c.Judged && (doubtful || c.leansWorse) {
			suspects[c.key()], plugins = c, append(plugins, c.Name.Get("plugin"))
		}
	}
	slices.Sort(plugins)
	return suspects, slices.Compact(plugins)
}
