package commandline

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/workloads"
)

// completeOptions offers values for those options that a command has.
func completeOptions(cmd *cobra.Command, addedPlugins []string) {
	const noFiles, files = cobra.ShellCompDirectiveNoFileComp, cobra.ShellCompDirectiveDefault
	cli.Complete(cmd, "suite", files, builtInNames("suites")...)
	cli.Complete(cmd, "tier", noFiles, results.TierNames()...)
	cli.Complete(cmd, "cores", noFiles, "1", results.AllCores.String())
	cli.Complete(cmd, "plugin", noFiles, slices.Concat(addedPlugins, builtin.Names())...)
	cli.Complete(cmd, "workload", files, builtInNames(".")...)
	cli.Complete(cmd, "arm", noFiles, append(builtin.Arms("NodeNumber"), results.ArmNative, results.ArmControl, results.ArmExtender, results.ArmNone)...)
	cli.Complete(cmd, "extension-points", noFiles, point.Benchmarked()...)
}

// builtInNames lists the built-in workloads or suites in a folder of package workloads.
func builtInNames(dir string) []string {
	names, _ := fs.Glob(workloads.Files, path.Join(dir, "*.yaml")) // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

func explainFlagError(cmd *cobra.Command, err error) error {
	if unknown, ok := errors.AsType[*pflag.NotExistError](err); ok {
		var names []string
		cmd.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, f.Name) })
		if near := yamlfile.Nearest(unknown.GetSpecifiedName(), names); near != "" {
			return fmt.Errorf("%w; did you mean --%s?", err, near)
		}
	}
	return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
}
