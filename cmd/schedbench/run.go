package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/perf/results"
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
in alternating rounds, prints a table, and writes a result folder with report.html.

The suite says what to measure. The other flags narrow it, and add what it does not list.`,
		Example: `  schedbench run --suite quick
  schedbench run --tier cycle --plugin ImageLocality --nodes 500 --nodes 5000
  schedbench run --plugin Mine --guest wasm=mine.wasm
  schedbench run --resume`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Progress = cmd.ErrOrStderr()
			dir, err := perf.Run(cmd.Context(), o)
			if dir == "" || cmd.Context().Err() != nil {
				return err
			}
			return errors.Join(err, exit.With(exit.Failed, show(cmd.OutOrStdout(), dir, !noReport)))
		},
	}
	addOptionFlags(cmd, &o, option.Run)
	cmd.Flags().BoolVar(&noReport, "no-report", false, "do not write report.html")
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
