package harness

import (
	"context"
	"fmt"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/runner"
	"github.com/schedbench/schedbench/plugin"
)

// Inspect is [plugin.Inspect] in a worker process, so that a guest that hangs
// while it starts cannot take the caller with it. location is a path or a URL,
// and config is the guest's configuration. portOf, unless it is empty, names
// an added plugin, whose default arguments then fill in what config leaves out.
func Inspect(ctx context.Context, location, portOf, config string) (*plugin.Info, error) {
	if catalog == nil {
		return nil, errNoInit
	}
	if portOf != "" {
		if !catalog.IsAdded(portOf) {
			return nil, fmt.Errorf("--plugin: %s is no plugin that this program has added; %s", portOf, plan.HowToAddNative)
		}
		var err error
		if config, err = arm.GuestConfig(portOf, config); err != nil {
			return nil, fmt.Errorf("--guest-config: %w", err)
		}
	}
	var infos []*plugin.Info
	err := withRunner(ctx, nil, request.Request{}, func(r *runner.Runner) (err error) {
		r.CacheDir = "" // The compile time to show is the cold one.
		infos, err = r.Inspect(ctx, []arm.Spec{{Parts: []arm.Part{{Kind: arm.Wasm, Guest: &arm.Guest{File: location, Args: plugin.Args{GuestConfig: config}}}}}})
		return err
	})
	if err != nil {
		return nil, err
	}
	return infos[0], nil
}
