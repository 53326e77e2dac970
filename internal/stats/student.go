package stats

import (
	"math"

	moremath "github.com/aclements/go-moremath/stats"
)

// Student is an estimate whose error follows Student's t-distribution, such as a mean.
// Every interval and p-value of a mean comes from one.
type Student struct {
	Center, StandardError float64
	// Freedom is the degrees of freedom, or 0 if the samples were too few to tell the error.
	Freedom float64
}

// P is the two-sided p-value of the hypothesis that the true value is 0.
func (s Student) P() float64 {
	switch {
	case s.Freedom == 0 || s.Center == 0:
		return 1
	case s.StandardError == 0:
		return 0
	}
	return 2 * moremath.TDist{V: s.Freedom}.CDF(-math.Abs(s.Center)/s.StandardError)
}

// Margin is half the width of [Student.Bounds].
func (s Student) Margin(alpha float64) float64 {
	if s.Freedom == 0 {
		return math.Inf(1)
	}
	return moremath.InvCDF(moremath.TDist{V: s.Freedom})(1-alpha/2) * s.StandardError
}

// Bounds returns the values that a two-sided test at level alpha would not
// reject. They are infinite if the samples were too few.
func (s Student) Bounds(alpha float64) (lo, hi float64) {
	margin := s.Margin(alpha)
	return s.Center - margin, s.Center + margin
}

// Minus subtracts a multiple of an independent estimate.
func (s Student) Minus(factor float64, other Student) Student {
	return Student{
		Center:        s.Center - factor*other.Center,
		StandardError: math.Hypot(s.StandardError, factor*other.StandardError),
		Freedom:       min(s.Freedom, other.Freedom),
	}
}

// NormalMargin is how many standard deviations a normal value must lie from 0 to have the two-sided p-value alpha.
func NormalMargin(alpha float64) float64 { return -moremath.StdNormal.InvCDF(alpha / 2) }
