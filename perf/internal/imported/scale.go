package imported

import (
	"cmp"
	"fmt"
	"slices"

	v1 "k8s.io/api/core/v1"
)

// CheckNodes returns an error unless a cluster can be scaled to that many nodes.
func CheckNodes(nodes int) error {
	if nodes < 1 || nodes > MaxNodes {
		return fmt.Errorf("--nodes must be from 1 to %d for an imported cluster, but is %d", MaxNodes, nodes)
	}
	return nil
}

// Scaled returns the cluster with that many nodes, each with its running pods and their volumes.
// Every kind of node keeps its share to within one node, and within a kind so
// does every zone. Nodes that are needed more than once are copied.
func (c *Cluster) Scaled(nodes int) *Cluster {
	if nodes == len(c.Nodes) {
		return c
	}
	s := newScaler(c)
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
			cmp.Compare(len(s.of[a.node.Name].pods), len(s.of[b.node.Name].pods)))
	})
	var last *v1.Node
	for i, picked := range Spaced(sorted, nodes) {
		if picked.node == last {
			s.addCopy(picked.node, fmt.Sprintf("copy%d-", i))
		} else {
			s.add(picked.node, s.of[picked.node.Name])
		}
		last = picked.node
	}
	return s.finish(c)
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

// Spaced picks n items at even distances, so that every stretch of the items
// keeps its share. If there are fewer than n, they repeat.
func Spaced[T any](items []T, n int) (picked []T) {
	for i := 0; i < n && len(items) > 0; i++ {
		picked = append(picked, items[(2*i+1)*len(items)/(2*n)])
	}
	return picked
}
