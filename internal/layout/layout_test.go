package layout

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/stats"
)

func wideTable() Table {
	t := NewTable([]string{"Arm"})
	for _, title := range []string{"time", "serial", "memory"} {
		t.AddColumns(Number, title)
		t.Columns = append(t.Columns, Column{Title: "overhead", Look: Number, Attached: true})
	}
	t.AddColumns(Samples, "Each round")
	t.Add(Cell{Text: "NodeNumber", Aside: "6 rounds", Tone: Subheading})
	for _, arm := range []string{"wasm", "an-arm-with-a-very-long-name"} {
		value := Cell{Text: "1.25 ms"}
		overhead := Cell{Text: "1.25×", Aside: "1.20–1.30"}
		t.Add(Cell{Text: arm}, value, overhead, value, overhead, value, overhead, Cell{Text: "1; 2; 3"})
	}
	return t
}

func TestATableGivesWayInSteps(t *testing.T) {
	for room, want := range map[int]struct{ tables, intervals, lines int }{
		140: {1, 6, 4},
		100: {1, 4, 4},
		80:  {1, 2, 5},
		40:  {3, 6, 17},
	} {
		text := Page{Blocks: []Block{wideTable()}}.Text(room, false)
		lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
		widest := slices.MaxFunc(lines, func(a, b string) int { return width(a) - width(b) })
		if strings.Count(text, "Arm") != want.tables || strings.Count(text, "1.20–1.30") != want.intervals || len(lines) != want.lines || width(widest) > room {
			t.Errorf("in %d columns, want %+v:\n%s", room, want, text)
		}
		if strings.Count(text, "1.25 ms") != 6 || strings.Contains(text, "1; 2") {
			t.Errorf("in %d columns, a figure is lost or the samples are shown:\n%s", room, text)
		}
	}
}

func TestEveryBlockKeepsUsersTextAsText(t *testing.T) {
	const text = "<img>[a](b)@all|`\x1b]0;\u202e\n# heading"
	table := Table{Columns: []Column{{Title: text, Look: Words}, {Title: text, Look: Number}, {Title: text, Look: Code}}}
	cell := Cell{Text: text, Aside: text, Remark: text}
	table.Add(Cell{Text: text, Aside: text, Tone: Subheading})
	table.Add(cell, cell, cell)
	for _, block := range []Block{
		Heading(text), Paragraph{Text: text}, Notice{Title: text, Text: text}, table, Facts{{Name: "name", Value: text}},
		List{Title: text, Items: []Item{{Lead: text, Text: text, Detail: text}, {Text: text}}},
		Messages{Title: "Failed", Label: "failed", Lines: []string{text}}, Fold{Title: text},
		Bars{Panels: []Panel{{Title: text, Least: 1, Most: 2}}, Groups: []BarGroup{{Title: "```\n" + text, Rows: []BarRow{{Label: text, Bars: []*Bar{{Estimate: stats.Estimate{Center: 2}}}}}}}}, Command{Words: []string{"schedbench", text}},
	} {
		page := Page{Title: text, Subtitle: text, Conclusion: Paragraph{Text: text}, Blocks: []Block{block}}
		var markdown strings.Builder
		if err := page.WriteMarkdown(&markdown); err != nil {
			t.Fatal(err)
		}
		for _, written := range []string{page.Text(0, false), markdown.String()} {
			if strings.ContainsAny(written, "\x1b\u202e") || strings.Contains(written, "\n# heading") {
				t.Errorf("%T lets a control character through: %q", block, written)
			}
		}
		prose := regexp.MustCompile("(?s)```sh.*?\n```|````text.*?\n````|`` .*? ``|<summary>.*</summary>").ReplaceAllString(markdown.String(), "")
		if strings.Contains(prose, "<img>") || strings.Contains(prose, "[a](b)") || strings.Contains(prose, "@all") {
			t.Errorf("%T has markup outside a code span:\n%s", block, &markdown)
		}
	}
}

func TestOnlyAStyledTerminalGetsColour(t *testing.T) {
	page := Page{Conclusion: Paragraph{Text: "FAIL", Tone: Bad}}
	if plain, styled := page.Text(0, false), page.Text(0, true); plain != "FAIL\n" || styled != "\x1b[1;31mFAIL\x1b[0m\n" {
		t.Errorf("got %q and %q", plain, styled)
	}
}

func TestBarsAreAsLongAsTheirRatios(t *testing.T) {
	group := BarGroup{Title: "P"}
	for _, ratio := range []float64{2, 1.5, 1.25, 0.9, 1.001} {
		group.Rows = append(group.Rows, BarRow{Label: "arm", Bars: []*Bar{{Estimate: stats.Estimate{Center: ratio}, Unsure: ratio == 1.25}}})
	}
	// The panel has 22 characters for the range from 0.9 to 2, which is 20 for each 1×.
	got := Page{Blocks: []Block{Bars{Panels: []Panel{{Title: "time", Least: 0.9, Most: 2}}, Groups: []BarGroup{group}}}}.Text(32, false)
	const want = `        time, to 2×
P  arm    │████████████████████
   arm    │██████████
   arm    │░░░░░
   arm  ██│
   arm    │▏
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}
