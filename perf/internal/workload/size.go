package workload

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// Size is how large a workload is.
type Size struct {
	// Nodes leaves out those that churn adds.
	Nodes int
	// WarmupPods are created before the measured ones. Pods whose count is the
	// same parameter as that of the nodes or the measured pods, such as victims
	// for preemption, follow those and are left out.
	WarmupPods int
	// Pods are the measured pods of all phases, or 0 if their number cannot be known.
	Pods int
}

// dimension is a field of Size, with the steps that add up to it.
type dimension struct {
	name  string
	limit int
	field func(*Size) *int
	steps []step
}

func (w *Workload) dimensions() []dimension {
	var nodes, warmup, measured []step
	leading := map[string]bool{}
	for _, s := range w.untilMeasured() {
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
	if slices.ContainsFunc(w.phases, func(p Phase) bool { return p.Pods == 0 }) {
		measured = nil
	}
	return []dimension{
		{"nodes", MaxNodes, func(s *Size) *int { return &s.Nodes }, nodes},
		{"warm-up pods", MaxCount, func(s *Size) *int { return &s.WarmupPods }, warmup},
		{"measured pods", MaxCount, func(s *Size) *int { return &s.Pods }, measured},
	}
}

// Size returns the workload's size.
func (w *Workload) Size() Size {
	if w.imported != nil {
		return w.imported.size
	}
	var size Size
	for _, d := range w.dimensions() {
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
func (w *Workload) Resized(want Size) (*Workload, error) {
	if w.imported != nil {
		return w.resizedImport(want)
	}
	resized := *w
	resized.spec.WorkloadTemplate = slices.Clone(w.spec.WorkloadTemplate)
	resized.spec.Workloads = slices.Clone(w.spec.Workloads)
	resized.variant().Params = maps.Clone(w.variant().Params)
	have := w.Size()
	for _, d := range w.dimensions() {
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
	for _, d := range w.dimensions() {
		if n := *d.field(&want); n != 0 && n != *d.field(&got) {
			return nil, w.cannotResize(d, n, "one parameter sets both their number and another")
		}
	}
	return &resized, nil
}

func (w *Workload) setCount(d dimension, n int) error {
	switch {
	case n < 0 || n > d.limit:
		return fmt.Errorf("the number of %s must be from 1 to %d, but is %d", d.name, d.limit, n)
	case len(d.steps) == 0:
		return w.cannotResize(d, n, "no operation fixes their number")
	case len(d.steps) > 1:
		return w.cannotResize(d, n, fmt.Sprintf("they come from %d operations", len(d.steps)))
	}
	o := &w.spec.WorkloadTemplate[d.steps[0].source]
	switch {
	case o.Opcode == createPodSets || o.CountMultiplierParam.Value != "":
		return w.cannotResize(d, n, "their number is the product of two counts")
	case o.CountParam.Value == "":
		o.Count = number{Value: n, Pos: o.pos}
		return nil
	}
	name := o.CountParam.Value[1:]
	value, err := yamlfile.Parse(o.pos.File, []byte(strconv.Itoa(n)))
	value.Pos = w.variant().Params[name].Pos
	w.variant().Params[name] = value
	return err
}

func (w *Workload) cannotResize(d dimension, n int, why string) error {
	return w.variant().Name.Errorf("cannot give %s %d %s: %s; leave the size as it is, or add a workload of that size to the file", w.title(), n, d.name, why)
}
