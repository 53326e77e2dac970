package figure

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/shell"
	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/human"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// Provenance lists the machine, the versions and the guests behind a result.
func (m Maker) Provenance(r *results.Result) []Figure {
	if len(r.Folders) == 0 {
		f := Figure{Title: "Machine", Table: facts()}
		f.Table.fact("File", r.Path)
		f.Table.fact("CPU", r.CPU)
		f.Table.fact("System", strings.Trim(r.OS+"/"+r.Arch, "/"))
		return []Figure{f}
	}
	var figures []Figure
	guests := Figure{Title: "Guests", Table: newTable([]string{"Plugin", "Arm", "Source", "Arguments", "Interface", "Extension points"}, "Size")}
	guests.Table.Columns = append(guests.Table.Columns, Column{"SHA-256", Code})
	for _, folder := range r.Folders {
		figures = append(figures, machine(folder.Run))
		for _, g := range folder.Run.Guests {
			row := []Cell{{Text: g.Plugin}, m.arm(g.Arm), {Text: cmp.Or(g.File, "built in"), Aside: g.Config}, {Text: cmp.Or(summary.Args(g), "default")}, {Text: g.Interface, Aside: g.BuiltWith},
				{Text: strings.Join(g.ExtensionPoints, ", ")}, {Text: human.Bytes.Format(float64(g.Bytes))}, {Text: g.SHA256}}
			if !slices.ContainsFunc(guests.Table.Rows, func(other []Cell) bool { return slices.Equal(row, other) }) {
				guests.Table.Add(row...)
			}
		}
	}
	if len(guests.Table.Rows) > 0 {
		figures = append(figures, guests)
	}
	return figures
}

func facts() Table { return Table{Columns: []Column{{Look: Words}, {Look: Code}}} }

// fact adds a row unless the value is unknown.
func (t *Table) fact(name, value string) {
	if value != "" {
		t.Add(Cell{Text: name}, Cell{Text: value})
	}
}

func machine(run *results.Run) Figure {
	f := Figure{Title: "Machine and versions", Table: facts()}
	if run.Plan.Shard != "" {
		f.Title += ", shard " + run.Plan.Shard
	}
	t, machine, versions := &f.Table, run.Machine, run.Versions
	t.fact("Reproduce", Reproduce(run))
	if source := run.Source; source != nil {
		t.fact("Repository", source.Hash+map[bool]string{true: "-dirty"}[source.Dirty]+" "+source.Subject)
	}
	t.fact("Suite", run.Plan.Suite)
	t.fact("Started", human.Time(run.Started))
	if !run.Ended.IsZero() {
		t.fact("Took", run.Ended.Sub(run.Started).Round(time.Second).String())
	}
	if run.Verification.Answers > 0 {
		t.fact("Verified", "the arms agreed on "+human.Plural(run.Verification.Answers, "answer"))
	}
	t.fact("CPU", machine.CPU)
	t.fact("Cores", fmt.Sprintf("%d, GOMAXPROCS %d", machine.Cores, machine.GOMAXPROCS))
	if machine.MemoryBytes > 0 {
		t.fact("Memory", human.Bytes.Format(float64(machine.MemoryBytes)))
	}
	t.fact("System", machine.OS+"/"+machine.Arch)
	t.fact("Kubernetes", versions.Kubernetes)
	t.fact("wazero", versions.Wazero)
	t.fact("Go", versions.Go)
	t.fact("schedbench", versions.Schedbench)
	t.fact("schedbench's commit", versions.Commit)
	t.fact("Binary SHA-256", versions.BinarySHA256)
	return f
}

// Reproduce gives a run's command for a POSIX shell, less the flags that tie it to its own folder.
func Reproduce(run *results.Run) string {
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
	return shell.Line(words)
}
