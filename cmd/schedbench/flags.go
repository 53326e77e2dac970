package main

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/workloads"
)

// addOptionFlags adds the flags of a command's options, and their completions.
func addOptionFlags(cmd *cobra.Command, o *perf.Options, command option.Use) {
	option.AddFlags(cmd.Flags(), o, command)
	const noFiles, files = cobra.ShellCompDirectiveNoFileComp, cobra.ShellCompDirectiveDefault
	complete(cmd, "suite", files, builtInNames("suites")...)
	complete(cmd, "tier", noFiles, results.TierNames()...)
	complete(cmd, "cores", noFiles, "1", results.AllCores.String())
	complete(cmd, "plugin", noFiles, guests.Names()...)
	complete(cmd, "workload", files, builtInNames(".")...)
	complete(cmd, "arm", noFiles, append(guests.Arms("NodeNumber"), results.ArmNative, results.ArmControl, results.ArmExtender, results.ArmNone)...)
	complete(cmd, "extension-points", noFiles, point.Benchmarked()...)
}

// complete offers values for a flag, if the command has it.
func complete(cmd *cobra.Command, flag string, directive cobra.ShellCompDirective, values ...string) {
	if cmd.Flag(flag) != nil {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, directive)))
	}
}

// builtInNames lists the built-in workloads or suites in a folder of package workloads.
func builtInNames(dir string) []string {
	names, _ := fs.Glob(workloads.Files, path.Join(dir, "*.yaml")) // The pattern is valid.
	for i, name := range names {
		names[i] = strings.TrimSuffix(path.Base(name), ".yaml")
	}
	return names
}

// onlyFlags refuses arguments, of which the likeliest is a guest.
func onlyFlags(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case strings.HasSuffix(args[0], ".wasm"):
		return fmt.Errorf("a guest is given with flags, as in: %s --plugin Mine --guest wasm=%s", cmd.CommandPath(), args[0])
	}
	return fmt.Errorf("%s takes only flags, not %q; see `%s --help`", cmd.Name(), args[0], cmd.CommandPath())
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

// refuseEmpty keeps an unset variable in a CI script from turning one of the flags off in silence.
func refuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if f := cmd.Flag(name); f != nil && f.Changed && f.Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave the flag out", name)
		}
	}
	return nil
}

// addBuildFlags adds the two ways to build a user's repository.
func addBuildFlags(f *pflag.FlagSet, pkg, command *string) {
	f.SortFlags = false
	f.StringVar(pkg, "package", "", "build this Go package `PKG`: a guest, or a program that calls perf.Init")
	f.StringVar(command, "build-command", "", "build with this shell command `CMD`, which writes the guest to $OUT")
}
