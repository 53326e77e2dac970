package verdict

import (
	"fmt"
	"math"
	"slices"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

var tones = map[exit.Code]layout.Tone{exit.OK: layout.Good, exit.Failed: layout.Bad, exit.Inconclusive: layout.Warning}

// Page lays the verdict out for people.
func (v *Verdict) Page() layout.Page {
	page := layout.Page{
		Title:      "schedbench gate",
		Conclusion: layout.Paragraph{Text: v.Summary(), Tone: tones[v.ExitCode()]},
		IsComment:  true,
	}
	page.Add(layout.Facts{{Name: "base", Value: v.Base}, {Name: "head", Value: v.Head}})
	page.Add(v.tables()...)
	page.Add(
		layout.Messages{Title: "Functions that grew", Label: "grew", Lines: v.grownLines()},
		layout.Messages{Title: "Other answers", Label: "differs", Lines: v.Disagreements, Tone: layout.Bad},
		layout.Messages{Title: "Could not be judged", Label: "left out", Lines: v.Unmeasured, Tone: layout.Warning},
		layout.Messages{Title: "Warnings", Label: "warning", Lines: v.Warnings, Tone: layout.Warning},
		layout.Messages{Title: "Failed", Label: "failed", Lines: v.Failures, Tone: layout.Bad},
	)
	if len(v.Command) > 0 {
		page.Add(layout.Extra{layout.Command{Title: "To reproduce:", Words: v.Command}})
	}
	return page
}

// tables has the rows that decide the outcome or improved, then the others, and how to read them.
func (v *Verdict) tables() []layout.Block {
	// Extension points that neither count nor changed would outnumber all other rows.
	rows := slices.DeleteFunc(slices.Clone(v.Rows), func(r Row) bool {
		return !r.Judged && r.Point != "" && (r.Status == Unchanged || r.Status == Inconclusive)
	})
	if len(rows) == 0 {
		return nil
	}
	notable := slices.IndexFunc(rows, func(r Row) bool { return !r.isNotable() })
	if notable < 0 {
		notable = len(rows)
	}
	blocks := []layout.Block{table(rows[:notable])}
	if rest := rows[notable:]; len(rest) > 0 {
		blocks = append(blocks, layout.Fold{Title: fmt.Sprintf("Unchanged or not judged (%d)", len(rest)), Blocks: []layout.Block{table(rest)}})
	}
	return append(blocks, layout.Paragraph{Text: v.caption(rows), Tone: layout.Unsure})
}

func (r Row) isNotable() bool { return r.Code() != exit.OK || r.Judged && r.Status == Improved }

func (v *Verdict) caption(shown []Row) string {
	caption := "Figures are medians."
	if slices.ContainsFunc(shown, func(r Row) bool { return r.Mean }) {
		caption = "Rates and costs per pod are means, other figures medians."
	}
	caption += " × is overhead over the reference arm. p is before the correction for the number of rows." +
		` "Detects" is the smallest change that would have failed the row. A status in brackets is not judged.`
	if v.Paired {
		caption += " Both sides ran in every round, and are compared round by round."
	}
	if hidden := len(v.Rows) - len(shown); hidden > 0 {
		caption += fmt.Sprintf(" Rows of extension points that show no change (%d) are only in the JSON.", hidden)
	}
	return caption
}

func table(rows []Row) layout.Table {
	t := layout.NewTable([]string{"Status"}, FigureHeadings...)
	t.AddColumns(layout.Code, "Benchmark")
	for _, r := range rows {
		status := layout.Cell{Text: r.Label()}
		if r.isNotable() {
			status.Tone = tones[r.Code()]
		}
		name := layout.Cell{Text: r.Title()}
		if r.Judged {
			name.Remark = r.Note // Advice on a row that does not count would only distract.
		}
		cells := []layout.Cell{status}
		for _, figure := range r.Figures() {
			cells = append(cells, layout.Cell{Text: figure.Text}) // The intervals would make the table too wide.
		}
		t.Add(append(cells, name)...)
	}
	return t
}

// Label is the status as a table shows it.
func (r Row) Label() string {
	if !r.Judged {
		return "(" + string(r.Status) + ")"
	}
	return string(r.Status)
}

// FigureHeadings name what [Row.Figures] returns.
var FigureHeadings = []string{"Base", "Head", "Change", "p", "n", "Detects"}

// Figures writes the row's numbers, for every table that shows it.
func (r Row) Figures() []layout.Cell {
	base := r.side(r.Base)
	head := r.side(r.Head)
	if !r.Compared() {
		return []layout.Cell{base, head, layout.Blank, layout.Blank, {Text: human.Int(r.Base.N + r.Head.N)}, layout.Blank}
	}
	samples := human.Int(r.Base.N)
	if r.Head.N != r.Base.N {
		samples += "+" + human.Int(r.Head.N)
	}
	p := layout.Cell{Text: human.P(r.P)}
	if r.Exact {
		p = layout.Blank
	}
	return []layout.Cell{base, head, {Text: human.Change(r.Change)}, p, {Text: samples}, {Text: r.detects()}}
}

func (r Row) side(e stats.Estimate) layout.Cell {
	switch {
	case e.N == 0:
		return layout.Blank
	case r.Reference != "":
		return layout.Estimate(human.Ratio, e)
	}
	return layout.Estimate(results.MetricOf(r.Row).Kind, e)
}

func (r Row) detects() string {
	switch {
	case r.Base.Center == 0 && r.DetectableSize > 0 && !math.IsInf(r.DetectableSize, 0):
		return results.MetricOf(r.Row).Kind.Format(r.DetectableSize)
	case r.Base.Center == 0 && r.Status != Inconclusive:
		return "any"
	case math.IsInf(r.Detectable, 0):
		return "none"
	}
	return human.Fraction.Format(r.Detectable)
}
