package store

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/schedbench/schedbench/internal/results"
)

// Merge joins one or more finished runs of one binary into one result in the new folder dir.
// The rounds of a comparison that several have follow each other, and the
// verification is the first run's. arms renames arms, and drops those that it
// maps to "". edit may change the run before it is written.
func Merge(dir string, runs []string, arms map[string]string, edit func(*results.Run)) error {
	m := merger{Store: Store{Dir: dir, samples: map[sampleKey]*results.Sample{}}, arms: arms}
	for _, run := range runs {
		if err := m.add(run); err != nil {
			return err
		}
	}
	edit(m.Run)
	return m.Save()
}

type merger struct {
	Store
	arms map[string]string
}

// rename returns an arm's new name, or "" if it is dropped.
func (m *merger) rename(arm string) string {
	if renamed, ok := m.arms[arm]; ok {
		return renamed
	}
	return arm
}

// renameAll returns the new names of those arms that are kept.
func (m *merger) renameAll(arms []string) (kept []string) {
	for _, arm := range arms {
		if renamed := m.rename(arm); renamed != "" {
			kept = append(kept, renamed)
		}
	}
	return kept
}

func (m *merger) add(dir string) error {
	f, err := results.OpenFolder(dir)
	if err != nil {
		return err
	}
	if m.Run == nil {
		m.Run = new(*f.Run)
		m.Run.Placements = nil // They name the arms as they were called before.
		m.Run.Plan.Comparisons = nil
		m.Run.Guests = nil
		m.Run.Finished = nil
		m.Run.Profiles = nil
		m.Run.Failures = nil
		m.Run.Work = nil
		m.Run.Omissions = nil
	}
	if f.Run.Versions.BinarySHA256 != m.Run.Versions.BinarySHA256 {
		return errors.New("the schedbench binary was replaced while it was measured; measure again")
	}
	m.Run.Ended = f.Run.Ended
	m.Run.Failures = append(m.Run.Failures, f.Run.Failures...)
	m.Run.Omissions = append(m.Run.Omissions, f.Run.Omissions...)
	for _, work := range f.Run.Work {
		if !slices.ContainsFunc(m.Run.Work, func(w results.Work) bool { return w.Plugin == work.Plugin && w.Workload == work.Workload }) {
			m.Run.Work = append(m.Run.Work, work)
		}
	}
	if err := m.addGuests(f.Run.Guests); err != nil {
		return err
	}
	earlier, err := m.addPlan(f.Run.Plan)
	if err != nil {
		return err
	}
	for _, ref := range f.Run.Finished {
		sample, err := readSample(f, ref)
		if arm := m.rename(ref.Arm); err == nil && arm != "" {
			key := f.Run.Plan.Find(ref.Comparison).Key()
			err = m.AddSample(key, arm, earlier[key]+ref.Round, sample)
		}
		if err != nil {
			return err
		}
	}
	return m.addProfiles(f)
}

func (m *merger) addGuests(guests []results.Guest) error {
	for _, g := range guests {
		g.Arm = m.rename(g.Arm)
		if g.Arm == "" {
			continue
		}
		i := slices.IndexFunc(m.Run.Guests, func(h results.Guest) bool { return h.Plugin == g.Plugin && h.Arm == g.Arm })
		if i < 0 {
			m.Run.Guests = append(m.Run.Guests, g)
		} else if m.Run.Guests[i].SHA256 != g.SHA256 {
			return fmt.Errorf("%s's guest %s changed while it was measured; measure again", g.Plugin, cmp.Or(g.File, g.Arm))
		}
	}
	return nil
}

// addPlan returns how many rounds each comparison had before.
func (m *merger) addPlan(plan results.Plan) (map[results.Key]int, error) {
	earlier := map[results.Key]int{}
	for _, c := range plan.Comparisons {
		switch merged := m.Run.Plan.Find(c.ID()); {
		case merged == nil:
			c.Arms = m.renameAll(c.Arms)
			c.Unbatched = m.renameAll(c.Unbatched)
			m.Run.Plan.Comparisons = append(m.Run.Plan.Comparisons, c)
		case merged.Key() != c.Key():
			return nil, fmt.Errorf("the workload %s changed while it was measured; measure again", c.WorkloadRef)
		default:
			earlier[c.Key()] = merged.Rounds
			merged.Rounds += c.Rounds
			merged.Took += c.Took
			merged.Unpinned = merged.Unpinned || c.Unpinned
		}
	}
	return earlier, nil
}

// addProfiles copies the profiles of the arms that have none yet.
func (m *merger) addProfiles(f *results.Folder) error {
	wanted := slices.DeleteFunc(slices.Clone(f.Run.Profiles), func(p results.Profile) bool {
		c := f.Run.Plan.Find(p.Comparison)
		return c == nil || m.rename(p.Arm) == "" || m.Profiled(c.Key(), m.rename(p.Arm))
	})
	for _, p := range wanted {
		path, err := f.Path(p.File)
		if err != nil {
			return err
		}
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := m.AddProfile(f.Run.Plan.Find(p.Comparison).Key(), m.rename(p.Arm), p.Kind, p.Pods, data); err != nil {
			return err
		}
		m.Run.Plan.Profiles = true
	}
	return nil
}
