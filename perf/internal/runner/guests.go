package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/supervise"
	"github.com/schedbench/schedbench/plugin"
)

// Inspect has a worker start the guests of specs, and returns what it saw of each.
func (r *Runner) Inspect(ctx context.Context, specs []arm.Spec) ([]*plugin.Info, error) {
	result, err := r.run(ctx, job.Job{Kind: job.Inspect, Arms: specs}, "", supervise.Limits{})
	if err != nil {
		return nil, err
	}
	return result.Guests, nil
}

// LoadGuests builds the plan's built-in guests, has a worker start every guest,
// and describes them. An error means that one cannot be used.
func (r *Runner) LoadGuests(ctx context.Context) ([]results.Guest, error) {
	for i, other := range r.Plan.OtherGuests {
		guest := &arm.Guest{File: other.Args.GuestURL, Args: other.Args}
		infos, err := r.Inspect(ctx, []arm.Spec{{Parts: []arm.Part{{Plugin: other.Name, Kind: arm.Wasm, Guest: guest}}}})
		if err == nil {
			err = refusal(infos[0])
		}
		if err != nil {
			return nil, fmt.Errorf("%s: the guest %s, at %s, cannot be loaded: %w", other.ConfigFile, other.Name, redact.URL(other.Args.GuestURL), err)
		}
		r.Plan.OtherGuests[i].Traits = arm.TraitsOfGuest(infos[0])
	}
	specs := r.Plan.Guests()
	if len(specs) == 0 {
		return nil, nil
	}
	r.Progress.Status("preparing the guests")
	for _, spec := range specs {
		if part := spec.Parts[0]; part.Guest.BuiltIn {
			var err error
			if part.Guest.File, err = builtin.File(ctx, part.Plugin, spec.Name); err != nil {
				return nil, err
			}
		}
	}
	starting, unchecked := withFirstConfigs(specs, r.Plan.GuestConfigs)
	infos, err := r.Inspect(ctx, starting)
	if err != nil {
		return nil, err
	}
	described := make([]results.Guest, len(specs))
	for i, spec := range specs {
		part := spec.Parts[0]
		info := infos[i]
		if len(info.Problems) > 0 {
			return nil, fmt.Errorf("%s cannot be loaded:\n  %s", redact.URL(part.Guest.File), strings.Join(info.Problems, "\n  "))
		}
		if len(info.UnlistedWatches) > 0 {
			needed := slices.Concat(part.Guest.Args.Watch, info.UnlistedWatches)
			return nil, fmt.Errorf("%s reads resources that its argument watch does not name; to allow that, give --guest-arg watch=%s",
				redact.URL(part.Guest.File), strings.Join(needed, ","))
		}
		part.Guest.Info = info
		described[i] = results.Guest{
			Plugin: part.Plugin, Arm: spec.Name, SHA256: info.SHA256, Bytes: info.Size, BuiltWith: info.BuiltWith,
			Interface: info.Interface, Config: redact.URLs(part.Guest.Args.GuestConfig), ExtensionPoints: info.ExtensionPoints,
		}
		described[i].Warnings = info.Warnings()
		for _, warning := range described[i].Warnings {
			r.Progress.Note("note: %s, arm %s: %s", part.Plugin, spec.Name, warning)
		}
		if len(part.Guest.Given) > 0 {
			described[i].Args = map[string]string{}
		}
		for key, value := range part.Guest.Given {
			described[i].Args[key] = redact.URLs(value)
		}
		if part.Guest.BuiltIn {
			described[i].LessWork = builtin.LessWork(part.Plugin, spec.Name)
		} else {
			described[i].File = redact.URL(part.Guest.File)
		}
	}
	return described, r.checkCovered(ctx, specs, unchecked)
}

// refusal returns why a scheduler would refuse a guest with the arguments that it was inspected with, or nil.
func refusal(info *plugin.Info) error {
	switch {
	case len(info.UnlistedWatches) > 0:
		return errors.New("its argument watch lacks " + strings.Join(info.UnlistedWatches, ","))
	case len(info.Problems) > 0:
		return errors.New(strings.Join(info.Problems, "; "))
	}
	return nil
}

// withFirstConfigs gives each of the user's guests the first of its configurations, since it
// may be unable to start without one. It returns the guests, and their other configurations.
func withFirstConfigs(specs []arm.Spec, configs []plan.GuestConfig) (starting []arm.Spec, rest []plan.GuestConfig) {
	for _, spec := range specs {
		own := slices.DeleteFunc(slices.Clone(configs), func(c plan.GuestConfig) bool { return !c.IsFor(spec) })
		if len(own) > 0 && !spec.Parts[0].Guest.BuiltIn {
			spec = own[0].ApplyTo(spec)
			own = own[1:]
		}
		starting = append(starting, spec)
		rest = append(rest, own...)
	}
	return starting, rest
}

// checkCovered returns an error if a guest refuses the arguments that a scheduler configuration gives its compiled plugin.
func (r *Runner) checkCovered(ctx context.Context, specs []arm.Spec, configs []plan.GuestConfig) error {
	for _, given := range configs {
		i := slices.IndexFunc(specs, given.IsFor)
		infos, err := r.Inspect(ctx, []arm.Spec{given.ApplyTo(specs[i])})
		if err != nil {
			return err
		}
		why := refusal(infos[0])
		if why == nil {
			continue
		}
		guest := "guest"
		if specs[i].Parts[0].Guest.BuiltIn {
			guest = "built-in guest"
		}
		return fmt.Errorf("%s: the %s %s of %s does not cover the profile's arguments: %w\n"+
			"Name the other arms with --arm, give a guest that covers them as --guest %[3]s=FILE, or take them out of a copy of the file",
			cmp.Or(given.ConfigFile, "the scheduler configuration"), guest, given.Arm, given.Plugin, why)
	}
	return nil
}

// KeepConfigs stores the scheduler configuration of each arm on each workload.
// An extender's is left out, since its address changes with every sample.
func (r *Runner) KeepConfigs(ctx context.Context, s *store.Store) error {
	j := job.Job{Kind: job.Configure}
	var kept [][3]string
	for _, c := range r.Plan.Comparisons {
		for _, spec := range c.Specs {
			if name := [3]string{c.Plugin, c.Workload, spec.Name}; !spec.Has(arm.Extender) && !slices.Contains(kept, name) {
				kept = append(kept, name)
				j.Comparisons = append(j.Comparisons, c.Comparison)
				j.Arms = append(j.Arms, spec)
			}
		}
	}
	result, err := r.run(ctx, j, "", supervise.Limits{})
	for i, name := range kept {
		if err == nil {
			err = s.AddSchedulerConfig(name[0], name[1], name[2], result.Configs[i])
		}
	}
	return err
}
