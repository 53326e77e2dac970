package human

import (
	"fmt"
	"regexp"
	"strings"
	"time"
)

var beforeUnit = regexp.MustCompile(`(\d) ((?:[nµm]?s|min|h|[kMG]?B|pods/s)\b)`)

// KeepUnits ties each number to its unit with a no-break space.
func KeepUnits(text string) string { return beforeUnit.ReplaceAllString(text, "$1\u00a0$2") }

// Plural writes a count with its noun, as "1 round" or "5,000 nodes".
func Plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Int(n) + " " + noun
}

// listLimit is how many items [List] spells out.
const listLimit = 4

// List joins the first few items and counts the rest.
func List(items []string) string {
	if len(items) <= listLimit {
		return strings.Join(items, "; ")
	}
	return fmt.Sprintf("%s; and %s more", strings.Join(items[:listLimit-1], "; "), Int(len(items)-listLimit+1))
}

// Names joins the first few of some short names, and counts the rest. [List] is for phrases.
func Names(names []string) string {
	const most = 8
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// And joins some names as a sentence does: "a, b and c".
func And(names []string) string {
	last := len(names) - 1
	if last < 1 {
		return strings.Join(names, "")
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
}

// Wrap breaks text into lines that fit, after a space, slash, plus or dot if it can.
func Wrap(text string, fits func(line string) bool) []string {
	var lines []string
	for rest := []rune(text); len(rest) > 0; {
		end := 1
		for end < len(rest) && fits(strings.TrimRight(string(rest[:end+1]), " ")) {
			end++
		}
		if end < len(rest) {
			end = breakBefore(rest, end)
		}
		lines = append(lines, strings.TrimSpace(string(rest[:end])))
		rest = rest[end:]
	}
	return lines
}

func breakBefore(text []rune, end int) int {
	for _, separators := range []string{" ", "/+."} {
		for i := end; i > end/3; i-- {
			if strings.ContainsRune(separators, text[i-1]) {
				return i
			}
		}
	}
	return end
}

// Time writes a moment in UTC, to the minute.
func Time(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

// Duration writes a time with no more precision than an estimate has, rounded up, as "40 s", "13 min" or "3 h".
func Duration(d time.Duration) string {
	steps := func(size time.Duration) int { return int(max(d-1, 0)/size) + 1 }
	switch {
	case d > 2*time.Hour:
		return Int(steps(time.Hour)) + " h"
	case d > 2*time.Minute:
		return Int(steps(time.Minute)) + " min"
	}
	return Int(5*steps(5*time.Second)) + " s"
}

// Share writes a fraction as a whole percentage. Only none is 0%, and only all is 100%.
func Share(v float64) string {
	switch {
	case v > 0 && v < 0.01:
		return "under 1%"
	case v > 0.99 && v < 1:
		return "over 99%"
	}
	return fmt.Sprintf("%.0f%%", 100*v)
}
