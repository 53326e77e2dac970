package main

import (
	"testing"

	"github.com/schedbench/schedbench/guests/sdk"
)

// node is a node with one pod, and what the scheduler would say of it.
type node struct {
	name                 string
	exempt, unresolvable bool
	violations           int
	score                int64
}

// scheduler is a handle and a preemptor, for which evicting any pod makes room.
type scheduler struct {
	sdk.Handle
	sdk.Cluster
	nodes map[string]node
}

func (s scheduler) NewPreemptor() sdk.Preemptor { return s }

func (s scheduler) FindVictims(evictable []sdk.Candidate, _ int) (found []sdk.Preemption, _ *sdk.Status) {
	for _, candidate := range evictable {
		if len(candidate.Without) > 0 {
			found = append(found, sdk.Preemption{Candidate: candidate, BudgetViolations: s.nodes[candidate.Node.Node().Name()].violations})
		}
	}
	return found, nil
}

func (scheduler) Preempt(choices []sdk.Preemption) (*sdk.Nomination, *sdk.Status) {
	return &sdk.Nomination{NodeName: choices[0].Node.Node().Name()}, nil
}

func (scheduler) RunPreScorePlugins([]sdk.Candidate) *sdk.Status { return nil }

func (s scheduler) RunScorePlugins(candidates []sdk.Candidate) (scores []sdk.NodeScore, _ *sdk.Status) {
	for _, candidate := range candidates {
		name := candidate.Node.Node().Name()
		scores = append(scores, sdk.NodeScore{Name: name, Score: s.nodes[name].score})
	}
	return scores, nil
}

func (n node) status() sdk.NodeStatus {
	var running sdk.PodData
	if n.exempt {
		running.Labels = map[string]string{"keep": ""}
	}
	code := sdk.Unschedulable
	if n.unresolvable {
		code = sdk.UnschedulableAndUnresolvable
	}
	info := sdk.NewNodeInfo(sdk.NodeInfoData{Node: sdk.NewNode(sdk.NodeData{Name: n.name}, nil), Pods: []*sdk.Pod{sdk.NewPod(running, nil)}})
	return sdk.NodeStatus{Node: info, Status: sdk.NewStatus(code)}
}

func TestTheChoiceOfANode(t *testing.T) {
	for _, test := range []struct {
		name     string
		priority int32
		nodes    []node
		want     string
	}{
		{name: "the highest score", nodes: []node{{name: "a", score: 1}, {name: "b", score: 2}}, want: "b"},
		{name: "a tie goes by name", nodes: []node{{name: "b"}, {name: "a"}, {name: "c"}}, want: "a"},
		{name: "a budget beats the score", nodes: []node{{name: "a", score: 9, violations: 1}, {name: "b"}}, want: "b"},
		{name: "an exempt pod stays", nodes: []node{{name: "a", score: 9, exempt: true}, {name: "b"}}, want: "b"},
		{name: "but not for a critical pod", priority: criticalPriority, nodes: []node{{name: "a", exempt: true}}, want: "a"},
		{name: "nothing helps", nodes: []node{{name: "a", exempt: true}, {name: "b", unresolvable: true}}},
	} {
		s := scheduler{nodes: map[string]node{}}
		var statuses []sdk.NodeStatus
		for _, n := range test.nodes {
			s.nodes[n.name] = n
			statuses = append(statuses, n.status())
		}
		plugin, err := New([]byte(`{"exemptLabel": "keep"}`), s)
		if err != nil {
			t.Fatal(err)
		}
		nomination, status := plugin.PostFilter(nil, sdk.NewPod(sdk.PodData{Priority: test.priority}, nil), statuses)
		if nomination.NodeName != test.want || (status == noVictims) != (test.want == "") {
			t.Errorf("%s: got the node %q and the reasons %q, want %q", test.name, nomination.NodeName, status.Reasons(), test.want)
		}
	}
}
