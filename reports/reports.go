// Package reports shows results. A program calls [WriteHTMLFile] or [WriteTable] for one result.
// Other formats, trends and comparisons with a base come from the commands report and history.
// It imports nothing of Kubernetes.
package reports

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// WriteHTMLFile writes the report of r to path as one self-contained page, whole or not at all.
// It refuses to replace a file that r was read from.
func WriteHTMLFile(path string, r *results.Result) error {
	return report.New(r).WriteFile(path, report.HTML)
}

// WriteTable prints the summary that ends `schedbench run`: a conclusion, a chart and a table of what each
// plugin costs, and whatever limits the trust in them. It uses colour only if w is a terminal and NO_COLOR is unset.
func WriteTable(w io.Writer, r *results.Result) error { return report.New(r).WriteBrief(w) }

// Commands returns report and history, for schedbench's command line.
func Commands() []*cobra.Command { return []*cobra.Command{newReportCommand(), newHistoryCommand()} }
