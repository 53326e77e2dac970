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

// run is a subtest on a fresh load of the page, which must cause no fault.
func (b *browser) run(t *testing.T, name string, r *report.Report, width int64, test func()) {
	t.Run(name, func(t *testing.T) {
		b.t = t
		path := filepath.Join(t.TempDir(), "report.html")
		must(t, r.WriteFile(path, report.HTML))
		b.do(chromedp.EmulateViewport(width, 800), chromedp.Navigate((&url.URL{Scheme: "file", Path: path}).String()))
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
	for (const svg of document.querySelectorAll("svg")) {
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
	b.run(t, "navigation", measured, 1280, b.testNavigation)
	b.run(t, "flame graph", measured, 1280, b.testFlameGraph)

	before := hostileFixture()
	after := hostileFixture()
	after.seed = 1
	after.costs["wasm"][0].ns = 20000
	earlier := newFixture(results.Cycle)
	earlier.comparisons[0].Nodes = 100
	changed := compare(t, before.write(t), after.write(t))
	for name, r := range map[string]*report.Report{"real": measured, "three tiers": open(t, threeGuests().write(t)),
		"long names": changed, "trend": open(t, earlier.write(t), realResult)} {
		b.run(t, "layout on a phone, "+name, r, 360, func() {
			if faults := evaluate[[]string](b, "%s", layoutFaults); len(faults) > 0 {
				b.t.Errorf("%q", slices.Compact(faults))
			}
		})
	}

	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: true})
	must(t, err)
	b.run(t, "no JavaScript", measured, 1280, func() {
		for selector, want := range map[string]bool{"#summary svg": true, "#comparisons table": true, "#profiles table": true, ".controls": false} {
			if got := evaluate[bool](b, `document.querySelector(%q).checkVisibility()`, selector); got != want {
				b.t.Errorf("%s is visible: %v, want %v", selector, got, want)
			}
		}
	})
}

func (b *browser) testNavigation() {
	if bottom := evaluate[float64](b, `document.querySelector("#summary svg").getBoundingClientRect().bottom`); bottom > 800 {
		b.t.Errorf("the first chart ends at %v px, below the first screen", bottom)
	}
	for _, id := range []string{"guide", "overview", "comparisons", "profiles", "run", "summary"} {
		b.click(`nav a[href="#` + id + `"]`)
		if top := evaluate[float64](b, `document.getElementById(%q).getBoundingClientRect().top`, id); top < 30 || top > 750 {
			b.t.Errorf("after a click on its link, %s is at %v px", id, top)
		}
	}
	b.click(`a[href="#` + realClusterID + `-profiles"]`)
	if !evaluate[bool](b, `document.getElementById(%q).open`, realClusterID+"-profiles") {
		b.t.Error("a link did not unfold its target")
	}
}

func (b *browser) testFlameGraph() {
	const part = `[id="` + realClusterID + `-profiles"]`
	const flame, status = part + " .flame ", part + " .status"
	b.click(part + " summary")
	b.do(chromedp.WaitVisible(chromedp.CSS(flame + ".frames button")))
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
