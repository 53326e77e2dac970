package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/digest"
	"github.com/schedbench/schedbench/reports/internal/report"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// threeTiers is like the default suite: three plugins in every tier, with a control.
func threeTiers() *fixture {
	f := newFixture()
	plugins := []string{"NodeNumber", "NodeUnschedulable", "ImageLocality"}
	pairings := map[results.Tier]results.Pairing{results.Cycle: results.OneProcess, results.Scheduler: results.ProcessPerArm, results.Cluster: results.ProfilePerArm}
	for _, plugin := range plugins {
		for _, c := range newFixture(results.Cycle, results.Scheduler, results.Cluster).comparisons {
			c.Plugin = plugin
			c.Arms = append(c.Arms, results.ArmControl)
			c.Pairing = pairings[c.Tier]
			c.Precision = 0.02
			c.Took = time.Minute
			f.comparisons = append(f.comparisons, c)
		}
	}
	f.edit = func(r *results.Run) {
		r.Guests[0].Args = map[string]string{"callTimeout": "1s"}
		r.Work = []results.Work{{Plugin: "NodeNumber", Workload: "basic", Pods: 10, SkippedScore: 2, Scored: 4000, Ranked: 8}}
	}
	return f
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func TestAGuestsCostIsShownWhole(t *testing.T) {
	f := threeTiers()
	f.comparisons = f.comparisons[:3]
	page := exactPage(t, f)
	bytes := page.id(schedulerID).first("figure", "Bytes allocated per pod")
	if got := bytes.cell("Overhead", "Host bytes", "wasm"); got != "0.00300× host only, guest: 523 kB" {
		t.Errorf("the host's bytes read %q", got)
	}
	for _, id := range []string{cycleID, schedulerID, clusterID} {
		part := page.id(id)
		shows(t, id, part.first("figure", "Bytes allocated per pod").cell("Mean", "Guest bytes", "wasm"), 523e3)
		shows(t, id, part.first("figure", "Guest memoryLinear").cell("Resident memory added", "wasm"), 160e6)
		shows(t, id, part.first("figure", "Guest memoryLinear").cell("Peak added", "wasm"), 400e6)
		part.has("never called here, so not measured: PostFilter", "The arm wasm runs NodeNumber with callTimeout=1s.")
	}
	page.id(clusterID).has("during its turns")
	exactPage(t, newFixture(results.Cycle)).id(cycleID).first("figure", "Guest memory").has("do not size a limit from it", "not measured")
}

func TestSchedulingTimeReplacesTheAttempt(t *testing.T) {
	f := newFixture(results.Scheduler, results.Cluster)
	f.costs["wasm"] = append(f.costs["wasm"], cost{point.Attempt.String(), 0.001, 1})
	page := exactPage(t, f)
	shows(t, "p99", page.id(schedulerID).first("figure", "Latency distribution: a pod's scheduling time").cell("p99", "wasm"), 1.875e6)
	page.id(schedulerID).lacks(point.Attempt.String())
	page.id(clusterID).first("figure", "Latency distribution: the whole attempt").has("mostly the wait to bind")
}

func TestMovedWorkIsNoGainOnThePage(t *testing.T) {
	f := newFixture(results.Cycle)
	f.costs["wasm"] = append(f.costs["wasm"], cost{"SignPod", 100, 1})
	part := exactPage(t, f).id(cycleID)
	latencies := part.first("figure", "Latency by extension point")
	if got := latencies.cell("Overhead", "Score", "wasm"); got != "work moved to PreScore" {
		t.Errorf("Score reads %q", got)
	}
	part.first("figure", "Where the time goes").has("Not in the sum: SignPod")
}

// threeGuests has all the built-in guests of NodeNumber.
func threeGuests() *fixture {
	f := threeTiers()
	f.costs["rust"] = []cost{{"PreScore", 11000, 1}}
	f.costs["plain"] = []cost{{"PreScore", 20000, 1}}
	for i, c := range f.comparisons {
		if c.Tier != results.Cluster {
			f.comparisons[i].Arms = append(c.Arms, "plain", "rust")
		}
	}
	f.edit = func(r *results.Run) {
		r.Guests = []results.Guest{
			{Plugin: "NodeNumber", Arm: "wasm", Bytes: 1_900_000, LessWork: "reads its state once"},
			{Plugin: "NodeNumber", Arm: "plain", Bytes: 2_100_000},
			{Plugin: "NodeNumber", Arm: "rust", Bytes: 70_000, LessWork: "reads its state once", BuiltWith: "rustc 1.85.0"},
		}
	}
	return f
}

// inOrder fails unless text has the parts, one after the other.
func inOrder(t *testing.T, what, text string, parts ...string) {
	t.Helper()
	rest := oneLine(text)
	for _, part := range parts {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		if !found {
			t.Errorf("the %s lacks %q, or has it too early:\n%.3000s", what, part, text)
			return
		}
	}
}

// texts returns what the page, the terminal and Markdown say.
func texts(t *testing.T, r *report.Report) map[string]string {
	t.Helper()
	return map[string]string{
		"page":     pageOf(t, r).all("main")[0].text(),
		"terminal": render(t, r, report.Text),
		"Markdown": strings.NewReplacer(`\`, "", "**", "").Replace(render(t, r, report.Markdown)),
	}
}

func brief(t *testing.T, r *report.Report) string {
	t.Helper()
	var out strings.Builder
	must(t, r.WriteBrief(&out))
	return out.String()
}

func TestEveryTextOpensWithTheAnswerAndGoesDownTheTiers(t *testing.T) {
	f := threeTiers()
	f.noise = 0
	f.comparisons = f.comparisons[:3]
	for name, text := range texts(t, open(t, f.write(t))) {
		inOrder(t, name, text,
			"On all 2 cores, a pod takes 1.25× as long with wasm as with compiled-in (native) code.", "1.25×", "+160 MB", "wasm is the guest mine.wasm",
			"Cluster tier", "(profile-per-arm)", "10 rounds", "Scheduler tier", "host B", "guest B", "600 B", "523 kB", "Cycle tier",
			"Size of each guest", "1.90 MB", "+160 MB", "+400 MB",
			"NodeNumber on basic skipped Score for 20% of pods, and gave nodes different scores for 80% of pods.")
	}
}

func TestTerminalKeepsToItsWidth(t *testing.T) {
	result, err := results.Open(threeTiers().write(t))
	must(t, err)
	for _, width := range []int{50, 80, 120} {
		out := digest.Report(&summary.Report{History: []*summary.Summary{summary.New(result)}}).Text(width, false)
		for line := range strings.Lines(out) {
			if len([]rune(line)) > width+1 {
				t.Errorf("wider than %d: %s", width, line)
			}
		}
		if !strings.Contains(out, "peak mem") {
			t.Errorf("at %d columns the last column is lost:\n%s", width, out)
		}
	}
}

func TestTheBriefFitsAScreenAndNamesWhatItLeavesOut(t *testing.T) {
	f := newFixture()
	for i := range 30 {
		c := newFixture(results.Cycle).comparisons[0]
		c.Plugin = fmt.Sprint("Plugin", i)
		c.Rounds = 2
		f.comparisons = append(f.comparisons, c)
	}
	f.edit = func(r *results.Run) {
		r.Verification.Skipped = true
		for _, c := range f.comparisons {
			r.Failures = append(r.Failures, results.Failure{Comparison: c.ID(), Cause: "the guest trapped"})
		}
	}
	dir := f.write(t)
	out := brief(t, open(t, dir))
	if lines := strings.Count(out, "\n"); lines > 38 || lines < 30 {
		t.Errorf("the summary has %d lines:\n%s", lines, out)
	}
	inOrder(t, "summary", out, "the guest trapped", "incomplete, verification skipped", "Plugin0", "too few rounds", "more plugins: schedbench report "+dir+" --format text")
	inOrder(t, "rest", render(t, open(t, dir), report.Text), "Verification skipped", "Plugin29", "Too few rounds")
}

func TestEarlierFormatsGiveAnAnswer(t *testing.T) {
	const stored = "../../../internal/results/testdata/"
	for dir, want := range map[string][]string{
		realResult:                   {"In a cluster, a pod takes", "with Go wasm", "In the plugin's own calls"},
		realResult + "/bench.txt":    {"In a cluster, a pod takes", "with wasm", "In the plugin's own calls"},
		stored + "format1":           {"too few rounds", "In a cluster, a pod takes"},
		stored + "format2":           {"too few rounds", "On all 2 cores, a pod takes", "does less work"},
		stored + "format2/bench.txt": {"On all 2 cores, a pod takes"},
	} {
		r := open(t, dir)
		for _, format := range formats {
			if out := render(t, r, format); !strings.Contains(out, "NodeNumber") || format != report.HTML && strings.Contains(out, "NaN") {
				t.Errorf("%s as %s:\n%.2000s", dir, format, out)
			}
		}
		for name, text := range texts(t, r) {
			inOrder(t, name+" of "+dir, text, want...)
		}
		pageOf(t, r).id("time").has("A pod with native")
	}
	page := pageOf(t, open(t, realResult))
	page.id("overview").lacks("unknown")
	page.id("comparisons").has("Pods bound over time", "mostly the wait to bind")
}

func TestBuiltInGuestsAreNamedByLanguageAndSaidToDoLess(t *testing.T) {
	f := threeGuests()
	f.noise = 0
	f.comparisons = f.comparisons[:3]
	f.costs["rust"] = []cost{{"PreScore", 5100, 1}}
	r := open(t, f.write(t))
	for name, text := range texts(t, r) {
		inOrder(t, name, text, "Cheapest is Rust wasm, then Go wasm, then untuned Go wasm.", "* does less work: reads its state once",
			"Go wasm*", "1.25×", "untuned Go wasm", "1.50×", "Rust wasm*", "0.76×", "untuned Go wasm is a first port", "Cycle tier", "0.51×", "does less work")
	}
	inOrder(t, "chart", render(t, r, report.SVG), ">Go wasm*<", ">untuned Go wasm<", ">Rust wasm*<", "Does less work")
	pageOf(t, r).id("run").has("rustc 1.85.0")
}

func TestAUsersGuestBelowNativeIsNoGainOfWasm(t *testing.T) {
	f := newFixture(results.Cycle)
	exactPage(t, f).id("summary").lacks("does less work")
	f.costs["wasm"] = []cost{{"Score", 5100, 1}}
	exactPage(t, f).id("summary").has("Below 1×, a guest does less work than native")
}

func TestWhatFailedToBeMeasuredKeepsItsPlace(t *testing.T) {
	f := newFixture(results.Cycle)
	f.noise = 0
	f.edit = func(r *results.Run) {
		lost := newFixture(results.Scheduler).comparisons[0]
		r.Plan.Comparisons = append(r.Plan.Comparisons, lost)
		r.Failures = []results.Failure{{Comparison: lost.ID(), Cause: "out of memory"}}
		r.Omissions = []results.Omission{
			{Part: results.PlacementPart, Plugin: "NodeNumber", Workload: "basic", Cause: "the guest trapped", Log: "logs/1.log"},
			{Part: results.WorkPart, Plugin: "NodeNumber", Cause: "the worker hung"},
		}
	}
	r := open(t, f.write(t))
	for name, text := range texts(t, r) {
		inOrder(t, name, text, "all 2 cores", "not measured", "1.50×",
			"The placement of NodeNumber on basic is left out, since measuring it failed: the guest trapped", "1.log",
			"The share of work of NodeNumber is left out", "Scheduler tier", "not measured: out of memory", "Cycle tier")
	}
	inOrder(t, "summary", brief(t, r), "out of memory", "not measured", "The placement of NodeNumber on basic is left out")
}
