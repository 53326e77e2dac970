package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/plugin"
)

// Inspect has a worker start the guests of specs, and returns what it saw of each.
func (r *Runner) Inspect(ctx context.Context, specs []arm.Spec) ([]*plugin.Info, error) {
	result, err := r.run(ctx, job.Job{Kind: job.Inspect, Arms: specs}, "", untimedStall)
	if err != nil {
		return nil, err
	}
	return result.Guests, nil
}

// LoadGuests builds the plan's built-in guests, has a worker start every guest,
// and describes them. An error means that one cannot be used.
func (r *Runner) LoadGuests(ctx context.Context) ([]results.Guest, error) {
	for _, other := range r.Plan.OtherGuests {
		guest := &arm.Guest{File: other.Args.GuestURL, Args: other.Args}
		infos, err := r.Inspect(ctx, []arm.Spec{{Parts: []arm.Part{{Plugin: other.Name, Kind: arm.Wasm, Guest: guest}}}})
		if err == nil && len(infos[0].Problems) > 0 {
			err = errors.New(strings.Join(infos[0].Problems, "; "))
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the guest %s, at %s, cannot be loaded: %w", other.ConfigFile, other.Name, other.Args.GuestURL, err)
		}
	}
	specs := r.Plan.Guests()
	if len(specs) == 0 {
		return nil, nil
	}
	r.Progress.Status("preparing the guests")
	for _, spec := range specs {
		if part := spec.Parts[0]; part.Guest.BuiltIn {
			var err error
			if part.Guest.File, err = guests.ArmPath(ctx, part.Plugin, spec.Name); err != nil {
				return nil, err
			}
		}
	}
	infos, err := r.Inspect(ctx, specs)
	if err != nil {
		return nil, err
	}
	described := make([]results.Guest, len(specs))
	for i, spec := range specs {
		part, info := spec.Parts[0], infos[i]
		if len(info.Problems) > 0 {
			return nil, fmt.Errorf("%s cannot be loaded:\n  %s", part.Guest.File, strings.Join(info.Problems, "\n  "))
		}
		part.Guest.Info = info
		described[i] = results.Guest{
			Plugin: part.Plugin, Arm: spec.Name, SHA256: info.SHA256, Bytes: info.Size, BuiltWith: info.BuiltWith,
			Interface: info.Interface, Config: part.Guest.Args.GuestConfig, ExtensionPoints: info.ExtensionPoints,
		}
		described[i].Warnings = info.Warnings()
		for _, warning := range described[i].Warnings {
			r.Progress.Note("note: %s, arm %s: %s", part.Plugin, spec.Name, warning)
		}
		if len(part.Guest.Given) > 0 {
			described[i].Args = part.Guest.Given
		}
		if !part.Guest.BuiltIn {
			described[i].File = part.Guest.File
		}
	}
	return described, nil
}

// KeepConfigs stores the scheduler configuration of each arm on each workload.
// An extender's is left out, since its address changes with every sample.
func (r *Runner) KeepConfigs(ctx context.Context, s *store.Store) error {
	j := job.Job{Kind: job.Configure}
	var kept [][3]string
	for _, c := range r.Plan.Comparisons {
		for _, spec := range c.Specs {
			if name := [3]string{c.Plugin, c.Workload, spec.Name}; !spec.Has(arm.Extender) && !slices.Contains(kept, name) {
				kept, j.Comparisons, j.Arms = append(kept, name), append(j.Comparisons, c.Comparison), append(j.Arms, spec)
			}
		}
	}
	result, err := r.run(ctx, j, "", untimedStall)
	for i, name := range kept {
		if err == nil {
			err = s.AddSchedulerConfig(name[0], name[1], name[2], result.Configs[i])
		}
	}
	return err
}
