package summary

import (
	"time"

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

	// DoesLessWork is set if the arm's guest is known to do less work than the reference.
	DoesLessWork bool

	// reference is the series that the cell is compared with, or nil.
	reference *results.Series
}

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
			cell.DoesLessWork = c.LessWork(arm) != ""
			m.Cells = append(m.Cells, cell)
		}
	}
	return m
}

func newCell(series, reference *results.Series) *Cell {
	cell := &Cell{Series: series, Value: results.Summarize(series).Estimate, IsReference: series == reference}
	if reference != nil && !cell.IsReference {
		cell.reference = reference
		cell.compareAt(stats.Alpha)
	}
	return cell
}

// compareAt contrasts the cell with its reference, with intervals at the level alpha.
func (c *Cell) compareAt(alpha float64) {
	c.Contrast, _ = results.CompareAt(c.Series, c.reference, alpha)
}

// Statistic names what the metric's values are: "mean" or "median".
func (m *Metric) Statistic() string {
	if m.Mean {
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

// HasRatio reports whether the cell, which may be nil, is shown by its overhead. Other cells that are compared are shown by their difference.
func (c *Cell) HasRatio() bool { return c != nil && c.Overhead != nil && !c.Metric.ByDifference }

// RatioText writes the overhead of a cell that [Cell.HasRatio].
func (c *Cell) RatioText() string { return human.Ratio.Center(*c.Overhead) }

// ValueText writes the cell's own value, with its unit if it is a rate.
func (c *Cell) ValueText() string {
	if c.HigherIsBetter {
		return c.Metric.Kind.Center(c.Value) + " " + c.Unit
	}
	return c.Metric.Kind.Center(c.Value)
}

// podTime turns a value of a comparison's main metric into nanoseconds for a pod.
func (c *Cell) podTime(value float64) float64 {
	if c.Unit == results.UnitThroughput {
		return float64(time.Second) / value
	}
	return value
}
