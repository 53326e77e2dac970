package rewrite

import (
	"cmp"
	"slices"
)

// This file finds the loops among a function's segments, and an order in which
// every jump goes either forwards or to the head of a loop that it is in. The
// method is Havlak's ("Nesting of reducible and irreducible loops", 1997): a loop
// is the segments under its head, in a depth-first search, that can get back to it.

// region is a single segment, a loop, or the whole function.
type region struct {
	// head is its first segment, or noHead for the whole function.
	head   int
	parent *region
	// parts are in order. A loop's first part is its head. A single segment has none.
	parts []*region
	// predecessors are the segments outside it that lead to it.
	predecessors []int
}

const noHead = -1

func (r *region) isLoop() bool { return r.parts != nil && r.head != noHead }

func (r *region) add(part *region) { part.parent, r.parts = r, append(r.parts, part) }

// partWith returns the part of r that has inner in it, or nil.
func (r *region) partWith(inner *region) *region {
	for inner != nil && inner.parent != r {
		inner = inner.parent
	}
	return inner
}

func (r *region) outermost() *region {
	for r.parent != nil {
		r = r.parent
	}
	return r
}

// depthFirst is a depth-first search through the segments.
type depthFirst struct {
	segments []segment
	// entered and left are the times, from 1, at which it entered and left each segment.
	entered, left []int
	clock         int
	preorder      []int
}

func (s *depthFirst) visit(i int) {
	if s.entered[i] != 0 {
		return
	}
	s.clock++
	s.entered[i], s.preorder = s.clock, append(s.preorder, i)
	for _, next := range s.segments[i].successors {
		s.visit(next)
	}
	s.clock++
	s.left[i] = s.clock
}

// isUnder reports whether the search reached i from ancestor, or they are the same.
func (s *depthFirst) isUnder(i, ancestor int) bool {
	return s.entered[ancestor] <= s.entered[i] && s.left[i] <= s.left[ancestor]
}

// sortParts puts them in reverse postorder, in which only a jump to an ancestor goes backwards.
func (s *depthFirst) sortParts(r *region) {
	slices.SortFunc(r.parts, func(a, b *region) int { return cmp.Compare(s.left[b.head], s.left[a.head]) })
}

// findLoops returns the whole function's region, and the region of each single segment.
func findLoops(segments []segment) (whole *region, singles []*region) {
	search := depthFirst{segments: segments, entered: make([]int, len(segments)), left: make([]int, len(segments))}
	for i := range segments {
		search.visit(i)
		singles = append(singles, &region{head: i})
	}
	for i, s := range segments {
		for _, next := range s.successors {
			singles[next].predecessors = append(singles[next].predecessors, i)
		}
	}
	for _, head := range slices.Backward(search.preorder) { // Inner loops come first.
		pending := slices.Clone(singles[head].predecessors)
		if !slices.ContainsFunc(pending, func(from int) bool { return search.isUnder(from, head) }) {
			continue
		}
		loop := &region{head: head}
		loop.add(singles[head])
		for i := 0; i < len(pending); i++ {
			if from := pending[i]; !search.isUnder(from, head) {
				loop.predecessors = append(loop.predecessors, from)
			} else if part := singles[from].outermost(); part != loop {
				loop.add(part)
				pending = append(pending, part.predecessors...)
			}
		}
		search.sortParts(loop)
	}
	whole = &region{head: noHead}
	for _, single := range singles {
		if part := single.outermost(); part != whole {
			whole.add(part)
		}
	}
	search.sortParts(whole)
	return whole, singles
}
