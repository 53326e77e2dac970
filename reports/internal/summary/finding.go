package summary

import "github.com/schedbench/schedbench/internal/point"

// Finding is what a cell's interval shows. The CSV and the JSON give it for every cell.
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

// Finding judges the cell against its reference, by its interval alone.
func (c *Cell) Finding() Finding {
	switch direction := c.direction(); {
	case !c.Compared() || c.Point == point.Attempt.String():
		// An attempt is mostly the wait to bind, which a slower plugin shortens.
		return ""
	case c.IsControl:
		return NoiseFloor
	case c.MovedTo != "":
		return Moved
	case !c.Difference.Bounded():
		return TooFewRounds
	case direction == Better && c.GuestShare != "":
		return HostOnly
	default:
		return direction
	}
}

// Unsure reports whether the cell is compared, and its interval is missing or includes "no difference".
func (c *Cell) Unsure() bool { return c.Compared() && c.direction() == Indistinguishable }

// direction is the side of "no difference" on which the cell's interval lies.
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
