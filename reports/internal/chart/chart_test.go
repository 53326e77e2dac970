package chart

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/recorder"

	"github.com/schedbench/schedbench/internal/human"
)

// checkLabels fails if a label of d is cut off or overlaps another.
func checkLabels(t *testing.T, d *Drawing) {
	t.Helper()
	var seen []*recorder.FillString
	end := func(s *recorder.FillString) vg.Length { return s.Point.X + textWidth(s.Font, s.String) }
	for _, action := range d.recording.Actions {
		a, ok := action.(*recorder.FillString)
		if !ok {
			continue
		}
		if a.Point.X < -1 || end(a) > d.width+1 {
			t.Fatalf("%q is cut off in\n%s", a.String, d.Inline(""))
		}
		for _, b := range seen {
			if min(end(a), end(b)) > max(a.Point.X, b.Point.X) && math.Abs(float64(a.Point.Y-b.Point.Y)) < float64(a.Font.Size) {
				t.Fatalf("%q overlaps %q in\n%s", a.String, b.String, d.Inline(""))
			}
		}
		seen = append(seen, a)
	}
}

func TestLabelsStayApart(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	// values returns an axis and two values on it: of any size, close or far apart, and of either sign.
	values := func() (axis Axis, a, b float64) {
		axis = Axis{Kind: []human.Kind{human.Count, human.Nanoseconds, human.Bytes, human.Ratio}[random.IntN(4)], FromZero: random.IntN(2) == 0, Linear: random.IntN(2) == 0}
		a = math.Pow(10, 10*random.Float64()-1)
		b = a * math.Pow(10, -6*math.Pow(random.Float64(), 4))
		if axis.Kind != human.Ratio && random.IntN(3) == 0 {
			b = -b
		}
		return axis, a, b
	}
	name := func() string { return strings.Repeat("name ", random.IntN(8)) }
	for range 1000 {
		axis, a, b := values()
		checkLabels(t, Rows{Axis: axis, Groups: []Group{{Rows: []Row{
			{Label: name(), Value: name(), Mark: Spread{Estimate: Exactly(a)}}, {Mark: Spread{Estimate: Exactly(b)}},
		}}}}.Draw())

		y, c, d := values()
		checkLabels(t, Lines{X: axis, Y: y, Curves: []Curve{{Label: name(), Points: []Point{At(a, c), At(b, d)}}}}.Draw())
	}
}
