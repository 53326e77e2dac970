// Package page lays a report out as one self-contained HTML file.
package page

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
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
	//go:embed page.js
	pageJS string
)

var reportTemplate = template.Must(template.New("page").Funcs(template.FuncMap{
	"text":      tty.Line,
	"breakable": breakable,
	"tiers":     results.Tiers,
	"prose":     func(text string) string { return human.KeepUnits(tty.Line(text)) },
	"svg": func(f figure.Figure) template.HTML {
		return template.HTML(f.Chart.Inline("Chart: " + f.Title + ". Its numbers are in the table beside it."))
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
	Answers         []summary.Headline
	Headline        *figure.Figure
	Tiers           []figure.Figure
	Legend          string
	Work            []string
	Others          []figure.Figure
	Changes         *changes
	Trends          []figure.Figure
	Overview        []figure.Figure
	Placements      []figure.Figure
	Comparisons     []section
	// Profiled is set if the result has comparisons that could have profiles.
	Profiled   bool
	Profiles   []profiles
	Provenance []figure.Figure
	Flames     *flames
	CSV        template.URL
	CSS        template.CSS
	Script     template.JS
	ScriptHash string
}

type changes struct {
	Sentence    string
	Passed      bool
	Problems    []string
	Warnings    []string
	Regressions []figure.Regression
	Moved       []figure.Figure
	Rest        layout.Table
}

type section struct {
	ID, Title, Gist, Settings string
	Open, HasProfiles         bool
	Problems                  []string
	Figures                   []figure.Figure
}

// openLimit is the most comparisons that start unfolded.
const openLimit = 8

// builder holds what the sections of one page share.
type builder struct {
	figure.Maker
	// dir is the folder of the page, from which links to files start.
	dir    string
	flames *flames
}

// Write writes the page, to be stored in the folder dir.
func Write(w io.Writer, r *summary.Report, dir string) error {
	s := r.Head()
	b := builder{figure.NewMaker(r.All()...), dir, newFlames(s)}
	var csv strings.Builder
	if err := export.CSV(&csv, r); err != nil {
		return err
	}
	hash := sha256.Sum256([]byte(pageJS))
	v := view{
		Title: s.Title(), Subtitle: s.Subtitle(), Answers: s.Headlines, Headline: b.Headline(s, false), Legend: s.Legend(), Work: s.Work(),
		Others: b.Others(s), Placements: b.Placements(s), Provenance: b.Provenance(s.Result), Flames: b.flames,
		CSV: template.URL("data:text/csv;base64," + base64.StdEncoding.EncodeToString([]byte(csv.String()))),
		CSS: template.CSS(chart.CSS + pageCSS), Script: template.JS(pageJS), ScriptHash: base64.StdEncoding.EncodeToString(hash[:]),
	}
	v.Severe, v.Mild = r.NoticesBySeverity()
	for _, section := range s.HeadlineSections() {
		v.Tiers = append(v.Tiers, b.Section(section))
	}
	v.Tiers = append(v.Tiers, b.Footprints(s)...)
	if r.Changes != nil {
		v.Changes = &changes{Sentence: r.ChangeSentence(), Passed: r.Changes.ExitCode() == 0,
			Problems: r.Changes.Failures, Warnings: r.Changes.Warnings, Regressions: b.Regressions(r)}
		v.Changes.Moved, v.Changes.Rest = b.Changes(r)
	}
	if len(r.History) > 1 {
		v.Trends = b.Trends(r)
	}
	measured := s.Measured()
	v.Profiled = len(measured) > 0
	if len(measured) > 1 {
		v.Overview = append(b.Overview(s), b.Scaling(s)...)
	}
	for _, c := range measured {
		part := b.section(c)
		part.Open = len(measured) <= openLimit
		if p := b.profiles(c); len(p.Kinds) > 0 {
			p.Open = len(v.Profiles) == 0
			part.HasProfiles = true
			v.Profiles = append(v.Profiles, p)
		}
		v.Comparisons = append(v.Comparisons, part)
	}
	return reportTemplate.Execute(w, v)
}

func (b builder) section(c *summary.Comparison) section {
	details, problems := c.Details()
	part := section{ID: figure.Anchor(c), Title: c.FullTitle(), Figures: b.Comparison(c, details)}
	if len(problems) > 0 {
		part.Problems = []string{fmt.Sprintf("The curves and the guest's figures lack %s: %s.", human.Plural(len(problems), "sample"), human.List(problems))}
	}
	var gist []string
	for _, arm := range c.Subjects() {
		if cell := c.Main().Cell(arm); cell != nil && cell.Overhead != nil {
			gist = append(gist, arm+" "+cell.Versus())
		}
	}
	part.Gist = strings.Join(append(gist, c.Status()), " · ")
	settings := []string{c.Plan.Pairing.About()}
	if len(details) > 0 && details[0].Settings() != nil {
		settings = append(settings, describe(details[0].Settings(), c.Plan.Unbatched))
	}
	if len(details) > 0 {
		if counted, retaken := details[0].Turns(); retaken > 0 {
			settings = append(settings, fmt.Sprintf("Turns: %s counted, %s disturbed from outside and taken again.", human.Int(counted), human.Int(retaken)))
		}
	}
	for _, arm := range c.Arms {
		for _, g := range c.Guests(arm) {
			if len(g.Args) > 0 {
				settings = append(settings, fmt.Sprintf("The arm %s runs %s with %s.", arm, g.Plugin, summary.Args(g)))
			}
		}
	}
	part.Settings = strings.TrimSpace(strings.Join(settings, " "))
	return part
}

func describe(s *results.Settings, unbatched []string) string {
	batching := "off"
	gates := "default feature gates"
	switch {
	case len(unbatched) > 0:
		batching = "on except with " + human.And(unbatched)
	case s.OpportunisticBatching:
		batching = "on"
	}
	if len(s.FeatureGates) > 0 {
		gates = "feature gates " + strings.Join(s.FeatureGates, ", ")
	}
	return fmt.Sprintf("Scheduler: parallelism %d, opportunistic batching %s, %s.", s.Parallelism, batching, gates)
}
