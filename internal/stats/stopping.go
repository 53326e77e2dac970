package stats

import (
	"math"
	"sort"
)

// MinRoundsToStop is how many rounds a comparison takes before its precision can end it.
// A narrow interval says nothing of a cost that no round has met yet. One that
// comes in one round of ten is missed by 6 rounds in 53% of runs, and by 30 in 4%.
const MinRoundsToStop = 30

// maxShareOfOneRound is the most that one round may have of the variance when a precision ends
// a comparison. A rare cost makes the interval too narrow until about four rounds have met it.
const maxShareOfOneRound = 0.25

// stoppingAllowance widens the intervals of means. A run that stops once its
// interval is narrow enough tends to stop when the rounds so far agree better
// than usual, and Student's interval then holds the truth too rarely.
// The loss shrinks as 1/n (Woodroofe, 1977), so the variance of n rounds is
// multiplied by 1 + stoppingAllowance/n. A simulation in the tests checks the value.
const stoppingAllowance = 4

// Stopping is the rule by which a comparison's rounds end.
type Stopping struct {
	// PreciseFrom is the number of rounds from which a precision can end them, or 0 if none can.
	PreciseFrom int
}

// FixedRounds is the rule of rounds whose number does not depend on their values.
var FixedRounds = Stopping{}

// CanStop reports whether a precision can end a comparison that has this many rounds.
func (s Stopping) CanStop(rounds int) bool { return s.PreciseFrom > 0 && rounds >= s.PreciseFrom }

// FewStandOut reports whether one of some rounds has so large a share of their variance
// that the width of their interval is itself a matter of luck.
func FewStandOut(values []float64) bool {
	mean := Average(values)
	var sum, largest float64
	for _, v := range values {
		square := (v - mean) * (v - mean)
		sum += square
		largest = max(largest, square)
	}
	// Rounds that differ only by rounding errors have no scatter to speak of.
	const roundingError = 1e-12
	return largest > maxShareOfOneRound*sum && math.Sqrt(largest) > roundingError*math.Abs(mean)
}

// varianceOfMean is that of the mean of some rounds, as a multiple of one round's.
func (s Stopping) varianceOfMean(rounds int) float64 {
	n := float64(rounds)
	if s.CanStop(rounds) {
		return (1 + stoppingAllowance/n) / n
	}
	return 1 / n
}

// RoundsNeeded estimates how many rounds in all would narrow an interval to the wanted
// precision, if done rounds have reached a worse one. ok is false if that is over a million.
//
// An interval narrows faster than with the square root of the rounds, because
// Student's quantile falls as well.
func (s Stopping) RoundsNeeded(done int, reached, wanted float64) (rounds int, ok bool) {
	const most = 1_000_000
	if done < MinRounds {
		return 0, false
	}
	width := func(n int) float64 {
		return Student{StandardError: math.Sqrt(s.varianceOfMean(n)), Freedom: float64(n - 1)}.Margin(Alpha)
	}
	target := width(done) * wanted / reached
	more := sort.Search(most, func(more int) bool { return width(done+more) <= target })
	return done + more, more < most
}
