package command

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/guesturl"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/perf/internal/harness"
	"github.com/schedbench/schedbench/plugin"
)

func newInspectCommand() *cobra.Command {
	var portOf, config string
	cmd := &cobra.Command{
		Use:   "inspect FILE.wasm|URL",
		Short: "Show what a guest implements, and anything that stops it loading",
		Long: `Inspect compiles and starts a guest, and shows its compiler, interface,
extension points, watches, imports, size, hash and start-up cost, and warns of
exports that cost the scheduler more than they seem to. It exits 2 if the guest
cannot be loaded. A URL is downloaded as the scheduler would download it.`,
		Example:           "  schedbench inspect mine.wasm\n  schedbench inspect https://example.com/mine.wasm",
		Args:              cli.Arguments(1, 1, "inspect takes one guest, as in: schedbench inspect mine.wasm"),
		ValidArgsFunction: cobra.FixedCompletions([]string{"wasm"}, cobra.ShellCompDirectiveFilterFileExt),
		RunE: func(cmd *cobra.Command, args []string) error {
			location := args[0]
			info, err := harness.Inspect(cmd.Context(), location, portOf, config)
			if err != nil {
				return err
			}
			if err := writeInfo(cmd.OutOrStdout(), location, info); err != nil {
				return err
			}
			if len(info.Problems) > 0 {
				return fmt.Errorf("%s cannot be loaded; mend the problems above", redact.URL(location))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&config, "guest-config", "", "configuration `TEXT` to start the guest with")
	cmd.Flags().StringVar(&portOf, "plugin", "", "start the guest with the default arguments of your compiled plugin of this `NAME`")
	return cmd
}

func writeInfo(w io.Writer, location string, info *plugin.Info) error {
	var facts layout.Facts
	row := func(label string, lines ...string) {
		for _, line := range lines {
			facts = append(facts, layout.Fact{Name: label, Value: line})
			label = ""
		}
	}
	either := func(condition bool, yes, no string) string {
		if condition {
			return yes
		}
		return no
	}
	row("Size", human.Bytes.Format(float64(info.Size)))
	row("SHA-256", info.SHA256)
	if guesturl.IsPlainHTTP(location) {
		row("", "a scheduler loads a guest over plain http only with this as its guestSHA256")
	}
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
		row("Watches", cmp.Or(strings.Join(info.Watches, ", "), "nothing"))
		if len(info.UnlistedWatches) > 0 {
			row("", "it loads only with the argument watch="+strings.Join(info.UnlistedWatches, ","))
		}
		row("Compile", human.Nanoseconds.Format(float64(info.CompileTime))+" without a cache")
		row("Start-up", fmt.Sprintf("%s and %s for each instance", human.Nanoseconds.Format(float64(info.StartupTime)), human.Bytes.Format(float64(info.LinearMemory))))
		row("Warnings", info.Warnings()...)
		row("Problems", "none")
	}
	row("Problems", info.Problems...)
	return layout.Page{Blocks: []layout.Block{facts}}.WriteText(w)
}

// byModule puts the imports, which are "module name", of each module on one line.
func byModule(imports []string) (lines []string) {
	var last string
	for _, full := range slices.Sorted(slices.Values(imports)) {
		module, name, _ := strings.Cut(full, " ")
		if len(lines) == 0 || module != last {
			lines = append(lines, module+":")
			last = module
		}
		lines[len(lines)-1] += " " + name
	}
	return lines
}
