package report_test

import (
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/golden"
	"github.com/schedbench/schedbench/reports/internal/report"
)

// defaultResult is bench.txt and run.json of a `make bench`. The manual shows its summary and its chart.
const defaultResult = "testdata/default"

// figureWithInterval matches such as "~1.04× (0.99–1.10)" and "+36.0 MB 29.4 to 42.5".
var figureWithInterval = regexp.MustCompile(`(~?)([+−]?[\d.,]+)(×| [kM]?B) +\(?([+−]?[\d.,]+)(?: [kM]?B)?(?:–| to )([+−]?[\d.,]+)`)

// checkMarks holds each figure of a text to its interval as it is printed, and counts the sure and the unsure ones.
func checkMarks(t *testing.T, where, text string) (sure, unsure int) {
	t.Helper()
	for _, match := range figureWithInterval.FindAllStringSubmatch(text, -1) {
		noChange := 0.0
		if match[3] == "×" {
			noChange = 1
		}
		includesNoChange := numbers(t, match[4])[0] <= noChange && noChange <= numbers(t, match[5])[0]
		isMarked := match[1] == "~"
		if isMarked != includesNoChange {
			t.Errorf("in the %s, the mark of %q contradicts its interval", where, match[0])
		}
		if isMarked {
			unsure++
		} else {
			sure++
		}
	}
	return sure, unsure
}

func TestNoMarkOfTheDefaultSuiteContradictsItsInterval(t *testing.T) {
	r := open(t, defaultResult)
	page := pageOf(t, r)
	all := texts(t, r)
	all["summary of a run"] = brief(t, r) + "Every comparison"
	for name, text := range all {
		answer, details, _ := strings.Cut(text, "Every comparison")
		if name == "page" {
			answer = ""
			for _, cell := range page.id("summary").all("td") {
				answer += cell.text() + " | "
			}
			details = page.id("time").text() + page.id("overview").text() + page.id("comparisons").text()
		}
		// Three arms of three plugins in four views.
		if sure, unsure := checkMarks(t, name, answer); sure+unsure != 36 || unsure == 0 {
			t.Errorf("the %s has %d sure figures and %d unsure ones", name, sure, unsure)
		}
		for _, mark := range []string{"~", "indistinguishable", "too few rounds", "noisy"} {
			if strings.Contains(details, mark) {
				t.Errorf("the details of the %s have the mark %q", name, mark)
			}
		}
	}
}

func TestTheChartsDrawExactlyTheUnsureFiguresHollow(t *testing.T) {
	r := open(t, defaultResult)
	summary := pageOf(t, r).id("summary")
	want := len(regexp.MustCompile(`~[\d.]+×`).FindAllString(summary.all("table")[0].text(), -1))
	for _, svg := range summary.all("svg") {
		hollow := slices.DeleteFunc(svg.all("path"), func(p element) bool { return p.attr("class") != "color-paper" })
		if len(hollow) != want || want == 0 {
			t.Errorf("a chart has %d hollow bars for %d unsure ratios", len(hollow), want)
		}
	}
	if shaded := len(regexp.MustCompile("░+").FindAllString(brief(t, r), -1)); shaded != want {
		t.Errorf("the terminal has %d shaded bars for %d unsure ratios", shaded, want)
	}
}

func TestEveryVerdictOfTheDefaultSuiteIsThatOfItsInterval(t *testing.T) {
	rows := csvRows(t, open(t, defaultResult))
	column := func(row []string, name string) string { return row[slices.Index(rows[0], name)] }
	worseUnits := map[string]bool{}
	for _, row := range rows[1:] {
		lo, err := strconv.ParseFloat(column(row, "overhead_lo"), 64)
		if err != nil {
			continue
		}
		hi, err := strconv.ParseFloat(column(row, "overhead_hi"), 64)
		must(t, err)
		verdict := column(row, "verdict")
		agrees, isAboutInterval := map[string]bool{"worse": lo > 1, "better": hi < 1, "indistinguishable": lo <= 1 && hi >= 1, "too few rounds": false}[verdict]
		if isAboutInterval && !agrees {
			t.Errorf("%v to %v is %q: %q", lo, hi, verdict, row[1:9])
		}
		if verdict == "worse" {
			worseUnits[column(row, "unit")] = true
		}
	}
	for _, unit := range []string{"rss-B", "peak-rss-B", "startup-ns", "p99-ns"} {
		if !worseUnits[unit] {
			t.Errorf("no arm is worse in %s", unit)
		}
	}
}

