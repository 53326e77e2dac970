package judge_test

import (
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/testbench"
)

func TestResultsOfTwoMethodsAreNotJudged(t *testing.T) {
	measured := func(methodLine string) string {
		return "pkg: schedbench\n" + methodLine + testbench.Lines("Cycle/plugin=P/workload=w/nodes=1/arm=wasm", "ns/op", 100, 101, 99, 100, 101, 99, 100, 101)
	}
	first := measured("")
	second := measured("schedbench-method: 2\n")
	if v := testbench.Judge(t, second, second, ""); v.ExitCode() != 0 {
		t.Errorf("with one method: %s", v.Summary())
	}
	v := testbench.Judge(t, first, second, "")
	if v.ExitCode() != exit.Inconclusive || !strings.Contains(strings.Join(v.Warnings, "\n"), "version 1 of schedbench's method and the head by version 2") {
		t.Errorf("with two: %s, %q", v.Summary(), v.Warnings)
	}
}
