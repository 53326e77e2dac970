package stacks

import (
	"cmp"
	"slices"
	"strings"
)

// Call is a function as called by another.
type Call struct {
	// Function includes what it calls of Go's standard library. Caller is empty for the outermost function.
	Function, Caller string
}

// Growth is a call that costs more per pod in one profile than in another.
type Growth struct {
	Call
	Base, Head float64
}

// Grown lists the calls that grew by more than a fraction of the head's total, the one that grew most first.
func Grown(base, head *Profile, fraction float64) (grown []Growth) {
	least := fraction * head.Sum().Self
	before := base.byCall()
	for call, cost := range head.byCall() {
		if cost-before[call] > least {
			grown = append(grown, Growth{call, before[call], cost})
		}
	}
	slices.SortFunc(grown, func(a, b Growth) int {
		return cmp.Or(cmp.Compare(b.Head-b.Base, a.Head-a.Base), cmp.Compare(a.Function, b.Function), cmp.Compare(a.Caller, b.Caller))
	})
	return grown
}

func (p *Profile) byCall() map[Call]float64 {
	costs := map[Call]float64{}
	for _, s := range p.stacks {
		costs[s.call()] += s.cost
	}
	return costs
}

// call is the stack's innermost function outside Go's standard library, since that is one which a change can have touched.
func (s stack) call() Call {
	i := slices.IndexFunc(s.frames, func(name string) bool { return !isStandard(name) })
	switch {
	case i < 0:
		return Call{Function: s.frames[0]}
	case i+1 == len(s.frames):
		return Call{Function: s.frames[i]}
	}
	return Call{Function: s.frames[i], Caller: s.frames[i+1]}
}

// isStandard goes by the go command's rule: an import path of the standard library has no dot in its first element.
func isStandard(function string) bool {
	function, _, _ = strings.Cut(function, "[")
	if first, _, nested := strings.Cut(function, "/"); nested {
		return !strings.Contains(first, ".")
	}
	return !strings.HasPrefix(function, "main.")
}
