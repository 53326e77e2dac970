package results

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func writeFile(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.txt")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func openText(t testing.TB, text string) *Result {
	t.Helper()
	r, err := Open(writeFile(t, text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func describe(r *Result) string {
	var lines []string
	for _, s := range r.Series {
		lines = append(lines, fmt.Sprint(s.Name, " ", s.Unit, " ", s.Values))
	}
	return strings.Join(lines, "; ")
}

const (
	header = "goos: linux\ngoarch: amd64\npkg: example.com/a\ncpu: Chip A\n"
	first  = "BenchmarkA-2   \t    1000\t  10.5 ns/op\t  0 B/op\n"
	second = "BenchmarkA-2   \t    1000\t  12 ns/op\t  8 B/op\n"
	clean  = header + first + second + "PASS\nok  \texample.com/a\t1.2s\n"
)

func utf16LE(text string) string {
	var b []byte
	for _, u := range utf16.Encode([]rune(text)) {
		b = append(b, byte(u), byte(u>>8))
	}
	return string(b)
}

func eachLine(prefix func(i int) string, suffix string) string {
	var b strings.Builder
	for i, line := range strings.Split(strings.TrimSuffix(clean, "\n"), "\n") {
		b.WriteString(prefix(i) + line + suffix + "\n")
	}
	return b.String()
}

// events cuts text into go test -json's events, of size bytes each.
func events(pkg, text string, size int) []string {
	var lines []string
	for piece := range slices.Chunk([]byte(text), size) {
		lines = append(lines, fmt.Sprintf(`{"Action":"output","Package":%q,"Output":%q}`+"\n", pkg, piece))
	}
	return lines
}

func TestOpenReadsEveryFormOfTheSameRun(t *testing.T) {
	logged := func(log string) string {
		return header + first + strings.Replace(second, "\t", "\t"+log, 1) + "PASS\n"
	}
	between := func(log string) string { return header + first + log + "\n" + second + "PASS\n" }
	for name, c := range map[string]struct{ text, warning string }{
		"clean":                {text: clean},
		"no last line end":     {text: header + first + strings.TrimSpace(second)},
		"byte-order mark":      {text: "\uFEFF" + clean},
		"PowerShell":           {text: utf16LE("\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"))},
		"tabs lost":            {text: strings.ReplaceAll(clean, "\t", " ")},
		"no-break spaces":      {text: strings.ReplaceAll(clean, "\t", "\u00a0")},
		"indented":             {text: eachLine(func(int) string { return "    " }, "  ")},
		"colour":               {text: eachLine(func(int) string { return "\x1b[1;32m" }, "\x1b[0m")},
		"CI log":               {text: eachLine(func(i int) string { return fmt.Sprintf("job\tstep\t2026-01-02T10:00:0%d.5Z ", i) }, "")},
		"go test -json":        {text: strings.Join(events("example.com/a", clean, 7), "")},
		"go test -v":           {text: between("BenchmarkA\n    a_test.go:12: set up")},
		"skipped benchmark":    {text: between("BenchmarkB-2 \t--- SKIP: BenchmarkB-2")},
		"long log":             {text: between(strings.Repeat("x", 1<<20))},
		"log like a env":       {text: between("level: info")},
		"log like a name":      {text: between("Benchmarking 3 things\nBenchmark results:\nBenchmarkA: ready\nBenchmark 3 4 done")},
		"log like a unit":      {text: between("Unit tests are better now")},
		"log like a failure":   {text: between("FAIL to connect, retrying\npanic: recovered")},
		"JSON log":             {text: between(`{"level":"info","msg":"x"}`)},
		"log like the CPU":     {between("cpu: busy"), `:6: took "cpu: busy" for a log`},
		"log like the package": {between("pkg: loading"), `:6: took "pkg: loading" for a log`},
		"log after the header": {header + "cpu: busy\n" + first + second, `:5: took "cpu: busy" for a log`},
		"log in a line":        {logged("10:00:00 starting\n200 15 ms\n\ncpu: busy\n"), `:6: joined "BenchmarkA-2" with its result on line 10`},
		"log with no line end": {logged("starting 3"), `:6: removed a log from the line of "BenchmarkA-2"`},
		"logs with no end":     {logged("one\ntwo..."), `:6: joined "BenchmarkA-2" with its result on line 7`},
		"log before a line":    {header + first + "warming up..." + second, `:6: removed the text before "BenchmarkA-2"`},
		"log after a line":     {header + first + strings.Replace(second, "\n", " I0102 closing\n", 1), `:6: cannot read the end of the line: "I0102 closing"`},
	} {
		t.Run(name, func(t *testing.T) {
			r := openText(t, c.text)
			if got, want := describe(r), "A ns/op [10.5 12]; A B/op [0 8]"; got != want {
				t.Errorf("series: got %s, want %s", got, want)
			}
			if diff := cmp.Diff([]Host{{"Chip A", "linux", "amd64", 2}}, r.Series[0].Hosts); diff != "" {
				t.Errorf("hosts (-want +got):\n%s", diff)
			}
			warnings := strings.Join(r.Warnings, "\n")
			if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("warnings: got %q, want %q", warnings, c.warning)
			}
			if len(r.Failures)+len(r.Unread) > 0 {
				t.Errorf("failures %q, unread %q; want none", r.Failures, r.Unread)
			}
		})
	}
}

func TestOpenNamesWhatItCannotRead(t *testing.T) {
	for line, want := range map[string]string{
		"BenchmarkA-2\t1000\t1,234 ns/op\n":          "has no readable result",
		"BenchmarkA-2\t1000\t1 234 ns/op\n":          "has no readable result",
		"BenchmarkA-2 1000 12\n":                     "has no readable result",
		"BenchmarkA-2 12.5 ns/op\n":                  "has no readable result",
		"BenchmarkA-2\t":                             "has no readable result",
		"BenchmarkA-2\t1000\t12 ns/op2026/01/02 x\n": "has no readable result",
		"BenchmarkA-2\t1000\t12 ns/":                 "ends inside a unit",
		"BenchmarkA-2\t1000\tNaN ns/op\n":            "NaN in",
		"BenchmarkA-2\t1000\t+Inf ns/op\n":           "+Inf in",
		"BenchmarkA-2\t1000\t-3 ns/op\n":             "-3 in",
		"    1000\t12 ns/op\n":                       "cannot read",
		`{"Action":"output","Output":"Benchm`:        "go test -json",
		"Unit ns/op better=less\n":                   "better=higher",
	} {
		r := openText(t, header+first+line)
		if got := describe(r); got != "A ns/op [10.5]; A B/op [0]" {
			t.Errorf("%q: got series %s", line, got)
		}
		if len(r.Warnings) == 0 || !strings.Contains(r.Warnings[0], "out.txt:6: ") || !strings.Contains(r.Warnings[0], want) {
			t.Errorf("%q: got warnings %q, want line 6 and %q", line, r.Warnings, want)
		}
	}
	r := openText(t, header+first+"BenchmarkB-2\t1000\t1,5 ns/op\n")
	if len(r.Unread) != 1 || !strings.HasSuffix(r.Unread[0], "out.txt:6: BenchmarkB") {
		t.Errorf("got unread %q, want BenchmarkB on line 6", r.Unread)
	}
}

func TestOpenSeesFailedRuns(t *testing.T) {
	for _, end := range []string{
		"FAIL\n",
		"--- FAIL: BenchmarkB\nPASS\n",
		"BenchmarkB-2 \t--- FAIL: BenchmarkB-2\n",
		"    --- FAIL: TestX/sub (0.00s)\n",
		"FAIL\texample.com/b [build failed]\n",
		"FAIL    example.com/b   0.31s\n",
		"BenchmarkB-2 \tpanic: boom\n\ngoroutine 1 [running]:\n",
		"panic: boom\n" + clean,
		"fatal error: out of memory\n",
		"signal: killed\n",
		"exit status 2\n",
		`{"Action":"fail","Package":"example.com/a"}` + "\n",
		`{"Action":"build-fail","ImportPath":"example.com/b"}` + "\n",
	} {
		if r := openText(t, header+first+end); len(r.Failures) != 1 || !strings.Contains(r.Failures[0], "out.txt:6: ") {
			t.Errorf("%q: got failures %q, want one on line 6", end, r.Failures)
		}
	}
	if r := openText(t, "FAIL\texample.com/b [build failed]\n"); len(r.Failures) != 1 {
		t.Errorf("a run that failed before any result: got failures %q", r.Failures)
	}
}

func TestOpenKeepsBenchmarksOfOneNameApart(t *testing.T) {
	other := strings.NewReplacer("example.com/a", "example.com/b", "10.5", "99").Replace(clean)
	const want = "A/pkg=example.com:a ns/op [10.5 12]; A/pkg=example.com:a B/op [0 8]; A/pkg=example.com:b ns/op [99 12]; A/pkg=example.com:b B/op [0 8]"
	var interleaved string
	a := events("example.com/a", clean, 9)
	b := events("example.com/b", other+"  ", 9)
	for i := range a {
		interleaved += a[i] + b[i]
	}
	for _, text := range []string{clean + other, interleaved} {
		if got := describe(openText(t, text)); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}

	r := openText(t, "BenchmarkA/arm=wasm 1 4 ns/op\nBenchmarkA/arm=wasm-4 1 2 ns/op\nBenchmarkB-4 1 1 ns/op\n")
	if got, want := describe(r), "A/arm=wasm/gomaxprocs=1 ns/op [4]; A/arm=wasm/gomaxprocs=4 ns/op [2]; B ns/op [1]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	one := openText(t, clean)
	base, head, err := Align(one, openText(t, other+clean))
	if err != nil || base.Series[0].Name != head.Series[2].Name || one.Series[0].Name != "A" {
		t.Errorf("Align: got %s against %s, error %v; the original is now %s", describe(base), describe(head), err, describe(one))
	}
}

func TestDirection(t *testing.T) {
	const line = "BenchmarkA 1 1 ns/op 1 pods/s 1 hits 1 errors/s\n"
	declared := openText(t, line+"Unit hits better=higher assume=exact\nUnit errors/s better=lower\n")
	aligned, _, err := Align(openText(t, line), declared)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []bool{false, true, true, false} {
		if s := declared.Series[i]; s.HigherIsBetter != want || aligned.Series[i].HigherIsBetter != want || s.Exact != (s.Unit == "hits") {
			t.Errorf("%s: got %+v and, aligned, %+v; want higher is better: %v", s.Unit, s, aligned.Series[i], want)
		}
	}
	if _, _, err := Align(declared, openText(t, "Unit hits better=lower\n"+line)); err == nil {
		t.Error("contradicting Unit lines were accepted")
	}
}

func TestRatiosPairByRoundAcrossALostLine(t *testing.T) {
	var text string
	for round, native := range []string{"10", "NaN", "3O", "40"} {
		text += fmt.Sprintf("BenchmarkA/arm=native-2\t1\t%s ns/op\nBenchmarkA/arm=wasm-2\t1\t%d ns/op\n", native, 20*(round+1))
	}
	g := openText(t, text).Groups()[0]
	if got, _ := Overhead(g.Arm("wasm"), g.Reference()); !slices.Equal(got.Rounds, []float64{2, 2}) {
		t.Errorf("got ratios %v, want [2 2]", got)
	}
}

func TestOpenRefuses(t *testing.T) {
	huge := writeFile(t, clean)
	if err := os.Truncate(huge, MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		huge:                                "limit of 64 MiB",
		writeFile(t, ""):                    "has no benchmark results",
		writeFile(t, header+"PASS\n"):       "has no benchmark results",
		writeFile(t, "BenchmarkA-2\t1\t"):   "out.txt:1: ",
		writeFile(t, "\x00asm\x01\x00\x00"): "",
		filepath.Join(t.TempDir(), "gone"):  "no such file",
		t.TempDir():                         "is not a result folder",
	} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("got error %v, want the path and %q", err, want)
		}
	}
}

// BenchmarkOpen shows that time and memory are linear: MB/s stays level, and
// B/op grows eightfold, from one size to the next.
func BenchmarkOpen(b *testing.B) {
	for name, piece := range map[string]func(i int) string{
		"samples":  func(int) string { return first },
		"names":    func(i int) string { return fmt.Sprintf("BenchmarkN%d-2\t1\t5 ns/op\n", i) },
		"logs":     func(i int) string { return fmt.Sprintf("key%d: value\n", i) },
		"damage":   func(int) string { return "BenchmarkB-2\tlog\n" },
		"one-line": func(int) string { return "/Benchmark 1\t2 " },
		"json":     func(int) string { return events("p", "no line end", 99)[0] },
	} {
		for _, size := range []int{1 << 20, 8 << 20} {
			var text strings.Builder
			text.WriteString(clean)
			for i := 0; text.Len() < size; i++ {
				text.WriteString(piece(i))
			}
			path := writeFile(b, text.String())
			b.Run(fmt.Sprintf("%s/MiB=%d", name, size>>20), func(b *testing.B) {
				b.SetBytes(int64(size))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := Open(path); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
