package perf

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf/internal/dump"
	"github.com/schedbench/schedbench/perf/internal/imported"
	"github.com/schedbench/schedbench/perf/internal/workload"
)

// ImportOptions has a field for each argument of `schedbench import`.
type ImportOptions struct {
	// Paths are files that kubectl wrote, folders of them, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Out is the workload's folder: a new one, an empty one or an earlier import.
	Out string
	// Nodes, unless it is 0, scales the cluster to that many nodes.
	Nodes int
	// Progress, if it is a terminal, shows a progress bar.
	Progress io.Writer
}

// Imported describes the workload that [Import] wrote.
type Imported struct {
	Namespaces, Nodes, RunningPods, PendingPods int
	// MeasuredPods is how many a run measures, unless it asks for another number.
	MeasuredPods int
	// Notes count what was left out or changed.
	Notes []string
}

// Import turns a dump of a cluster's nodes and pods into a folder to give in
// [Options.Workloads]. It contacts no cluster, and does not need [Init].
func Import(ctx context.Context, o ImportOptions) (*Imported, error) {
	if o.Out == "" {
		return nil, errors.New("there is no folder to write the workload to; give one as --out")
	}
	if err := imported.CheckFree(o.Out); err != nil {
		return nil, err
	}
	files, err := dump.Find(o.Paths, o.Stdin)
	if err != nil {
		return nil, err
	}
	if !tty.Styled(o.Progress) {
		o.Progress = io.Discard
	}
	bar := progressbar.NewOptions64(files.Size, progressbar.OptionSetWriter(o.Progress), progressbar.OptionSetDescription("reading the dump"),
		progressbar.OptionShowBytes(true), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	cluster, err := files.Read(ctx, bar)
	_ = bar.Finish() // A closed terminal does not spoil the import.
	if err != nil {
		return nil, err
	}
	if o.Nodes != 0 {
		if err := workload.CheckScale(cluster, o.Nodes); err != nil {
			return nil, err
		}
		cluster = cluster.Scaled(o.Nodes)
	}
	w, err := workload.Import(cluster, o.Out)
	if err != nil {
		return nil, err
	}
	notes, err := w.Notes()
	return &Imported{len(cluster.Namespaces), len(cluster.Nodes), len(cluster.Running), len(cluster.Pending), w.Size().Pods, notes}, err
}
