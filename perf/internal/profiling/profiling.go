// Package profiling takes Go profiles of a stretch of a process's life.
package profiling

import (
	"bytes"
	"runtime"
	"runtime/pprof"
	"strings"

	"github.com/google/pprof/profile"
)

// SchedulerAllocsRate is the runtime.MemProfileRate for a whole scheduler: the mean
// number of bytes between recorded allocations. The runtime's 512 KiB would miss a plugin's share.
const SchedulerAllocsRate = 16 << 10

// Stop ends a stretch and returns its profile.
type Stop func() (*profile.Profile, error)

// StartCPU starts a CPU profile. It keeps the runtime's 100 samples a second:
// kernels deliver higher rates only in part, which would shrink every figure.
func StartCPU() (Stop, error) {
	var data bytes.Buffer
	if err := pprof.StartCPUProfile(&data); err != nil {
		return nil, err
	}
	return func() (*profile.Profile, error) {
		pprof.StopCPUProfile()
		return profile.Parse(&data)
	}, nil
}

// StartAllocs starts an allocation profile. runtime.MemProfileRate must be the
// same now as at the stop, because the runtime scales all its records by it.
func StartAllocs() (Stop, error) {
	before, err := allocsSoFar()
	if err != nil {
		return nil, err
	}
	before.Scale(-1)
	return func() (*profile.Profile, error) {
		after, err := allocsSoFar()
		if err != nil {
			return nil, err
		}
		delta, err := profile.Merge([]*profile.Profile{after, before})
		if err != nil {
			return nil, err
		}
		return Keep(delta, func(s *profile.Sample) bool { return !passesThrough(s, self) }), nil
	}, nil
}

// self starts the names of the functions under which profiling itself allocates.
const self = "github.com/schedbench/schedbench/perf/internal/profiling."

var decoy *[64]byte

// PauseAllocs stops the recording of allocations until runtime.MemProfileRate is set again.
func PauseAllocs() {
	runtime.MemProfileRate = 0
	// The runtime records the first allocation after any change of the rate.
	decoy = new([64]byte)
	runtime.KeepAlive(decoy)
}

// IsCollector reports whether a CPU sample is of the garbage collector's
// background work. Its goroutines inherit the labels of whoever first needs them.
func IsCollector(s *profile.Sample) bool { return passesThrough(s, "runtime.gcBgMarkWorker") }

func allocsSoFar() (*profile.Profile, error) {
	// The runtime publishes allocations only when a collection has ended.
	runtime.GC()
	var data bytes.Buffer
	if err := pprof.Lookup("allocs").WriteTo(&data, 0); err != nil {
		return nil, err
	}
	p, err := profile.Parse(&data)
	if err != nil {
		return nil, err
	}
	// The two inuse columns that follow mean nothing as a difference.
	const allocColumns = 2
	p.SampleType = p.SampleType[:allocColumns]
	for _, s := range p.Sample {
		s.Value = s.Value[:allocColumns]
	}
	return p, nil
}

func passesThrough(s *profile.Sample, prefix string) bool {
	for _, location := range s.Location {
		for _, line := range location.Line {
			if strings.HasPrefix(line.Function.Name, prefix) {
				return true
			}
		}
	}
	return false
}

// Keep returns p with only the samples that keep accepts.
func Keep(p *profile.Profile, keep func(*profile.Sample) bool) *profile.Profile {
	var kept []*profile.Sample
	for _, s := range p.Sample {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	p.Sample = kept
	return p.Compact()
}

// Encode merges profiles of one kind into the content of a pprof file.
func Encode(profiles ...*profile.Profile) ([]byte, error) {
	merged, err := profile.Merge(profiles)
	if err != nil {
		return nil, err
	}
	var data bytes.Buffer
	err = merged.Write(&data)
	return data.Bytes(), err
}
