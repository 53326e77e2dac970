package stacks

import (
	"runtime"
	"slices"
	"sync"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Kinds are the kinds of profile, in the order in which they are shown.
var Kinds = []results.ProfileKind{results.CPUProfile, results.AllocsProfile, results.GuestProfile}

// File is one profile of one arm.
type File struct {
	results.Profile
	// Own has the scheduler's own stacks. It is nil if Err is set.
	Own *Profile
	// Process has all stacks. It is nil unless the API server shares the profile.
	Process *Profile
	Err     error
}

// Set is a comparison's profiles, in the order of its arms.
type Set []*File

// Load reads the profiles of c, which may be nil.
func Load(c *summary.Comparison) Set {
	if c == nil || c.Folder == nil {
		return nil
	}
	var set Set
	for _, arm := range c.Arms {
		for _, ref := range c.Folder.Run.Profiles {
			if ref.Comparison == c.ID && ref.Arm == arm {
				set = append(set, &File{Profile: ref})
			}
		}
	}
	var reading sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, f := range set {
		slots <- struct{}{}
		reading.Go(func() {
			defer func() { <-slots }()
			f.Own, f.Err = load(c.Folder, f.Profile)
			if f.Err == nil && c.Tier.Info().APIServer && f.Kind != results.GuestProfile {
				f.Own, f.Process = f.Own.scheduler(), f.Own
			}
		})
	}
	reading.Wait()
	if c.Tier.Info().PluginOnly {
		for _, kind := range Kinds {
			var profiles []*Profile
			for _, f := range set.Of(kind) {
				if f.Err == nil && kind != results.GuestProfile {
					profiles = append(profiles, f.Own)
				}
			}
			dropSharedCallers(profiles)
		}
	}
	return set
}

// Of returns the profiles of one kind.
func (s Set) Of(kind results.ProfileKind) Set {
	return slices.DeleteFunc(slices.Clone(s), func(f *File) bool { return f.Kind != kind })
}

// Arm returns the first profile of an arm that could be read, or nil.
func (s Set) Arm(arm string) *File {
	if i := slices.IndexFunc(s, func(f *File) bool { return f.Arm == arm && f.Err == nil }); i >= 0 {
		return s[i]
	}
	return nil
}
