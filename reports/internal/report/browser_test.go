package report_test

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// browser is a tab of headless Chromium.
type browser struct {
	t   *testing.T
	ctx context.Context

	mu sync.Mutex
	// faults are console messages, and requests for anything but a page.
	faults []string
}

func findChromium(t *testing.T) string {
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("SCHEDBENCH_REQUIRE_BROWSER") == "1" {
		t.Fatal("SCHEDBENCH_REQUIRE_BROWSER is 1, and there is no chromium on PATH; install it")
	}
	t.Skip("the report was not opened in a browser: there is no chromium on PATH")
	return ""
}

func startBrowser(t *testing.T) *browser {
	const patience = 3 * time.Minute
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(patience))
	ctx, stop := context.WithTimeout(context.Background(), patience)
	ctx, stopChromium := chromedp.NewExecAllocator(ctx, options...)
	ctx, closeTab := chromedp.NewContext(ctx)
	b := &browser{t: t, ctx: ctx}
	t.Cleanup(func() {
		closeTab()
		stopChromium()
		stop()
	})
	must(t, chromedp.Listen(ctx, b.record))
	return b
}

func (b *browser) record(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, "exception: "+e.ExceptionDetails.Exception.Description)
	case *runtime.EventConsoleAPICalled:
		b.faults = append(b.faults, fmt.Sprint("console.", e.Type))
	case *log.EventEntryAdded:
		b.faults = append(b.faults, "log: "+e.Entry.Text)
	case *network.EventRequestWillBeSent:
		if address := e.Request.URL; !strings.HasPrefix(address, "data:") && (!strings.HasPrefix(address, "file:") || e.Type != network.ResourceTypeDocument) {
			b.faults = append(b.faults, "request: "+address)
		}
	}
}

// window is the size of a browser's, in pixels.
type window struct{ width, height int64 }

var desktop, phone, smallPhone = window{1280, 800}, window{390, 720}, window{360, 640}

// run is a subtest on a fresh load of the page, which must cause no fault.
func (b *browser) run(t *testing.T, name string, r *report.Report, w window, test func()) {
	t.Run(name, func(t *testing.T) {
		b.t = t
		path := filepath.Join(t.TempDir(), "report.html")
		must(t, r.WriteFile(path, report.HTML))
		b.do(chromedp.EmulateViewport(w.width, w.height), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String()))
		test()
		b.mu.Lock()
		defer b.mu.Unlock()
		if len(b.faults) > 0 {
			t.Errorf("the browser saw %q", b.faults)
		}
		b.faults = nil
	})
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	must(b.t, chromedp.Do(b.ctx, steps...))
}

func evaluate[T any](b *browser, format string, args ...any) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](fmt.Sprintf(format, args...)))
	must(b.t, err)
	return value
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, `document.querySelector(%q).textContent`, selector)
}

// layoutFaults lists the labels of charts that are cut off or overlap, and a page wider than its window.
const layoutFaults = `(() => {
	for (const details of document.querySelectorAll("details")) details.open = true;
	const root = document.documentElement, faults = root.scrollWidth > root.clientWidth ? ["the page scrolls sideways"] : [];
	for (const link of document.querySelectorAll("nav a")) {
		if (link.getBoundingClientRect().right > root.clientWidth) faults.push("the link " + link.textContent + " is cut off");
	}
	for (const svg of [...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility())) {
		const frame = svg.viewBox.baseVal, labels = [...svg.querySelectorAll("text")].map(text => [text.textContent, text.getBBox()]);
		labels.forEach(([name, a], i) => {
			if (a.x < frame.x || a.y < -1 || a.x + a.width > frame.x + frame.width || a.y + a.height > frame.height + 1) faults.push(name + " is cut off");
			for (const [other, b] of labels.slice(0, i)) {
				const across = Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x), down = Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y);
				if (across > 0 && down > 3) faults.push(name + " overlaps " + other);
			}
		});
	}
	return faults;
})()`

func TestBrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: starts a browser")
	}
	b := startBrowser(t)
	measured := open(t, realResult)
	b.run(t, "navigation", measured, desktop, b.testNavigation)
	b.run(t, "flame graph", measured, desktop, b.testFlameGraph)
	b.run(t, "flame graph's search", measured, desktop, b.testFlameSearch)
	b.run(t, "flame graph of a difference", open(t, newFixture(results.Cluster).write(t)), desktop, b.testFlameDifference)
	b.run(t, "charts in line with their tables", open(t, defaultResult), desktop, b.testAlignment)
	for name, r := range map[string]*report.Report{"default suite": open(t, defaultResult), "format 1": measured} {
		for _, w := range []window{desktop, phone} {
			b.run(t, fmt.Sprintf("first screen of the %s, %d px", name, w.width), r, w, b.testFirstScreen)
		}
	}

	before := hostileFixture()
	after := hostileFixture()
	after.seed = 1
	after.costs["wasm"][0].ns = 20000
	earlier := newFixture(results.Cycle)
	earlier.comparisons[0].Nodes = 100
	changed := compare(t, before.write(t), after.write(t))
	for name, r := range map[string]*report.Report{"real": measured, "default suite": open(t, defaultResult), "three tiers": open(t, threeGuests().write(t)),
		"long names": changed, "trend": open(t, earlier.write(t), realResult)} {
		b.run(t, "layout on a phone, "+name, r, smallPhone, func() {
			if faults := evaluate[[]string](b, "%s", layoutFaults); len(faults) > 0 {
				b.t.Errorf("%q", slices.Compact(faults))
			}
		})
	}

	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	must(t, err)
	b.run(t, "no JavaScript", measured, desktop, func() {
		b.click("#profiles summary")
		for selector, want := range map[string]bool{"#summary svg": true, "#summary table": true, "#overview table": true, ".controls": false} {
			if got := evaluate[bool](b, `document.querySelector(%q).checkVisibility()`, selector); got != want {
				b.t.Errorf("%s is visible: %v, want %v", selector, got, want)
			}
		}
	})
}

func (b *browser) testNavigation() {
	if open := evaluate[int](b, `document.querySelectorAll("#profiles details[open]").length`); open > 0 {
		b.t.Errorf("%d profiles start unfolded", open)
	}
	for _, id := range []string{"guide", "time", "overview", "comparisons", "profiles", "run", "summary"} {
		b.click(`nav a[href="#` + id + `"]`)
		if top := evaluate[float64](b, `document.getElementById(%q).getBoundingClientRect().top`, id); top < 0 || top > 750 {
			b.t.Errorf("after a click on its link, %s is at %v px", id, top)
		}
	}
	const figure = realClusterID + ".latency-by-extension-point"
	evaluate[string](b, `location.hash = %q`, figure)
	b.do(chromedp.WaitVisible(chromedp.CSS(`[id="` + figure + `"]`)))
	b.click(`a[href="#` + realClusterID + `-profiles"]`)
	if !evaluate[bool](b, `document.getElementById(%q).open`, realClusterID+"-profiles") {
		b.t.Error("a link did not unfold its target")
	}
}

// wordsBeforeChart counts the words that are shown above the first chart that is shown, and gives the bottoms of the conclusion and of that chart.
const wordsBeforeChart = `(() => {
	const charts = [...document.querySelectorAll("#summary svg")].filter(svg => svg.checkVisibility());
	const before = document.createRange();
	before.setStart(document.body, 0);
	before.setEndBefore(charts[0]);
	getSelection().addRange(before);
	return {
		words: getSelection().toString().trim().split(/\s+/).length, charts: charts.length,
		conclusionEnd: document.querySelector(".conclusion").getBoundingClientRect().bottom, chartEnd: charts[0].getBoundingClientRect().bottom, window: innerHeight,
	};
})()`

func (b *browser) testFirstScreen() {
	screen := evaluate[struct{ Words, Charts, ConclusionEnd, ChartEnd, Window float64 }](b, "%s", wordsBeforeChart)
	if screen.Words > 60 || screen.Words < 20 || screen.Charts != 1 || screen.ConclusionEnd > screen.ChartEnd || screen.ChartEnd > screen.Window {
		b.t.Errorf("the first screen is %+v", screen)
	}
}

// misalignments gives, for each label of a chart's row, how far its middle is from that of the table's row.
const misalignments = `(() => {
	for (const details of document.querySelectorAll("details")) details.open = true;
	const middle = element => element.getBoundingClientRect().top + element.getBoundingClientRect().height / 2;
	return [...document.querySelectorAll("figure.aligned")].flatMap(figure => {
		const labels = [...figure.querySelectorAll('text[x="0"]')];
		return [...figure.querySelectorAll("tbody tr")].map((row, i) => Math.abs(middle(row) - middle(labels[i])));
	});
})()`

func (b *browser) testAlignment() {
	const mostPixels = 4
	if rows := evaluate[[]float64](b, "%s", misalignments); len(rows) < 100 || slices.Max(rows) > mostPixels {
		b.t.Errorf("of %d rows, one is %v px out of line", len(rows), slices.Max(rows))
	}
}
