package reports

import (
	"errors"
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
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
		Args: cli.Arguments(1, math.MaxInt, "report needs a result folder or a Go benchmark file, such as results/latest"),
		RunE: func(cmd *cobra.Command, args []string) error { return flags.run(cmd, args) },
	}
	cmd.Flags().StringVar(&flags.base, "base", "", "show what changed since this `RESULT`, by the gate's rules")
	cmd.Flags().StringVar(&flags.policy, "policy", "", "the gate's policy `FILE` for --base (default ci/gate.yaml, if there is one)")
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
	r, err := f.open(paths)
	if err != nil {
		return err
	}
	if f.out == "" && format == report.HTML {
		f.out = r.DefaultPath()
	}
	if f.out == "" || f.out == "-" || f.out == "/dev/stdout" {
		return r.Write(cmd.OutOrStdout(), format)
	}
	if err := r.WriteFile(f.out, format); err != nil {
		return err
	}
	_, err = fmt.Fprintln(cmd.OutOrStdout(), f.out)
	return err
}

func (f reportFlags) chosenFormat() (report.Format, error) {
	if f.format != "" {
		return report.ParseFormat(f.format)
	}
	format, err := report.FormatOf(f.out)
	if err != nil {
		return "", fmt.Errorf("%w, or give --format", err)
	}
	return format, nil
}

func (f reportFlags) open(paths []string) (*report.Report, error) {
	if f.policy != "" && f.base == "" {
		return nil, errors.New("--policy judges a change, so it needs --base")
	}
	r, err := report.Open(paths...)
	if err != nil || f.base == "" {
		return r, err
	}
	base, err := results.Open(f.base)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	p, err := policy.Load(f.policy)
	if err != nil {
		return nil, err
	}
	return r, r.CompareWith(base, p)
}
