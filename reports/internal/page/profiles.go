package page

import (
	"net/url"
	"path/filepath"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// profiles is the part of the page for one comparison's profiles.
type profiles struct {
	ID, Title, Pairing string
	Open               bool
	Kinds              []profileKind
}

type profileKind struct {
	Title, Note string
	Problems    []string
	Differences []figure.Figure
	Sites       []figure.Figure
	// Graphs are the flame graphs to choose from.
	Graphs []graph
	Files  []link
}

// graph offers an arm's flame graphs, by their indexes in [flames.Trees].
type graph struct {
	Arm string
	// Process is -1 if the scheduler's own stacks are all there is.
	Own, Process int
	Selected     bool
}

type link struct{ Text, URL string }

var profileNotes = map[results.ProfileKind]string{
	results.AllocsProfile: "The Go heap only. What a guest allocates in its own memory is in the comparison's figures, and not here.",
	results.GuestProfile:  "Taken under instrumentation, which slows the guest, and its small functions most.",
}

func (b builder) profiles(c *summary.Comparison) profiles {
	part := profiles{ID: figure.Anchor(c) + "-profiles", Title: c.FullTitle(), Pairing: c.Plan.Pairing.About()}
	set := c.Profiles()
	for _, kind := range stacks.Kinds {
		if files := set.Of(kind); len(files) > 0 {
			part.Kinds = append(part.Kinds, b.profileKind(c, kind, files))
		}
	}
	return part
}

func (b builder) profileKind(c *summary.Comparison, kind results.ProfileKind, files stacks.Set) profileKind {
	k := profileKind{Title: figure.ProfileTitles[kind], Note: profileNotes[kind]}
	reference := files.Arm(c.Reference)
	subject := ""
	if arms := c.Subjects(); len(arms) > 0 {
		subject = arms[0]
	}
	for _, file := range files {
		if file.Err != nil {
			k.Problems = append(k.Problems, "The profile of "+file.Arm+" cannot be shown: "+file.Err.Error()+".")
			continue
		}
		if reference != nil && file != reference && file.Arm != results.ArmNone && !c.IsControl(file.Arm) && file.Kind != results.GuestProfile {
			k.Differences = append(k.Differences, b.SiteDifference(file.Arm+" minus "+c.Reference, file, reference))
		}
		k.Sites = append(k.Sites, b.Sites(file))
		g := graph{Arm: file.Arm, Own: b.flames.add(file.Own), Process: -1, Selected: file.Arm == subject}
		if file.Process != nil {
			g.Process = b.flames.add(file.Process)
		}
		k.Graphs = append(k.Graphs, g)
		if target := b.linkTo(filepath.Join(c.Folder.Dir, file.File)); target != "" {
			k.Files = append(k.Files, link{file.Arm, target})
		}
	}
	return k
}

// Shared reports whether the API server shares the profiles.
func (k profileKind) Shared() bool { return k.Graphs[0].Process >= 0 }

// linkTo gives the URL of a file relative to the page, or "" if there is none.
func (b builder) linkTo(path string) string {
	dir, dirErr := filepath.Abs(b.dir)
	path, pathErr := filepath.Abs(path)
	relative, err := filepath.Rel(dir, path)
	if dirErr != nil || pathErr != nil || err != nil {
		return ""
	}
	return (&url.URL{Path: filepath.ToSlash(relative)}).String()
}
