package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/layout"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Provenance lists the machine, the versions and the guests behind a result.
func (m Maker) Provenance(r *results.Result) []Figure {
	if len(r.Folders) == 0 {
		f := Figure{Title: "Machine", Table: facts()}
		addFact(&f.Table, "File", r.Path)
		addFact(&f.Table, "CPU", r.CPU)
		addFact(&f.Table, "System", strings.Trim(r.OS+"/"+r.Arch, "/"))
		return []Figure{f}
	}
	var figures []Figure
	guests := Figure{Title: "Guests", Table: layout.NewTable([]string{"Plugin", "Arm", "Source", "Arguments", "Interface", "Extension points"}, "Size")}
	guests.Table.AddColumns(layout.Code, "SHA-256")
	for _, folder := range r.Folders {
		figures = append(figures, machine(folder.Run))
		for _, g := range folder.Run.Guests {
			row := []layout.Cell{{Text: g.Plugin}, m.Arm(g.Arm), {Text: cmp.Or(g.File, "built in"), Aside: g.Config}, {Text: cmp.Or(summary.Args(g), "default")}, {Text: g.Interface, Aside: g.BuiltWith},
				{Text: strings.Join(g.ExtensionPoints, ", ")}, {Text: human.Bytes.Format(float64(g.Bytes))}, {Text: g.SHA256}}
			if !slices.ContainsFunc(guests.Table.Rows, func(other []layout.Cell) bool { return slices.Equal(row, other) }) {
				guests.Table.Add(row...)
			}
		}
	}
	if len(guests.Table.Rows) > 0 {
		figures = append(figures, guests)
	}
	return figures
}

func facts() layout.Table {
	return layout.Table{Columns: []layout.Column{{Look: layout.Words}, {Look: layout.Code}}}
}

// addFact adds a row unless the value is unknown.
func addFact(t *layout.Table, name, value string) {
	if value != "" {
		t.Add(layout.Cell{Text: name}, layout.Cell{Text: value})
	}
}

func machine(run *results.Run) Figure {
	f := Figure{Title: "Machine and versions", Table: facts()}
	if run.Plan.Shard != "" {
		f.Title += ", shard " + run.Plan.Shard
	}
	t := &f.Table
	machine := run.Machine
	versions := run.Versions
	addFact(t, "Reproduce", shell.Line(Reproduce(run)))
	if source := run.Source; source != nil {
		addFact(t, "Repository", source.Hash+map[bool]string{true: "-dirty"}[source.Dirty]+" "+source.Subject)
	}
	addFact(t, "Suite", run.Plan.Suite)
	addFact(t, "Started", human.Time(run.Started))
	if !run.Ended.IsZero() {
		addFact(t, "Took", run.Ended.Sub(run.Started).Round(time.Second).String())
	}
	if run.Verification.Answers > 0 {
		addFact(t, "Verified", "the arms agreed on "+human.Plural(run.Verification.Answers, "answer"))
	}
	addFact(t, "CPU", machine.CPU)
	addFact(t, "Cores", fmt.Sprintf("%d, GOMAXPROCS %d", machine.Cores, machine.GOMAXPROCS))
	if machine.MemoryBytes > 0 {
		addFact(t, "Memory", human.Bytes.Format(float64(machine.MemoryBytes)))
	}
	addFact(t, "System", machine.OS+"/"+machine.Arch)
	addFact(t, "Kubernetes", versions.Kubernetes)
	addFact(t, "wazero", versions.Wazero)
	addFact(t, "Go", versions.Go)
	addFact(t, "schedbench", versions.Schedbench)
	addFact(t, "schedbench's commit", versions.Commit)
	addFact(t, "Binary SHA-256", versions.BinarySHA256)
	return f
}

// Reproduce gives a run's command, less the flags that tie it to its own folder.
func Reproduce(run *results.Run) []string {
	var words []string
	for i, word := range run.Command {
		flag, _, _ := strings.Cut(word, "=")
		switch {
		case i == 0:
			words = append(words, "schedbench")
		case flag == "--out" || flag == "--resume" || run.Command[i-1] == "--out":
		default:
			words = append(words, word)
		}
	}
	return words
}
