package ci

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/ci/internal/gate"
	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

func newGateCommand(addedPlugins []string) *cobra.Command {
	g := gate.Gate{AddedPlugins: addedPlugins}
	var format verdict.Format
	cmd := &cobra.Command{
		Use:   "gate {BASE HEAD | --against GIT_REF [--package PKG | --build-command CMD]}",
		Short: "Fail if a change made performance worse",
		Long: `Gate fails if HEAD is significantly worse than BASE, by more than a threshold.

BASE and HEAD are result folders or files of Go benchmark output; - is standard
input. If they are two .wasm files, gate measures them first. With --against and
--package or --build-command, it builds your repository twice: the merge base with
that ref, and the work tree. With --against alone, it builds that commit of
schedbench and measures it against this binary. It measures the cycle tier, and
the scheduler tier on one core, on workloads of its choice unless told which.

Exit codes: 0 nothing regressed, or --accept lets it through; 1 a regression, a drift,
a broken budget, a vanished benchmark, other answers or a failed measurement; 2 wrong
usage or unreadable input; 3 the data could not have shown a regression.`,
		Example: `  schedbench gate old.txt new.txt
  schedbench gate old.wasm new.wasm --workload realistic
  schedbench gate --against origin/main --package ./guest --history .schedbench/history
  schedbench gate --against origin/main --format markdown --out results/gate`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := cli.RefuseEmpty(cmd, "package", "build-command", "history", "accept"); err != nil {
				return err
			}
			args = append(args, "", "")
			if args[0] == results.Stdin && args[1] == results.Stdin {
				return errors.New("only one of BASE and HEAD can be standard input; save the other to a file")
			}
			g.Base = args[0]
			g.Head = args[1]
			g.Progress = cmd.ErrOrStderr()
			if g.Schedbench, err = os.Executable(); err != nil {
				return err
			}
			v, err := g.Run(cmd.Context())
			if err != nil {
				return err
			}
			if err := v.Write(cmd.OutOrStdout(), format); err != nil {
				return err
			}
			if code := v.ExitCode(); code != exit.OK {
				return exit.With(code, errors.New("the gate did not pass"))
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringVar(&g.Against, "against", "", "build this git `REF` and measure it as the base")
	addBuildFlags(f, &g.Package, &g.BuildCommand)
	f.StringVar(&g.History, "history", "", "also fail a row that has drifted from its accepted level in this history `DIR`")
	f.StringVar(&g.Accept, "accept", "", "let a change through that is meant to be slower or to decide differently, and record this `REASON`")
	f.StringVar(&g.Policy, "policy", "", "policy `FILE` (default ci/gate.yaml, if there is one)")
	f.TextVar(&format, "format", verdict.Text, "output `FORMAT`: text, markdown, json or junit")
	option.AddFlags(cmd.Flags(), &g.Measure, option.Gate)
	cli.Complete(cmd, "format", cobra.ShellCompDirectiveNoFileComp, verdict.FormatNames()...)
	return cmd
}
