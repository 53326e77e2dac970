package cluster

import (
	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/profiling"
)

// allocsProfileRate is the mean number of bytes between recorded allocations.
// The runtime's 512 KiB would miss a plugin's share.
const allocsProfileRate = 16 << 10

// profiler takes an arm's CPU and allocation profiles, in one or more stretches.
type profiler struct {
	cpu, allocs         []*profile.Profile
	stopCPU, stopAllocs profiling.Stop
}

func (p *profiler) start() (err error) {
	// The allocation profile is costly to start and stop, so the CPU profile lies within it.
	if p.stopAllocs, err = profiling.StartAllocs(); err == nil {
		p.stopCPU, err = profiling.StartCPU()
	}
	return err
}

func (p *profiler) stop() error {
	cpu, err := p.stopCPU()
	if err != nil {
		return err
	}
	allocs, err := p.stopAllocs()
	p.cpu = append(p.cpu, cpu)
	p.allocs = append(p.allocs, allocs)
	return err
}

// encode merges the stretches, in which that many pods were bound.
func (p *profiler) encode(arm string, pods int) ([]job.ProfileData, error) {
	cpu, err := profiling.Encode(p.cpu...)
	if err != nil {
		return nil, err
	}
	allocs, err := profiling.Encode(p.allocs...)
	return []job.ProfileData{
		{Arm: arm, Kind: results.CPUProfile, Pods: pods, Data: cpu},
		{Arm: arm, Kind: results.AllocsProfile, Pods: pods, Data: allocs},
	}, err
}
