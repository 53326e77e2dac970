// Package selection makes an imported cluster measurable: it chooses the pods to measure, and takes
// running ones off to make room for them. [Open] does that for a run, and [Import] as a cluster is stored.
package selection

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// An imported cluster has as many measured pods as it has pods, within these bounds.
const minImportedPods, maxImportedPods = 100, 1000

// source is a folder that `schedbench import` wrote, which all of its variants share.
type source struct {
	*imported.Cluster
	digest [sha256.Size]byte

	mu       sync.Mutex
	variants map[variant]*Cluster
}

// variant is all that the choice of the measured pods depends on.
type variant struct {
	nodes, pods int
	// scheduler is the one whose pods are measured. The first profile of config says which of them fit.
	scheduler, config string
}

// Cluster is an imported cluster at one size, for one scheduler. It never changes.
type Cluster struct {
	source  *source
	variant variant
	scaled  *imported.Cluster
	size    apiobjects.Size
	// selection takes seconds in a large cluster, and many processes never need it.
	selection func() (*selection, error)
}

// Open returns the cluster in a folder at its own size, for the default profile.
func Open(dir string) (*Cluster, error) {
	stored, digest, err := imported.Open(dir)
	if err != nil {
		return nil, err
	}
	return newCluster(stored, digest), nil
}

func newCluster(stored *imported.Cluster, digest [sha256.Size]byte) *Cluster {
	s := &source{Cluster: stored, digest: digest, variants: map[variant]*Cluster{}}
	pods := min(max(len(stored.Running)+len(stored.Pending), minImportedPods), maxImportedPods)
	return s.at(variant{nodes: len(stored.Nodes), pods: pods, scheduler: stored.SchedulerName()})
}

func (s *source) at(v variant) *Cluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.variants[v] == nil {
		c := &Cluster{source: s, variant: v, scaled: s.Scaled(v.nodes)}
		c.size = apiobjects.Size{Nodes: v.nodes, WarmupPods: len(c.scaled.Running), Pods: v.pods}
		c.selection = sync.OnceValues(c.selectPods)
		s.variants[v] = c
	}
	return s.variants[v]
}

// Size counts the running pods as the warm-up.
func (c *Cluster) Size() apiobjects.Size { return c.size }

// Digest is the SHA-256 of the stored file.
func (c *Cluster) Digest() [sha256.Size]byte { return c.source.digest }

// WriteMeaning writes the size, and the stored cluster without the counts of what it lacks.
func (c *Cluster) WriteMeaning(w io.Writer) error {
	stored := *c.source.Cluster
	stored.LeftOut = nil
	stored.Blanked = nil
	stored.BlankedFields = nil
	encoder := json.NewEncoder(w)
	return errors.Join(encoder.Encode(c.size), encoder.Encode(&stored))
}

// BlanksAnnotations reports whether the import blanked the values of any annotations.
func (c *Cluster) BlanksAnnotations() bool { return len(c.source.Blanked) > 0 }

// Schedulers lists those that the pods ask for, the commonest first.
func (c *Cluster) Schedulers() []string { return c.source.Schedulers() }

// MeasuredScheduler is the wanted one if any pod asks for that, and else the import's own choice.
func (c *Cluster) MeasuredScheduler(wanted string) string {
	if wanted != "" && slices.Contains(c.Schedulers(), wanted) {
		return wanted
	}
	return c.source.SchedulerName()
}

// ScheduledBy returns the cluster with the pods of a [Cluster.MeasuredScheduler]
// that fit under the first profile of a configuration, which is nil for the default one.
func (c *Cluster) ScheduledBy(wanted string, config []byte) *Cluster {
	v := c.variant
	v.scheduler = c.MeasuredScheduler(wanted)
	v.config = string(config)
	return c.source.at(v)
}

// Resized changes the fields of the size that are not 0. It ignores warm-up pods, since the running pods follow from the nodes.
func (c *Cluster) Resized(want apiobjects.Size) (*Cluster, error) {
	v := c.variant
	v.nodes = cmp.Or(want.Nodes, v.nodes)
	v.pods = cmp.Or(want.Pods, v.pods)
	if err := checkScale(c.source.Cluster, v.nodes); err != nil {
		return nil, err
	}
	return c.source.at(v), nil
}

// checkScale returns an error if a cluster would be beyond the limits with another number of nodes.
func checkScale(cluster *imported.Cluster, nodes int) error {
	if nodes == len(cluster.Nodes) {
		return nil
	}
	if err := imported.CheckNodes(nodes); err != nil {
		return err
	}
	if pods := len(cluster.Running) * nodes / len(cluster.Nodes); pods > imported.MaxPods {
		return fmt.Errorf("with %d nodes the cluster would run %d pods, and the limit is %d; give fewer nodes", nodes, pods, imported.MaxPods)
	}
	return nil
}

// Objects builds the cluster's objects, and gives the measured pods to the named profile.
func (c *Cluster) Objects(profile string) (*apiobjects.Set, error) {
	s, err := c.selection()
	if err != nil {
		return nil, err
	}
	store := newPodStore(c.scaled.With(s.claims))
	set, err := store.set(s.running)
	if err != nil {
		return nil, err
	}
	set.Room = apiobjects.Room(s.atOnce)
	if set.Pods, err = store.admitAll(s.measured); err != nil {
		return nil, err
	}
	for _, pod := range set.Pods {
		pod.Spec.SchedulerName = profile
		// A victim of preemption would be gone for good.
		pod.Spec.PreemptionPolicy = new(v1.PreemptNever)
	}
	return set, nil
}
