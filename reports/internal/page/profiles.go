package page

import (
	"cmp"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/reports/internal/figure"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// profiles is the part of the page for one comparison's profiles.
type profiles struct {
	ID, Title, Pairing string
	Kinds              []profileKind
}

type profileKind struct {
	ID, Title, Note    string
	Problems           []string
	Differences, Sites []linked
	// Graphs are the flame graphs to choose from.
	Graphs []graph
	// Files are named, and not linked, since a page is often sent without its folder.
	Files []string
}

// graph offers a flame graph: that of Trees, or if Less is set, of what they add to those.
type graph struct {
	Title    string
	Trees    armTrees
	Less     *armTrees
	Selected bool
}

// armTrees are an arm's indexes in [flames.Trees]. Process is -1 if the scheduler's own stacks are all there is.
type armTrees struct{ Own, Process int }

var profileNotes = map[results.ProfileKind]string{
	results.AllocsProfile: "The Go heap only. What a guest allocates in its own memory is in the comparison's figures, and not here.",
	results.GuestProfile:  "Taken under instrumentation, which slows the guest, and its small functions most.",
}

func (b builder) profiles(c *summary.Comparison) profiles {
	part := profiles{ID: figure.Anchor(c) + "-profiles", Title: c.FullTitle(), Pairing: c.Plan.Pairing.About()}
	set := c.Profiles()
	for _, kind := range stacks.Kinds {
		if files := set.Of(kind); len(files) > 0 {
			part.Kinds = append(part.Kinds, b.profileKind(part.ID+"."+string(kind), c, files))
		}
	}
	return part
}

// profileKind takes the arms' files of one kind, with the reference's first.
func (b builder) profileKind(id string, c *summary.Comparison, files stacks.Set) profileKind {
	kind := files[0].Kind
	k := profileKind{ID: id, Title: figure.ProfileTitles[kind], Note: profileNotes[kind]}
	reference := files.Arm(c.Reference)
	var referenceTrees armTrees
	var differences, sites []figure.Figure
	var added []graph
	for _, file := range files {
		name := c.Names.Name(file.Arm)
		if file.Err != nil {
			k.Problems = append(k.Problems, "The profile of "+name+" cannot be shown: "+file.Err.Error()+".")
			continue
		}
		if kind == results.CPUProfile {
			k.Note = cmp.Or(k.Note, figure.TicksNote(file))
		}
		trees := b.addTrees(file)
		subjects := c.Subjects()
		k.Graphs = append(k.Graphs, graph{Title: name, Trees: trees, Selected: len(subjects) > 0 && file.Arm == subjects[0]})
		k.Files = append(k.Files, file.File)
		sites = append(sites, b.Sites(file))
		switch {
		case file == reference:
			referenceTrees = trees
		case reference != nil && c.IsContender(file.Arm) && kind != results.GuestProfile:
			title := name + " minus " + c.Reference
			differences = append(differences, b.SiteDifference(title, file, reference))
			added = append(added, graph{Title: title, Trees: trees, Less: &referenceTrees})
		}
	}
	k.Graphs = append(k.Graphs, added...)
	k.Differences = b.ids.link(id, differences)
	k.Sites = b.ids.link(id, sites)
	return k
}

func (b builder) addTrees(file *stacks.File) armTrees {
	trees := armTrees{Own: b.flames.add(file.Own), Process: -1}
	if file.Process != nil {
		trees.Process = b.flames.add(file.Process)
	}
	return trees
}

// Shared reports whether the API server shares the profiles.
func (k profileKind) Shared() bool { return k.Graphs[0].Trees.Process >= 0 }
