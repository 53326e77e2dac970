package workload

import (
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

// importedSource is a folder that `schedbench import` wrote, which all sizes of its workload share.
type importedSource struct {
	*imported.Cluster
	digest [sha256.Size]byte

	mu    sync.Mutex
	sizes map[Size]*importedCluster
}

// importedCluster is an imported cluster at one size.
type importedCluster struct {
	source *importedSource
	scaled *imported.Cluster
	size   Size
	// selection takes seconds in a large cluster, and many processes never need it.
	selection func() (*selection, error)
}

func (s *importedSource) at(nodes, pods int) *importedCluster {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := Size{Nodes: nodes, Pods: pods}
	if s.sizes[key] == nil {
		c := &importedCluster{source: s, scaled: s.Scaled(nodes)}
		c.size, c.selection = Size{nodes, len(c.scaled.Running), pods}, sync.OnceValues(c.selectPods)
		s.sizes[key] = c
	}
	return s.sizes[key]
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
	source := &importedSource{Cluster: cluster, digest: digest, sizes: map[Size]*importedCluster{}}
	pods := min(max(len(cluster.Running)+len(cluster.Pending), minImportedPods), maxImportedPods)
	// The case only marks the measured phase. The cluster tier creates the objects from its hooks.
	measure := op{yamlfile.Pos{File: dir}, opFields{Opcode: createPods, Count: number{Value: 1}, Namespace: "schedbench-measured", CollectMetrics: true}}
	w := &Workload{
		ref: absolute, files: filesBeside(filepath.Join(dir, imported.File)), imported: source.at(len(cluster.Nodes), pods),
		spec: testCase{Name: text{Value: "Imported"}, WorkloadTemplate: []op{measure}, Workloads: []variant{{Name: text{Value: "Cluster"}}}},
	}
	return w, w.resolve()
}

// Import stores a cluster in dir, as a workload and as a configuration for
// scheduler_perf. It writes nothing if the cluster has no pod to measure.
func Import(cluster *imported.Cluster, dir string) (*Workload, error) {
	w, err := newImported(dir, cluster, [sha256.Size]byte{})
	if err != nil {
		return nil, err
	}
	s, err := w.imported.selection()
	if err != nil {
		return nil, err
	}
	if err := cluster.Write(dir); err != nil {
		return nil, err
	}
	exported := *cluster
	exported.Running, exported.Pending = s.running, s.measured[:s.together]
	return w, exported.Export(dir)
}

// Imported reports whether the workload is a user's cluster. Its objects come from no template.
func (w *Workload) Imported() bool { return w.imported != nil }

// Notes say how an imported workload differs from the cluster that it stands for.
func (w *Workload) Notes() ([]string, error) {
	if w.imported == nil {
		return nil, nil
	}
	s, err := w.imported.selection()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", w.ref, err)
	}
	var notes []string
	for _, omission := range w.imported.source.LeftOut {
		notes = append(notes, omission.String())
	}
	complaints, err := w.imported.refusals()
	if len(complaints) > 0 {
		notes = append(notes, fmt.Sprintf("invalid nodes and kinds of pod, which the cluster tier's API server refuses: %d (%s)", len(complaints), complaints[0]))
	}
	return append(notes, s.notes...), err
}

// resizedImport ignores warm-up pods, since the running pods follow from the nodes.
func (w *Workload) resizedImport(want Size) (*Workload, error) {
	source, size := w.imported.source, w.imported.size
	if want.Nodes > 0 {
		size.Nodes = want.Nodes
	}
	if want.Pods > 0 {
		size.Pods = want.Pods
	}
	if err := CheckScale(source.Cluster, size.Nodes); err != nil {
		return nil, err
	}
	resized := *w
	resized.imported = source.at(size.Nodes, size.Pods)
	return &resized, nil
}

// CheckScale returns an error if a cluster would be beyond a workload's limits with that many nodes.
func CheckScale(cluster *imported.Cluster, nodes int) error {
	if nodes < 1 || nodes > MaxNodes {
		return fmt.Errorf("the number of nodes must be from 1 to %d, but is %d", MaxNodes, nodes)
	}
	if pods := len(cluster.Running) * nodes / len(cluster.Nodes); pods > MaxCount {
		return fmt.Errorf("with %d nodes the cluster would run %d pods, and the limit is %d; give fewer nodes", nodes, pods, MaxCount)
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
