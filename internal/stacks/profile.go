// Package stacks is the one reader of a result's pprof files. It gives costs per pod.
//
// [Read] reads one profile. [Load] reads all of a comparison's, with and without the stacks of the
// API server. [Profile.Top], [Difference], [Profile.Tree] and [Grown] are the views of them.
package stacks

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Profile is a set of call stacks with their cost per pod.
type Profile struct {
	// Kind is that of the costs: time, bytes for a profile of allocations, or
	// fractions for a guest's that [Load] read, since instrumentation inflates its times.
	Kind human.Kind
	// Samples is how many ticks a CPU profile rests on, and 0 for other profiles.
	Samples int
	stacks  []stack
}

type stack struct {
	// frames are function names, the leaf first.
	frames        []string
	cost, objects float64
	samples       int
}

// Read reads one of a folder's profiles.
func Read(folder *results.Folder, ref results.Profile) (*Profile, error) {
	path, err := folder.Path(ref.File)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing", ref.File)
	} else if err != nil {
		return nil, err
	}
	parsed, err := profile.ParseData(data)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", ref.File, err)
	}
	if ref.Pods <= 0 {
		return nil, fmt.Errorf("%s does not say how many pods %s covers", results.RunFile, ref.File)
	}
	p, err := perPod(parsed, ref)
	if err != nil {
		return nil, fmt.Errorf("%s is not a profile of kind %s: %w", ref.File, ref.Kind, err)
	}
	return p, nil
}

func perPod(parsed *profile.Profile, ref results.Profile) (*Profile, error) {
	index := func(name string) int {
		for i, t := range slices.Backward(parsed.SampleType) {
			if t.Type == name || t.Unit == name {
				return i
			}
		}
		return -1
	}
	p := &Profile{Kind: human.Nanoseconds}
	costType := "nanoseconds"
	if ref.Kind == results.AllocsProfile {
		p.Kind = human.Bytes
		costType = "alloc_space"
	}
	cost := index(costType)
	objects := index("alloc_objects")
	samples := -1
	if ref.Kind == results.CPUProfile {
		samples = index("samples")
	}
	if cost < 0 {
		return nil, fmt.Errorf("it has no values in %s", costType)
	}
	for _, sample := range parsed.Sample {
		value := func(i int) float64 {
			if i < 0 {
				return 0
			}
			return float64(sample.Value[i])
		}
		if value(cost) > 0 {
			p.add(stack{frames(sample), value(cost) / float64(ref.Pods), value(objects) / float64(ref.Pods), int(value(samples))})
		}
	}
	return p, nil
}

// toShares turns the costs into fractions of the whole.
func (p *Profile) toShares() {
	whole := p.Sum().Self
	for i := range p.stacks {
		p.stacks[i].cost /= whole
	}
	p.Kind = human.Fraction
}

func (p *Profile) add(s stack) {
	p.stacks = append(p.stacks, s)
	p.Samples += s.samples
}

// unknownFrame stands for code that has no symbol.
const unknownFrame = "(no symbol)"

func frames(sample *profile.Sample) []string {
	names := make([]string, 0, len(sample.Location))
	for _, location := range sample.Location {
		before := len(names)
		for _, line := range location.Line {
			if line.Function != nil && line.Function.Name != "" {
				names = append(names, line.Function.Name)
			}
		}
		if len(names) == before {
			names = append(names, unknownFrame)
		}
	}
	if len(names) == 0 {
		return []string{unknownFrame}
	}
	// The runtime invents a caller for guest code.
	if names[0] == GuestFrame {
		return names[:1]
	}
	return names
}

// dropSharedCallers removes the harness from profiles that were stored with it:
// the callers, from runtime.main inwards, that all stacks of the main goroutine
// share. No cost is lost, since a function with a cost of its own always stays.
func dropSharedCallers(profiles []*Profile) {
	var shared []string // innermost first
	for _, p := range profiles {
		for _, s := range p.stacks {
			callers := s.frames[1:]
			if s.frames[len(s.frames)-1] != "runtime.main" {
				continue
			}
			if shared == nil {
				shared = callers
			}
			n := 0
			for n < min(len(shared), len(callers)) && shared[len(shared)-1-n] == callers[len(callers)-1-n] {
				n++
			}
			shared = shared[len(shared)-n:]
		}
	}
	if len(shared) == 0 {
		return
	}
	for _, p := range profiles {
		for i, s := range p.stacks {
			// Going by name also catches the stacks that were too deep to be stored whole.
			if at := slices.Index(s.frames, shared[0]); at > 0 {
				p.stacks[i].frames = s.frames[:at]
			}
		}
	}
}

// GuestFrame is where Go's profiler puts the time of compiled guest code.
const GuestFrame = "runtime._ExternalCode"

// schedulerFrames are the starts of the function names that mark a stack as the
// scheduler's. Guest code has no Go stack above it, and without it wasm would
// look cheaper than it is. workqueue.ParallelizeUntil is no mark, since
// scheduler_perf creates its pods through it.
var schedulerFrames = []string{
	"k8s.io/kubernetes/pkg/scheduler.",
	"k8s.io/kubernetes/pkg/scheduler/",
	"github.com/schedbench/schedbench/plugin",
	"github.com/schedbench/schedbench/perf/internal/extender",
	"github.com/tetratelabs/wazero",
	GuestFrame,
}

// scheduler keeps the stacks of the scheduler, its plugins and the extender.
func (p *Profile) scheduler() *Profile {
	kept := &Profile{Kind: p.Kind}
	for _, s := range p.stacks {
		if slices.ContainsFunc(s.frames, isSchedulers) {
			kept.add(s)
		}
	}
	return kept
}

func isSchedulers(function string) bool {
	return slices.ContainsFunc(schedulerFrames, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
}

// SplitName parts a Go function's name into its package's folders and the
// rest, which is what a reader needs. The shapes of type arguments are dropped.
func SplitName(function string) (folders, short string) {
	if function == GuestFrame {
		return "", function + " (guest code)"
	}
	path := function
	if i := strings.IndexAny(function, "[( <"); i >= 0 {
		path = function[:i]
	}
	end := strings.LastIndex(path, "/") + 1
	short = function[end:]
	if from, to := strings.Index(short, "[go.shape."), strings.LastIndex(short, "]"); from >= 0 && to > from {
		short = short[:from] + "[…]" + short[to+1:]
	}
	return function[:end], short
}
