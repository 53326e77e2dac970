// Package workload is what the tiers measure on: some objects, and the scheduler that places them.
//
// [Load] finds a workload by its name or path. Its objects come from one of two sources: a test case
// of scheduler_perf (case.go) or an imported cluster (imported.go).
// [Workload.WithScheduler] and [Workload.Resized] adapt it to a request.
package workload

import (
	"crypto/sha256"
	"fmt"
	"io"

	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
	"github.com/schedbench/schedbench/perf/internal/testcase"
)

// Workload never changes, and is safe for concurrent use.
type Workload struct {
	name, ref string
	builtIn   bool
	source    source
	// config is the scheduler configuration as its author wrote it, or zero.
	config    objectfile.File
	scheduler Scheduler
	profiles  profiles
}

// source is where a workload's objects come from. The exported methods are as the workload's own.
type source interface {
	Size() apiobjects.Size
	Needs() apiobjects.Needs
	Repeatable() bool
	SchedulesWarmup() bool
	FeatureGates() map[featuregate.Feature]bool
	CheckAccepted() error
	BlanksAnnotations() bool
	Notes() ([]string, error)
	// Content is all that the source runs, with a scheduler configuration.
	Content(config objectfile.File) []byte
	// WriteMeaning writes the same without the configuration, and without what only a reader of its files would notice.
	WriteMeaning(io.Writer) error

	resized(apiobjects.Size) (source, error)
	// objects gives the measured pods to the named profile, if the source decides that.
	objects(profile string) (*apiobjects.Set, error)
	// chooseProfile picks the profile to measure among those of the workload's configuration.
	chooseProfile(w *Workload, names []string) (profileChoice, error)
	// scheduledAs returns the source as the workload's profiles, once chosen, schedule it.
	scheduledAs(w *Workload) source
	checkSchedulable(w *Workload) error
	measuresOtherProfiles(w *Workload) bool
}

// Name is the workload's name in benchmark names: a built-in one's own, an imported one's folder, or "CASE_WORKLOAD".
func (w *Workload) Name() string { return w.name }

// Ref is what [Load] takes to load the workload again, at its original size, from any working directory.
func (w *Workload) Ref() string { return w.ref }

// BuiltIn reports whether the workload is one of [Names].
func (w *Workload) BuiltIn() bool { return w.builtIn }

// Case returns the test case that scheduler_perf can run to make the workload's objects, or nil if there is none.
func (w *Workload) Case() *testcase.Case {
	if source, ok := w.source.(caseSource); ok {
		return source.Case
	}
	return nil
}

// Size returns the workload's size.
func (w *Workload) Size() apiobjects.Size { return w.source.Size() }

// Resized returns the workload at another size. A field that is 0 asks for no change.
func (w *Workload) Resized(want apiobjects.Size) (*Workload, error) {
	source, err := w.source.resized(want)
	if err != nil {
		return nil, err
	}
	resized := *w
	resized.source = source
	return resized.withProfiles()
}

// Objects builds the workload's objects, which are the caller's, though pods may share parts
// of their specs. It leaves out what only an API server can represent; see [Workload.Needs].
func (w *Workload) Objects() (*apiobjects.Set, error) { return w.source.objects(w.profiles.names[0]) }

// Needs says what the workload takes of Kubernetes.
func (w *Workload) Needs() apiobjects.Needs { return w.source.Needs() }

// Repeatable reports whether the measured pods can be created a few at a time, deleted and
// created again, with the same work for the scheduler each time. The cluster tier's arms can then share a cluster.
func (w *Workload) Repeatable() bool { return w.source.Repeatable() }

// SchedulesWarmup reports whether the scheduler places the warm-up pods. If not, they come with their nodes, and their number is fixed.
func (w *Workload) SchedulesWarmup() bool { return w.source.SchedulesWarmup() }

// FeatureGates returns the gates that the workload sets. The map is the caller's.
func (w *Workload) FeatureGates() map[featuregate.Feature]bool { return w.source.FeatureGates() }

// CheckAccepted returns an error if the API server would refuse objects that the workload's author can mend.
func (w *Workload) CheckAccepted() error { return w.source.CheckAccepted() }

// BlanksAnnotations reports whether the workload has annotations whose values were blanked.
func (w *Workload) BlanksAnnotations() bool { return w.source.BlanksAnnotations() }

// Notes say how the workload differs from the cluster that it stands for, if it stands for one.
func (w *Workload) Notes() ([]string, error) {
	notes, err := w.source.Notes()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.ref, err)
	}
	return notes, nil
}

// Digest is the SHA-256, in hex, of the workload's files, its size and the choice of a [Scheduler]. Any edit changes it.
func (w *Workload) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(w.appendScheduler(w.source.Content(w.config))))
}

// Meaning is the SHA-256, in hex, of the work that the workload gives a scheduler. Unlike [Workload.Digest] it
// stays the same if a file is only reworded, but it takes as long as making all the objects.
func (w *Workload) Meaning() (string, error) {
	config, err := yaml.YAMLToJSON([]byte(w.config.Text))
	if err != nil {
		return "", fmt.Errorf("%s: %w", w.config.Path, err)
	}
	hash := sha256.New()
	hash.Write(w.appendScheduler(config))
	err = w.source.WriteMeaning(hash)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

func (w *Workload) appendScheduler(content []byte) []byte {
	if w.scheduler.Name != "" {
		content = fmt.Appendf(content, " scheduler %q", w.scheduler.Name)
	}
	if w.profiles.extenders.Remote {
		content = append(content, " with remote extenders"...)
	}
	return content
}
