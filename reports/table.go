package reports

import (
	"io"
	"os"

	"golang.org/x/term"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/summary"
	"github.com/schedbench/schedbench/reports/internal/terminal"
)

// WriteTable prints each arm's cost and overhead, followed by whatever limits
// the trust in them. It uses colour only if w is a terminal and NO_COLOR is unset.
func WriteTable(w io.Writer, r *results.Result) error {
	return terminal.Write(w, summary.New(r), wantsColor(w))
}

func wantsColor(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}
