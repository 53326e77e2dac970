// Package human formats numbers with their units, counts, lists and times for
// people to read. Whatever schedbench prints for people takes its numbers from here.
package human

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/internal/stats"
)

// Kind is what a unit measures.
type Kind int

// The kinds of unit.
const (
	Count Kind = iota
	Nanoseconds
	Bytes
	Ratio
	// Fraction is written as a percentage.
	Fraction
)

type scale struct {
	size   float64
	suffix string
}

var scales = map[Kind][]scale{
	Count:       {{1, ""}},
	Nanoseconds: {{1, " ns"}, {1e3, " µs"}, {1e6, " ms"}, {1e9, " s"}},
	Bytes:       {{1, " B"}, {1e3, " kB"}, {1e6, " MB"}, {1e9, " GB"}},
	Ratio:       {{1, "×"}},
	Fraction:    {{0.01, "%"}},
}

// scale picks the largest unit in which v rounds to 1 or more.
func (k Kind) scale(v float64) scale {
	best := scales[k][0]
	for _, s := range scales[k] {
		if math.Abs(v) >= 0.9995*s.size {
			best = s
		}
	}
	return best
}

// Unit returns the size and the suffix of the unit in which [Kind.Format] writes v.
func (k Kind) Unit(v float64) (size float64, suffix string) {
	s := k.scale(v)
	return s.size, s.suffix
}

// Format writes v with three significant digits and its unit, as "12.3 µs".
func (k Kind) Format(v float64) string {
	s := k.scale(v)
	return k.digits(v, s) + s.suffix
}

// Signed is [Kind.Format] with a plus before a positive value.
func (k Kind) Signed(v float64) string { return plus(k.rounded(v)) + k.Format(v) }

// List writes some values, each without its unit if the next has the same, as "980; 990 ns; 1.02 µs".
func (k Kind) List(values []float64) string {
	var texts []string
	for i, v := range values {
		if i+1 < len(values) && k.scale(v) == k.scale(values[i+1]) {
			texts = append(texts, k.digits(v, k.scale(v)))
		} else {
			texts = append(texts, k.Format(v))
		}
	}
	return strings.Join(texts, "; ")
}

// Tick writes a round value with no trailing zeros, as "2 ms".
func (k Kind) Tick(v float64) string {
	if v == 0 {
		return "0"
	}
	s := k.scale(v)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(v/s.size, 'g', 9, 64), 64)
	return decimal(rounded, -1) + s.suffix
}

// Interval writes the bounds of e, as "1.25–1.30" or "980 ns–1.02 µs". It
// returns "" if there were too few samples for one.
func (k Kind) Interval(e stats.Estimate) string {
	switch {
	case !e.Bounded():
		return ""
	case k == Ratio:
		return ratio(e.Lo, e) + "–" + ratio(e.Hi, e)
	case k.rounded(e.Lo) < 0:
		return k.Format(e.Lo) + " to " + k.Format(e.Hi)
	case k.scale(e.Lo) == k.scale(e.Hi):
		return k.digits(e.Lo, k.scale(e.Lo)) + "–" + k.Format(e.Hi)
	}
	return k.Format(e.Lo) + "–" + k.Format(e.Hi)
}

// Center writes the center of e.
func (k Kind) Center(e stats.Estimate) string {
	if k == Ratio {
		return ratio(e.Center, e) + "×"
	}
	return k.Format(e.Center)
}

// Estimate writes a center with its interval, as "1.27× (1.25–1.30)".
func (k Kind) Estimate(e stats.Estimate) string {
	if !e.Bounded() {
		return k.Center(e)
	}
	return k.Center(e) + " (" + k.Interval(e) + ")"
}

// Difference writes a signed center with its interval, as "+2.60 µs (+2.41 to +2.83 µs)".
func (k Kind) Difference(e stats.Estimate) string {
	if !e.Bounded() || e.Lo == e.Hi {
		return k.Signed(e.Center)
	}
	return fmt.Sprintf("%s (%s)", k.Signed(e.Center), k.SignedInterval(e))
}

