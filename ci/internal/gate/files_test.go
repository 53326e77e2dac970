package gate

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/verdict"
)

// outputOf returns the exit code and the text of a gate on two files.
func outputOf(t *testing.T, g Gate) (int, string) {
	t.Helper()
	v, err := g.Run(t.Context())
	if err != nil {
		return 2, err.Error()
	}
	var b strings.Builder
	if err := v.Write(&b, verdict.Text); err != nil {
		t.Fatal(err)
	}
	return int(v.ExitCode()), b.String()
}

func expectGate(t *testing.T, what, base, head, policy string, code int, says string) {
	t.Helper()
	g := Gate{Base: testbench.WriteFile(t, "old.txt", base), Head: testbench.WriteFile(t, "new.txt", head)}
	if policy != "" {
		g.Policy = testbench.WriteFile(t, "policy.yaml", policy)
	}
	if got, output := outputOf(t, g); got != code || !strings.Contains(output, says) {
		t.Errorf("%s: got exit %d, want %d with %q:\n%s", what, got, code, says, output)
	}
}

func TestFilesFromTheField(t *testing.T) {
	table, err := os.ReadFile("testdata/field/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		t.Run(fields[0], func(t *testing.T) {
			t.Chdir("testdata/field/" + fields[0])
			args := append(strings.Fields(fields[1]), "", "")
			code, output := outputOf(t, Gate{Base: args[1], Head: args[2], Policy: args[4]})
			if !slices.Contains(strings.Split(fields[2], ","), strconv.Itoa(code)) || !regexp.MustCompile(fields[3]).MatchString(output) {
				t.Errorf("exit %d, want %s and %q, since %s:\n%s", code, fields[2], fields[3], fields[4], output)
			}
		})
	}
}

func TestDirections(t *testing.T) {
	const higher, assumed = "rules: [{match: .unit:hits, better: higher}]", "only assumed that lower hits is better"
	hits := func(n float64) string { return testbench.Counted("A", "hits", n) }
	arms := func(wasm float64) string {
		return testbench.Counted("A/arm=native", "hits", 100) + testbench.Counted("A/arm=wasm", "hits", wasm)
	}
	expectGate(t, "a rate falls", testbench.Counted("A", "ops/sec", 100), testbench.Counted("A", "ops/sec", 60), "", 1, "regressed")
	expectGate(t, "assumed, down", hits(100), hits(60), "", 0, assumed)
	expectGate(t, "assumed, up", hits(60), hits(100), "", 1, assumed)
	expectGate(t, "by policy, down", hits(100), hits(60), higher, 1, "regressed")
	expectGate(t, "by policy, up", hits(60), hits(100), higher, 0, "improved")
	expectGate(t, "by policy, an overhead", arms(90), arms(50), higher, 1, "2.00×")
	expectGate(t, "policy over Unit line", hits(100), "Unit hits better=lower\n"+hits(60), higher, 1, "regressed")
	expectGate(t, "policy over name", testbench.Counted("A", "pods/s", 100), testbench.Counted("A", "pods/s", 60), "rules: [{match: '.unit:pods/s', better: lower}]", 0, "improved")
	for what, v := range map[string]*verdict.Verdict{
		"unchanged": testbench.Judge(t, hits(100), hits(100), ""),
		"policy":    testbench.Judge(t, hits(100), hits(60), higher),
		"Unit line": testbench.Judge(t, "Unit hits better=lower\n"+hits(100), hits(60), ""),
	} {
		if note := v.Rows[0].Note; note != "" {
			t.Errorf("%s: no assumed direction decides the row, but its note is %q", what, note)
		}
	}
}

const (
	runHeader = "goos: linux\ngoarch: amd64\npkg: example.com/a\n"
	runEnding = "PASS\nok  \texample.com/a\t1.2s\n"
)

func TestARunCutOffAnywhereNeverPasses(t *testing.T) {
	first := runHeader + testbench.Timed("A", 100) + testbench.Timed("B", 100) + runEnding
	whole := first + strings.ReplaceAll(first, "example.com/a", "example.com/b")
	expectGate(t, "whole", whole, whole, "", 0, "PASS")
	for end := 0; end < strings.LastIndex(whole, "PASS")+len("PASS"); end += 13 {
		if code, output := outputOf(t, Gate{Base: testbench.WriteFile(t, "old.txt", whole), Head: testbench.WriteFile(t, "new.txt", whole[:end])}); code == 0 {
			t.Errorf("cut after %d bytes:\n%s", end, output)
		}
	}
	results := testbench.Timed("A", 100) + testbench.Timed("B", 100)
	cut := strings.TrimSuffix(first, runEnding)
	expectGate(t, "the base is cut", cut, first, "", 1, "old.txt:23: the run was cut off")
	expectGate(t, "an earlier run is cut", first, cut+first, "", 1, "new.txt:23: the run was cut off")
	expectGate(t, "both are cut in their second run", first+cut, first+cut, "", 1, "cut off")
	expectGate(t, "no headers", results+runEnding, results, "", 1, "cut off")
	expectGate(t, "no ending on either side", cut, cut, "", 0, "may have been cut off")
	expectGate(t, "a filtered base", "pkg: example.com/a\n"+results, first, "", 0, "PASS")
	expectGate(t, "lines added by a script", first+testbench.Timed("C", 1), first+testbench.Timed("C", 1), "", 0, "PASS")
}

