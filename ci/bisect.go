package ci

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/ci/internal/bisect"
	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
)

// The formats of a finding.
const (
	textFormat = "text"
	jsonFormat = "json"
)

func newBisectCommand(addedPlugins []string) *cobra.Command {
	b := bisect.Bisect{AddedPlugins: addedPlugins}
	var format string
	cmd := &cobra.Command{
		Use:   "bisect GOOD BAD {--package PKG | --build-command CMD}",
		Short: "Find the commit that made a guest slower",
		Long: `Bisect confirms that the commit BAD is slower than the earlier GOOD, and finds
the commit between them that made it so. If GOOD is on another branch, it starts
at their merge base. It skips commits that do not build, confirms its answer
against the parent, and shows the functions that grew.
It builds in a temporary folder, and leaves the work tree and .git alone.

Exit codes: 0 a commit was found; 1 a measurement failed; 2 wrong usage, or an end
does not build; 3 the ends do not differ, or the answer is a range of commits.`,
		Example: `  schedbench bisect v1.2.0 main --package ./guest
  schedbench bisect main~20 main --package ./guest --workload realistic --format json`,
		Args: cli.Arguments(2, 2, "bisect needs two commits: GOOD, from before the slowdown, and BAD"),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if format != textFormat && format != jsonFormat {
				return fmt.Errorf("bisect has no format %q; use text or json", format)
			}
			b.Good = args[0]
			b.Bad = args[1]
			b.Progress = cmd.ErrOrStderr()
			if b.Schedbench, err = os.Executable(); err != nil {
				return err
			}
			found, err := b.Run(cmd.Context())
			if err != nil {
				return err
			}
			write := found.Page().WriteText
			if format == jsonFormat {
				write = found.WriteJSON
			}
			if err := write(cmd.OutOrStdout()); err != nil {
				return err
			}
			if code := found.ExitCode(); code != exit.OK {
				return exit.With(code, errors.New("no one commit was found"))
			}
			return nil
		},
	}
	f := cmd.Flags()
	addBuildFlags(f, &b.Package, &b.BuildCommand)
	f.StringVar(&b.Policy, "policy", "", "policy `FILE` by which the ends are judged (default ci/gate.yaml, if there is one)")
	f.StringVar(&format, "format", textFormat, "output `FORMAT`: text or json")
	option.AddFlags(cmd.Flags(), &b.Measure, option.Gate)
	f.Lookup("time-limit").Usage = "`TIME` for the whole search (default none)"
	f.Lookup("rounds").Usage = "number `N` of rounds in each measurement (default 4 for a candidate, and 6 for the ends and the answer)"
	f.Lookup("out").Usage = "keep the results of the two commits around the answer in this new folder `DIR`"
	// Bisect verifies nothing, and takes these only so that a gate's command line works.
	f.Lookup("no-verify").Hidden = true
	f.Lookup("verify-time").Hidden = true
	cli.Complete(cmd, "format", cobra.ShellCompDirectiveNoFileComp, textFormat, jsonFormat)
	return cmd
}
