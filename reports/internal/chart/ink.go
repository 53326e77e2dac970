// Package chart draws the report's two kinds of chart with gonum/plot: [Rows],
// which lays values along one axis, and [Lines].
//
// Charts are as wide as a phone, and scale up. Their colours are CSS classes,
// defined by [CSS], so that one drawing serves light, dark and print.
package chart

import (
	_ "embed"
	"image/color"
	"slices"

	"github.com/schedbench/schedbench/perf/results"
)

// CSS defines the inks and the look of a chart.
//
//go:embed chart.css
var CSS string

// Ink is a colour, named by its CSS class.
type Ink string

// RGBA makes an Ink a [color.Color], which gonum/plot passes on untouched.
func (Ink) RGBA() (r, g, b, a uint32) { return color.Black.RGBA() }

const (
	textInk  Ink = "ink-text"
	mutedInk Ink = "ink-muted"
	gridInk  Ink = "ink-grid"
)

// faint is for marks that lie behind others.
func (i Ink) faint() Ink { return i + " faint" }

// soft is for single samples.
func (i Ink) soft() Ink { return i + " soft" }

var (
	builtInInks = map[string]Ink{
		"":                  "ink-native",
		results.ArmNative:   "ink-native",
		results.ArmWasm:     "ink-wasm",
		results.ArmExtender: "ink-extender",
		results.ArmNone:     "ink-none",
	}
	userInks = []Ink{"ink-1", "ink-2", "ink-3", "ink-4"}
)

// Palette gives each arm of a report its ink. Built-in arms have the same in every report.
type Palette struct{ userArms []string }

// NewPalette makes a palette for the given arms, which may repeat.
func NewPalette(arms []string) Palette {
	user := slices.DeleteFunc(slices.Clone(arms), func(arm string) bool { return builtInInks[arm] != "" })
	slices.Sort(user)
	return Palette{slices.Compact(user)}
}

// Ink returns an arm's ink.
func (p Palette) Ink(arm string) Ink {
	if ink, ok := builtInInks[arm]; ok {
		return ink
	}
	i, _ := slices.BinarySearch(p.userArms, arm)
	return userInks[i%len(userInks)]
}
