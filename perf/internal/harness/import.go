package harness

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/internal/dump"
	"github.com/schedbench/schedbench/perf/internal/imported"
	"github.com/schedbench/schedbench/perf/internal/selection"
)

// ImportOptions has a field for each argument of `schedbench import`.
type ImportOptions struct {
	// Paths are files that kubectl wrote, folders of them, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Out is the workload's folder: a new one, an empty one or an earlier import that has not been edited.
	Out string
	// Nodes, unless it is 0, scales the cluster to that many nodes.
	Nodes int
	// KeepAnnotations are patterns of the annotation keys whose values are kept. In a pattern, * stands for any text.
	KeepAnnotations []string
	// KeepKinds are further kinds to keep, as kubectl names them. KeepFields are
	// patterns of the fields, such as PodGroup:spec.queue, whose values stay in those.
	KeepKinds, KeepFields []string
	// SchedulerName is the scheduler whose pods are measured. By default it is the one that most pods ask for.
	SchedulerName string
	// Progress, if it is a terminal, shows a progress bar.
	Progress io.Writer
}

// Imported describes the workload that [Import] wrote.
type Imported struct {
	Namespaces, Nodes, RunningPods, PendingPods int
	// Others counts the objects of every other kind, as in "Service: 3".
	Others []string
	// MeasuredPods is how many a run measures, unless it asks for another number. It is 0 if none fits under the default profile.
	MeasuredPods int
	// Notes count what was left out or changed.
	Notes []string
}

// Import turns a dump of a cluster's objects into a folder to give in
// --workload. It contacts no cluster, and does not need [Init].
func Import(ctx context.Context, o ImportOptions) (*Imported, error) {
	if o.Out == "" {
		return nil, errors.New("there is no folder to write the workload to; give one as --out")
	}
	if o.Nodes != 0 {
		if err := imported.CheckNodes(o.Nodes); err != nil {
			return nil, err
		}
	}
	keep, err := dump.NewKeep(o.KeepAnnotations, o.KeepKinds, o.KeepFields)
	if err != nil {
		return nil, err
	}
	if err := selection.ImportFolder(o.Out).Check(); err != nil {
		return nil, err
	}
	files, err := dump.Find(o.Paths, o.Stdin)
	if err != nil {
		return nil, err
	}
	if !tty.Styled(o.Progress) {
		o.Progress = io.Discard
	}
	bar := progressbar.NewOptions64(files.Size, progressbar.OptionSetWriter(tty.Unescaped(o.Progress)), progressbar.OptionSetDescription("reading the dump"),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	cluster, notes, err := files.Read(ctx, keep, bar)
	_ = bar.Finish() // A closed terminal does not spoil the import.
	if err != nil {
		return nil, err
	}
	cluster.Scheduler = o.SchedulerName
	stored, err := selection.Import(cluster, o.Nodes, o.Out)
	if err != nil {
		return nil, err
	}
	return &Imported{
		Namespaces: len(stored.Namespaces), Nodes: len(stored.Nodes), RunningPods: len(stored.Running), PendingPods: len(stored.Pending),
		Others: countKinds(stored.Others()), MeasuredPods: stored.MeasuredPods, Notes: append(stored.Notes, notes...),
	}, nil
}

func countKinds(objects []imported.Object) (counts []string) {
	count := map[string]int{}
	for _, o := range objects {
		count[imported.KindOf(o).Kind]++
	}
	for _, kind := range slices.Sorted(maps.Keys(count)) {
		counts = append(counts, fmt.Sprintf("%s: %d", kind, count[kind]))
	}
	return counts
}
