package judge

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/internal/verdict"
)

// grownFunctions is how many functions of one profile a verdict names.
const grownFunctions = 3

// leastGrowth is the share of a profile by which a function must grow to stand
// out from noise. A CPU profile rests on some tens of ticks.
var leastGrowth = map[results.ProfileKind]float64{results.CPUProfile: 0.2, results.AllocsProfile: 0.02, results.GuestProfile: 0.03}

// profileKey names one profile of one arm.
type profileKey struct {
	arm  results.Benchmark
	kind results.ProfileKind
}

// Explain adds the functions that grew in the arms that regressed, as far as both results have their profiles.
func Explain(v *verdict.Verdict, base, head *results.Result) {
	var wanted []profileKey
	for _, r := range v.Rows {
		if !r.Judged || r.Status != verdict.Regressed {
			continue
		}
		for _, kind := range results.ProfilesOf(results.MetricOf(r.Row)) {
			if key := (profileKey{r.Whole(), kind}); !slices.Contains(wanted, key) {
				wanted = append(wanted, key)
			}
		}
	}
	for _, key := range wanted {
		before, baseErr := readProfile(base, key)
		after, headErr := readProfile(head, key)
		if err := cmp.Or(baseErr, headErr); err != nil {
			v.Warnings = append(v.Warnings, "a profile cannot be read: "+err.Error())
		}
		if before == nil || after == nil {
			continue
		}
		grown := stacks.Grown(before, after, leastGrowth[key.kind])
		for _, g := range grown[:min(len(grown), grownFunctions)] {
			v.Grown = append(v.Grown, verdict.Growth{Name: key.arm.Name, Profile: key.kind, Function: g.Function, Caller: g.Caller, Base: g.Base, Head: g.Head})
		}
	}
}

// readProfile returns nil if the result has no such profile.
func readProfile(r *results.Result, key profileKey) (*stacks.Profile, error) {
	for _, f := range r.Folders {
		for _, ref := range f.Run.Profiles {
			if ref.Kind == key.kind && ref.Comparison == key.arm.ID && ref.Arm == key.arm.Arm {
				return stacks.Read(f, ref)
			}
		}
	}
	return nil, nil
}
