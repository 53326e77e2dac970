package harness

import (
	"context"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/runner"
	"github.com/schedbench/schedbench/plugin"
)

// Inspect is [plugin.Inspect] in a worker process, so that a guest that hangs
// while it starts cannot take the caller with it. location is a path or a URL,
// and config is the guest's configuration.
func Inspect(ctx context.Context, location, config string) (*plugin.Info, error) {
	if catalog == nil {
		return nil, errNoInit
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
