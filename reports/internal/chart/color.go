// Package chart draws the report's charts with gonum/plot: [Panels] for the answer, [Rows],
// which lays values along one axis, and [Lines]. A history has a [Timeline] for each series.
//
// Charts are as wide as a phone, and scale up. Their colours are CSS classes,
// defined by [CSS], so that one drawing serves light, dark and print.
// Package figure calls it.
package chart

import (
	"cmp"
	_ "embed"
	"image/color"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// CSS defines the colors and the look of a chart.
//
//go:embed chart.css
var CSS string

// Color is the CSS class that gives a shape its colour.
type Color string

// RGBA makes a Color a [color.Color], which gonum/plot passes on untouched.
func (Color) RGBA() (r, g, b, a uint32) { return color.Black.RGBA() }

const (
	textColor  Color = "color-text"
	mutedColor Color = "color-muted"
	gridColor  Color = "color-grid"
	paperColor Color = "color-paper"
)

// faint is for marks that lie behind others.
func (c Color) faint() Color { return c + " faint" }

// soft is for single samples.
func (c Color) soft() Color { return c + " soft" }

var (
	builtInColors = map[string]Color{
		"":                  "color-native",
		results.ArmNative:   "color-native",
		results.ArmWasm:     "color-wasm",
		results.ArmExtender: "color-extender",
		results.ArmControl:  "color-control",
		results.ArmNone:     "color-none",
	}
	// The palette has only eight colours, so users' arms get these in a report that lacks the built-in arm.
	sharedColors = map[string]Color{results.ArmRust: "color-1", results.ArmPlain: "color-2"}
	userColors   = []Color{"color-1", "color-2", "color-3", "color-4"}
)

// Palette gives each arm of a report its color. Built-in arms have the same in every report.
type Palette struct {
	userArms []string
	free     []Color
}

// NewPalette makes a palette for the given arms, which may repeat.
func NewPalette(arms []string) Palette {
	user := slices.DeleteFunc(slices.Clone(arms), func(arm string) bool { return builtInColors[arm] != "" || sharedColors[arm] != "" })
	slices.Sort(user)
	free := slices.DeleteFunc(slices.Clone(userColors), func(color Color) bool {
		return slices.ContainsFunc(arms, func(arm string) bool { return sharedColors[arm] == color })
	})
	return Palette{slices.Compact(user), free}
}

// Color returns an arm's color.
func (p Palette) Color(arm string) Color {
	if color := cmp.Or(builtInColors[arm], sharedColors[arm]); color != "" {
		return color
	}
	i, _ := slices.BinarySearch(p.userArms, arm)
	return p.free[i%len(p.free)]
}
