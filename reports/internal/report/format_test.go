package report_test

import (
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

var formats = []report.Format{report.HTML, report.Text, report.Markdown, report.SVG, report.CSV, report.JSON}

func csvRows(t *testing.T, r *report.Report) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(render(t, r, report.CSV))).ReadAll()
	must(t, err)
	return rows
}

func TestFormatsAgree(t *testing.T) {
	f := newFixture(results.Cycle)
	f.noise = 0
	dir := f.write(t)
	r := open(t, dir)
	for _, format := range []report.Format{report.HTML, report.Text, report.Markdown, report.SVG} {
		if out := render(t, r, format); !strings.Contains(out, "1.50×") {
			t.Errorf("%s lacks the overhead:\n%.2000s", format, out)
		}
	}
	want := []string{dir, f.comparisons[0].ID(), "cycle", "NodeNumber", "basic", "500", "", "ns/op", "wasm", "native",
		"15000", "15000", "15000", "1.5", "1.5", "1.5", "worse", "10", strings.TrimSpace(strings.Repeat("15000 ", 10)),
		"mean", "15000", "15000", "15000"}
	if got := csvRows(t, r)[2]; !slices.Equal(got, want) {
		t.Errorf("CSV has\n%q, want\n%q", got, want)
	}
	var data struct {
		Comparisons []struct {
			Metrics []struct {
				Arms []struct {
					Samples  []float64
					Overhead struct{ Center float64 }
				}
			}
			Breakdowns []struct{ AddedNsPerPod struct{ Center float64 } }
			Profiles   []struct{ SitesPerPod []struct{ Self float64 } }
		}
	}
	must(t, json.Unmarshal([]byte(render(t, r, report.JSON)), &data))
	c := data.Comparisons[0]
	if wasm := c.Metrics[0].Arms[1]; wasm.Overhead.Center != 1.5 || len(wasm.Samples) != 10 ||
		c.Breakdowns[0].AddedNsPerPod.Center != 5000 || c.Profiles[0].SitesPerPod[0].Self != 9000 {
		t.Errorf("JSON has %+v", c)
	}
}

// hostileFixture has markup, a formula and an escape sequence in every kind of name.
func hostileFixture() *fixture {
	const name = "=<img>\"'&`|[x](y)@z"
	f := newFixture(results.Cycle, results.Scheduler, results.Cluster)
	f.costs[name] = []cost{{"<svg><b>", 20000, 1}}
	f.costs["wasm"] = append(f.costs["wasm"], cost{strings.Repeat("Long", 40), 1000, 1})
	for i := range f.comparisons {
		c := &f.comparisons[i]
		c.Plugin = name
		c.Workload = "<!--<script>"
		c.Arms = append(c.Arms, name)
	}
	f.edit = func(r *results.Run) {
		r.Plan.Suite = "</title><img src=x>\x1b[2J"
		r.Guests[0].Config = "</script><img src=x>"
		r.Guests[0].Plugin = name
		r.Guests[0].Args = map[string]string{name: "\x1b[2J"}
		r.Guests[0].Warnings = []string{name + "\x1b[2J"}
		r.Work = []results.Work{{Plugin: name, Workload: "\x1b[2J", Pods: 1}}
		r.Verification.Unexercised = []string{name}
		r.Command = append(r.Command, "\n\n<img src=x>")
		r.Failures = []results.Failure{{Comparison: f.comparisons[0].ID(), Cause: "</p><img src=x>\n# \x1b[31m"}}
	}
	return f
}

