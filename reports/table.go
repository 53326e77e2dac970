package reports

import (
	"io"

	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
	"github.com/schedbench/schedbench/reports/internal/terminal"
)

// WriteTable prints what each plugin costs, each tier's table, and whatever limits
// the trust in them. It uses colour only if w is a terminal and NO_COLOR is unset.
func WriteTable(w io.Writer, r *results.Result) error {
	return terminal.Write(tty.Unescaped(w), summary.New(r), tty.Width(w), tty.Styled(w))
}
