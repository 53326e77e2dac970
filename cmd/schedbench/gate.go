package main

import (
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/ci"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
)

func newGateCommand() *cobra.Command {
	var gate ci.Gate
	var format ci.Format
	cmd := &cobra.Command{
		Use:   "gate {BASE HEAD | --against GIT_REF}",
		Short: "Fail if a change made performance worse",
		Long: `Gate fails if HEAD is significantly worse than BASE, by more than a threshold.

BASE and HEAD are result folders or files of Go benchmark output; - is standard
input. If they are two .wasm files, gate measures them first. With --against, it
builds that commit of schedbench and measures it against this binary.

Exit codes: 0 nothing regressed; 1 a regression, a broken budget, a vanished
benchmark or a failed measurement; 2 wrong usage or unreadable input; 3 the data
could not have shown a regression.`,
		Example: `  schedbench gate old.txt new.txt
  schedbench gate old.wasm new.wasm --workload realistic
  schedbench gate --against origin/main --format markdown --out results/gate`,
		Args: cobra.MaximumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if err := refuseZero(cmd, "rounds", "sample-time", "time-limit"); err != nil {
				return err
			}
			args = append(args, "", "")
			if args[0] == results.Stdin && args[1] == results.Stdin {
				return errors.New("only one of BASE and HEAD can be standard input; save the other to a file")
			}
			gate.Base, gate.Head, gate.Progress = args[0], args[1], cmd.ErrOrStderr()
			if gate.Schedbench, err = os.Executable(); err != nil {
				return err
			}
			verdict, err := gate.Run(cmd.Context())
			if err != nil {
				return err
			}
			if err := verdict.Write(cmd.OutOrStdout(), format); err != nil {
				return err
			}
			if code := exit.Code(verdict.ExitCode()); code != exit.OK {
				return exit.With(code, errors.New("the gate did not pass"))
			}
			return nil
		},
	}
	f, m := cmd.Flags(), &gate.Measure
	f.SortFlags = false
	f.StringVar(&gate.Against, "against", "", "build this git `REF` and measure it as the base")
	f.StringVar(&gate.Policy, "policy", "", "policy `FILE` (default ci/gate.yaml if there is one, else built in)")
	f.TextVar(&format, "format", ci.Text, "output `FORMAT`: text, markdown, json or junit")
	f.StringVar(&m.Out, "out", "", "keep the measurements and the verdict in this new folder `DIR`")
	f.StringVar(&m.Suite, "suite", "", "measure the cycle tier of this suite: a `NAME` or a file")
	f.StringSliceVar(&m.Plugins, "plugin", nil, "measure only the plugin of this `NAME`; also names that of two .wasm files (repeatable)")
	f.StringArrayVar(&m.Workloads, "workload", nil, "measure on the workload of this `NAME`, or a file, as in run (repeatable)")
	f.IntSliceVar(&m.Nodes, "nodes", nil, "measure at `N` nodes (repeatable)")
	f.StringSliceVar(&m.Arms, "arm", nil, "also measure the arm of this `NAME` (repeatable)")
	f.StringVar(&m.GuestConfig, "guest-config", "", "configuration `TEXT` for the guests")
	f.IntVar(&m.Rounds, "rounds", 0, "number `N` of rounds in the first measurement (default 10, or 20 for .wasm files)")
	f.DurationVar(&m.SampleTime, "sample-time", 0, "`TIME` that each arm runs in a round (default 100ms)")
	f.DurationVar(&m.TimeLimit, "time-limit", 0, "`TIME` for all measuring (default 3m30s)")
	f.BoolVar(&m.NoVerify, "no-verify", false, "do not check that the arms give the same answers")
	complete(cmd, "format", cobra.ShellCompDirectiveNoFileComp, string(ci.Text), string(ci.Markdown), string(ci.JSON), string(ci.JUnit))
	complete(cmd, "suite", cobra.ShellCompDirectiveDefault, builtInNames("suites")...)
	complete(cmd, "workload", cobra.ShellCompDirectiveDefault, builtInNames(".")...)
	return cmd
}
