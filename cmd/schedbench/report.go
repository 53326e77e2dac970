package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/ci"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports"
)

type reportFlags struct{ base, policy, out, format string }

func newReportCommand() *cobra.Command {
	var flags reportFlags
	cmd := &cobra.Command{
		Use:   "report RESULT...",
		Short: "Write a result as an HTML page, or as CSV, JSON, Markdown or SVG",
		Long: `Write a result as one self-contained HTML page, or in another format.

A RESULT is a result folder, a folder of shards, or a file of Go benchmark output.
With several, the report is about the newest and shows the trend over all.

The page goes into the result's folder, or beside its file, and its path is
printed. The other formats go to standard output.`,
		Example: `  schedbench report results/latest
  schedbench report results/latest --base results/before --out change.html
  schedbench report results/* --out trend.html
  schedbench report results/latest --format markdown
  schedbench report results/latest --out headline.svg`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return exit.With(exit.Usage, errors.New("report needs a result folder or a Go benchmark file, such as results/latest"))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error { return exit.With(exit.Usage, flags.run(cmd, args)) },
	}
	cmd.Flags().StringVar(&flags.base, "base", "", "show what changed since this `RESULT`, by the gate's rules")
	cmd.Flags().StringVar(&flags.policy, "policy", "", "the gate's policy `FILE` for --base (default ci/gate.yaml, else built in)")
	cmd.Flags().StringVar(&flags.out, "out", "", "write to `FILE`, or to standard output for -")
	cmd.Flags().StringVar(&flags.format, "format", "", "html, text, markdown, svg, csv or json (default by the extension of --out, else html)")
	return cmd
}

func (f reportFlags) run(cmd *cobra.Command, paths []string) error {
	format, err := f.chosenFormat()
	if err != nil {
		return err
	}
	// An unset variable in a CI script must not drop the comparison in silence.
	if cmd.Flags().Changed("base") && f.base == "" {
		return errors.New("--base is empty; give a result, or leave the flag out")
	}
	report, err := f.open(paths)
	if err != nil {
		return err
	}
	if f.out == "" && format == reports.HTML {
		f.out = report.DefaultPath()
	}
	if f.out == "" || f.out == "-" || f.out == "/dev/stdout" {
		return report.Write(cmd.OutOrStdout(), format)
	}
	if err := report.WriteFile(f.out, format); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), f.out)
	return err
}

func (f reportFlags) chosenFormat() (reports.Format, error) {
	if f.format != "" {
		return reports.ParseFormat(f.format)
	}
	format, err := reports.FormatOf(f.out)
	if err != nil {
		return "", fmt.Errorf("%w, or give --format", err)
	}
	return format, nil
}

func (f reportFlags) open(paths []string) (*reports.Report, error) {
	if f.policy != "" && f.base == "" {
		return nil, errors.New("--policy judges a change, so it needs --base")
	}
	report, err := reports.Open(paths...)
	if err != nil || f.base == "" {
		return report, err
	}
	base, err := results.Open(f.base)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	policy, err := ci.LoadPolicy(f.policy)
	if err != nil {
		return nil, err
	}
	return report, report.CompareWith(base, policy)
}