func TestNamesStayText(t *testing.T) {
	dir := hostileFixture().write(t)
	r := compare(t, dir, dir)
	page := pageOf(t, r)
	page.id("summary").has("=<img>\"'&`|[x](y)@z", "</p><img src=x>")
	page.id("profiles").has("plugin.<svg><b>")
	if len(page.all("img")) != 0 || len(page.all("script")) != 1 || !slices.Contains(page.flameFunctions(), "plugin.<svg><b>") {
		t.Error("a name became markup")
	}
	for decoder := xml.NewDecoder(strings.NewReader(render(t, r, report.SVG))); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		must(t, err)
		if start, ok := token.(xml.StartElement); ok && !slices.Contains([]string{"svg", "title", "style", "rect", "path", "text"}, start.Name.Local) {
			t.Errorf("the SVG has a <%s>", start.Name.Local)
		}
	}
	if cells := slices.Concat(csvRows(t, r)...); slices.ContainsFunc(cells, func(cell string) bool { return strings.HasPrefix(cell, "=") }) {
		t.Error("the CSV has a formula")
	}
	// What is within a code span or a fence is shown as it is.
	inert := regexp.MustCompile("```sh\n.*\n```|(?s:```text\n.*?\n```)|`` .*? ``|: `[^`]*`|<br>|</?details>|</?summary>")
	for line := range strings.Lines(inert.ReplaceAllString(render(t, r, report.Markdown), "")) {
		bare := strings.NewReplacer(`\<`, "", `\[`, "", "\\`", "", "@\u200b", "").Replace(line)
		if strings.ContainsAny(bare, "<[`@") {
			t.Errorf("Markdown has markup: %s", line)
		}
	}
	for _, format := range formats {
		if strings.Contains(render(t, r, format), "\x1b") {
			t.Errorf("%s has an escape sequence", format)
		}
	}
}

// packedData is the base64 of a page, which may spell anything.
var packedData = regexp.MustCompile(`(data-packed="|base64,)[^"]*`)

func TestEveryFormatTakesOddResults(t *testing.T) {
	const prefix = "BenchmarkCycle/plugin=P/workload=w/nodes=5"
	for name, text := range map[string]string{
		"one line":       "BenchmarkA 1 5 ns/op\n",
		"zeros":          strings.Repeat(prefix+"/arm=native 1 0 ns/op\n"+prefix+"/arm=wasm 1 0 ns/op\n", 6),
		"negative":       "BenchmarkA 1 -5 drift\nBenchmarkA 1 7 drift\n",
		"extremes":       "BenchmarkA 1 1e-300 ns/op\nBenchmarkA 1 1e300 ns/op\n",
		"only reference": prefix + "/arm=native 1 5 ns/op\n",
		"no arm":         prefix + " 1 5 ns/op\n" + prefix + "/point=Score 1 5 ns/op\n",
		"only points":    prefix + "/point=Score/arm=wasm 1 5 ns/op\n" + prefix + "/point=Filter/arm=native 0 5 p50-ns\nBenchmarkA 1 5 ns/op\n",
		"only control":   prefix + "/arm=native 1 5 ns/op\n" + prefix + "/arm=control 1 5 ns/op\n",
		"stalled":        strings.Repeat("BenchmarkCluster/plugin=P/workload=w/nodes=5/arm=native 1 9 pods/s\nBenchmarkCluster/plugin=P/workload=w/nodes=5/arm=wasm 1 0 pods/s\n", 6),
		"uneven rounds":  strings.Repeat(prefix+"/arm=wasm 1 5 ns/op\n", 7) + prefix + "/arm=native 1 4 ns/op\n",
	} {
		t.Run(name, func(t *testing.T) {
			path := writeFile(t, filepath.Join(t.TempDir(), "bench.txt"), []byte(text))
			for _, format := range formats {
				if out := packedData.ReplaceAllString(render(t, compare(t, path, path), format), ""); strings.Contains(out, "NaN") || strings.Contains(out, "+Inf") || strings.Contains(out, "%!") {
					t.Errorf("%s has a broken number", format)
				}
			}
		})
	}
}

