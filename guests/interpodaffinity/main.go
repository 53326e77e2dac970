// Command interpodaffinity is a guest that decides as Kubernetes' in-tree InterPodAffinity does: it draws a pod
// to some pods and keeps it from others. Two pods are near if their nodes share a label's value, which makes a domain.
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(New) }
func main() {}

// InterPodAffinity is the plugin, with its arguments and the feature gates that it follows.
type InterPodAffinity struct {
	args       args
	handle     sdk.Handle
	namespaces *sdk.Store
	running    termIndex
	// hostnameFastPath has Filter check the terms on kubernetes.io/hostname, against the node's own pods.
	hostnameFastPath bool
	resizePreemption bool
}

// args are the in-tree plugin's InterPodAffinityArgs.
type args struct {
	// HardPodAffinityWeight is what a running pod's required affinity adds to the score of a pod that it selects.
	HardPodAffinityWeight int64 `json:"hardPodAffinityWeight"`
	// IgnorePreferredTermsOfExistingPods leaves a pod unscored unless it has preferences of its own.
	IgnorePreferredTermsOfExistingPods bool `json:"ignorePreferredTermsOfExistingPods"`
}

const maxHardPodAffinityWeight = 100

var (
	_ sdk.EnqueueExtensions   = (*InterPodAffinity)(nil)
	_ sdk.SignPlugin          = (*InterPodAffinity)(nil)
	_ sdk.PreFilterPlugin     = (*InterPodAffinity)(nil)
	_ sdk.PreFilterExtensions = (*InterPodAffinity)(nil)
	_ sdk.FilterPlugin        = (*InterPodAffinity)(nil)
	_ sdk.PreScorePlugin      = (*InterPodAffinity)(nil)
	_ sdk.ScorePlugin         = (*InterPodAffinity)(nil)
	_ sdk.ScoreExtensions     = (*InterPodAffinity)(nil)

	skip     = sdk.NewStatus(sdk.Skip)
	unsigned = sdk.NewStatus(sdk.Unschedulable, "a pod with an affinity to other pods is not signed")
)

// New returns the plugin. It takes the in-tree plugin's arguments, as JSON.
func New(config []byte, handle sdk.Handle) (*InterPodAffinity, error) {
	parsed, err := parseArgs(config)
	if err != nil {
		return nil, err
	}
	return &InterPodAffinity{
		args:             parsed,
		handle:           handle,
		namespaces:       handle.(sdk.Cluster).Watch("namespaces"),
		running:          termIndex{requiredWeight: parsed.HardPodAffinityWeight},
		hostnameFastPath: handle.FeatureEnabled("InterPodAffinityHostnameFastPath"),
		resizePreemption: handle.FeatureEnabled("InPlacePodVerticalScalingSchedulerPreemption"),
	}, nil
}

func parseArgs(config []byte) (args, error) {
	parsed := args{HardPodAffinityWeight: 1}
	if len(config) == 0 {
		return parsed, nil
	}
	decoder := json.NewDecoder(bytes.NewReader(config))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&parsed); err != nil {
		return parsed, fmt.Errorf("this InterPodAffinity covers only hardPodAffinityWeight and ignorePreferredTermsOfExistingPods, as JSON: %w", err)
	}
	if parsed.HardPodAffinityWeight < 0 || parsed.HardPodAffinityWeight > maxHardPodAffinityWeight {
		return parsed, fmt.Errorf("hardPodAffinityWeight is %d, and must be from 0 to %d", parsed.HardPodAffinityWeight, maxHardPodAffinityWeight)
	}
	return parsed, nil
}

// state is what PreFilter and PreScore work out.
type state struct {
	rules *rules
	// scores has what a node gets for being in each domain.
	scores tally
}

// Clone shares the scores, which never change.
func (s *state) Clone() sdk.StateData { return &state{s.rules.clone(), s.scores} }

func stateOf(cycle *sdk.CycleState) *state {
	if cycle.Data == nil {
		cycle.Data = &state{}
	}
	return cycle.Data.(*state)
}

// SignPod signs a pod without an affinity of its own by its labels, which the terms of running pods select by.
func (p *InterPodAffinity) SignPod(pod *sdk.Pod) ([]sdk.SignFragment, *sdk.Status) {
	if hasPodAffinity.Of(&pod.Object) {
		return nil, unsigned
	}
	if p.args.IgnorePreferredTermsOfExistingPods {
		return nil, nil
	}
	labels := pod.Labels()
	pairs := make([]string, 0, 2*len(labels))
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		pairs = append(pairs, key, labels[key])
	}
	return []sdk.SignFragment{sdk.SignStrings("InterPodAffinity.labels", pairs)}, nil
}
