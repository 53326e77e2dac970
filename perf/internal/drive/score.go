package drive

import (
	"fmt"
	"slices"

	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// ExtenderStep is how many points of a plugin's score one point of an extender's is worth.
const ExtenderStep = fwk.MaxScore / extenderv1.MaxExtenderPriority

// Score runs PreScore, Score and NormalizeScore on c.Feasible.
func (c *Cycle) Score() error {
	if len(c.Feasible) == 0 {
		return nil
	}
	statuses, err := callEach(c, point.PreScore, c.d.preScore, func(p fwk.PreScorePlugin) *fwk.Status {
		return p.PreScore(c.ctx, c.state, c.Pod, c.Feasible)
	})
	if err != nil {
		return err
	}
	if rejected := rejection(statuses); rejected != nil {
		return fmt.Errorf("%s answered %s for pod %s, which the scheduler takes as an error: %s", point.PreScore, rejected.Code(), c.Pod.Name, rejected.Message())
	}
	c.scorers = notSkipped(c.d.score, c.d.preScore, statuses)
	if err := c.runScorers(); err != nil {
		return err
	}
	for _, extender := range c.d.Extenders {
		if !extender.IsPrioritizer() {
			continue
		}
		c.d.Meter.Start()
		priorities, _, err := extender.Prioritize(c.Pod, c.Feasible)
		c.d.Meter.Stop(point.Score)
		if err != nil {
			return fmt.Errorf("the extender's prioritize request failed for pod %s: %w", c.Pod.Name, err)
		}
		c.priorities = append(c.priorities, *priorities)
	}
	return nil
}

func (c *Cycle) runScorers() error {
	if len(c.scorers) == 0 {
		return nil
	}
	ctx := c.ctx
	state := fwk.CycleState(c.state)
	pod := c.Pod
	nodes := c.Feasible
	scorers := c.scorers
	lists := c.blankScores()
	// Only the first failure is shown.
	failures := make(chan error, 1)
	fail := func(err error) {
		select {
		case failures <- err:
		default:
		}
	}
	c.forNodes(point.Score, len(nodes), func(from, to int) {
		for i := from; i < to; i++ {
			for j, p := range scorers {
				score, status := p.Score(ctx, state, pod, nodes[i])
				if !status.IsSuccess() {
					fail(c.failed(point.Score, nodes[i], status))
					return
				}
				lists[j][i].Score = score
			}
		}
	}, func() {
		for j, p := range scorers {
			if extensions := p.ScoreExtensions(); extensions != nil && !c.d.RawScores && len(failures) == 0 {
				if status := extensions.NormalizeScore(ctx, state, pod, lists[j]); !status.IsSuccess() {
					fail(fmt.Errorf("NormalizeScore of %s failed for pod %s: %w", p.Name(), pod.Name, status.AsError()))
				}
			}
		}
	})
	if len(failures) > 0 {
		return <-failures
	}
	for j, list := range lists {
		if i := slices.IndexFunc(list, func(s fwk.NodeScore) bool { return s.Score < fwk.MinScore || s.Score > fwk.MaxScore }); i >= 0 && !c.d.RawScores {
			return fmt.Errorf("%s gave pod %s the score %d on node %s; the scheduler takes only %d to %d",
				scorers[j].Name(), pod.Name, list[i].Score, list[i].Name, fwk.MinScore, fwk.MaxScore)
		}
	}
	return nil
}

// blankScores returns a list for each scorer. Only one that normalises reads
// the names, but all get them, so that every arm finds the same in the CPU's caches.
func (c *Cycle) blankScores() []fwk.NodeScoreList {
	for len(c.d.scores) < len(c.scorers) {
		c.d.scores = append(c.d.scores, nil)
	}
	lists := c.d.scores[:len(c.scorers)]
	for j := range lists {
		lists[j] = cleared(lists[j], len(c.Feasible))
		for i, node := range c.Feasible {
			lists[j][i].Name = node.Node().Name
		}
	}
	return lists
}

// Totals returns the score of each of c.Feasible on the plugins' scale, summed
// over the plugins and extenders, all of weight 1. It follows [Cycle.Score].
func (c *Cycle) Totals() []int64 {
	totals := make([]int64, len(c.Feasible))
	for _, list := range c.d.scores[:len(c.scorers)] {
		for i, s := range list {
			totals[i] += s.Score
		}
	}
	for _, priorities := range c.priorities {
		byHost := make(map[string]int64, len(priorities))
		for _, p := range priorities {
			byHost[p.Host] = p.Score
		}
		for i, node := range c.Feasible {
			totals[i] += byHost[node.Node().Name] * ExtenderStep
		}
	}
	return totals
}
