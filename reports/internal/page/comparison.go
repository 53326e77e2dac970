package page

import (
	"fmt"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// section is the part of the page for one comparison.
type section struct {
	ID, Title, Gist, Settings string
	Open, HasProfiles         bool
	Problems                  []string
	Figures                   []linked
}

func (b builder) addComparisons(v *view, measured []*summary.Comparison) {
	v.Profiled = len(measured) > 0
	for _, c := range measured {
		part := b.section(c)
		part.Open = len(measured) == 1
		if p := b.profiles(c); len(p.Kinds) > 0 {
			part.HasProfiles = true
			v.Profiles = append(v.Profiles, p)
		}
		v.Comparisons = append(v.Comparisons, part)
	}
}

func (b builder) section(c *summary.Comparison) section {
	details, problems := c.Details()
	part := section{ID: figure.Anchor(c), Title: c.FullTitle()}
	part.Figures = b.ids.link(part.ID, b.Comparison(c, details))
	if len(problems) > 0 {
		part.Problems = []string{fmt.Sprintf("The curves and the guest's figures lack %s: %s.", human.Plural(len(problems), "sample"), human.List(problems))}
	}
	part.Gist = strings.Join(append(b.Gist(c), c.Status()), " · ")
	settings := []string{c.Plan.Pairing.About()}
	if len(details) > 0 && details[0].Settings() != nil {
		settings = append(settings, describe(details[0].Settings(), c.Names.List(c.Plan.Unbatched)))
	}
	if len(details) > 0 {
		if counted, retaken := details[0].Turns(); retaken > 0 {
			settings = append(settings, fmt.Sprintf("Turns: %s counted, %s disturbed from outside and taken again.", human.Int(counted), human.Int(retaken)))
		}
	}
	for _, arm := range c.Arms {
		for _, g := range c.Guests(arm) {
			if len(g.Args) > 0 {
				settings = append(settings, fmt.Sprintf("The arm %s runs %s with %s.", c.Names.Name(arm), g.Plugin, summary.Args(g)))
			}
		}
	}
	part.Settings = strings.TrimSpace(strings.Join(settings, " "))
	return part
}

func describe(s *results.Settings, unbatched string) string {
	batching := "off"
	gates := "default feature gates"
	switch {
	case unbatched != "":
		batching = "on except with " + unbatched
	case s.OpportunisticBatching:
		batching = "on"
	}
	if len(s.FeatureGates) > 0 {
		gates = "feature gates " + strings.Join(s.FeatureGates, ", ")
	}
	return fmt.Sprintf("Scheduler: parallelism %d, opportunistic batching %s, %s.", s.Parallelism, batching, gates)
}
