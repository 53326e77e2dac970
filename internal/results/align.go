package results

import (
	"fmt"
	"slices"
)

// Align returns copies of two results in which the same benchmark has the same
// name, and the same unit the same direction. [Open] cannot see to that: it
// adds /pkg= to a name only if its own file needs it, and only one of the files
// may have a Unit line. It is an error if their Unit lines contradict each other.
//
// A run without an ending becomes one of the copy's Failures if the other result
// shows that it should have one.
func Align(base, head *Result) (alignedBase, alignedHead *Result, err error) {
	base = base.clone()
	head = head.clone()
	restoreNumbers(base.Series, head.Series)
	compareEndings(base, head)
	compareEndings(head, base)
	qualify(base.Series, head.Series)

	higher := map[string]bool{}
	for _, r := range []*Result{base, head} {
		for _, s := range r.Series {
			if !s.directed {
				continue
			}
			if other, seen := higher[s.Unit]; seen && other != s.HigherIsBetter {
				return nil, nil, fmt.Errorf("%s and %s disagree on whether more %s is better; make their Unit lines the same",
					base.Path, head.Path, s.Unit)
			}
			higher[s.Unit] = s.HigherIsBetter
		}
	}
	for _, r := range []*Result{base, head} {
		for _, s := range r.Series {
			if better, ok := higher[s.Unit]; ok {
				s.HigherIsBetter = better
				s.DirectionAssumed = false
			}
		}
	}
	return base, head, nil
}

// compareEndings tells a run that was cut off from one whose ending was filtered out, or never written.
func compareEndings(r, other *Result) {
	own := r.endings
	others := other.endings
	switch {
	case own.Missing == 0:
	case others.Any && others.Missing == 0 && (own.Header || !others.Header):
		r.failIfCutOff(fileName(other.Path) + " does")
	case own.Header && !slices.ContainsFunc(r.Series, func(s *Series) bool { return s.Package() == "schedbench" }):
		r.Warnings = append(slices.Clip(r.Warnings), fmt.Sprintf("%s:%d: the run does not end with PASS or ok, so it may have been cut off",
			fileName(r.Path), own.Missing))
	}
}

// clone copies a result and its series, which go on sharing their values.
func (r *Result) clone() *Result {
	c := *r
	c.Series = make([]*Series, len(r.Series))
	for i, s := range r.Series {
		c.Series[i] = new(*s)
	}
	return &c
}
