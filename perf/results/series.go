package results

import "slices"

// Series is every sample of one benchmark in one unit.
type Series struct {
	Name Name
	// Unit is as written, such as "ns/op".
	Unit           string
	HigherIsBetter bool
	// Values are in the order of the file, which is that of the rounds.
	Values []float64
	// Iterations holds each line's count.
	Iterations []int
}

// Group is the arms of one benchmark in one unit. A benchmark without arm= is
// a group of one.
type Group struct {
	// Name has no arm=.
	Name Name
	Unit string
	// Arms are in the order of the file.
	Arms []*Series
}

// Arm returns the series of the named arm, or nil.
func (g Group) Arm(name string) *Series {
	i := slices.IndexFunc(g.Arms, func(s *Series) bool { return s.Name.Get("arm") == name })
	if i < 0 {
		return nil
	}
	return g.Arms[i]
}

// Reference returns the series of the native arm, else of none, else nil.
func (g Group) Reference() *Series {
	if native := g.Arm(ArmNative); native != nil {
		return native
	}
	return g.Arm(ArmNone)
}

// Groups puts the arms of each benchmark side by side, in the order of the file.
func (r *Result) Groups() []Group {
	type key struct {
		name Name
		unit string
	}
	index := map[key]int{}
	var groups []Group
	for _, s := range r.Series {
		k := key{s.Name.Without("arm"), s.Unit}
		i, ok := index[k]
		if !ok {
			i, index[k] = len(groups), len(groups)
			groups = append(groups, Group{Name: k.name, Unit: k.unit})
		}
		groups[i].Arms = append(groups[i].Arms, s)
	}
	return groups
}