func TestEveryLinkStaysOnThePageAndEveryFigureHasOne(t *testing.T) {
	dir := newFixture(results.Cycle, results.Cluster).write(t)
	page := pageOf(t, compare(t, dir, dir))
	links := map[string]bool{}
	for _, a := range page.all("a") {
		target, err := url.Parse(a.attr("href"))
		must(t, err)
		if target.Scheme != "data" {
			page.id(target.Fragment)
			links[target.Fragment] = target.Path == ""
		}
	}
	parts := append(page.all("figure"), page.id(cycleID), page.id(clusterID+"-profiles"))
	for _, part := range parts {
		if id := part.attr("id"); !links[id] || page.id(id).Node != part.Node {
			t.Errorf("no link leads to %q: %.80s", id, part.text())
		}
	}
	page.id("profiles").has("in the result folder, and not in this page", "profiles/0-1-cpu.pprof")
}

func TestWriteFileLosesNothing(t *testing.T) {
	dir := newFixture(results.Cycle).write(t)
	r := open(t, dir)
	for _, name := range []string{results.BenchFile, results.RunFile, "samples/0-0-1.json", "profiles/0-0-cpu.pprof"} {
		if err := r.WriteFile(filepath.Join(dir, name), report.JSON); err == nil || !strings.Contains(err.Error(), "is part of the result") {
			t.Errorf("writing over %s: %v", name, err)
		}
	}
	old := writeFile(t, filepath.Join(t.TempDir(), "old.html"), []byte("old"))
	for path, format := range map[string]report.Format{old: "pdf", filepath.Dir(old): report.HTML} {
		if r.WriteFile(path, format) == nil {
			t.Errorf("writing %s as %s succeeded", path, format)
		}
	}
	data, err := os.ReadFile(old)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(old))
	must(t, err)
	if string(data) != "old" || len(entries) != 1 {
		t.Errorf("the file holds %.20q among %d files", data, len(entries))
	}
}

func TestDefaultPathAndFormat(t *testing.T) {
	dir := newFixture(results.Cycle).write(t)
	bench := filepath.Join(dir, results.BenchFile)
	for result, want := range map[string]string{dir: filepath.Join(dir, "report.html"), bench: bench + ".html"} {
		if got := open(t, result).DefaultPath(); got != want {
			t.Errorf("the page of %s goes to %s, want %s", result, got, want)
		}
	}
	for path, want := range map[string]report.Format{"": report.HTML, "-": report.HTML, "a.CSV": report.CSV, "a.b.md": report.Markdown, "a.pdf": ""} {
		if got, _ := report.FormatOf(path); got != want {
			t.Errorf("%q is %s, want %s", path, got, want)
		}
	}
	if _, err := report.ParseFormat("pdf"); err == nil || !strings.Contains(err.Error(), "use html") {
		t.Errorf("pdf: %v", err)
	}
}

func TestShardsAreNoTrend(t *testing.T) {
	var dirs []string
	for _, shard := range []string{"1/2", "2/2"} {
		f := newFixture(results.Cycle)
		f.edit = func(r *results.Run) { r.Plan.Shard = shard }
		dirs = append(dirs, f.write(t))
	}
	if _, err := report.Open(dirs...); err == nil || !strings.Contains(err.Error(), "give the folder that holds them") {
		t.Errorf("two shards: %v", err)
	}
}

func TestTableFitsATerminal(t *testing.T) {
	f := newFixture(results.Cycle, results.Cluster)
	f.comparisons[1].Arms = []string{"extender", "none", "wasm", "native"}
	result, err := results.Open(f.write(t))
	must(t, err)
	var out strings.Builder
	must(t, report.New(result).Write(&out, report.Text))
	var arms []string
	_, tiers, _ := strings.Cut(out.String(), "Cluster tier")
	for line := range strings.Lines(tiers) {
		if len([]rune(line)) > 101 {
			t.Errorf("too wide: %s", line)
		}
		if words := strings.Fields(line); strings.HasPrefix(line, " ") && slices.Contains(f.comparisons[1].Arms, words[0]) {
			arms = append(arms, words[0])
		}
	}
	if want := []string{"native", "wasm", "extender", "none", "native", "wasm"}; len(arms) < len(want) || !slices.Equal(arms[:len(want)], want) {
		t.Errorf("the arms are %q, want %q:\n%s", arms, want, &out)
	}
}
