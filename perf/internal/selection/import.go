package selection

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// ImportFolder is the folder of that name, to import into.
func ImportFolder(dir string) imported.Folder {
	return imported.Folder{Dir: dir, Exported: func(cluster *imported.Cluster) (*imported.Cluster, error) {
		s, _, err := selectByDefault(cluster)
		if err != nil {
			return nil, err
		}
		return s.exported(cluster), nil
	}}
}

// Stored is a cluster as [Import] has stored it.
type Stored struct {
	*imported.Cluster
	// MeasuredPods is how many a run with the default profile measures.
	MeasuredPods int
	// Notes count what was left out or changed.
	Notes []string
}

// Import stores a cluster in dir, as a workload and as a configuration for scheduler_perf. Unless
// nodes is 0, it scales the cluster first. It writes nothing if the cluster has no pod to measure.
func Import(cluster *imported.Cluster, nodes int, dir string) (*Stored, error) {
	if schedulers := cluster.Schedulers(); cluster.Scheduler != "" && !slices.Contains(schedulers, cluster.Scheduler) {
		return nil, fmt.Errorf("--scheduler-name: no pod to measure asks for %s; they ask for %s", cluster.Scheduler, human.Names(schedulers))
	}
	if nodes != 0 {
		if err := checkScale(cluster, nodes); err != nil {
			return nil, err
		}
		cluster = cluster.Scaled(nodes)
	}
	s, c, err := selectByDefault(cluster)
	if err != nil {
		return nil, err
	}
	notes, err := c.clusterNotes()
	if err != nil {
		return nil, err
	}
	terminating := slices.DeleteFunc(slices.Clone(cluster.Running), func(p imported.Pod) bool { return !p.Terminating })
	if len(terminating) > 0 {
		notes = append(notes, fmt.Sprintf("running pods that are terminating, as they stay in a run but cannot in %s: %d", imported.ConfigFile, len(terminating)))
	}
	stored := &Stored{Cluster: cluster, MeasuredPods: len(s.measured), Notes: append(notes, s.notes...)}
	return stored, ImportFolder(dir).Store(cluster, s.exported(cluster))
}

// selectByDefault selects a cluster's measured pods by the default profile. If
// none fits, it selects none, as long as some run: another profile has placed those.
func selectByDefault(stored *imported.Cluster) (*selection, *Cluster, error) {
	c := newCluster(stored, [sha256.Size]byte{})
	s, err := c.selection()
	if errors.Is(err, errNoPod) && len(stored.Draw(stored.SchedulerName(), 1)) > 0 {
		return &selection{notes: []string{fmt.Sprintf("there is no %s, since under the default profile %v", imported.ConfigFile, err)}}, c, nil
	}
	return s, c, err
}

// exported is the cluster with the selection's running pods, and as many of its measured ones as fit together.
func (s *selection) exported(cluster *imported.Cluster) *imported.Cluster {
	exported := cluster.With(s.claims)
	exported.Running = s.running
	exported.Pending = s.measured[:s.together]
	return exported
}
