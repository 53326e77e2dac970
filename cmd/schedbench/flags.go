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
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/plugin"
	"github.com/schedbench/schedbench/workloads"
)

// guestsValue collects --guest flags.
type guestsValue struct{ guests *[]perf.Guest }

func (guestsValue) String() string { return "" }
func (guestsValue) Type() string   { return "ARM=FILE" }

func (v guestsValue) Set(text string) error {
	arm, file, ok := strings.Cut(text, "=")
	if !ok {
		return fmt.Errorf("it needs the name of an arm, as in wasm=%s", text)
	}
	*v.guests = append(*v.guests, perf.Guest{Arm: arm, File: file})
	return nil
}

// addArmFlags adds the flags that say what is compared, which run and verify share.
func addArmFlags(cmd *cobra.Command, o *perf.Options) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringSliceVar(&o.Plugins, "plugin", nil, "`NAME` of a built-in or in-tree plugin, or of your own; A+B turns on both (repeatable)")
	flags.StringArrayVar(&o.Workloads, "workload", nil, "built-in `NAME`, or FILE[:CASE/WORKLOAD] of scheduler_perf (repeatable)")
	flags.StringSliceVar(&o.Arms, "arm", nil, "`NAME` of an arm: native, wasm, extender or none (repeatable)")
	flags.IntSliceVar(&o.Nodes, "nodes", nil, "number `N` of nodes (repeatable)")
	flags.Var(guestsValue{&o.Guests}, "guest", "your guest as an arm; wasm=FILE replaces the built-in one (repeatable)")
	flags.StringVar(&o.GuestConfig, "guest-config", "", "configuration `TEXT` for the guests, and for the native NodeNumber")
	flags.StringSliceVar(&o.ExtensionPoints, "extension-points", nil, "run guests only at these `POINTS`, such as PreScore,Score")
	flags.DurationVar(&o.StallTimeout, "stall-timeout", 0, "end a worker that makes no progress for this `TIME` (default 45s; 90s in the cluster tier)")
	complete(cmd, "plugin", cobra.ShellCompDirectiveNoFileComp, guests.Names()...)
	complete(cmd, "workload", cobra.ShellCompDirectiveDefault, builtInNames(".")...)
	complete(cmd, "arm", cobra.ShellCompDirectiveNoFileComp, "native", "wasm", "extender", "none")
	complete(cmd, "extension-points", cobra.ShellCompDirectiveNoFileComp, plugin.ExtensionPoints()...)
}

func complete(cmd *cobra.Command, flag string, directive cobra.ShellCompDirective, values ...string) {
	// It fails only for a flag that does not exist.
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, directive)))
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

// refuseZero catches a 0 that was typed, which in perf.Options would mean the default.
func refuseZero(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := cmd.Flag(name); flag.Changed && flag.Value.String() == flag.DefValue {
			return fmt.Errorf("--%s is 0; give more, or leave the flag out", name)
		}
	}
	return nil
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
