package stacks

import (
	"runtime"
	"slices"
	"sync"

	"github.com/schedbench/schedbench/internal/results"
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

// Load reads the profiles of a comparison's arms. The folder may be nil.
func Load(folder *results.Folder, comparison results.Key, arms []string) Set {
	if folder == nil {
		return nil
	}
	var set Set
	for _, arm := range arms {
		for _, ref := range folder.Run.Profiles {
			if ref.Comparison == comparison.ID() && ref.Arm == arm {
				set = append(set, &File{Profile: ref})
			}
		}
	}
	tier := comparison.Tier.Info()
	var reading sync.WaitGroup
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	for _, f := range set {
		slots <- struct{}{}
		reading.Go(func() {
			defer func() { <-slots }()
			f.read(folder, tier)
		})
	}
	reading.Wait()
	if tier.PluginOnly {
		dropSharedCallers(set.Of(results.CPUProfile).readable())
		dropSharedCallers(set.Of(results.AllocsProfile).readable())
	}
	return set
}

func (f *File) read(folder *results.Folder, tier results.TierInfo) {
	f.Own, f.Err = Read(folder, f.Profile)
	switch {
	case f.Err != nil:
	case f.Kind == results.GuestProfile:
		f.Own.toShares()
	case tier.APIServer:
		f.Process = f.Own
		f.Own = f.Process.scheduler()
	}
}

func (s Set) readable() (profiles []*Profile) {
	for _, f := range s {
		if f.Err == nil {
			profiles = append(profiles, f.Own)
		}
	}
	return profiles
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
