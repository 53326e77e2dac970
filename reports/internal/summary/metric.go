package summary

import (
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Metric is the arms of a comparison in one unit.
type Metric struct {
	// Metric has the unit's meaning. That of an extension point, or of a benchmark
	// that is not schedbench's, is named by its unit and has no help.
	results.Metric
	// Point is an extension point, or "" for the whole.
	Point string
	// Cells are in the order of [Comparison.Arms], and never empty.
	Cells []*Cell
}

// Cell is one arm's samples of one metric.
type Cell struct {
	*results.Series
	// Value is the estimate of [results.Summarize].
	Value stats.Estimate
	// IsReference is set for the arm that the others are compared with, and IsControl for its second run.
	IsReference, IsControl bool
	// Contrast is zero unless the cell is [Cell.Compared].
	results.Contrast
	// MovedTo is the extension point that has taken over work from this cell's, or "".
	MovedTo string
	// GuestShare is set if the cell counts only the host's side of an arm with a
	// guest. It is the bytes that the guest allocates per pod, or "unknown".
	GuestShare string

	// significant is set if P stands the correction for the number of rows, and
	// underpowered if no result of so few rounds could have.
	significant, underpowered bool
}

// NoisySpan is the ratio of an interval's ends above which it is called noisy.
// It is the slowdown that the gate, too, must be able to see.
const NoisySpan = 1.25

func newMetric(c *Comparison, g results.Group) *Metric {
	m := &Metric{Metric: *g.Arms[0].Metric}
	m.HigherIsBetter = g.Arms[0].HigherIsBetter
	if c.Tier == "" {
		m.Label = g.Unit
		m.Short = g.Unit
		m.Help = ""
	} else if g.Point != "" {
		m.Point = g.Point
		m.Label = g.Point + " " + g.Unit
		m.Help = ""
		m.Speed = false
	}
	var reference *results.Series
	if c.Reference != "" && !m.Part {
		reference = g.Arm(c.Reference)
	}
	for _, arm := range c.Arms {
		if series := g.Arm(arm); series != nil {
			cell := newCell(series, reference)
			cell.IsControl = c.IsControl(arm)
			m.Cells = append(m.Cells, cell)
		}
	}
	return m
}

func newCell(series, reference *results.Series) *Cell {
	cell := &Cell{Series: series, Value: results.Summarize(series).Estimate, IsReference: series == reference}
	if reference != nil && !cell.IsReference {
		cell.Contrast, _ = results.Compare(series, reference)
	}
	return cell
}

// Statistic names what the metric's values are: "mean" or "median".
func (m *Metric) Statistic() string {
	if m.Additive {
		return "mean"
	}
	return "median"
}

// Compared reports whether the cell, which may be nil, has a contrast with a reference.
func (c *Cell) Compared() bool { return c != nil && c.Difference.N > 0 }

// Cell returns an arm's cell. It returns nil if the arm, or m itself, is missing.
func (m *Metric) Cell(arm string) *Cell {
	if m == nil {
		return nil
	}
	for _, cell := range m.Cells {
		if cell.Arm == arm {
			return cell
		}
	}
	return nil
}

// Noisy reports whether the interval of the overhead is wider than [NoisySpan].
// Without an overhead, that of the cell's own value counts.
func (c *Cell) Noisy() bool {
	e := c.Value
	if c.Overhead != nil {
		e = *c.Overhead
	}
	return !c.IsReference && e.Bounded() && e.Lo > 0 && e.Hi > NoisySpan*e.Lo
}

// Versus writes the overhead with its interval or, if the reference costs
// nothing, the difference. It returns "" if there is neither.
func (c *Cell) Versus() string {
	switch {
	case c.Overhead != nil:
		return human.Ratio.Estimate(*c.Overhead)
	case !c.Compared():
		return ""
	case c.Difference.Center == 0 && (!c.Difference.Bounded() || c.Difference.Lo == c.Difference.Hi):
		return "same"
	}
	return c.Metric.Kind.Difference(c.Difference)
}
