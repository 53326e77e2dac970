package ci

import (
	"context"

	"github.com/schedbench/schedbench/perf/results"
)

// Gate is one use of the gate.
type Gate struct {
	// Base and Head are result folders or files of Go benchmark output.
	Base, Head string
	// Policy is a path for [LoadPolicy].
	Policy string
}

// Run opens the two sides and judges them.
func (g Gate) Run(context.Context) (*Verdict, error) {
	p, err := LoadPolicy(g.Policy)
	if err != nil {
		return nil, err
	}
	base, err := results.Open(g.Base)
	if err != nil {
		return nil, err
	}
	head, err := results.Open(g.Head)
	if err != nil {
		return nil, err
	}
	return Judge(base, head, p)
}
