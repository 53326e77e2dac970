package stacks

import (
	"cmp"
	"maps"
	"slices"
)

// Frame is a box of a flame graph.
type Frame struct {
	Function string
	// Depth is 0 for the root, which stands for the whole profile and has no function.
	Depth int
	// Cost is per pod, and includes what the function calls.
	Cost float64
}

type node struct {
	cost     float64
	children map[string]*node
}

// Tree merges the stacks and lists at most limit frames, each followed by
// those that it calls, the costliest first. The cheapest frames are left out;
// their cost stays in their callers'.
func (p *Profile) Tree(limit int) []Frame {
	root := &node{}
	nodes := []*node{root}
	for _, s := range p.stacks {
		at := root
		at.cost += s.cost
		for _, function := range slices.Backward(s.frames) {
			child := at.children[function]
			if child == nil {
				if at.children == nil {
					at.children = map[string]*node{}
				}
				child = &node{}
				at.children[function] = child
				nodes = append(nodes, child)
			}
			at = child
			at.cost += s.cost
		}
	}
	var floor float64
	if len(nodes) > limit {
		slices.SortFunc(nodes, func(a, b *node) int { return cmp.Compare(b.cost, a.cost) })
		floor = nodes[limit].cost
	}
	return root.list(nil, "", 0, floor)
}

func (n *node) list(frames []Frame, function string, depth int, floor float64) []Frame {
	frames = append(frames, Frame{function, depth, n.cost})
	for _, name := range slices.SortedFunc(maps.Keys(n.children), func(a, b string) int {
		return cmp.Or(cmp.Compare(n.children[b].cost, n.children[a].cost), cmp.Compare(a, b))
	}) {
		if child := n.children[name]; child.cost > floor {
			frames = child.list(frames, name, depth+1, floor)
		}
	}
	return frames
}