func TestLostSamples(t *testing.T) {
	whole := testbench.Timed("A", 100)
	losing := func(n int, center, lost float64) string {
		return testbench.Lines("A", "ns/op", append(testbench.Around(center, 10-n, 2), slices.Repeat([]float64{lost}, n)...)...)
	}
	for n := 2; n <= 9; n++ {
		for _, lost := range []float64{math.NaN(), math.Inf(1), -1} {
			says := fmt.Sprintf("%d of the 10 samples of A in the ", n)
			expectGate(t, "head", whole, losing(n, 100, lost), "", 3, says+"head")
			expectGate(t, "base", losing(n, 100, lost), whole, "", 3, says+"base")
		}
	}
	expectGate(t, "one in ten", whole, losing(1, 100, math.NaN()), "", 0, "warning")
	expectGate(t, "the rest are faster", whole, losing(3, 50, math.NaN()), "", 3, "3 of the 10")
	expectGate(t, "the rest are slower", whole, losing(3, 200, math.NaN()), "", 1, "regressed")
	expectGate(t, "garbled lines", whole, whole+strings.Repeat("BenchmarkA-2\t100\t1,5 ns/op\n", 5), "", 3, "5 of the 15")
	native := strings.ReplaceAll(losing(4, 100, math.NaN()), "A-2", "A/arm=native-2")
	expectGate(t, "the reference arm", testbench.TwoArms("A", 100, 200), native+testbench.Timed("A/arm=wasm", 200), "", 3, "samples of A/arm=native")
	never := strings.ReplaceAll(whole, "\n", "\tNaN hits\n")
	expectGate(t, "a whole unit", never, never, "", 1, "BenchmarkA in hits ran")
}

func TestNumbersInNamesMatchAcrossSides(t *testing.T) {
	size := func(n int) string {
		return strings.ReplaceAll(testbench.Timed("Copy/size", 100), "-2", fmt.Sprint("-", n))
	}
	expectGate(t, "large", size(64)+size(4096), size(64)+size(4096), "", 0, "Copy/size-4096 ns/op")
	expectGate(t, "a size is added", size(64), size(64)+size(128), "", 0, "Copy/size-64 ns/op")
	expectGate(t, "a size goes", size(64)+size(128), size(64), "", 1, "1 vanished, 1 unchanged")
}

func TestAnEmptyPolicyIsMentioned(t *testing.T) {
	for policy, code := range map[string]int{"\n": 2, "# threshold: 1%\n": 2, "rules:\n# - match: x\n": 0} {
		expectGate(t, policy, testbench.Timed("A", 100), testbench.Timed("A", 100), policy, code, " is empty")
	}
}

func TestStandardInput(t *testing.T) {
	stdin, err := os.Open(testbench.WriteFile(t, "piped.txt", testbench.Timed("A", 130)+"FAIL\n"))
	if err != nil {
		t.Fatal(err)
	}
	defer func(old *os.File) {
		os.Stdin = old
		_ = stdin.Close()
	}(os.Stdin)
	os.Stdin = stdin
	code, output := outputOf(t, Gate{Base: testbench.WriteFile(t, "old.txt", testbench.Timed("A", 100)), Head: "-"})
	if code != 1 || !strings.Contains(output, "1 regressed") || !strings.Contains(output, "standard input:11:") {
		t.Errorf("exit %d:\n%s", code, output)
	}
}

func TestRecordedCases(t *testing.T) {
	table, err := os.ReadFile("testdata/cases/expected.tsv")
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range strings.Split(strings.TrimSpace(string(table)), "\n")[1:] {
		fields := strings.Split(line, "\t")
		t.Run(fields[0], func(t *testing.T) {
			prefix := "testdata/cases/" + fields[0]
			code := 2
			if v, err := (Gate{Base: prefix + ".base.txt", Head: prefix + ".head.txt"}).Run(t.Context()); err == nil {
				code = int(v.ExitCode())
			}
			if !slices.Contains(strings.Split(fields[1], ","), strconv.Itoa(code)) {
				t.Errorf("exit %d, want %s: %s", code, fields[1], fields[2])
			}
		})
	}
}

// The figures are those that benchstat prints for the same two files, to three digits.
func TestFiguresAgreeWithBenchstat(t *testing.T) {
	v, err := Gate{Base: "testdata/cases/too-noisy.base.txt", Head: "testdata/cases/too-noisy.head.txt"}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []string{"Filter 1.02 µs 1.37 µs 0.579", "Score 5.15 µs 3.65 µs 0.631"} {
		f := v.Rows[i].Figures()
		if got := strings.Join([]string{string(v.Rows[i].Name), f[0].Text, f[1].Text, f[3].Text}, " "); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
