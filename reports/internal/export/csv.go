// Package export writes a report's data for other programs: CSV and JSON.
package export

import (
	"encoding/csv"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

var csvHeader = []string{
	"result", "comparison", "tier", "plugin", "workload", "nodes", "point", "unit", "arm", "reference",
	"median", "median_lo", "median_hi", "overhead", "overhead_lo", "overhead_hi", "verdict", "rounds", "samples",
	"statistic", "value", "value_lo", "value_hi",
}

// CSV writes one row for each arm of each metric of each result.
func CSV(w io.Writer, r *summary.Report) error {
	rows := [][]string{csvHeader}
	for _, s := range r.All() {
		for _, c := range s.Comparisons {
			for _, m := range c.Metrics {
				for _, cell := range m.Cells {
					rows = append(rows, csvRow(s, c, m, cell))
				}
			}
		}
	}
	return csv.NewWriter(w).WriteAll(rows)
}

func csvRow(s *summary.Summary, c *summary.Comparison, m *summary.Metric, cell *summary.Cell) []string {
	var nodes string
	if c.Tier != "" {
		nodes = strconv.Itoa(c.Nodes)
	}
	row := []string{s.Result.Path, c.ID, string(c.Tier), c.Plugin, c.Workload, nodes, m.Point, m.Unit, cell.Arm, c.Reference}
	for i := range row {
		row[i] = csvText(row[i])
	}
	samples := make([]string, len(cell.Values))
	for i, v := range cell.Values {
		samples[i] = csvNumber(v)
	}
	row = append(append(row, csvEstimate(new(stats.Median(cell.Values)))...), csvEstimate(cell.Overhead)...)
	row = append(row, string(cell.Finding()), strconv.Itoa(len(samples)), strings.Join(samples, " "), m.Statistic())
	return append(row, csvEstimate(&cell.Value)...)
}

// csvText keeps a spreadsheet from running a name as a formula.
func csvText(text string) string {
	text = tty.Line(text)
	if strings.IndexAny(strings.TrimSpace(text), "=+-@") == 0 {
		return "'" + text
	}
	return text
}

func csvEstimate(e *stats.Estimate) []string {
	if e == nil {
		return make([]string, 3)
	}
	return []string{csvNumber(e.Center), csvNumber(e.Lo), csvNumber(e.Hi)}
}

func csvNumber(v float64) string {
	if math.IsInf(v, 0) {
		return ""
	}
	return strconv.FormatFloat(v, 'f', -1, 64)
}
