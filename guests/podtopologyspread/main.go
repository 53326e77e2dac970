// Command podtopologyspread is a guest that decides as Kubernetes' in-tree PodTopologySpread does:
// it spreads matching pods evenly over domains, which are the nodes that share a label's value.
package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// Spread is the plugin, with its argument and the feature gates that it follows.
type Spread struct {
	handle sdk.Handle
	// systemDefaults is set if a pod with no constraints gets Kubernetes' own.
	systemDefaults                                bool
	matchLabelKeys, resizePreemption, comparisons bool
}

var (
	_ sdk.EnqueueExtensions   = (*Spread)(nil)
	_ sdk.SignPlugin          = (*Spread)(nil)
	_ sdk.PreFilterPlugin     = (*Spread)(nil)
	_ sdk.PreFilterExtensions = (*Spread)(nil)
	_ sdk.FilterPlugin        = (*Spread)(nil)
	_ sdk.PreScorePlugin      = (*Spread)(nil)
	_ sdk.ScorePlugin         = (*Spread)(nil)
	_ sdk.ScoreExtensions     = (*Spread)(nil)

	skip        = sdk.NewStatus(sdk.Skip)
	unsigned    = sdk.NewStatus(sdk.Unschedulable, "a pod that may be spread is not signed")
	badSelector = sdk.NewStatus(sdk.Error, "a topology spread constraint has a label selector that is not valid")
)

// New returns the plugin. It takes the default arguments, or {"defaultingType": "List"} for no default constraints.
func New(config []byte, handle sdk.Handle) (*Spread, error) {
	// The few forms do not need encoding/json, which would add half to the guest's size and start-up.
	args := strings.Join(strings.Fields(string(config)), "")
	systemDefaults := args == "" || args == `{"defaultingType":"System"}`
	if !systemDefaults && args != `{"defaultingType":"List"}` {
		return nil, errors.New(`this PodTopologySpread covers only the default arguments, or {"defaultingType": "List"} with no defaultConstraints, but was given ` + string(config))
	}
	p := &Spread{
		handle: handle, systemDefaults: systemDefaults,
		matchLabelKeys:   handle.FeatureEnabled("MatchLabelKeysInPodTopologySpread"),
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
		comparisons:      handle.FeatureEnabled("TaintTolerationComparisonOperators"),
	}
	if p.systemDefaults {
		handle.(sdk.Listers).WatchSelectors()
	}
	return p, nil
}

// state is what PreFilter and PreScore work out.
type state struct {
	limits      *limits
	preferences *preferences
}

// Clone shares the preferences, which never change.
func (s *state) Clone() sdk.StateData { return &state{s.limits.clone(), s.preferences} }

func stateOf(cycle *sdk.CycleState) *state {
	if cycle.Data == nil {
		cycle.Data = &state{}
	}
	return cycle.Data.(*state)
}

// SignPod implements sdk.SignPlugin. A spread pod's answers change with every pod that is placed.
func (p *Spread) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	if p.systemDefaults || len(pod.SpreadConstraints()) > 0 {
		return nil, unsigned
	}
	return nil, nil
}

// EventsToRegister implements sdk.EnqueueExtensions.
func (p *Spread) EventsToRegister() []sdk.ClusterEvent {
	return []sdk.ClusterEvent{
		{Resource: sdk.ResourceAssignedPod, Actions: sdk.Add | sdk.Delete | sdk.UpdatePodLabel, Hint: p.changesACount},
		{Resource: sdk.ResourceTargetPod, Actions: sdk.UpdatePodToleration | sdk.UpdatePodLabel},
		{Resource: sdk.ResourceNode, Actions: sdk.Add | sdk.Delete | sdk.UpdateNodeLabel | sdk.UpdateNodeTaint, Hint: p.changesADomain},
	}
}

func (p *Spread) changesACount(pod *sdk.Pod, change sdk.Change) (bool, error) {
	constraints := p.constraintsOf(pod, true)
	if hasRejectedSelector(constraints) { // The in-tree hints then fail, which queues the pod.
		return true, nil
	}
	return slices.ContainsFunc(constraints, func(c constraint) bool {
		return (change.OldPod != nil && c.selects(change.OldPod)) != (change.NewPod != nil && c.selects(change.NewPod))
	}), nil
}

func (p *Spread) changesADomain(pod *sdk.Pod, change sdk.Change) (bool, error) {
	constraints := p.constraintsOf(pod, true)
	if hasRejectedSelector(constraints) {
		return true, nil
	}
	before := change.OldNode
	after := change.NewNode
	was := before != nil && hasKeys(before, constraints)
	is := after != nil && hasKeys(after, constraints)
	if !was || !is {
		return was != is, nil
	}
	moved := slices.ContainsFunc(constraints, func(c constraint) bool { return c.domainOf(before) != c.domainOf(after) })
	return moved || !slices.Equal(before.Taints(), after.Taints()), nil
}
