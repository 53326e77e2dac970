package ci

import (
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/exit"
)

func TestResultsOfTwoMethodsAreNotJudged(t *testing.T) {
	measured := func(methodLine string) string {
		return "pkg: schedbench\n" + methodLine + lines("Cycle/plugin=P/workload=w/nodes=1/arm=wasm", "ns/op", 100, 101, 99, 100, 101, 99, 100, 101)
	}
	first, second := measured(""), measured("schedbench-method: 2\n")
	if v := judgeTexts(t, second, second, ""); v.ExitCode() != 0 {
		t.Errorf("with one method: %s", v.Summary())
	}
	v := judgeTexts(t, first, second, "")
	if v.ExitCode() != int(exit.Inconclusive) || !strings.Contains(strings.Join(v.Warnings, "\n"), "version 1 of schedbench's method and the head by version 2") {
		t.Errorf("with two: %s, %q", v.Summary(), v.Warnings)
	}
}
