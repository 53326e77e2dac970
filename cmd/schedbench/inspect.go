package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/plugin"
)

func newInspectCommand() *cobra.Command {
	var config string
	cmd := &cobra.Command{
		Use:   "inspect FILE.wasm",
		Short: "Show what a guest implements, and anything that stops it loading",
		Long: `Inspect compiles and starts a guest, and shows its compiler, interface,
extension points, imports, size, hash and start-up cost, and warns of exports
that cost the scheduler more than they seem to. It exits 2 if the guest cannot
be loaded.`,
		Example: "  schedbench inspect mine.wasm",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return errors.New("inspect takes one guest, as in: schedbench inspect mine.wasm")
			}
			return nil
		},
		ValidArgsFunction: cobra.FixedCompletions([]string{"wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			info, err := perf.Inspect(cmd.Context(), args[0], config)
			if err != nil {
				return err
			}
			if err := writeInfo(cmd.OutOrStdout(), info); err != nil {
				return err
			}
			if len(info.Problems) > 0 {
				return fmt.Errorf("%s cannot be loaded; mend the problems above", args[0])
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&config, "guest-config", "", "configuration `TEXT` to start the guest with")
	return cmd
}

func writeInfo(w io.Writer, info *plugin.Info) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	row := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(table, "%s\t%s\n", label, tty.Line(line))
			label = ""
		}
	}
	either := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	row("Size", fmt.Sprintf("%d bytes", info.Size))
	row("SHA-256", info.SHA256)
	if info.Interface != "" {
		row("Built with", cmp.Or(info.BuiltWith, "not recorded in the file"))
		row("Interface", info.Interface)
		row("Extension points", cmp.Or(strings.Join(info.ExtensionPoints, ", "), "none"))
		if len(info.Stubs) > 0 {
			row("Stubs", strings.Join(info.Stubs, ", ")+"; its code there only returns 0")
		}
		row("Function names", either(info.HasNames, "yes", "no, so there is no guest profile; build without stripping"))
		row("Imports", byModule(info.Imports)...)
	}
	if len(info.Problems) == 0 {
		row("Signs pods", either(info.Signs, "yes", "no, which turns opportunistic batching off"))
		row("Compile", info.CompileTime.Round(time.Millisecond).String()+" without a cache")
		row("Start-up", fmt.Sprintf("%s and %.1f MiB for each instance", info.StartupTime.Round(10*time.Microsecond), float64(info.LinearMemory)/(1<<20)))
		row("Warnings", info.Warnings()...)
		row("Problems", "none")
	}
	row("Problems", info.Problems...)
	return table.Flush()
}

// byModule puts the imports, which are "module name", of each module on one line.
func byModule(imports []string) (lines []string) {
	var last string
	for _, full := range slices.Sorted(slices.Values(imports)) {
		module, name, _ := strings.Cut(full, " ")
		if len(lines) == 0 || module != last {
			lines, last = append(lines, module+":"), module
		}
		lines[len(lines)-1] += " " + name
	}
	return lines
}
