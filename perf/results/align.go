package results

import "fmt"

// Align returns copies of two results in which the same benchmark has the same
// name, and the same unit the same direction. [Open] cannot see to that: it
// adds /pkg= to a name only if its own file needs it, and only one of the files
// may have a Unit line. It is an error if their Unit lines contradict each other.
func Align(base, head *Result) (alignedBase, alignedHead *Result, err error) {
	base, head = base.clone(), head.clone()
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
			}
		}
	}
	return base, head, nil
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
