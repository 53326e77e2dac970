package workload

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/component-base/featuregate"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
	"github.com/schedbench/schedbench/perf/internal/selection"
)

// importedSource is a user's cluster. Its measured pods go to the measured profile, whichever scheduler they ask for.
type importedSource struct{ *selection.Cluster }

// Needs is empty, since each measured pod fits by itself, and nothing else happens in the cluster.
func (importedSource) Needs() apiobjects.Needs { return apiobjects.Needs{} }

func (importedSource) Repeatable() bool { return true }

func (importedSource) SchedulesWarmup() bool { return false }

func (importedSource) FeatureGates() map[featuregate.Feature]bool {
	return map[featuregate.Feature]bool{}
}

// CheckAccepted accepts all, since only the cluster tier minds what a real cluster holds. The notes tell of it.
func (importedSource) CheckAccepted() error { return nil }

func (s importedSource) Content(config objectfile.File) []byte {
	return fmt.Appendf(nil, "%x %v %s", s.Digest(), s.Size(), config.Digest())
}

func (s importedSource) resized(want apiobjects.Size) (source, error) {
	c, err := s.Resized(want)
	return importedSource{c}, err
}

func (s importedSource) objects(profile string) (*apiobjects.Set, error) { return s.Objects(profile) }

func (s importedSource) scheduledAs(w *Workload) source {
	return importedSource{s.ScheduledBy(w.scheduler.Name, w.profiles.config)}
}

func (s importedSource) chooseProfile(w *Workload, names []string) (profileChoice, error) {
	asked := s.MeasuredScheduler(w.scheduler.Name)
	wanted := cmp.Or(w.scheduler.Name, asked)
	if wanted != asked && !slices.Contains(names, wanted) {
		return profileChoice{}, fmt.Errorf("--scheduler-name: no pod of %s asks for %s, and %s; the pods ask for %s",
			w.ref, wanted, w.hasOnly(names), human.Names(s.Schedulers()))
	}
	return profileChoice{index: max(slices.Index(names, wanted), 0)}, nil
}

func (importedSource) measuresOtherProfiles(*Workload) bool { return false }

// checkSchedulable asks for a choice among several profiles, if the pods make none.
func (s importedSource) checkSchedulable(w *Workload) error {
	names := w.profiles.names
	asked := s.MeasuredScheduler(w.scheduler.Name)
	if len(names)+len(w.scheduler.Without) == 1 || w.scheduler.Name == names[0] || slices.Contains(names, asked) {
		return nil
	}
	return w.errChooseProfile(asked)
}
