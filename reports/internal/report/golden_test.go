package report_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/golden"
	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// slowerWasm writes a result in which the guest takes that many nanoseconds longer for a pod.
func slowerWasm(t *testing.T, seed uint64, added float64) string {
	t.Helper()
	f := newFixture(results.Cycle, results.Scheduler)
	f.seed = seed
	f.costs["wasm"][0].ns += added
	return f.write(t)
}

// checkGolden compares a document's text and Markdown with testdata/golden.
func checkGolden(t *testing.T, name string, write func(report.Format) string) {
	t.Helper()
	for format, extension := range map[report.Format]string{report.Text: ".txt", report.Markdown: ".md"} {
		golden.Check(t, filepath.Join(goldenFolder, name+extension), write(format))
	}
}

// goldenFolder is absolute, since some tests change the working directory.
var goldenFolder, _ = filepath.Abs("testdata/golden")

func TestGoldenReports(t *testing.T) {
	stored, err := filepath.Abs(realResult)
	must(t, err)
	folders := map[string]string{
		"real": stored, "guests": threeGuests().write(t), "views": threeViews().write(t),
		"before": slowerWasm(t, 1, 0), "after": slowerWasm(t, 2, 3000),
	}
	// Links with fixed names keep the temporary folders out of the output.
	t.Chdir(t.TempDir())
	for name, folder := range folders {
		must(t, os.Symlink(folder, name))
	}
	for name, r := range map[string]*report.Report{
		"real":   open(t, "real"),
		"guests": open(t, "guests"),
		"views":  open(t, "views"),
		"trend":  open(t, "before", "after"),
		"change": compare(t, "before", "after"),
	} {
		checkGolden(t, name, func(format report.Format) string { return render(t, r, format) })
	}
}

func TestGoldenHistory(t *testing.T) {
	fillHistory(t, 40, 12)
	h, err := report.OpenHistory(t.Context(), history.DefaultStore, "")
	must(t, err)
	checkGolden(t, "history", func(format report.Format) string {
		var out strings.Builder
		must(t, h.Write(&out, format))
		return out.String()
	})
}
