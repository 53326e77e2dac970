package workload

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/imported"
)

// An imported cluster has as many measured pods as it has pods, within these bounds.
const minImportedPods, maxImportedPods = 100, 1000

// importedSource is a folder that `schedbench import` wrote, which all variants of its workload share.
type importedSource struct {
	*imported.Cluster
	digest [sha256.Size]byte

	mu       sync.Mutex
	variants map[importVariant]*importedCluster
}

// importVariant is all that the choice of an imported cluster's measured pods depends on.
type importVariant struct {
	nodes, pods int
	// scheduler is the one whose pods are measured. The first profile of config says which of them fit.
	scheduler, config string
}

// importedCluster is an imported cluster at one size, for one scheduler.
type importedCluster struct {
	source  *importedSource
	variant importVariant
	scaled  *imported.Cluster
	size    Size
	// selection takes seconds in a large cluster, and many processes never need it.
	selection func() (*selection, error)
}

func (s *importedSource) at(variant importVariant) *importedCluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.variants[variant] == nil {
		c := &importedCluster{source: s, variant: variant, scaled: s.Scaled(variant.nodes)}
		c.size = Size{variant.nodes, len(c.scaled.Running), variant.pods}
		c.selection = sync.OnceValues(c.selectPods)
		s.variants[variant] = c
	}
	return s.variants[variant]
}

// measuredScheduler is the wanted one if any pod asks for that, and else the import's own choice.
func (s *importedSource) measuredScheduler(wanted string) string {
	if wanted != "" && slices.Contains(s.Schedulers(), wanted) {
		return wanted
	}
	return s.SchedulerName()
}

// importedAt returns the workload's cluster at a size, for the workload's scheduler.
func (w *Workload) importedAt(size Size) *importedCluster {
	source := w.imported.source
	return source.at(importVariant{size.Nodes, size.Pods, source.measuredScheduler(w.scheduler.Name), string(w.profiles.config)})
}

func loadImported(dir string) (*Workload, error) {
	cluster, digest, err := imported.Open(dir)
	if err != nil {
		return nil, err
	}
	return newImported(dir, cluster, digest)
}

func newImported(dir string, cluster *imported.Cluster, digest [sha256.Size]byte) (*Workload, error) {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	source := &importedSource{Cluster: cluster, digest: digest, variants: map[importVariant]*importedCluster{}}
	pods := min(max(len(cluster.Running)+len(cluster.Pending), minImportedPods), maxImportedPods)
	// The case only marks the measured phase. The cluster tier creates the objects from its hooks.
	measure := op{yamlfile.Pos{File: dir}, opFields{Opcode: createPods, Count: number{Value: 1}, Namespace: "schedbench-measured", CollectMetrics: true}}
	w := &Workload{
		ref: absolute, files: filesBeside(filepath.Join(dir, imported.File)),
		imported: source.at(importVariant{nodes: len(cluster.Nodes), pods: pods, scheduler: cluster.SchedulerName()}),
		spec:     testCase{Name: text{Value: "Imported"}, WorkloadTemplate: []op{measure}, Workloads: []variant{{Name: text{Value: "Cluster"}}}},
	}
	return w, w.resolve()
}

// Imported reports whether the workload is a user's cluster. Its objects come from no template.
func (w *Workload) Imported() bool { return w.imported != nil }

// BlanksAnnotations reports whether the workload has annotations whose values were blanked when it was imported.
func (w *Workload) BlanksAnnotations() bool {
	return w.imported != nil && len(w.imported.source.Blanked) > 0
}

// Notes say how an imported workload differs from the cluster that it stands for.
func (w *Workload) Notes() ([]string, error) {
	if w.imported == nil {
		return nil, nil
	}
	s, err := w.imported.selection()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.ref, err)
	}
	notes, err := w.imported.clusterNotes()
	return append(notes, s.notes...), err
}

