package report_test

import (
	"slices"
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

func TestEveryTextOpensWithTheAnswerAndGoesDownTheTiers(t *testing.T) {
	f := threeTiers()
	f.noise = 0
	f.comparisons = f.comparisons[:3]
	r := open(t, f.write(t))
	for name, text := range map[string]string{
		"page": pageOf(t, r).id("summary").text(), "terminal": render(t, r, report.Text), "Markdown": render(t, r, report.Markdown),
	} {
		rest := oneLine(text)
		for _, want := range []string{
			"With wasm instead of native (basic, 500 nodes), the scheduler on all 2 cores loses 200 (200–200) of its 1,000 pods/s, the cluster shows no clear change",
			"p99 scheduling time grows by 375 µs (375–375 µs), resident memory grows by 160 MB (160–160 MB), and its peak grows by 400 MB (400–400 MB).",
			"Cluster tier", "(profile-per-arm)", "10 rounds, ±0.0%", "Scheduler tier", "host B", "guest B", "600 B", "523 kB", "Cycle tier",
			"NodeNumber on basic skipped Score for 20% of pods, and gave nodes different scores for 80% of pods.",
		} {
			var found bool
			_, rest, found = strings.Cut(rest, want)
			if !found {
				t.Fatalf("the %s lacks %q, or has it too early:\n%s", name, want, text)
			}
		}
	}
	for _, want := range []string{"20.0% (20.0–20.0%) of 1,000 pods/s", "noise floor", "Whole cluster"} {
		if svg := render(t, r, report.SVG); !strings.Contains(svg, want) {
			t.Errorf("the chart lacks %q", want)
		}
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
		if tables := strings.Count(out, "\n  Arm "); width >= 80 && tables != 4 || !strings.Contains(out, "peak mem") {
			t.Errorf("at %d columns there are %d tables:\n%s", width, tables, out)
		}
	}
}

func TestAGuestsCostIsShownWhole(t *testing.T) {
	f := threeTiers()
	f.comparisons = f.comparisons[:3]
	page := exactPage(t, f)
	bytes := page.id(schedulerID).first("figure", "Bytes allocated per pod")
	if got := bytes.cell("Overhead", "host B", "wasm") + "; " + bytes.cell("Finding", "host B", "wasm"); got != "0.00300× host only, guest: 523 kB; host only" {
		t.Errorf("the host's bytes read %q", got)
	}
	for _, id := range []string{cycleID, schedulerID, clusterID} {
		part := page.id(id)
		shows(t, id, part.first("figure", "Bytes allocated per pod").cell("Mean", "guest B", "wasm"), 523e3)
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
	latencies := exactPage(t, f).id(cycleID).first("figure", "Latency by extension point")
	if got := latencies.cell("Overhead", "Score", "wasm"); got != "work moved to PreScore" {
		t.Errorf("Score reads %q", got)
	}
	latencies.has("Not in the sum: SignPod")
}

func TestFormat1FoldersOpenInEveryFormat(t *testing.T) {
	for _, dir := range []string{realResult, "../../../internal/results/testdata/format1"} {
		r := open(t, dir)
		for _, format := range formats {
			if out := render(t, r, format); !strings.Contains(out, "NodeNumber") || strings.Contains(out, "NaN") || strings.Contains(out, "seems") {
				t.Errorf("%s as %s:\n%.2000s", dir, format, out)
			}
		}
		page := pageOf(t, r)
		page.id("summary").has("not measured: the scheduler's pods/s, p99, memory.", "guest B")
		page.id("summary").lacks("unknown")
		page.id("comparisons").has("Pods bound over time", "mostly the wait to bind")
	}
}

// threeGuests is the default suite with Rust and plain Go beside the tuned Go guest.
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
		r.Guests = append(r.Guests, results.Guest{Plugin: "NodeNumber", Arm: "plain", Bytes: 2_100_000},
			results.Guest{Plugin: "NodeNumber", Arm: "rust", Bytes: 70_000, BuiltWith: "rustc 1.85.0"})
	}
	return f
}

func TestLanguagesStandSideBySide(t *testing.T) {
	f := threeGuests()
	f.noise = 0
	r := open(t, f.write(t))
	footprints := []string{"Size of each guest", "rust", "70.0 kB", "wasm", "1.90 MB", "+160 MB", "+400 MB", "plain", "2.10 MB"}
	for format, want := range map[report.Format][]string{
		report.SVG:      {"Whole scheduler on all 2 cores, NodeNumber", "native", "1,000 pods/s", "Rust", "4.8%", "Go (wasm)", "20.0%", "plain Go", "33.3%", "noise floor"},
		report.Text:     footprints,
		report.Markdown: footprints,
		report.HTML:     append(slices.Clone(footprints), "rustc 1.85.0"),
	} {
		rest := strings.ReplaceAll(render(t, r, format), "&#43;", "+")
		for _, part := range want {
			var found bool
			_, rest, found = strings.Cut(rest, part)
			if !found {
				t.Fatalf("the %s lacks %q, or has it too early", format, part)
			}
		}
	}
}
