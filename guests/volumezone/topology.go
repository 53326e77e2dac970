package main

import (
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests/sdk"
)

var (
	zone   = sdk.NewSymbol("topology.kubernetes.io/zone")
	region = sdk.NewSymbol("topology.kubernetes.io/region")

	topologyLabels = [...]topologyLabel{
		{sdk.NewSymbol("failure-domain.beta.kubernetes.io/zone"), zone},
		{sdk.NewSymbol("failure-domain.beta.kubernetes.io/region"), region},
		{zone, zone},
		{region, region},
	}

	volumeTopologies = sdk.NewPath(parseTopologies, "metadata", "labels")
)

// topologyLabel is a label that says where a volume is. A node that lacks key is judged by currentKey, its name today.
type topologyLabel struct{ key, currentKey sdk.Symbol }

// topology is one such label of a volume. A node must have one of its values.
type topology struct {
	topologyLabel
	// values are sorted, and each is there once.
	values []sdk.Symbol
}

// topologies must all hold for a node.
type topologies []topology

// Clone implements sdk.StateData.
func (t topologies) Clone() sdk.StateData { return t }

// parseTopologies reads a volume's labels, each a list such as "a__b". It leaves out one that is missing or has an empty item.
func parseTopologies(labels sdk.Value) (all topologies) {
	for _, label := range topologyLabels {
		names := strings.Split(labels.Get(label.key.String()).Text(), "__")
		for i, name := range names {
			names[i] = strings.TrimSpace(name)
		}
		if slices.Contains(names, "") {
			continue
		}
		slices.Sort(names)
		parsed := topology{topologyLabel: label}
		for _, name := range slices.Compact(names) {
			parsed.values = append(parsed.values, sdk.NewSymbol(name))
		}
		all = append(all, parsed)
	}
	return all
}

func (t topologies) equal(other topologies) bool {
	return slices.EqualFunc(t, other, func(a, b topology) bool { return a.key == b.key && slices.Equal(a.values, b.values) })
}

// allow reports whether a node with these labels can reach the volumes.
func (t topologies) allow(node sdk.LabelSet) bool {
	for i := range t {
		required := &t[i]
		value, found := node.Get(required.key)
		if !found {
			value, found = node.Get(required.currentKey)
		}
		if !found {
			return !hasTopology(node) // A cluster of one zone need not label its nodes.
		}
		if !slices.Contains(required.values, value) {
			return false
		}
	}
	return true
}

func hasTopology(node sdk.LabelSet) bool {
	for _, label := range topologyLabels {
		if _, found := node.Get(label.key); found {
			return true
		}
	}
	return false
}