// clusterNotes are the notes that hold whichever pods are measured.
func (c *importedCluster) clusterNotes() (notes []string, err error) {
	for _, omission := range c.source.LeftOut {
		notes = append(notes, omission.String())
	}
	var keys []string
	values := 0
	for _, blanked := range c.source.Blanked {
		keys = append(keys, blanked.What)
		values += blanked.Count
	}
	if values > 0 {
		notes = append(notes, fmt.Sprintf("annotations whose values are blanked, as --keep-annotation does not name them: %d (%s)", values, imported.Examples(keys)))
	}
	complaints, err := c.refusals()
	if len(complaints) > 0 {
		notes = append(notes, fmt.Sprintf("invalid nodes and kinds of pod, which the cluster tier's API server refuses: %d (%s)", len(complaints), complaints[0]))
	}
	return notes, err
}

// resizedImport ignores warm-up pods, since the running pods follow from the nodes.
func (w *Workload) resizedImport(want Size) (*Workload, error) {
	size := Size{Nodes: cmp.Or(want.Nodes, w.imported.size.Nodes), Pods: cmp.Or(want.Pods, w.imported.size.Pods)}
	if err := checkScale(w.imported.source.Cluster, size.Nodes); err != nil {
		return nil, err
	}
	resized := *w
	resized.imported = w.importedAt(size)
	return &resized, nil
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

// objects gives the measured pods to the named profile.
func (c *importedCluster) objects(profile string) (*Objects, error) {
	s, err := c.selection()
	if err != nil {
		return nil, err
	}
	store := newPodStore(c.scaled)
	objects, err := store.objects(s.running)
	if err != nil {
		return nil, err
	}
	objects.AtOnce = s.atOnce
	if objects.Pods, err = store.admitAll(s.measured); err != nil {
		return nil, err
	}
	for _, pod := range objects.Pods {
		// A victim of preemption would be gone for good.
		pod.Spec.SchedulerName, pod.Spec.PreemptionPolicy = profile, new(v1.PreemptNever)
	}
	return objects, nil
}

// podStore makes an imported cluster's objects as the API server would store them.
type podStore struct {
	cluster *imported.Cluster
	ids     *identities
	// admitted has a pod for each spec so far. All pods of a spec share its lists and maps.
	admitted map[int]*v1.Pod
}

func newPodStore(cluster *imported.Cluster) *podStore {
	return &podStore{cluster, newIdentities(), map[int]*v1.Pod{}}
}

// objects returns the cluster's namespaces and nodes, with running as the warm-up pods.
func (s *podStore) objects(running []imported.Pod) (objects *Objects, err error) {
	b := objectsBuilder{identities: s.ids}
	for _, namespace := range s.cluster.Namespaces {
		if err := b.addNamespace(namespace.Name, namespace.DeepCopy()); err != nil {
			return nil, err
		}
	}
	for i := range s.cluster.Nodes {
		node := admitNode(s.cluster.Nodes[i].DeepCopy())
		if err := b.identify("Node", &node.ObjectMeta); err != nil {
			return nil, err
		}
		b.Nodes = append(b.Nodes, node)
	}
	b.WarmupPods, err = s.admitAll(running)
	return &b.Objects, err
}

func (s *podStore) admitAll(pods []imported.Pod) ([]*v1.Pod, error) {
	all := slices.Grow([]*v1.Pod(nil), len(pods))
	for _, p := range pods {
		pod, err := s.admit(p)
		if err == nil {
			err = s.ids.identify("Pod", &pod.ObjectMeta)
		}
		if err != nil {
			return nil, fmt.Errorf("pod %s/%s: %w", p.Namespace, p.Name, err)
		}
		all = append(all, pod)
	}
	return all, nil
}

func (s *podStore) admit(p imported.Pod) (*v1.Pod, error) {
	pod := s.cluster.Object(p)
	model := s.admitted[p.Spec]
	if model == nil {
		var err error
		if model, err = admitPod(pod.DeepCopy()); err != nil {
			return nil, err
		}
		s.admitted[p.Spec] = model
	}
	pod.Generation, pod.Spec, pod.Status = model.Generation, model.Spec, model.Status
	pod.Spec.NodeName = p.Node
	return pod, nil
}
