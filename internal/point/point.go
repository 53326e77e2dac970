// Package point is the table of the scheduler's extension points. The wasm
// plugin, the tiers, the reports and the gate take names and order from it.
package point

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
)

// Point is an extension point, or another part of scheduling that is timed like one.
type Point int

// The points. Up to Attempt they are in the order in which a pod meets them; [All] has them all so.
const (
	PreEnqueue Point = iota
	SignPod
	QueueingHint
	PreFilter
	Filter
	PostFilter
	PreScore
	Score
	NormalizeScore
	// Extender is a request to an extender, which falls within none of the framework's points.
	Extender
	Reserve
	Permit
	PreBindPreFlight
	PreBind
	Bind
	PostBind
	Unreserve
	// Attempt is a whole successful scheduling attempt, binding included.
	Attempt
	// QueueSort is a call of the queue's Less.
	QueueSort
	// Count is the number of points.
	Count
)

var table = [Count]struct {
	name string
	// calls are a guest's calls that the point's name turns on and off.
	calls abi.Ops
	// set is the plugin set of a scheduler profile that enables the point, if not its namesake.
	set string
}{
	PreEnqueue:       {name: "PreEnqueue", calls: 1 << abi.PreEnqueue},
	SignPod:          {name: "SignPod"},
	QueueingHint:     {name: "QueueingHint"},
	PreFilter:        {name: "PreFilter", calls: 1<<abi.PreFilter | 1<<abi.AddPod | 1<<abi.RemovePod},
	Filter:           {name: "Filter", calls: 1 << abi.Filter},
	PostFilter:       {name: "PostFilter", calls: 1 << abi.PostFilter},
	PreScore:         {name: "PreScore", calls: 1 << abi.PreScore},
	Score:            {name: "Score", calls: 1 << abi.Score},
	NormalizeScore:   {name: "NormalizeScore", calls: 1 << abi.NormalizeScore, set: "Score"},
	Extender:         {name: "Extender"},
	Reserve:          {name: "Reserve", calls: 1<<abi.Reserve | 1<<abi.Unreserve},
	Permit:           {name: "Permit", calls: 1 << abi.Permit},
	PreBindPreFlight: {name: "PreBindPreFlight", set: "PreBind"},
	PreBind:          {name: "PreBind", calls: 1<<abi.PreBindPreFlight | 1<<abi.PreBind},
	Bind:             {name: "Bind", calls: 1 << abi.Bind},
	PostBind:         {name: "PostBind", calls: 1 << abi.PostBind},
	Unreserve:        {name: "Unreserve", set: "Reserve"},
	Attempt:          {name: "Attempt"},
	QueueSort:        {name: "QueueSort", calls: 1 << abi.Less},
}

// All lists the points in the order in which a pod meets them.
func All() []Point {
	all := make([]Point, 0, Count)
	for p := range Attempt + 1 {
		all = append(all, p)
	}
	return slices.Insert(all, int(PreFilter), QueueSort)
}

func (p Point) String() string { return table[p].name }

// Calls returns the calls into a guest that the point stands for in a plugin's
// extensionPoints. It is empty for a point that cannot be named there.
func (p Point) Calls() abi.Ops { return table[p].calls }

// PluginSet names the list of a scheduler profile that enables a plugin at the point.
func (p Point) PluginSet() string { return cmp.Or(table[p].set, table[p].name) }

// Parse returns the point of that name.
func Parse(name string) (p Point, ok bool) {
	for p := range Count {
		if p.String() == name {
			return p, true
		}
	}
	return 0, false
}

// Names lists the points that have any of the given calls.
func Names(calls abi.Ops) (names []string) {
	for _, p := range All() {
		if calls&p.Calls() != 0 {
			names = append(names, p.String())
		}
	}
	return names
}

// Benchmarked lists the points at which a guest may run in a benchmark: all but
// Bind, since many guests export a bind that claims success and does nothing.
func Benchmarked() []string { return Names(^Bind.Calls()) }

// Sort puts names in the order in which a pod meets them. Names that the table
// lacks, such as those of a later Kubernetes, come just before Attempt.
func Sort(names []string) {
	order := All()
	rank := func(name string) int {
		if p, ok := Parse(name); ok {
			return 2 * slices.Index(order, p)
		}
		return 2*slices.Index(order, Attempt) - 1
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}
