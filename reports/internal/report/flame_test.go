package report_test

import (
	"cmp"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/chromedp/chromedp"
	"github.com/google/pprof/profile"

	"github.com/schedbench/schedbench/internal/results"
)

// openFlameGraph unfolds a comparison's profiles. It returns the selector of the CPU's, and the start of those within its graph.
func (b *browser) openFlameGraph(comparison string) (part, flame string) {
	part = `[id="` + comparison + `-profiles.cpu"]`
	flame = part + " .flame "
	b.click(`[id="` + comparison + `-profiles"] > summary`)
	b.do(chromedp.WaitVisible(chromedp.CSS(flame + ".frames button")))
	return part, flame
}

func (b *browser) choose(flame, title string) {
	evaluate[bool](b, `(select => { select.value = %q; return select.dispatchEvent(new Event("change")) })(document.querySelector(%q))`, title, flame+"select")
}

// search returns what a graph says of a query.
func (b *browser) search(flame, query string) string {
	evaluate[bool](b, `(input => { input.value = %q; return input.dispatchEvent(new Event("input")) })(document.querySelector(%q))`, query, flame+"[type=search]")
	return b.text(flame + "output")
}

func (b *browser) testFlameGraph() {
	part, flame := b.openFlameGraph(realClusterID)
	status := flame + ".status"
	rootCost := func() float64 {
		return numbers(b.t, evaluate[string](b, `document.querySelector(%q).title`, flame+".frames button"))[0]
	}
	own := rootCost()
	table := evaluate[string](b, `document.querySelector(%q).textContent`, part+" .sites figure:nth-child(2) tr:last-child td.number")
	shows(b.t, "the table beside the graph", table, own)

	width := func() float64 {
		return evaluate[float64](b, `parseFloat(document.querySelector(%q).style.width)`, flame+".frames button:nth-child(2)")
	}
	before := width()
	b.click(flame + ".frames button:nth-child(2)")
	if before >= 100 || width() != 100 || strings.HasPrefix(b.text(status), "all") {
		b.t.Errorf("a click took a frame from %v%% to %v%%, and the status is %q", before, width(), b.text(status))
	}
	zoomed := b.text(flame + ".focus")
	b.choose(flame, "native")
	if got := b.text(flame + ".focus"); got != zoomed {
		b.t.Errorf("another arm took the zoom from %q to %q", zoomed, got)
	}
	b.choose(flame, "Go wasm")
	b.click(flame + ".controls button")
	if width() != before {
		b.t.Errorf("after a reset the frame has %v%%, want %v%%", width(), before)
	}

	matches := func() int { return evaluate[int](b, `document.querySelectorAll(%q).length`, flame+".match") }
	b.do(chromedp.SendKeys(chromedp.CSS(flame+"[type=search]"), "(*Scheduler)"))
	if matches() == 0 || !strings.HasPrefix(b.text(flame+"output"), "Matches: ") {
		b.t.Errorf("the search marks %d frames and says %q", matches(), b.text(flame+"output"))
	}
	b.do(chromedp.SendKeys(chromedp.CSS(flame+"[type=search]"), "(nothing"))
	if matches() != 0 || b.text(flame+"output") != "No match" {
		b.t.Errorf("a search for nothing marks %d frames and says %q", matches(), b.text(flame+"output"))
	}

	b.click(flame + "[type=checkbox]")
	if whole := rootCost(); whole <= own {
		b.t.Errorf("the whole process costs %v ns, and the scheduler alone %v ns", whole, own)
	}
}

// testFlameSearch holds the totals of the whole process to the profile's file, from the rarest function to the costliest.
func (b *browser) testFlameSearch() {
	totals := b.functionTotals("profiles/Cluster_NodeNumber_basic_100_wasm_cpu.pprof")
	names := slices.SortedFunc(maps.Keys(totals), func(x, y string) int { return cmp.Or(cmp.Compare(totals[x], totals[y]), cmp.Compare(x, y)) })
	_, flame := b.openFlameGraph(realClusterID)
	b.click(flame + "[type=checkbox]")
	const searches = 12
	for i := range searches + 1 {
		name := names[i*(len(names)-1)/searches]
		shows(b.t, name, b.search(flame, "^"+regexp.QuoteMeta(name)+"$"), totals[name])
	}

	b.do(chromedp.EmulateViewport(phone.width, phone.height))
	found := b.search(flame, "^"+regexp.QuoteMeta(names[0])+"$")
	if hints := evaluate[int](b, `document.querySelectorAll(%q).length`, flame+".hides-match"); hints == 0 || !strings.Contains(found, "too small to see") {
		b.t.Errorf("for one tick, %d frames give a hint, and the search says %q", hints, found)
	}
	evaluate[bool](b, `(mark => { mark.click(); return true })(document.querySelector(%q))`, flame+".hides-match")
	if marked := b.text(flame + ".match"); marked == "" {
		b.t.Error("after a click on its mark, the match is still too small to read")
	}
}

// functionTotals reads the nanoseconds for a pod of each function with its callees, with none of the code under test.
func (b *browser) functionTotals(file string) map[string]float64 {
	folder, err := results.OpenFolder(realResult)
	must(b.t, err)
	ref := folder.Run.Profiles[slices.IndexFunc(folder.Run.Profiles, func(p results.Profile) bool { return p.File == file })]
	data, err := os.ReadFile(filepath.Join(realResult, file))
	must(b.t, err)
	parsed, err := profile.ParseData(data)
	must(b.t, err)
	totals := map[string]float64{}
	for _, sample := range parsed.Sample {
		onStack := map[string]bool{}
		for _, location := range sample.Location {
			for _, line := range location.Line {
				onStack[line.Function.Name] = true
			}
		}
		for name := range onStack {
			// The report spells these two kinds of name in its own way.
			if !strings.Contains(name, "[") && !strings.HasPrefix(name, "runtime._") {
				totals[name] += float64(sample.Value[1]) / float64(ref.Pods)
			}
		}
	}
	return totals
}

// testFlameDifference has wasm add 11 µs at PreScore and 2 µs of guest code, and save 6 µs at Score.
func (b *browser) testFlameDifference() {
	_, flame := b.openFlameGraph(clusterID)
	b.choose(flame, "wasm minus native")
	for query, want := range map[string]float64{"plugin.PreScore": 11000, "plugin.Score": -6000, "RunScorePlugins": 5000} {
		shows(b.t, query, b.search(flame, query), want)
	}
	shows(b.t, "the whole", b.text(flame+".status"), 7000)
	width := evaluate[float64](b, `parseFloat(document.querySelector(%q).style.width)`, flame+`[title*="plugin.PreScore"]`)
	if math.Abs(width-100*11.0/13) > 0.1 {
		b.t.Errorf("PreScore is %v%% wide, and has 11 of the 13 µs that are added", width)
	}
}
