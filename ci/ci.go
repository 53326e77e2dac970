// Package ci has the commands that guard a repository against regressions: gate and bisect.
// It imports nothing of Kubernetes, and measures by starting programs that do.
package ci

import (
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// Commands returns gate and bisect, for schedbench's command line.
// addedPlugins names the compiled plugins that the running program has added to schedbench.
func Commands(addedPlugins ...string) []*cobra.Command {
	return []*cobra.Command{newGateCommand(addedPlugins), newBisectCommand(addedPlugins)}
}

// addBuildFlags adds the two ways to build a user's repository.
func addBuildFlags(f *pflag.FlagSet, pkg, command *string) {
	f.SortFlags = false
	f.StringVar(pkg, "package", "", "build this Go package `PKG`: a guest, or a program that calls app.Main or perf.Init")
	f.StringVar(command, "build-command", "", "build with this shell command `CMD`, which writes the guest to $OUT")
}
