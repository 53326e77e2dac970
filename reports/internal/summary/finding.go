package summary

import (
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Finding is what the data shows about a cell and its reference.
type Finding string

// The findings. A cell with nothing to be compared with has none.
const (
	Worse             Finding = "worse"
	Better            Finding = "better"
	Indistinguishable Finding = "indistinguishable"
	TooFewRounds      Finding = "too few rounds"
	// NoiseFloor is for the control arm, which is not under test.
	NoiseFloor Finding = "noise floor"
	// Moved and HostOnly stand for a saving that is none: the cost went to
	// another extension point, or may have gone into the guest.
	Moved    Finding = "moved"
	HostOnly Finding = "host only"
)

// Finding judges the cell against its reference.
func (c *Cell) Finding() Finding {
	switch direction := c.direction(); {
	case !c.Compared() || c.Point == point.Attempt.String():
		// An attempt is mostly the wait to bind, which a slower plugin shortens.
		return ""
	case c.IsControl:
		return NoiseFloor
	case c.MovedTo != "":
		return Moved
	case !c.Difference.Bounded(), c.underpowered && direction != Indistinguishable:
		return TooFewRounds
	case !c.significant:
		return Indistinguishable
	case direction == Better && c.GuestShare != "":
		return HostOnly
	default:
		return direction
	}
}

// CouldBeChance reports whether the cell's own interval shows a difference that
// does not stand the correction for the number of rows.
func (c *Cell) CouldBeChance() bool {
	return c.Finding() == Indistinguishable && c.direction() != Indistinguishable
}

// direction is what the cell's interval shows by itself.
func (c *Cell) direction() Finding {
	e := c.Difference
	equal := 0.0
	above := Worse
	below := Better
	if c.Overhead != nil {
		e = *c.Overhead
		equal = 1
	} else if c.HigherIsBetter {
		above = Better
		below = Worse
	}
	switch {
	case e.Lo > equal:
		return above
	case e.Hi < equal:
		return below
	}
	return Indistinguishable
}

// family is a set of rows that share one 5% chance of a false finding.
//
// The comparisons' main metrics are one, so that the many details cannot hide
// the answer, and all other means another. Medians have a family for each unit:
// their sign test cannot go below 2^(1-rounds), which no large family would pass.
// Controls are kept apart from the arms under test.
type family struct {
	main, control bool
	// medianUnit and medianOfPoint are zero for means.
	medianUnit    string
	medianOfPoint bool
}

// correct applies Holm's correction to each family of rows.
func correct(comparisons []*Comparison) {
	families := map[family][]*Cell{}
	for _, c := range comparisons {
		main := c.Main()
		for _, m := range c.Metrics {
			for _, cell := range m.Cells {
				f := family{main: m == main, control: cell.IsControl}
				if !m.Additive {
					f.medianUnit = m.Unit
					f.medianOfPoint = m.Point != ""
				}
				if cell.Compared() && cell.Difference.Bounded() {
					families[f] = append(families[f], cell)
				}
			}
		}
	}
	for f, cells := range families {
		var ps []float64
		for _, cell := range cells {
			ps = append(ps, cell.P)
		}
		significant, missed := stats.Holm(ps, 1-stats.Confidence)
		for i, cell := range cells {
			cell.significant = significant[i]
			cell.underpowered = !cell.significant && f.medianUnit != "" && stats.LeastSignTest(cell.Difference.N) > missed
		}
	}
	// A rate that is no speed of its own is the main metric's inverse, and must agree with it.
	for _, c := range comparisons {
		if rate := c.Metric("", results.UnitThroughput); rate != nil && !rate.Speed {
			for _, cell := range rate.Cells {
				if main := c.Main().Cell(cell.Arm); main != nil {
					cell.significant = main.significant
				}
			}
		}
	}
}

// Unclear reports whether the data cannot tell the cell's overhead from 1.
func (c *Cell) Unclear() bool {
	return c.Overhead != nil && (c.Finding() == Indistinguishable || c.Finding() == TooFewRounds)
}