// BoundsOfDifference writes the interval beside a signed center in a table, as "2.41 to 2.83". It has no unit if the center's serves.
func (k Kind) BoundsOfDifference(e stats.Estimate) string {
	s := k.scale(e.Center)
	if k.scale(max(math.Abs(e.Lo), math.Abs(e.Hi))) != s {
		return k.SignedInterval(e)
	}
	return k.digits(e.Lo, s) + " to " + k.digits(e.Hi, s)
}

// SignedInterval writes the bounds of a difference, as "−1.20 to +2.83 µs" or "−900 ns to +2.83 µs".
func (k Kind) SignedInterval(e stats.Estimate) string {
	return strings.TrimSuffix(k.Signed(e.Lo), k.scale(e.Hi).suffix) + " to " + k.Signed(e.Hi)
}

// Int writes n with thousands separators.
func Int(n int) string { return decimal(float64(n), 0) }

func (k Kind) digits(v float64, s scale) string {
	if k == Ratio {
		return ratio(v, stats.Estimate{})
	}
	if k == Fraction {
		return decimal(v/s.size, 1)
	}
	v = k.rounded(v)
	// Half an allocation or byte is a mean, but a whole one needs no decimals.
	if k != Nanoseconds && s.size == 1 && v == math.Trunc(v) {
		return decimal(v, 0)
	}
	if k == Bytes && s.size == 1 && math.Abs(v) < 1 {
		return decimal(v, 1)
	}
	return significant(v / s.size)
}

// rounded drops what is finer than a tenth of a byte, which means nothing.
func (k Kind) rounded(v float64) float64 {
	if k == Bytes && math.Abs(v) < 1 {
		return math.Round(10*v) / 10
	}
	return v
}

// ratio writes v, a number of e. It takes more decimals where two would make an
// interval that excludes 1 seem to touch it, or could not show how narrow one is.
func ratio(v float64, e stats.Estimate) string {
	const touching, mostDecimals = 0.005, 9
	switch clearance := max(e.Lo-1, 1-e.Hi); {
	case clearance > 0 && clearance <= touching:
		return decimal(v, min(max(3, int(math.Ceil(-math.Log10(clearance)))), mostDecimals))
	case e.Lo < e.Hi && e.Hi-e.Lo < 0.02 && e.Lo >= 0.1 && e.Hi < 10:
		return decimal(v, 3)
	case v >= 0.1 && v < 1:
		return decimal(v, 2)
	}
	return significant(v)
}

func significant(v float64) string {
	if v == 0 {
		return "0"
	}
	// The exponent is that of the rounded value, so that 9.996 is "10.0".
	_, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', 2, 64), "e")
	power, _ := strconv.Atoi(exponent)
	return decimal(v, max(0, 2-power))
}

func decimal(v float64, places int) string {
	if size := math.Abs(v); size >= 1e15 || size > 0 && size < 1e-6 && places != 1 {
		return strconv.FormatFloat(v, 'g', 3, 64)
	}
	whole, fraction, dotted := strings.Cut(strconv.FormatFloat(math.Abs(v), 'f', places, 64), ".")
	for i := len(whole) - 3; i > 0; i -= 3 {
		whole = whole[:i] + "," + whole[i:]
	}
	if dotted {
		whole += "." + fraction
	}
	if v < 0 {
		return "−" + whole
	}
	return whole
}

func plus(v float64) string {
	if v > 0 {
		return "+"
	}
	return ""
}

// Change writes a fraction by which something changed, as "+4.1%", or "from 0" if it is infinite.
func Change(fraction float64) string {
	if math.IsInf(fraction, 0) {
		return "from 0"
	}
	return Fraction.Signed(fraction)
}

// Exact writes a value with its unit as a file would have it, as "20.5 allocs/op". It is for
// a value that stands beside a limit, from which three digits might not tell it.
func Exact(v float64, unit string) string { return strconv.FormatFloat(v, 'g', 7, 64) + " " + unit }

// P writes a p-value.
func P(p float64) string {
	if p < 0.001 {
		return "<0.001"
	}
	return decimal(p, 3)
}
