package imported

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// CheckNodes returns an error unless a cluster can be scaled to that many nodes.
func CheckNodes(nodes int) error {
	if nodes < 1 || nodes > MaxNodes {
		return fmt.Errorf("--nodes must be from 1 to %d for an imported cluster, but is %d", MaxNodes, nodes)
	}
	return nil
}

// Scaled returns the cluster with that many nodes, each with its running pods.
// Every kind of node keeps its share to within one node, and within a kind so
// does every zone. Nodes that are needed more than once are copied.
func (c *Cluster) Scaled(nodes int) *Cluster {
	if nodes == len(c.Nodes) {
		return c
	}
	podsOn := map[string][]Pod{}
	for _, p := range c.Running {
		podsOn[p.Node] = append(podsOn[p.Node], p)
	}
	type ranked struct {
		node *v1.Node
		kind string
	}
	var sorted []ranked
	for i := range c.Nodes {
		sorted = append(sorted, ranked{&c.Nodes[i], kindOf(&c.Nodes[i])})
	}
	slices.SortStableFunc(sorted, func(a, b ranked) int {
		return cmp.Or(
			cmp.Compare(a.kind, b.kind),
			cmp.Compare(a.node.Labels[v1.LabelTopologyZone], b.node.Labels[v1.LabelTopologyZone]),
			cmp.Compare(len(podsOn[a.node.Name]), len(podsOn[b.node.Name])))
	})
	scaled := *c
	scaled.Nodes = nil
	scaled.Running = nil
	var last *v1.Node
	for i, picked := range Spaced(sorted, nodes) {
		node := picked.node
		prefix := ""
		if node == last {
			// Plugins look at the end of a name, so that stays.
			prefix = fmt.Sprintf("copy%d-", i)
			node = renamed(node, prefix)
		}
		last = picked.node
		scaled.Nodes = append(scaled.Nodes, *node)
		for _, p := range podsOn[picked.node.Name] {
			p.Name = prefix + p.Name
			p.Node = node.Name
			scaled.Running = append(scaled.Running, p)
		}
	}
	return &scaled
}

// kindOf is equal for nodes that take the same pods.
func kindOf(node *v1.Node) string {
	var traits []string
	for _, taint := range node.Spec.Taints {
		traits = append(traits, taint.ToString())
	}
	for name, quantity := range node.Status.Capacity {
		// Memory and disks differ a little between machines of one type.
		if name != v1.ResourceMemory && name != v1.ResourceEphemeralStorage {
			traits = append(traits, string(name)+"="+quantity.String())
		}
	}
	slices.Sort(traits)
	return fmt.Sprint(traits, node.Spec.Unschedulable, node.Status.Capacity.Memory().Value()>>30,
		node.Labels[v1.LabelOSStable], node.Labels[v1.LabelArchStable], node.Labels[v1.LabelInstanceTypeStable])
}

func renamed(node *v1.Node, prefix string) *v1.Node {
	node = node.DeepCopy()
	node.Name = prefix + node.Name
	if hostname, has := node.Labels[v1.LabelHostname]; has {
		hostname = prefix + hostname
		node.Labels[v1.LabelHostname] = strings.TrimRight(hostname[:min(len(hostname), validation.LabelValueMaxLength)], "-_.")
	}
	return node
}

// Spaced picks n items at even distances, so that every stretch of the items
// keeps its share. If there are fewer than n, they repeat.
func Spaced[T any](items []T, n int) (picked []T) {
	for i := 0; i < n && len(items) > 0; i++ {
		picked = append(picked, items[(2*i+1)*len(items)/(2*n)])
	}
	return picked
}
