package verdict_test

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/golden"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/testbench"
	"github.com/schedbench/schedbench/internal/verdict"
)

func TestFormats(t *testing.T) {
	same := testbench.Lines("Rare", "ns/op", 5) + testbench.Timed("Cycle/plugin=P/workload=w/nodes=1/point=Score", 7) + testbench.Counted("Parse", "B/op", 4096)
	v := testbench.Judge(t,
		same+testbench.TwoArms("Cycle", 10_000, 20_000)+testbench.Counted("Parse", "allocs/op", 0)+testbench.Timed("Old", 3)+testbench.Timed("Sort", 2e6),
		same+testbench.TwoArms("Cycle", 7_000, 19_000)+testbench.Counted("Parse", "allocs/op", 1)+testbench.Timed("New", 3)+testbench.Timed("Sort", 1e6), "")
	v.Base = "old.txt"
	v.Head = "new 2.txt"
	v.Command = []string{"schedbench", "gate", "old.txt", "new 2.txt"}
	v.Failures = []string{"new 2.txt:9: FAIL"}
	v.Warnings = []string{"old.txt:3: mended"}
	for _, f := range verdict.Formats {
		golden.Check(t, "testdata/"+f.FileName(), testbench.Written(t, v, f))
	}
}

func TestNamesStayText(t *testing.T) {
	const name = "A/x=<img>&\"`a|b\\|c*@all[l](u)]]>\a\x1b]0;\u202e"
	const shown = "A/x=<img>&\"`a|b\\|c*@all[l](u)]]>" + `\a\x1b]0;\u202e ns/op`
	v := testbench.Judge(t, testbench.Timed(name, 1), testbench.Timed(name, 2), "")
	v.Head = name
	v.Warnings = []string{name + "\n# heading"}
	v.Failures = []string{name}

	for _, f := range verdict.Formats {
		if out := testbench.Written(t, v, f); f != verdict.JSON && strings.ContainsAny(out, "\a\x1b\u202e") || strings.Contains(out, "\n# heading") {
			t.Errorf("%s lets a control character through:\n%q", f, out)
		}
	}
	if out := testbench.Written(t, v, verdict.Text); !strings.Contains(out, shown) {
		t.Errorf("text lacks %s:\n%s", shown, out)
	}
	cell := "| `` A/x=<img>&\"`a\\|b\\x5c\\|c*@all[l](u)]]>" + `\a\x1b]0;\u202e ns/op` + " `` |"
	if out := testbench.Written(t, v, verdict.Markdown); !strings.Contains(out, cell) {
		t.Errorf("Markdown lacks %s:\n%s", cell, out)
	}
	var doc struct{ Rows []struct{ Name string } }
	if err := json.Unmarshal([]byte(testbench.Written(t, v, verdict.JSON)), &doc); err != nil || doc.Rows[0].Name != name {
		t.Errorf("JSON: error %v, rows %+v", err, doc.Rows)
	}
	var suites struct {
		Cases []struct {
			Name string `xml:"name,attr"`
		} `xml:"testsuite>testcase"`
	}
	if err := xml.Unmarshal([]byte(testbench.Written(t, v, verdict.JUnit)), &suites); err != nil || suites.Cases[1].Name != shown {
		t.Errorf("JUnit: error %v, cases %+v", err, suites.Cases)
	}
}

func TestMarkdownFitsAComment(t *testing.T) {
	v := &verdict.Verdict{}
	for i := range 2000 {
		long := fmt.Sprint(i, strings.Repeat("`|", i))
		v.Rows = append(v.Rows, verdict.Row{Row: results.Row{Unit: long}, Note: long, Status: verdict.Vanished, Judged: i < 1000})
		v.Failures = append(v.Failures, long)
		v.Warnings = append(v.Warnings, long)
	}
	if out := testbench.Written(t, v, verdict.Markdown); len(out) > 65_536 || strings.Count(out, "more are left out") != 4 {
		t.Errorf("got %d bytes and %d notes of what is left out, want 4", len(out), strings.Count(out, "more are left out"))
	}
}

func TestJUnitFailsWhenNothingWasJudged(t *testing.T) {
	v := testbench.Judge(t, testbench.Timed("Cluster/plugin=P/workload=w/nodes=1", 1), testbench.Timed("Cluster/plugin=P/workload=w/nodes=1", 1), "")
	if out := testbench.Written(t, v, verdict.JUnit); !strings.Contains(out, `errors="1"`) {
		t.Errorf("want one error:\n%s", out)
	}
}

func TestTheSummarySaysWhatAReviewerNeeds(t *testing.T) {
	const cycle, scheduler = "Cycle/plugin=P/workload=w/nodes=1", "Scheduler/plugin=P/workload=w/nodes=1/cores=1"
	base := testbench.TwoArms(cycle, 10_000, 20_000) + testbench.TwoArms(scheduler, 1e6, 1.1e6)
	slower := testbench.Judge(t, base, testbench.TwoArms(cycle, 10_000, 50_000)+testbench.TwoArms(scheduler, 1e6, 1.133e6), "")
	slower.Grown = []verdict.Growth{{Function: "example.com/lib.Sort", Caller: "main.Score"}}
	testbench.WantIn(t, slower.Summary(), "FAIL: 2 regressed; 2 not judged. Worst: plugin time per pod of P on w, from 1.99× to 5.00× (+150.9%); it grew in lib.Sort, called by main.Score. "+
		"The whole scheduler's time: +3.3% (+2.7 to +3.9%), with P on w")

	noisy := testbench.Lines("Parse", "ns/op", 96, 97, 98, 99, 100, 101, 102, 103, 104, 105)
	pass := testbench.Judge(t, base+noisy, base+noisy, "")
	testbench.WantIn(t, pass.Summary(), "PASS: 3 unchanged",
		"Not ruled out: a slowdown of 0.6% in the whole scheduler, 0.9% in the plugin's own calls and 3.1% in a benchmark")
}
