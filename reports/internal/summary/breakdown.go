package summary

import (
	"cmp"
	"maps"
	"slices"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Breakdown divides the time that an arm adds to the reference's among the
// extension points. With no reference, it divides the arm's own time.
type Breakdown struct {
	Arm, Reference string
	Shares         []Share
	// Sum adds the points up in each round.
	Sum Share
	// Whole is a pod's time in the same rounds, within the points and outside them.
	Whole Share

	comparison *Comparison
}

// Share is the mean nanoseconds per pod spent at one extension point. An arm that
// does not run at the point spends none.
type Share struct {
	Point                 string
	Arm, Reference, Added stats.Estimate

	// added has the difference in each round.
	added []float64
}

// Points lists the extension points at which any arm ran: the framework's in
// its order, then any others, then the whole attempt.
func (c *Comparison) Points() []string {
	var points []string
	for _, m := range c.Metrics {
		if m.Point != "" && m.Unit == results.UnitTime {
			points = append(points, m.Point)
		}
	}
	point.Sort(points)
	return points
}

// IsSummed reports whether a point takes part in a [Breakdown].
func (c *Comparison) IsSummed(name string) bool {
	return name != point.Attempt.String() && c.Tier.Info().Sums(name)
}

// SlowestPoint is where an arm's mean latency is greatest, or "" if it has no point.
func (c *Comparison) SlowestPoint(arm string) string {
	slowest := ""
	latency := 0.0
	for _, point := range c.Points() {
		if cell := c.Metric(point, results.UnitTime).Cell(arm); cell != nil && cell.Value.Center > latency && c.IsSummed(point) {
			slowest = point
			latency = cell.Value.Center
		}
	}
	return slowest
}

// Breakdowns has one entry for each arm with extension points, but for the
// reference, its control and none.
func (c *Comparison) Breakdowns() []Breakdown {
	var all []Breakdown
	for _, arm := range c.Arms {
		if !c.IsContender(arm) {
			continue
		}
		if b := c.breakdown(arm); len(b.Shares) > 0 {
			all = append(all, b)
		}
	}
	return all
}

func (c *Comparison) breakdown(arm string) Breakdown {
	b := Breakdown{Arm: arm, Reference: c.Reference, comparison: c}
	pods := c.pods(arm)
	referencePods := c.pods(c.Reference)
	rounds := slices.DeleteFunc(slices.Sorted(maps.Keys(pods)), func(round int) bool {
		return c.Reference != "" && referencePods[round] == 0
	})
	if len(rounds) == 0 {
		return b
	}
	sum := make([]float64, len(rounds))
	referenceSum := make([]float64, len(rounds))
	for _, point := range c.Points() {
		m := c.Metric(point, results.UnitTime)
		if !c.IsSummed(point) || m.Cell(arm) == nil && m.Cell(c.Reference) == nil {
			continue
		}
		own := perPod(m.Cell(arm), pods, rounds)
		reference := perPod(m.Cell(c.Reference), referencePods, rounds)
		for i := range rounds {
			sum[i] += own[i]
			referenceSum[i] += reference[i]
		}
		b.Shares = append(b.Shares, c.share(point, own, reference))
	}
	b.Sum = c.share("Sum", sum, referenceSum)
	b.Whole = b.Sum
	if main := c.Main(); main.Unit == c.Tier.Info().Unit && main.Point == "" {
		b.Whole = c.share("Whole", podTimes(main.Cell(arm), rounds), podTimes(main.Cell(c.Reference), rounds))
	}
	return b
}

// inRounds gives a cost for each of some rounds, from the cell's sample of that round. It is 0 where there is none, and for a nil cell.
func inRounds(cell *Cell, rounds []int, cost func(sample int) float64) []float64 {
	costs := make([]float64, len(rounds))
	if cell == nil {
		return costs
	}
	for i := range cell.Values {
		if at, ok := slices.BinarySearch(rounds, cell.Round(i)); ok {
			costs[at] = cost(i)
		}
	}
	return costs
}

// podTimes gives the time for a pod from a cell of the main metric. It is 0 where no pod was bound.
func podTimes(cell *Cell, rounds []int) []float64 {
	return inRounds(cell, rounds, func(i int) float64 {
		if cell.Values[i] <= 0 {
			return 0
		}
		return cell.podTime(cell.Values[i])
	})
}

// pods gives the number of pods that an arm measured in each round.
func (c *Comparison) pods(arm string) map[int]int {
	pods := map[int]int{}
	if cell := c.Main().Cell(arm); cell != nil {
		for i, n := range cell.Iterations {
			if n > 0 {
				pods[cell.Round(i)] = n
			}
		}
	}
	return pods
}

// perPod weighs a point's mean by how often it ran, since a pod can skip a
// point or pass it twice.
func perPod(cell *Cell, pods map[int]int, rounds []int) []float64 {
	return inRounds(cell, rounds, func(i int) float64 {
		return cell.Values[i] * float64(cell.Iterations[i]) / float64(pods[cell.Round(i)])
	})
}

func (c *Comparison) share(point string, own, reference []float64) Share {
	added := stats.Differences(reference, own)
	return Share{point, c.mean(own), c.mean(reference), c.mean(added), added}
}

func (c *Comparison) mean(rounds []float64) stats.Estimate {
	return c.Main().Cells[0].Stopping.Mean(rounds)
}

// Most returns the share with the greatest measure.
func (b Breakdown) Most(measure func(Share) float64) Share {
	return slices.MaxFunc(b.Shares, func(x, y Share) int { return cmp.Compare(measure(x), measure(y)) })
}

// Costliest is the point that adds most.
func (b Breakdown) Costliest() Share { return b.Most(func(s Share) float64 { return s.Added.Center }) }

// canMove reports whether work can have left an extension point for another. It must be
// one of filtering or scoring and, as far as the result tells, one at which the plugin runs.
func (c *Comparison) canMove(name string) bool {
	var guests []results.Guest
	for _, arm := range c.Arms {
		guests = append(guests, c.Guests(arm)...)
	}
	mayRunThere := func(g results.Guest) bool {
		return len(g.ExtensionPoints) == 0 || slices.Contains(g.ExtensionPoints, name)
	}
	p, known := point.Parse(name)
	return known && point.PreFilter <= p && p <= point.NormalizeScore && (len(guests) == 0 || slices.ContainsFunc(guests, mayRunThere))
}

// offsets reports whether the other points add at least half of what one saves, and can have taken over its work.
func (b Breakdown) offsets(saving Share) bool {
	if !b.comparison.canMove(saving.Point) {
		return false
	}
	var elsewhere float64
	for _, s := range b.Shares {
		if s.Point != saving.Point {
			elsewhere += max(s.Added.Center, 0)
		}
	}
	return saving.Added.Center < 0 && elsewhere >= -saving.Added.Center/2
}

// apparentGain is the overhead below which a point reads as a gain even if that could be chance.
const apparentGain = 0.9

// markMovedWork sets [Cell.MovedTo] where a point is cheaper only because others cost more.
func (c *Comparison) markMovedWork() {
	for _, b := range c.Breakdowns() {
		for _, share := range b.Shares {
			mean := c.Metric(share.Point, results.UnitTime).Cell(b.Arm)
			if mean == nil || mean.Overhead == nil || !b.offsets(share) {
				continue
			}
			// In a scheduler most of a point's time is that of other plugins, and an unsure saving is their noise.
			moved := mean.Finding() == Better || c.Tier.Info().PluginOnly && mean.Overhead.Center < apparentGain
			for _, m := range c.Metrics {
				if cell := m.Cell(b.Arm); moved && m.Point == share.Point && cell != nil && cell.Overhead != nil && cell.Overhead.Center < 1 {
					cell.MovedTo = b.Costliest().Point
				}
			}
		}
	}
}
