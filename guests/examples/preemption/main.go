// Command preemption evicts pods where the profile's own scorers would like the new pod best.
// Default preemption looks only at the victims, so it ignores preferred affinities and spreading.
//
// It also spares the pods that have the label example.schedbench.dev/exempt,
// unless the new pod is one of the cluster's critical ones.
//
// To deploy it, enable it under multiPoint, and under postFilter either disable DefaultPreemption or enable this first.
package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// criticalPriority is that of the class system-cluster-critical.
const criticalPriority = 2_000_000_000

// ExamplePreemption is the plugin.
type ExamplePreemption struct {
	config    config
	handle    sdk.Handle
	preemptor sdk.Preemptor
}

type config struct {
	// ExemptLabel is the key of the label that protects a pod, whatever its value.
	ExemptLabel string `json:"exemptLabel"`
}

var _ sdk.PostFilterPlugin = (*ExamplePreemption)(nil)

// noVictims is unresolvable, which keeps later plugins from evicting the pods that this one has spared.
var noVictims = sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "evicting pods that are not exempt would make no room")

// New returns the plugin.
func New(configText []byte, handle sdk.Handle) (*ExamplePreemption, error) {
	p := &ExamplePreemption{
		config:    config{ExemptLabel: "example.schedbench.dev/exempt"},
		handle:    handle,
		preemptor: handle.(sdk.Cluster).NewPreemptor(),
	}
	if len(configText) > 0 {
		if err := json.Unmarshal(configText, &p.config); err != nil {
			return nil, fmt.Errorf(`ExamplePreemption takes a configuration like {"exemptLabel": "example.com/keep"}: %w`, err)
		}
	}
	return p, nil
}

// PostFilter makes room for a pod that fits nowhere.
func (p *ExamplePreemption) PostFilter(_ *sdk.CycleState, pod *sdk.Pod, nodes []sdk.NodeStatus) (*sdk.Nomination, *sdk.Status) {
	var evictable []sdk.Candidate
	for _, unfit := range nodes {
		if unfit.Status.Code() == sdk.Unschedulable { // With any other code, evictions would not help.
			evictable = append(evictable, sdk.Candidate{Node: unfit.Node, Without: p.evictableFor(pod, unfit.Node)})
		}
	}
	// Stopping at enough candidates would be faster, but could miss the best.
	choices, status := p.preemptor.FindVictims(evictable, 0)
	if !status.IsSuccess() {
		return nil, status
	}
	if len(choices) == 0 {
		return &sdk.Nomination{}, noVictims // The pod gives up any node that it was nominated to.
	}
	if len(choices) > 1 {
		if status := p.score(choices); !status.IsSuccess() {
			p.handle.Log(sdk.SeverityError, "Preempting without scores", "reason", fmt.Sprint(status.Reasons()))
		}
	}
	// Preempt runs the filters again for each choice. Pass it all of them only if an extender may refuse the best.
	return p.preemptor.Preempt([]sdk.Preemption{slices.MinFunc(choices, bestFirst)})
}

// evictableFor returns the node's pods that are not exempt. FindVictims minds the priorities.
func (p *ExamplePreemption) evictableFor(pod *sdk.Pod, node *sdk.NodeInfo) (evictable []*sdk.Pod) {
	for _, running := range node.Pods() {
		_, exempt := running.Labels()[p.config.ExemptLabel]
		if !exempt || pod.Priority() >= criticalPriority {
			evictable = append(evictable, running)
		}
	}
	return evictable
}

// score has the profile's scorers rate each node as it would be without its victims.
func (p *ExamplePreemption) score(choices []sdk.Preemption) *sdk.Status {
	candidates := make([]sdk.Candidate, len(choices))
	for i, choice := range choices {
		candidates[i] = choice.Candidate
	}
	if status := p.handle.RunPreScorePlugins(candidates); !status.IsSuccess() {
		return status
	}
	scores, status := p.handle.RunScorePlugins(candidates)
	for i, score := range scores {
		choices[i].Score = score.Score
	}
	return status
}

// bestFirst orders by the fewest broken disruption budgets, the highest score, and then the node's name.
func bestFirst(a, b sdk.Preemption) int {
	return cmp.Or(
		cmp.Compare(a.BudgetViolations, b.BudgetViolations),
		cmp.Compare(b.Score, a.Score),
		cmp.Compare(a.Node.Node().Name(), b.Node.Node().Name()),
	)
}
