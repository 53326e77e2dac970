package commandline

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/cli"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/reports"
)

func newRunCommand() *cobra.Command {
	var (
		o        perf.Options
		noReport bool
	)
	cmd := &cobra.Command{
		Use:   "run",
		Short: "Measure plugins, and write a result folder with a report",
		Long: `Run verifies that the arms of each plugin give the same answers, measures them
in alternating rounds, prints a summary, and writes a result folder with report.html.

The suite says what to measure. The other flags narrow it, and add what it does not list.`,
		Example: `  schedbench run --suite quick
  schedbench run --tier cycle --plugin ImageLocality --nodes 500 --nodes 5000
  schedbench run --plugin Mine --guest wasm=mine.wasm
  schedbench run --resume`,
		Args: cli.OnlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Progress = cmd.ErrOrStderr()
			dir, err := perf.Run(cmd.Context(), o)
			if dir == "" || cmd.Context().Err() != nil {
				return err
			}
			return errors.Join(err, exit.With(exit.Failed, show(cmd.OutOrStdout(), dir, !noReport)))
		},
	}
	option.AddFlags(cmd.Flags(), &o, option.Run)
	cmd.Flags().BoolVar(&noReport, "no-report", false, "do not write report.html")
	return cmd
}

// show writes a finished run's report, and prints its summary and the report's path.
func show(w io.Writer, dir string, report bool) error {
	result, err := results.Open(dir)
	if err != nil {
		return err
	}
	// The report comes first, since printing can fail or be held up by a pager.
	path := filepath.Join(dir, results.ReportFile)
	var reportErr error
	if report {
		reportErr = reports.WriteHTMLFile(path, result)
	}
	err = reports.WriteTable(w, result)
	fmt.Fprintln(w, "Result:", dir)
	if report && reportErr == nil {
		fmt.Fprintln(w, "Report:", path)
	}
	return errors.Join(reportErr, err)
}
