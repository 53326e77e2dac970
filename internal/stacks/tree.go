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
	// Self is the cost per pod of the stacks that end here.
	Self float64
}

type node struct {
	self, total float64
	children    map[string]*node
}

// Tree merges the stacks and lists every frame, each followed by those that it calls, the costliest first.
// None is left out, however cheap, so that a search of them finds a function's whole cost.
func (p *Profile) Tree() []Frame {
	root := &node{}
	for _, s := range p.stacks {
		at := root
		for _, function := range slices.Backward(s.frames) {
			at = at.child(function)
			at.total += s.cost
		}
		at.self += s.cost
	}
	return root.list(nil, "", 0)
}

func (n *node) child(function string) *node {
	if n.children == nil {
		n.children = map[string]*node{}
	}
	if n.children[function] == nil {
		n.children[function] = &node{}
	}
	return n.children[function]
}

func (n *node) list(frames []Frame, function string, depth int) []Frame {
	frames = append(frames, Frame{function, depth, n.self})
	costliestFirst := func(a, b string) int {
		return cmp.Or(cmp.Compare(n.children[b].total, n.children[a].total), cmp.Compare(a, b))
	}
	for _, name := range slices.SortedFunc(maps.Keys(n.children), costliestFirst) {
		frames = n.children[name].list(frames, name, depth+1)
	}
	return frames
}
