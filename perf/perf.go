// Package perf is schedbench as a library: it plans and runs measurements, and
// writes a result folder for the packages results and reports to read.
//
// Samples are taken in worker processes, which are the calling program started
// again. So main, or TestMain, must call [Init] before it does anything else.
// There it can also add compiled plugins of its own. It then calls [Run].
// For the whole command line with plugins of your own, see package cmd/schedbench/app.
package perf

import (
	"context"

	"github.com/spf13/cobra"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/command"
	"github.com/schedbench/schedbench/perf/internal/harness"
)

// Native is a compiled scheduler plugin to measure.
type Native struct {
	// Name is what the plugin's Name method returns.
	Name string
	// Twin, if set, is another plugin with the same logic. This one is then an
	// arm of that, called Name. Otherwise it is the native arm of the plugin Name.
	Twin string
	// New gets the GuestConfig of the [Options] as its arguments, or else those of the scheduler
	// configuration. They are typed and defaulted if their type is in the scheduler's scheme.
	New frameworkruntime.PluginFactory
}

// Init adds compiled plugins to the harness. If this process was started as a
// worker, or by `schedbench gate --package`, Init does that job and does not return.
//
// It panics if a plugin has no factory, or a name that is invalid or taken.
func Init(natives ...Native) {
	var added []arm.Native
	for _, n := range natives {
		added = append(added, arm.Native(n))
	}
	if err := harness.Init(added); err != nil {
		panic("perf.Init: " + err.Error())
	}
}

// Options say what to measure. They have a field for each flag of `schedbench run`, such as
// Plugins for --plugin and TimeLimit for --time-limit, and errors name a field by its flag.
// The zero value runs the default suite into a new folder under results/.
type Options = request.Request

// Guest is a wasm module, in File, as the arm Arm. Where several plugins are measured, Plugin says whose it is.
type Guest = request.Guest

// GuestArg sets the wasm plugin's argument Key to Value, for one Arm or, if that is empty, for all.
// Plugin, beside Arm, keeps it to one plugin's guest.
type GuestArg = request.GuestArg

// ErrFailed is in the chain of an error that came from measuring or verifying,
// and not from the options: a failed sample, arms that disagree, a full disk
// or an interruption.
var ErrFailed = exit.ErrFailed

// Run verifies the arms, measures them, and returns the result folder.
//
// A sample that fails ends its comparison while the others go on; the error is
// then [ErrFailed], as it is when ctx ends. The folder is returned whenever
// there is one, and holds all that was finished.
func Run(ctx context.Context, o Options) (dir string, err error) { return harness.Run(ctx, o) }

// Commands returns verify, import, inspect and list, for schedbench's command line.
func Commands() []*cobra.Command { return command.All() }
