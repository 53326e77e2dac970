package changepoint

import (
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/stats"
)

// shuffleSurprise says how unlikely it is that two groups, drawn at random from some noise, have means that differ by so much.
// The answer is the square of a normal value that would be as unlikely, and infinite if it cannot happen.
//
// Thousands of shuffles would be needed to see the chances that matter when many series share the level.
// The saddlepoint approximation (Daniels, 1954) gives them from the noise's cumulant-generating function.
func shuffleSurprise(noise []float64, inside, outside int, difference float64) float64 {
	if math.Abs(difference) >= slices.Max(noise)-slices.Min(noise) {
		return math.Inf(1)
	}
	in := float64(inside)
	out := float64(outside)
	// The exponent is concave in the tilt. For normal noise its top is at the difference ÷ its variance.
	const firstShare, growth, mostSteps = 1.0 / 16, 1.2, 60
	tilt := firstShare * difference / (square(stats.StdDev(noise)) * (1/in + 1/out))
	top := 0.0
	for range mostSteps {
		exponent := tilt*difference - in*cumulant(noise, tilt/in) - out*cumulant(noise, -tilt/out)
		if exponent <= top {
			break
		}
		top = exponent
		tilt *= growth
	}
	return 2 * top
}

// cumulant is the logarithm of the mean of exp(tilt × value).
func cumulant(values []float64, tilt float64) float64 {
	largest := max(tilt*slices.Min(values), tilt*slices.Max(values))
	sum := 0.0
	for _, v := range values {
		sum += math.Exp(tilt*v - largest)
	}
	return largest + math.Log(sum/float64(len(values)))
}

// correlation is that of each value with the next. Its standard error is 1 ÷ √n.
func correlation(values []float64) float64 {
	mean := stats.Average(values)
	var products, squares float64
	for i, v := range values {
		squares += square(v - mean)
		if i > 0 {
			products += (v - mean) * (values[i-1] - mean)
		}
	}
	if squares == 0 {
		return 0
	}
	return products / squares
}

// inflation is by how much a correlation of neighbours, as a machine's slow spells give, raises the variance of a mean.
func inflation(correlation float64) float64 {
	const most = 0.8
	correlation = min(max(correlation, 0), most)
	return (1 + correlation) / (1 - correlation)
}

// spellInflation is the [inflation] of noise that shows slow spells, and 1 for noise that does not.
// It errs on the high side, since the change that is being tested may have taken the longest spell out of the residuals.
func spellInflation(residuals []float64) float64 {
	found := correlation(residuals)
	standardError := 1 / math.Sqrt(float64(len(residuals)))
	if found < standardError {
		return 1
	}
	return inflation(found + standardError/2)
}
