// Package page lays a report out as one self-contained HTML file.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"html/template"
	"io"
	"regexp"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/reports/internal/chart"
	"github.com/schedbench/schedbench/reports/internal/export"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed guide.html
	guideHTML string
	//go:embed page.css
	pageCSS string
	//go:embed links.js
	linksJS string
	//go:embed flame.js
	flameJS string
)

var reportTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"text":      tty.Line,
	"breakable": breakable,
	"tiers":     results.Tiers,
	"prose":     func(text string) string { return human.KeepUnits(tty.Line(text)) },
	"titles":    summary.NoticeTitles,
	"svg": func(drawing *chart.Drawing, title string) template.HTML {
		return template.HTML(drawing.Inline("Chart: " + title + ". Its numbers are in the table beside it."))
	},
}).Parse(pageHTML + guideHTML))

var joinedNames = regexp.MustCompile(`\pL\+`)

// breakable is a line of text that can wrap between the plugins of a comparison, as in A+B.
func breakable(text string) template.HTML {
	return template.HTML(joinedNames.ReplaceAllString(template.HTMLEscapeString(tty.Line(text)), "$0<wbr>"))
}

// view is what the template shows. Sections that are empty are left out.
type view struct {
	Title, Subtitle string
	Severe, Mild    []summary.Notice
	Answer          answer
	Changes         *changes
	Trends          []linked
	Breakdowns      []linked
	Overview        *overview
	Placements      []linked
	Comparisons     []section
	Others          []linked
	// Profiled is set if the result has comparisons that could have profiles.
	Profiled   bool
	Profiles   []profiles
	Provenance []linked
	Arms       []armKey
	Flames     string
	CSV        template.URL
	CSS        template.CSS
	Script     script
}

// answer is the first screen. A window shows one of its two charts.
type answer struct {
	Conclusion   summary.Conclusion
	Wide, Narrow *figure.Figure
	Table        layout.Table
	Key          string
}

type overview struct {
	Tables, Scaling, Overheads []linked
	Legend, SpreadsTitle       string
	Spreads, Work              []string
}

type changes struct {
	Sentence    string
	Passed      bool
	Problems    []string
	Warnings    []string
	Regressions []regression
	Moved       []linked
	Rest        layout.Table
}

type regression struct {
	figure.Regression
	Profiles []linked
}

// armKey is an arm's entry in the guide.
type armKey struct {
	Name  layout.Cell
	About string
}

// script is a page's JavaScript, with the hash by which its content security policy allows it.
type script struct {
	Text template.JS
	Hash string
}

func newScript(files ...string) script {
	text := strings.Join(files, "\n")
	hash := sha256.Sum256([]byte(text))
	return script{template.JS(text), base64.StdEncoding.EncodeToString(hash[:])}
}

// builder holds what the sections of one page share.
type builder struct {
	figure.Maker
	ids    ids
	flames *flames
}

// Write writes the page.
func Write(w io.Writer, r *summary.Report) error {
	s := r.Head()
	b := builder{figure.NewMaker(r), ids{}, newFlames()}
	v := view{
		Title: s.Title(), Subtitle: s.Subtitle(), Answer: b.answer(s), Changes: b.changes(r), Overview: b.overview(s),
		Breakdowns: b.ids.link("time", b.WhereTheTimeGoes(s.Answer)),
		Placements: b.ids.link("placement", b.Placements(s)),
		Others:     b.ids.link("benchmarks", b.Others(s)),
		Provenance: b.ids.link("run", b.Provenance(s.Result)),
		CSS:        template.CSS(chart.CSS + pageCSS), Script: newScript(linksJS, flameJS),
	}
	v.Severe, v.Mild = r.NoticesBySeverity()
	if len(r.History) > 1 {
		v.Trends = b.ids.link("trend", b.Trends(r))
	}
	for _, arm := range s.Arms {
		if arm.About != "" {
			v.Arms = append(v.Arms, armKey{b.Arm(arm.ID), arm.About})
		}
	}
	b.addComparisons(&v, s.Measured())
	var csv strings.Builder
	if err := export.CSV(&csv, r); err != nil {
		return err
	}
	v.CSV = template.URL("data:text/csv;base64," + base64.StdEncoding.EncodeToString([]byte(csv.String())))
	var err error
	if v.Flames, err = b.flames.packed(); err != nil {
		return err
	}
	return reportTemplate.Execute(w, v)
}

// answer is empty for another program's benchmarks, whose own section comes first.
func (b builder) answer(s *summary.Summary) answer {
	if len(s.Answer.Headlines) == 0 {
		return answer{}
	}
	return answer{s.Answer.Conclusion(), b.AnswerChart(s, true), b.AnswerChart(s, false), b.AnswerTable(s.Answer), s.Answer.Key()}
}

// overview returns nil for a result with none of schedbench's benchmarks.
func (b builder) overview(s *summary.Summary) *overview {
	if len(s.Sections()) == 0 {
		return nil
	}
	const id = "overview"
	return &overview{
		Tables: b.ids.link(id, b.Tables(s)), Scaling: b.ids.link(id, b.Scaling(s)), Overheads: b.ids.link(id, b.Overheads(s)),
		Legend: s.Legend(), SpreadsTitle: summary.SpreadsTitle, Spreads: s.Answer.Spreads(), Work: s.Work(),
	}
}

// changes returns nil for a report with no base.
func (b builder) changes(r *summary.Report) *changes {
	if r.Changes == nil {
		return nil
	}
	const id = "changes"
	moved, rest := b.Changes(r)
	c := &changes{
		Sentence: r.ChangeSentence(), Passed: r.Changes.ExitCode() == 0, Problems: r.Changes.Failures, Warnings: r.Changes.Warnings,
		Moved: b.ids.link(id, moved), Rest: rest,
	}
	for _, found := range b.Regressions(r) {
		c.Regressions = append(c.Regressions, regression{found, b.ids.link(id, found.Profiles)})
	}
	return c
}
