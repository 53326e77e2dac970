package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Step is a part of the way from the reference's time for a pod to an arm's.
type Step struct {
	Label string
	// Added is in nanoseconds.
	Added stats.Estimate
}

const (
	// leastOwnStep is the share of all the points' differences below which one is not worth a step of its own.
	leastOwnStep = 0.03
	// leastStep is the share of a pod's time below which a remainder is only rounding.
	leastStep = 1e-4
)

// Steps add up to the difference of [Breakdown.Whole]: the points that matter, the other points, and the time outside all of them.
func (b Breakdown) Steps() (steps []Step) {
	var moved float64
	for _, s := range b.Shares {
		moved += math.Abs(s.Added.Center)
	}
	others := b.Sum.added
	for _, s := range b.Shares {
		if math.Abs(s.Added.Center) > leastOwnStep*moved {
			steps = append(steps, Step{b.label(s.Point), s.Added})
			others = stats.Differences(s.added, others)
		}
	}
	remainders := []Step{
		{"Other points", b.comparison.mean(others)},
		{"Outside the points", b.comparison.mean(stats.Differences(b.Sum.added, b.Whole.added))},
	}
	for _, s := range remainders {
		if math.Abs(s.Added.Center) > leastStep*b.Whole.Arm.Center {
			steps = append(steps, s)
		}
	}
	return steps
}

// earlyWork lists the points whose work an SDK guest does for all nodes at once, during the point before.
var earlyWork = []struct{ of, during point.Point }{{point.Filter, point.PreFilter}, {point.Score, point.PreScore}}

// label names an extension point, and any work of a later one that the arm's guest does there.
func (b Breakdown) label(name string) string {
	for _, work := range earlyWork {
		doesIt := func(g results.Guest) bool {
			return g.Interface == results.SDKInterface && slices.Contains(g.ExtensionPoints, work.of.String())
		}
		if name == work.during.String() && slices.ContainsFunc(b.comparison.Guests(b.Arm), doesIt) {
			return fmt.Sprintf("%s, with the guest's %s", name, work.of)
		}
	}
	return name
}

// Sentence says which step costs most.
func (b Breakdown) Sentence() string {
	name := b.comparison.Names.Name(b.Arm)
	costliest := b.Costliest()
	switch {
	case b.Reference == "":
		return fmt.Sprintf("With %s, most time goes to %s.", name, b.label(costliest.Point))
	case !b.Sum.Added.Bounded():
		return fmt.Sprintf("There are too few rounds to tell %s from %s at any point.", name, b.Reference)
	// A small sure difference must not be named while a larger one is merely noisy.
	case costliest.Added.Lo <= 0:
		return fmt.Sprintf("With %s, no point clearly adds most.", name)
	}
	text := fmt.Sprintf("With %s, most is added at %s.", name, b.label(costliest.Point))
	saved := b.Most(func(s Share) float64 { return -s.Added.Center })
	if saved.Added.Hi < 0 && b.offsets(saved) {
		text += fmt.Sprintf(" The %s less at %s is work that has moved.", human.Nanoseconds.Format(-saved.Added.Center), saved.Point)
	}
	return text
}
