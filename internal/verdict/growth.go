package verdict

import (
	"fmt"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
)

// Growth is a function that costs more in the head's profile than in the base's.
type Growth struct {
	// Name is that of the arm's benchmark.
	Name    results.Name        `json:"name"`
	Profile results.ProfileKind `json:"profile"`
	// Function includes what it calls of Go's standard library. Caller may be empty.
	Function string `json:"function"`
	Caller   string `json:"caller,omitempty"`
	// Base and Head are per pod: bytes in a profile of allocations, and else
	// nanoseconds. A guest is slower while it is profiled.
	Base float64 `json:"base"`
	Head float64 `json:"head"`
}

// function names what grew, and its caller. spell may shorten each of those names.
func (g Growth) function(spell func(name string) string) string {
	switch {
	case g.Function == stacks.GuestFrame:
		return "the guest's code"
	case g.Caller == "":
		return spell(g.Function)
	}
	return spell(g.Function) + ", called by " + spell(g.Caller)
}

// String describes the growth in a line.
func (g Growth) String() string {
	function := g.function(func(name string) string { return name })
	kind := human.Nanoseconds
	if g.Profile == results.AllocsProfile {
		kind = human.Bytes
	}
	return fmt.Sprintf("%s: from %s to %s a pod in the %s profile of %s", function, kind.Format(g.Base), kind.Format(g.Head), g.Profile, g.Name)
}

func (v *Verdict) grownLines() (lines []string) {
	for _, g := range v.Grown {
		lines = append(lines, g.String())
	}
	return lines
}
