package ci

import (
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/ci/internal/growth"
	"github.com/schedbench/schedbench/perf/results"
)

// Growth is a function that costs more in the head's profile than in the base's.
type Growth struct {
	// Name is that of the arm's benchmark.
	Name    results.Name        `json:"name"`
	Profile results.ProfileKind `json:"profile"`
	// Function includes what it calls of Go's standard library. Caller may be empty.
	Function string `json:"function"`
	Caller   string `json:"caller,omitempty"`
	// Base and Head are per pod: bytes in a profile of allocations, and else
	// nanoseconds. A guest is slower while it is profiled.
	Base float64 `json:"base"`
	Head float64 `json:"head"`
}

// String describes the growth in a line.
func (g Growth) String() string {
	function, cost := g.Function, func(v float64) string { return time.Duration(v).Round(10 * time.Nanosecond).String() }
	if function == "runtime._ExternalCode" { // Go's profiler has no other name for it.
		function = "the guest's code"
	} else if g.Caller != "" {
		function += ", called by " + g.Caller
	}
	if g.Profile == results.AllocsProfile {
		cost = func(v float64) string { return scaled(v, results.UnitBytes) + "B" }
	}
	return fmt.Sprintf("%s: from %s to %s a pod in the %s profile of %s", function, cost(g.Base), cost(g.Head), g.Profile, g.Name)
}

func (v *Verdict) grownLines() (lines []string) {
	for _, g := range v.Grown {
		lines = append(lines, g.String())
	}
	return lines
}

// grownFunctions is how many functions of one profile a verdict names.
const grownFunctions = 3

// leastGrowth is the share of a profile by which a function must grow to stand
// out from noise. A CPU profile rests on some tens of ticks.
var leastGrowth = map[results.ProfileKind]float64{results.CPUProfile: 0.2, results.AllocsProfile: 0.02, results.GuestProfile: 0.03}

// profilesOf lists the kinds of profile that can explain a unit.
func profilesOf(unit string) []results.ProfileKind {
	switch unit {
	case results.UnitBytes, results.UnitAllocs, results.UnitBytesPerPod, results.UnitAllocsPerPod:
		return []results.ProfileKind{results.AllocsProfile}
	case results.UnitGuestBytes, results.UnitGuestBytesPerPod, results.UnitGuestGrowth:
		return []results.ProfileKind{results.GuestProfile}
	}
	return []results.ProfileKind{results.GuestProfile, results.CPUProfile}
}

// explain adds the functions that grew in the arms that regressed, as far as both results have their profiles.
func (v *Verdict) explain(base, head *results.Result) {
	type profile struct {
		arm  results.Name
		kind results.ProfileKind
	}
	var done []profile
	for _, r := range v.Rows {
		for _, kind := range profilesOf(r.Unit) {
			p := profile{r.Name.Without("point"), kind}
			if !r.Judged || r.Status != Regressed || slices.Contains(done, p) {
				continue
			}
			done = append(done, p)
			before, after := v.costs(base, p.arm, kind), v.costs(head, p.arm, kind)
			if before == nil || after == nil {
				continue
			}
			sites := growth.Grown(before, after, leastGrowth[kind])
			for _, site := range sites[:min(len(sites), grownFunctions)] {
				v.Grown = append(v.Grown, Growth{p.arm, kind, site.Function, site.Caller, before[site], after[site]})
			}
		}
	}
}

// costs reads an arm's profile, or returns nil if there is none to read.
func (v *Verdict) costs(r *results.Result, arm results.Name, kind results.ProfileKind) growth.Costs {
	for _, f := range r.Folders {
		for _, ref := range f.Run.Profiles {
			if ref.Kind != kind || ref.Comparison != comparisonID(arm) || ref.Arm != arm.Get("arm") {
				continue
			}
			costs, err := growth.Read(f, ref)
			if err != nil {
				v.Warnings = append(v.Warnings, "a profile cannot be read: "+err.Error())
			}
			return costs
		}
	}
	return nil
}
