package results

import (
	"math"
	"slices"
	"testing"
)

func seriesOf(unit string, values ...float64) *Series {
	return NewSeries(NewRow("Scheduler/plugin=P/workload=w/nodes=1/arm=a", unit), values...)
}

func TestACostThatMostRoundsMissCounts(t *testing.T) {
	arm := seriesOf(UnitTime, 1, 1, 1, 1, 4, 1)
	reference := seriesOf(UnitTime, 1, 1, 1, 1, 1, 1)
	c, _ := Compare(arm, reference)
	if Summarize(arm).Center != 1.5 || c.Overhead.Center != 1.5 || c.Difference.Center != 0.5 {
		t.Errorf("got the mean %v, and %+v with %+v", Summarize(arm), c, c.Overhead)
	}
}

func TestARateIsSummarisedByItsCost(t *testing.T) {
	arm := seriesOf(UnitThroughput, 100, 25, 100, 25, 100, 25)
	reference := seriesOf(UnitThroughput, slices.Repeat([]float64{80}, 6)...)
	c, _ := Compare(arm, reference)
	for name, pair := range map[string][2]float64{"rate": {Summarize(arm).Center, 40}, "overhead": {c.Overhead.Center, 2}, "difference": {c.Difference.Center, -40}} {
		if math.Abs(pair[0]-pair[1]) > 1e-9 {
			t.Errorf("the %s is %v, want %v", name, pair[0], pair[1])
		}
	}
}

func TestFewRoundsShowNothing(t *testing.T) {
	for _, unit := range []string{UnitTime, UnitThroughput, UnitP99} {
		c, _ := Compare(seriesOf(unit, 9, 9.1, 9.2), seriesOf(unit, 1, 1, 1))
		if c.Overhead.Bounded() || c.Difference.Bounded() || c.P != 1 {
			t.Errorf("%s: got %+v with %+v", unit, c, c.Overhead)
		}
	}
}
