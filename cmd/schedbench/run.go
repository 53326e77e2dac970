package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports"
)

func newRunCommand() *cobra.Command {
	var (
		o         perf.Options
		tiers     []string
		memoryMiB uint32
		noReport  bool
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Measure plugins, and write a result folder with a report",
		Long: `Run verifies that the arms of each plugin give the same answers, measures them
in alternating rounds, prints a table, and writes a result folder with report.html.

The suite says what to measure. The other flags narrow it, and add what it does not list.`,
		Example: `  schedbench run --suite quick
  schedbench run --tier cycle --plugin ImageLocality --nodes 500 --nodes 5000
  schedbench run --plugin Mine --guest wasm=mine.wasm
  schedbench run --resume`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := refuseZero(cmd, "rounds", "pods", "warmup-pods", "sample-time", "stall-timeout", "memory-limit"); err != nil {
				return err
			}
			for _, tier := range tiers {
				o.Tiers = append(o.Tiers, results.Tier(tier))
			}
			o.MemoryLimit, o.Progress = uint64(memoryMiB)<<20, cmd.ErrOrStderr()
			dir, err := perf.Run(cmd.Context(), o)
			if dir == "" || cmd.Context().Err() != nil {
				return err
			}
			return errors.Join(err, exit.With(exit.Failed, show(cmd.OutOrStdout(), dir, !noReport)))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.Suite, "suite", "", "quick, default, full, or a `FILE` (default \"default\")")
	flags.StringSliceVar(&tiers, "tier", nil, "`TIER` to run: cycle or cluster (repeatable)")
	addArmFlags(cmd, &o)
	flags.IntVar(&o.Rounds, "rounds", 0, "number `N` of samples of each arm; a confidence interval needs 6")
	flags.IntVar(&o.Pods, "pods", 0, "number `N` of measured pods")
	flags.IntVar(&o.WarmupPods, "warmup-pods", 0, "number `N` of pods that are scheduled before them")
	flags.DurationVar(&o.SampleTime, "sample-time", 0, "`TIME` that each arm runs in a round of the cycle tier (default 300ms)")
	flags.BoolVar(&o.NoProfiles, "no-profiles", false, "skip the extra samples that give profiles")
	flags.BoolVar(&o.NoVerify, "no-verify", false, "measure without checking that the arms agree; the report says so")
	flags.BoolVar(&noReport, "no-report", false, "do not write report.html")
	flags.StringVar(&o.Shard, "shard", "", "measure only part `I/N` of the plan")
	flags.StringVar(&o.Out, "out", "", "result folder `DIR`, new or empty (default results/<time>)")
	flags.BoolVar(&o.Resume, "resume", false, "finish the run in --out, or in results/latest")
	flags.Uint32Var(&memoryMiB, "memory-limit", 0, "end a worker that holds more than this many `MiB` (default 3/4 of the machine's)")
	complete(cmd, "suite", cobra.ShellCompDirectiveDefault, builtInNames("suites")...)
	complete(cmd, "tier", cobra.ShellCompDirectiveNoFileComp, string(results.Cycle), string(results.Cluster))
	return cmd
}

// show prints a finished run's table and the path of its report.
func show(w io.Writer, dir string, report bool) error {
	result, err := results.Open(dir)
	if err != nil {
		return err
	}
	if err := reports.WriteTable(w, result); err != nil {
		return err
	}
	fmt.Fprintln(w, "\nResult:", dir)
	if !report {
		return nil
	}
	path := filepath.Join(dir, results.ReportFile)
	if err := reports.WriteHTMLFile(path, result); err != nil {
		return err
	}
	_, err = fmt.Fprintln(w, "Report:", path)
	return err
}
