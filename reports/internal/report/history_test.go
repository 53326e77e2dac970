package report_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/testrepo"
	"github.com/schedbench/schedbench/reports/internal/report"
)

const markupName = "<script>alert(1)</script>|[a](b)@c"

// fillHistory makes the working directory a repository whose default store has
// a run for each commit. Half way through, every tenth series steps up by 20%.
func fillHistory(t testing.TB, commits, series int) (hashes []string) {
	testrepo.Enter(t)
	random := rand.New(rand.NewPCG(1, 1))
	hashes = testrepo.Line(t, commits)
	for c, hash := range hashes {
		r := &results.Result{}
		for s := range series {
			level := 1000 * (1 + 0.03*random.NormFloat64())
			if s%10 == 0 && c >= commits/2 {
				level *= 1.2
			}
			var values []float64
			for range stats.MinRounds {
				values = append(values, level*(1+0.01*random.NormFloat64()))
			}
			r.Series = append(r.Series, results.NewSeries(results.NewRow(results.Name(fmt.Sprint(markupName, s)), "ns/op"), values...))
		}
		if _, _, err := history.Store(history.DefaultStore).Add(results.Commit{Hash: hash}, r); err != nil {
			t.Fatal(err)
		}
	}
	return hashes
}

func TestHistoryKeepsNamesAsText(t *testing.T) {
	hashes := fillHistory(t, 40, 2)
	h, err := report.OpenHistory(t.Context(), history.DefaultStore, "")
	must(t, err)
	for format, markup := range map[report.Format]string{report.HTML: "<script>alert", report.Markdown: "[a](b)", report.Text: "\x1b"} {
		var out strings.Builder
		must(t, h.Write(&out, format))
		if text := out.String(); strings.Contains(text, markup) || !strings.Contains(text, "step at "+hashes[20][:10]) || !strings.Contains(text, "Change 20") {
			t.Errorf("%s has markup, or lacks the step:\n%s", format, text)
		}
	}
}

func TestHistoryPageInABrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: starts a browser")
	}
	b := startBrowser(t)
	hashes := fillHistory(t, 40, 12)
	h, err := report.OpenHistory(t.Context(), history.DefaultStore, "")
	must(t, err)
	path := filepath.Join(t.TempDir(), "history.html")
	must(t, h.WriteFile(path, report.HTML))
	b.do(chromedp.EmulateViewport(360, 800), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String()))

	if width := evaluate[int](b, "document.documentElement.scrollWidth"); width > 360 {
		t.Errorf("the page is %d wide on a phone", width)
	}
	readout := evaluate[string](b, `(() => {
		const figure = document.querySelector(document.querySelector("#changes a").hash), box = figure.querySelector(".plot").getBoundingClientRect();
		figure.querySelector(".timeline").dispatchEvent(new PointerEvent("pointermove", {clientX: box.left + box.width * 20.5 / 40}));
		return figure.querySelector(".status").textContent;
	})()`)
	if !strings.HasPrefix(readout, "1.") || !strings.Contains(readout, " µs (1.") || !strings.Contains(readout, hashes[20][:10]) || !strings.HasSuffix(readout, "Change 20") {
		t.Errorf("pointing at the step reads %q", readout)
	}
	shown := evaluate[int](b, `(() => {
		const search = document.querySelector("[type=search]");
		search.value = "@c1 NS";
		search.dispatchEvent(new Event("input"));
		return [...document.querySelectorAll("figure")].filter(figure => figure.offsetHeight > 0).length;
	})()`)
	const hiddenLink = `[...document.querySelectorAll("#changes a")].find(a => document.querySelector(a.hash).hidden)`
	if !evaluate[bool](b, `(a => { a.click(); return document.querySelector(a.hash).offsetHeight > 0 })(%s)`, hiddenLink) {
		t.Error("a link to a series that is filtered out does not show it")
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if shown != 3 || len(b.faults) > 0 {
		t.Errorf("the filter leaves %d charts, want 3; the browser saw %q", shown, b.faults)
	}
}

func TestTrendFollowsTheCommitGraph(t *testing.T) {
	testrepo.Enter(t)
	hashes := testrepo.Line(t, 8)
	var dirs []string
	// The commits were measured from the newest to the oldest.
	for i, hash := range hashes {
		f := newFixture(results.Cycle)
		f.seed = uint64(len(hashes) - i)
		f.noise = 0
		f.costs["wasm"] = []cost{{"Score", 10000 * float64(2+i/5), 1}}
		dir := f.write(t)
		path := filepath.Join(dir, results.RunFile)
		text, err := os.ReadFile(path)
		must(t, err)
		source := fmt.Sprintf(`{"source": {"commit": %q, "subject": "Change %d"},`, hash, i)
		dirs = append(dirs, dir)
		writeFile(t, path, []byte(strings.Replace(string(text), "{", source, 1)))
	}
	r := open(t, dirs...)
	for _, format := range []report.Format{report.Text, report.Markdown, report.HTML} {
		if out := render(t, r, format); !strings.Contains(out, "50.0% worse") || !strings.Contains(out, "step at "+hashes[5][:10]) || !strings.Contains(out, "Change 7") {
			t.Errorf("%s lacks the step:\n%s", format, out)
		}
	}
	if out := render(t, r, report.JSON); !strings.Contains(out, `"earliest": "`+hashes[5]) {
		t.Error("the JSON lacks the step")
	}
}

// BenchmarkLargeHistory reads, analyses and draws 2,000 commits with 100 series.
func BenchmarkLargeHistory(b *testing.B) {
	fillHistory(b, 2000, 100)
	for b.Loop() {
		h, err := report.OpenHistory(b.Context(), history.DefaultStore, "")
		if err == nil {
			err = h.Write(io.Discard, report.HTML)
		}
		if err != nil {
			b.Fatal(err)
		}
	}
}