func TestThePageTheTerminalAndMarkdownOpenAlike(t *testing.T) {
	r := open(t, defaultResult)
	summary := pageOf(t, r).id("summary")
	want := []string{summary.first("p", "").text()}
	for _, cell := range summary.all("td") {
		for _, match := range figureWithInterval.FindAllStringSubmatch(cell.text(), -1) {
			want = append(want, match[1]+match[2]+match[3]+" ("+match[4])
		}
	}
	all := texts(t, r)
	delete(all, "page")
	all["summary of a run"] = brief(t, r)
	for name, text := range all {
		inOrder(t, name, text, slices.Insert(slices.Clone(want), 1, "serial time, to ", "█")...)
	}
	for _, otherForm := range []string{"pods/s", "µs"} {
		summary.lacks(otherForm)
	}
}

func TestAnArmHasOneNameThroughoutThePage(t *testing.T) {
	page := pageOf(t, open(t, defaultResult))
	flags := strings.NewReplacer("Go wasm", "", "Rust wasm", "", "--arm wasm", "", "--arm rust", "", "rustc", "")
	text := flags.Replace(page.all("main")[0].text())
	if other := regexp.MustCompile(`.{0,40}\b(wasm|rust)\b.{0,40}`).FindString(text); other != "" {
		t.Errorf("an arm goes by its flag in %q", other)
	}
}

func TestTheStepsLeadFromNativesPodToTheArms(t *testing.T) {
	section := pageOf(t, open(t, defaultResult)).id("time")
	figures := section.all("figure")
	if len(figures) != 3 {
		t.Fatalf("there are %d charts for three plugins", len(figures))
	}
	figures[0].has("PreScore, with the guest's Score")
	figures[0].lacks("the guest's Filter")
	figures[1].has("PreFilter, with the guest's Filter")
	arrived := 0
	var reached float64
	for _, row := range section.all("tr") {
		cells := row.all("td")
		if len(cells) < 2 {
			continue
		}
		switch time := numbers(t, cells[1].text())[0]; {
		case cells[0].text() == "A pod with native":
			reached = time
		case strings.HasPrefix(cells[0].text(), "A pod with"):
			// Both ends are printed with three digits.
			if math.Abs(reached/time-1) > 0.01 {
				t.Errorf("the steps end at %v ns, and %s takes %v ns", reached, cells[0].text(), time)
			}
			arrived++
		default:
			reached += time
		}
	}
	if arrived != 6 {
		t.Errorf("%d ways arrive, want one for each of two guests of three plugins", arrived)
	}
}

// After a change that is meant, -update writes the chart again. The tutorial's text is to be copied from the message.
func TestTheManualShowsWhatTheDefaultSuiteGave(t *testing.T) {
	const docs = "../../../docs/"
	golden.Check(t, docs+"headline.svg", render(t, open(t, defaultResult), report.SVG))
	tutorial, err := os.ReadFile(docs + "tutorial.md")
	must(t, err)
	stored, err := filepath.Abs(defaultResult)
	must(t, err)
	folder := regexp.MustCompile(`Result: (\S+)`).FindSubmatch(tutorial)[1]
	t.Chdir(t.TempDir())
	must(t, os.Mkdir(filepath.Dir(string(folder)), 0o777))
	must(t, os.Symlink(stored, string(folder)))

	out := brief(t, open(t, string(folder)))
	if !strings.Contains(string(tutorial), "```text\n"+out+"Result: ") {
		t.Errorf("the tutorial does not show:\n%s", out)
	}
	lines := strings.Split(strings.TrimSuffix(out, "\n"), "\n")
	// A run adds the lines of the result's and the report's paths.
	if len(lines)+2 > 40 || slices.ContainsFunc(lines, func(line string) bool { return len([]rune(line)) > 100 }) {
		t.Errorf("the summary does not fit 40 lines of 100 columns:\n%s", out)
	}
}
