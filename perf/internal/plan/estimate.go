package plan

import (
	"cmp"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

// RoundsEstimate is about how long that many rounds of c take.
func (c Comparison) RoundsEstimate(rounds int) time.Duration {
	perJob := c.Planner.RoundsPerJob(c.Comparison)
	return c.Planner.Estimate(c.Comparison).Job * time.Duration((rounds+perJob-1)/perJob)
}

// LeastPods is the fewest pods that an arm gets in a round of c.
func (c Comparison) LeastPods() int { return c.Planner.LeastPods(c.Comparison, c.scheduledFirst) }

// UntimedEstimate is about how long the [Plan.Footprints] and the count of fuel take that are left after some rounds.
func (p *Plan) UntimedEstimate(c Comparison, finishedRounds int) time.Duration {
	estimate := c.Planner.Estimate(c.Comparison)
	left := estimate.Footprint * time.Duration(max(p.Footprints(c)-finishedRounds, 0))
	if finishedRounds == 0 && p.CountsFuel(c) {
		left += estimate.Fuel
	}
	return left
}

// Limits bounds the rounds that a tier's comparisons take to reach their precision.
type Limits struct {
	// All is for the comparisons together, and Each for one.
	All, Each time.Duration
}

// Limits returns a tier's limits, given how long the rounds of the tiers before
// it took. The request's time limit is divided among the tiers in proportion to
// their defaults, and what one leaves goes to those after it.
func (p *Plan) Limits(tier results.Tier, spent time.Duration) Limits {
	own := p.defaultLimit(tier)
	if p.Request.TimeLimit == 0 || own == 0 {
		return Limits{All: own, Each: tier.Info().TimeLimit}
	}
	var rest time.Duration
	for _, info := range results.Tiers() {
		if info.Tier == tier || rest > 0 {
			rest += p.defaultLimit(info.Tier)
		}
	}
	share := time.Duration(float64(p.Request.TimeLimit-spent) * float64(own) / float64(rest))
	return Limits{All: share, Each: share}
}

func (p *Plan) defaultLimit(tier results.Tier) (sum time.Duration) {
	for _, c := range p.Comparisons {
		if c.Tier == tier && c.Precision > 0 {
			sum += tier.Info().TimeLimit
		}
	}
	return min(sum, cmp.Or(p.tierLimits[tier], sum))
}

// Estimate is about how long the whole plan takes if no precision is reached before its limit.
func (p *Plan) Estimate() (total time.Duration) {
	for _, info := range results.Tiers() {
		total += p.Limits(info.Tier, total).All
	}
	for _, c := range p.Comparisons {
		if c.Precision == 0 {
			total += c.RoundsEstimate(c.Rounds)
		}
		total += p.UntimedEstimate(c, 0)
		if !p.Request.NoProfiles {
			total += c.Planner.Estimate(c.Comparison).Profiles
		}
	}
	return total
}
