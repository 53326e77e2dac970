package ci

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/golden"
)

func written(t *testing.T, v *Verdict, f Format) string {
	t.Helper()
	var b strings.Builder
	if err := v.Write(&b, f); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestFormats(t *testing.T) {
	same := lines("Rare", "ns/op", 5) + timed("Cycle/point=Score", 7) + counted("Parse", "B/op", 4096)
	v := judgeTexts(t,
		same+twoArms("Cycle", 10_000, 20_000)+counted("Parse", "allocs/op", 0)+timed("Old", 3)+timed("Sort", 2e6),
		same+twoArms("Cycle", 7_000, 19_000)+counted("Parse", "allocs/op", 1)+timed("New", 3)+timed("Sort", 1e6), "")
	v.Base, v.Head, v.Command = "old.txt", "new 2.txt", Gate{Base: "old.txt", Head: "new 2.txt"}.command()
	v.Failures, v.Warnings = []string{"new 2.txt:9: FAIL"}, []string{"old.txt:3: mended"}
	for _, f := range formats {
		golden.Check(t, "testdata/verdict."+f.extension, written(t, v, f.name))
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "A/x=<img>&\"`a|b\\|c*@all[l](u)]]>\a\x1b]0;\u202e"
	const shown = "A/x=<img>&\"`a|b\\|c*@all[l](u)]]>" + `\a\x1b]0;\u202e ns/op`
	v := judgeTexts(t, timed(name, 1), timed(name, 2), "")
	v.Head, v.Warnings, v.Failures = name, []string{name + "\n# heading"}, []string{name}

	for _, f := range formats {
		if out := written(t, v, f.name); f.name != JSON && strings.ContainsAny(out, "\a\x1b\u202e") || strings.Contains(out, "\n# heading") {
			t.Errorf("%s lets a control character through:\n%q", f.name, out)
		}
	}
	if out := written(t, v, Text); !strings.Contains(out, shown) {
		t.Errorf("text lacks %s:\n%s", shown, out)
	}
	cell := "| `` A/x=<img>&\"`a\\|b\\x5c\\|c*@all[l](u)]]>" + `\a\x1b]0;\u202e ns/op` + " `` |"
	if out := written(t, v, Markdown); !strings.Contains(out, cell) {
		t.Errorf("Markdown lacks %s:\n%s", cell, out)
	}
	var doc jsonVerdict
	if err := json.Unmarshal([]byte(written(t, v, JSON)), &doc); err != nil || doc.Rows[0].Name != name {
		t.Errorf("JSON: error %v, rows %+v", err, doc.Rows)
	}
	var suites junitSuites
	if err := xml.Unmarshal([]byte(written(t, v, JUnit)), &suites); err != nil || suites.Suite.Cases[1].Name != shown {
		t.Errorf("JUnit: error %v, cases %+v", err, suites.Suite.Cases)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	v := &Verdict{}
	for i := range 2000 {
		long := fmt.Sprint(i, strings.Repeat("`|", i))
		v.Rows = append(v.Rows, Row{Unit: long, Note: long, Status: Vanished, Judged: i < 1000})
		v.Failures, v.Warnings = append(v.Failures, long), append(v.Warnings, long)
	}
	if out := written(t, v, Markdown); len(out) > 65_536 || strings.Count(out, "more are left out") != 4 {
		t.Errorf("got %d bytes and %d notes of what is left out, want 4", len(out), strings.Count(out, "more are left out"))
	}
}

func TestJUnitFailsWhenNothingWasJudged(t *testing.T) {
	v := judgeTexts(t, timed("Cluster", 1), timed("Cluster", 1), "")
	if out := written(t, v, JUnit); !strings.Contains(out, `errors="1"`) {
		t.Errorf("want one error:\n%s", out)
	}
}
