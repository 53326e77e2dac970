package measure

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"github.com/schedbench/schedbench/perf/results"
)

// merge joins each side's runs, from the given one on, into a result folder in dir.
func (s *Session) merge(dir string, first int, command []string) error {
	for i, side := range sides {
		m := &merger{dir: filepath.Join(dir, side), arms: map[string]string{}}
		if s.Paired() {
			m.arms[side], m.arms[sides[1-i]] = results.ArmWasm, ""
		}
		for _, run := range s.runs[i][first:] {
			if err := m.add(run); err != nil {
				return err
			}
		}
		m.run.Command = command
		if side == Base && !s.Paired() {
			m.run.Versions.Commit = s.BaseCommit
		}
		data, err := json.MarshalIndent(m.run, "", "  ")
		if err != nil {
			return err
		}
		if err := m.write(results.BenchFile, []byte(m.bench.String())); err != nil {
			return err
		}
		if err := m.write(results.RunFile, data); err != nil {
			return err
		}
	}
	return nil
}

// merger writes runs that finished as one run with all their rounds.
type merger struct {
	dir string
	// arms renames arms, and drops those that it maps to "".
	arms  map[string]string
	run   *results.Run
	bench strings.Builder
}

func (m *merger) arm(name string) (renamed string, kept bool) {
	if renamed, ok := m.arms[name]; ok {
		return renamed, renamed != ""
	}
	return name, true
}

func (m *merger) add(dir string) error {
	f, err := results.OpenFolder(dir)
	if err != nil {
		return err
	}
	if m.run == nil {
		m.run = new(*f.Run)
		m.run.Plan.Comparisons, m.run.Guests, m.run.Finished, m.run.Failures = nil, nil, nil, nil
	}
	if f.Run.Versions.BinarySHA256 != m.run.Versions.BinarySHA256 {
		return fmt.Errorf("the schedbench binary was replaced while it was measured; run the gate again")
	}
	m.run.Ended, m.run.Failures = f.Run.Ended, append(m.run.Failures, f.Run.Failures...)
	if err := m.addGuests(f.Run.Guests); err != nil {
		return err
	}
	earlier := m.addPlan(f.Run.Plan)
	for _, ref := range f.Run.Finished {
		if err := m.addSample(f, ref, earlier[ref.Comparison]); err != nil {
			return err
		}
	}
	return m.addLines(filepath.Join(dir, results.BenchFile))
}

func (m *merger) addGuests(guests []results.Guest) error {
	for _, g := range guests {
		var kept bool
		if g.Arm, kept = m.arm(g.Arm); !kept {
			continue
		}
		i := slices.IndexFunc(m.run.Guests, func(h results.Guest) bool { return h.Plugin == g.Plugin && h.Arm == g.Arm })
		if i < 0 {
			m.run.Guests = append(m.run.Guests, g)
		} else if m.run.Guests[i].SHA256 != g.SHA256 {
			return fmt.Errorf("%s's guest %s changed while it was measured; run the gate again", g.Plugin, g.File)
		}
	}
	return nil
}

// addPlan returns how many rounds each comparison had before.
func (m *merger) addPlan(plan results.Plan) map[string]int {
	earlier := map[string]int{}
	for _, c := range plan.Comparisons {
		all := m.run.Plan.Comparisons
		if i := slices.IndexFunc(all, func(d results.Comparison) bool { return d.ID() == c.ID() }); i >= 0 {
			earlier[c.ID()] = all[i].Rounds
			all[i].Rounds += c.Rounds
			continue
		}
		var arms []string
		for _, name := range c.Arms {
			if renamed, kept := m.arm(name); kept {
				arms = append(arms, renamed)
			}
		}
		c.Arms = arms
		m.run.Plan.Comparisons = append(all, c)
	}
	return earlier
}

func (m *merger) addSample(f *results.Folder, ref results.SampleRef, earlierRounds int) error {
	var kept bool
	if ref.Arm, kept = m.arm(ref.Arm); !kept {
		return nil
	}
	source, err := f.Path(ref.File)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	ref.Round += earlierRounds
	ref.File = path.Join("samples", fmt.Sprintf("%04d.json", len(m.run.Finished)+1))
	m.run.Finished = append(m.run.Finished, ref)
	return m.write(ref.File, data)
}

// addLines copies a bench.txt, whose names end in "/arm=NAME-PROCS".
func (m *merger) addLines(file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	for line := range strings.Lines(string(text)) {
		kept := true
		for name, renamed := range m.arms {
			if before, after, ok := strings.Cut(line, "/arm="+name+"-"); ok {
				line, kept = before+"/arm="+renamed+"-"+after, renamed != ""
			}
		}
		if kept {
			m.bench.WriteString(line)
		}
	}
	return nil
}

func (m *merger) write(name string, data []byte) error {
	file := filepath.Join(m.dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return renameio.WriteFile(file, data, 0o644)
}
