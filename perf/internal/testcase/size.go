package testcase

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// dimension is a field of apiobjects.Size, with the steps that add up to it.
type dimension struct {
	name  string
	limit int
	field func(*apiobjects.Size) *int
	steps []step
}

func (tc *Case) dimensions() []dimension {
	var nodes, warmup, measured []step
	leading := map[string]bool{}
	for _, s := range tc.untilMeasured() {
		switch {
		case s.count == 0:
			continue
		case s.makes("Node"):
			nodes = append(nodes, s)
		case s.measured:
			measured = append(measured, s)
		case s.Opcode == createPods:
			warmup = append(warmup, s)
			continue
		default:
			continue
		}
		leading[s.CountParam.Value] = s.CountParam.Value != ""
	}
	warmup = slices.DeleteFunc(warmup, func(s step) bool { return leading[s.CountParam.Value] })
	if slices.ContainsFunc(tc.phases, func(p Phase) bool { return p.Pods == 0 }) {
		measured = nil
	}
	return []dimension{
		{"nodes", MaxNodes, func(s *apiobjects.Size) *int { return &s.Nodes }, nodes},
		{"warm-up pods", MaxCount, func(s *apiobjects.Size) *int { return &s.WarmupPods }, warmup},
		{"measured pods", MaxCount, func(s *apiobjects.Size) *int { return &s.Pods }, measured},
	}
}

// Size returns the workload's size.
func (tc *Case) Size() apiobjects.Size {
	var size apiobjects.Size
	for _, d := range tc.dimensions() {
		for _, s := range d.steps {
			*d.field(&size) += s.count
		}
	}
	return size
}

// Resized returns the workload at another size. A field that is 0, or is what
// the workload has already, asks for no change. Any other has to come from a
// single operation; if that takes a parameter, the parameter changes, and with
// it all else that the case derives from it.
func (tc *Case) Resized(want apiobjects.Size) (*Case, error) {
	resized := *tc
	resized.spec.WorkloadTemplate = slices.Clone(tc.spec.WorkloadTemplate)
	resized.spec.Workloads = slices.Clone(tc.spec.Workloads)
	resized.variant().Params = maps.Clone(tc.variant().Params)
	have := tc.Size()
	for _, d := range tc.dimensions() {
		if n := *d.field(&want); n != 0 && n != *d.field(&have) {
			if err := resized.setCount(d, n); err != nil {
				return nil, err
			}
		}
	}
	if err := resized.resolve(); err != nil {
		return nil, err
	}
	got := resized.Size()
	for _, d := range tc.dimensions() {
		if n := *d.field(&want); n != 0 && n != *d.field(&got) {
			return nil, tc.cannotResize(d, n, "one parameter sets both their number and another")
		}
	}
	return &resized, nil
}

func (tc *Case) setCount(d dimension, n int) error {
	switch {
	case n < 0 || n > d.limit:
		return fmt.Errorf("the number of %s must be from 1 to %d, but is %d", d.name, d.limit, n)
	case len(d.steps) == 0:
		return tc.cannotResize(d, n, "no operation fixes their number")
	case len(d.steps) > 1:
		return tc.cannotResize(d, n, fmt.Sprintf("they come from %d operations", len(d.steps)))
	}
	o := &tc.spec.WorkloadTemplate[d.steps[0].source]
	switch {
	case o.Opcode == createPodSets || o.CountMultiplierParam.Value != "":
		return tc.cannotResize(d, n, "their number is the product of two counts")
	case o.CountParam.Value == "":
		o.Count = number{Value: n, Pos: o.pos}
		return nil
	}
	name := o.CountParam.Value[1:]
	value, err := yamlfile.Parse(o.pos.File, []byte(strconv.Itoa(n)))
	value.Pos = tc.variant().Params[name].Pos
	tc.variant().Params[name] = value
	return err
}

func (tc *Case) cannotResize(d dimension, n int, why string) error {
	return tc.variant().Name.Errorf("cannot give %s %d %s: %s; leave the size as it is, or add a workload of that size to the file", tc.Title(), n, d.name, why)
}
