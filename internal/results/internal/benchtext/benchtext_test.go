package benchtext_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/perf/benchfmt"

	"github.com/schedbench/schedbench/internal/results/internal/benchtext"
)

const (
	header = "goos: linux\ngoarch: amd64\npkg: example.com/a\ncpu: Chip A\n"
	result = "BenchmarkA-2   \t    1000\t  10.5 ns/op\t  8 B/op\n"
	ending = "PASS\nok  \texample.com/a\t1.2s\n"
)

func scan(text string) (lines []benchtext.Line, found benchtext.Findings) {
	found = benchtext.Scan("f", text, func(line benchtext.Line) {
		line.Values = append([]benchfmt.Value(nil), line.Values...)
		lines = append(lines, line)
	})
	return lines, found
}

func TestScan(t *testing.T) {
	got, found := scan(header + result + "Unit hits better=higher\n" +
		"BenchmarkB-2 \tstarting\n   7\t3 MB/s\tNaN hits\n" +
		"BenchmarkC-2 \t1\t1,5 ns/op\n" + ending)
	config := benchtext.Config{OS: "linux", Arch: "amd64", Package: "example.com/a", CPU: "Chip A"}
	want := []benchtext.Line{
		{Number: 5, Config: config, Name: "A-2", Iterations: 1000, Values: []benchfmt.Value{{Value: 10.5, Unit: "ns/op"}, {Value: 8, Unit: "B/op"}}},
		{Number: 7, Config: config, Name: "B-2", Iterations: 7, Values: []benchfmt.Value{{Value: 3, Unit: "MB/s"}}, Damaged: true, Impossible: []string{"hits"}},
		{Number: 9, Config: config, Name: "C-2", Damaged: true},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	if len(found.Warnings) != 3 || len(found.Failures) != 0 || found.Units.Get("hits", "better") == nil {
		t.Errorf("got %+v, want 3 warnings, no failure and the direction of hits", found)
	}
}

// prefixes give the text before each line, as the named tools write it.
var prefixes = map[string]func(line int) string{
	"none":     func(int) string { return "" },
	"BuildKit": func(i int) string { return fmt.Sprintf("#9 %.4g ", 1.001*float64(i*i*i)) },
	"GitHub":   func(i int) string { return fmt.Sprintf("bench\tRun go test\t2026-01-02T10:00:%02d.5Z ", i) },
	"dmesg":    func(i int) string { return fmt.Sprintf("[%8.3f] ", float64(i*i*i)) },
	"compose":  func(int) string { return "bench-1  | " },
	"no space": func(i int) string { return fmt.Sprintf("[10:00:%02d]", i) },
	"CRI": func(i int) string {
		return fmt.Sprintf("2026-01-02T10:00:%02dZ %s F ", i, []string{"stdout", "stderr"}[i/6%2])
	},
	"level": func(i int) string { return []string{"[INFO] ", "[ERROR] "}[i/6%2] },
}

func prefixed(text string, prefix func(int) string) string {
	var b strings.Builder
	for i, line := range slices.Collect(strings.Lines(text)) {
		b.WriteString(prefix(i+1) + line)
	}
	return b.String()
}

func TestAPrefixChangesNothing(t *testing.T) {
	text := header + result + "    a_test.go:3: status is FAIL, no panic: good\n" + result + result + ending
	want, wantFound := scan(text)
	for name, prefix := range prefixes {
		got, found := scan(prefixed(text, prefix))
		if diff := cmp.Diff(want, got) + cmp.Diff(wantFound, found); diff != "" || len(got) != 3 || len(found.Failures) > 0 {
			t.Errorf("%s: %d results, failures %q\n%s", name, len(got), found.Failures, diff)
		}
	}
}

func TestAFailureShowsBehindAnyPrefix(t *testing.T) {
	for name, prefix := range prefixes {
		for _, failure := range []string{
			"FAIL\n", "--- FAIL: BenchmarkB\n" + ending, "BenchmarkB-2 \t--- FAIL: BenchmarkB-2\n", "FAIL\texample.com/b\t0.3s\n",
			"FAIL\texample.com/b [build failed]\n", "panic: boom\n", "signal: killed\n", "exit status 2\n",
			`{"Time":"2026-01-02T10:00:00Z","Action":"fail","Package":"example.com/a"}` + "\n",
		} {
			for _, start := range []string{header, ""} {
				if _, found := scan(prefixed(start+result+result+failure, prefix)); len(found.Failures) != 1 {
					t.Errorf("%s, header %t, %q: got the failures %q", name, start != "", failure, found.Failures)
				}
			}
		}
		// The go command reports a package that does not build before any prefix can be known.
		if _, found := scan(prefixed("FAIL\texample.com/b [build failed]\n"+header+result+ending, prefix)); len(found.Failures) != 1 {
			t.Errorf("%s: got the failures %q for a failed build", name, found.Failures)
		}
	}
}

func TestEndings(t *testing.T) {
	events := func(text string) (joined string) {
		for line := range strings.Lines(text) {
			joined += fmt.Sprintf(`{"Action":"output","Package":"p","Output":%q}`+"\n", line)
		}
		return joined
	}
	for text, want := range map[string]benchtext.Endings{
		header + result + ending:                   {Header: true, Any: true},
		header + result + "FAIL\n":                 {Header: true, Any: true},
		header + result + ending + result:          {Header: true, Any: true},
		header + result:                            {Header: true, Missing: 5},
		header + result + ending + header:          {Header: true, Any: true, Missing: 11},
		header + result + header + result + ending: {Header: true, Any: true, Missing: 5},
		result + result:                            {Missing: 2},
		result + ending:                            {Any: true},
		events(header + result):                    {Header: true, Missing: 5},
		events(header + result + ending):           {Header: true, Any: true},
	} {
		if _, found := scan(text); found.Endings != want {
			t.Errorf("%q: got %+v, want %+v", text, found.Endings, want)
		}
	}
}

func TestOwnNumbers(t *testing.T) {
	for names, want := range map[string]string{
		// One GOMAXPROCS above 1.
		"A-8 Copy/size-64-8": "", "Copy/small-8 Copy/large-8": "", "Copy/size-64-8 Copy/size-4096-8": "",
		"A/arm=native-1 A/arm=go-126-1": "", "A/arm=wasm-8 AddedByAScript": "",
		// GOMAXPROCS 1.
		"A Copy/size-64": "Copy/size-64", "Copy/size-4096 Copy/size-8": "Copy/size-8",
		"Copy/size-1 Copy/size-16": "Copy/size-1 Copy/size-16", "A Zip/gzip Zip/gzip-9": "Zip/gzip-9",
		"Sum/alg=md5 Sum/alg=sha-256": "Sum/alg=sha-256",
		// A list for -cpu.
		"A A-4": "", "A-2 A-4 B/x-2 B/x-4": "", "A/x A/x-2 A/x-4": "", "A/arm=wasm-2 A/arm=wasm-4": "",
		"A A-4 Copy/size-4 Copy/size-4-4 Copy/size-8 Copy/size-8-4": "Copy/size-4 Copy/size-8",
	} {
		set := map[string]bool{}
		for name := range strings.FieldsSeq(names) {
			set[name] = true
		}
		if got := strings.Join(slices.Sorted(maps.Keys(benchtext.OwnNumbers(set))), " "); got != want {
			t.Errorf("%s: got %q, want %q", names, got, want)
		}
	}
}

func TestCutProcs(t *testing.T) {
	for name, want := range map[string]int{"A-8": 8, "A/x-1-384": 384, "A": 0, "8": 0, "A-": 0, "A-08": 0, "A-+8": 0, "A/size-1024": 0} {
		if _, got := benchtext.CutProcs(name); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}
