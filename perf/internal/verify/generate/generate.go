// Package generate makes valid but unusual pods and nodes for package verify.
// They vary every field that an in-tree plugin reads. Their values come from
// short lists, so that pods and nodes often meet in them, and often at a limit.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// shape is how many nodes a cluster has, and how many pods come to it.
type shape struct{ nodes, pods int }

// shapes start small, where a disagreement is cheap to find and to read. The
// large ones pass the sizes at which code tends to change its ways.
var shapes = []shape{{8, 400}, {1, 30}, {2, 30}, {3, 40}, {24, 500}, {64, 60}, {128, 20}, {300, 20}, {1100, largePods}}

const (
	// largePods come to the largest cluster, and to one of a size that the caller asks for.
	largePods = 16
	// Before each pod a quarter of the nodes change, up to maxChanges, so that a
	// fault in one place of a large cluster meets several nodes there.
	maxChanges = 200
	// maxResidents caps the pods that are bound before the first one comes.
	maxResidents = 200
	// equippedNodes is how many of a cluster's nodes can have volumes and devices.
	equippedNodes = 64
)

var (
	// The first namespace is the commonest.
	namespaces = []string{metav1.NamespaceDefault, metav1.NamespaceDefault, metav1.NamespaceDefault, "team", metav1.NamespaceSystem}
	zones      = []string{"a", "b", "c"}
	regions    = []string{"east", "west"}
	apps       = []string{"web", "db", "cache"}
)

// Set is a series of clusters, and the other objects that their pods refer to.
type Set struct {
	// Clusters have no namespaces of their own.
	Clusters []*apiobjects.Set
	// Full is one more cluster, in which preemption often helps.
	Full       *apiobjects.Set
	Namespaces []*v1.Namespace
	// Listed are volumes, claims, devices, services and their like.
	Listed []apiobjects.Object
}

// New generates clusters of one to over a thousand nodes, and one of each of
// the given sizes. Fields behind a feature gate are set only if that is on. A
// seed always gives the same objects.
func New(seed uint64, sizes ...int) *Set {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	set := &Set{}
	for _, name := range slices.Compact(slices.Clone(namespaces)) {
		meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelMetadataName: name, "owner": name[:1]}}
		set.Namespaces = append(set.Namespaces, &v1.Namespace{ObjectMeta: meta})
		g.listClaims(name)
		g.listDeviceClaims(name)
		g.listOwners(name)
		g.listBudgets(name)
	}
	g.listStorage()
	g.listDevices()
	all := slices.Clone(shapes)
	for _, size := range sizes {
		if size > 0 && !slices.ContainsFunc(all, func(s shape) bool { return s.nodes == size }) {
			all = append(all, shape{size, largePods})
		}
	}
	for _, shape := range all {
		set.Clusters = append(set.Clusters, g.cluster(shape))
	}
	set.Full = g.fullCluster()
	set.Listed = g.listed
	return set
}

type generator struct {
	*rand.Rand
	listed []apiobjects.Object
	// nodes is the size of the cluster being made, and pods counts all pods so far.
	nodes, pods int
}

func (g *generator) cluster(s shape) *apiobjects.Set {
	g.nodes = s.nodes
	objects := &apiobjects.Set{}
	for i := range s.nodes {
		objects.Nodes = append(objects.Nodes, g.node(i))
	}
	for range min(s.nodes, maxResidents) {
		objects.WarmupPods = append(objects.WarmupPods, g.resident())
	}
	for range s.pods {
		objects.Pods = append(objects.Pods, g.pod())
	}
	// One change in rarity is a deletion. A large cluster is to stay large.
	changes := min(s.nodes/4, maxChanges)
	rarity := 50
	if s.nodes <= equippedNodes {
		changes = 1
		rarity = 8 // Many pods come, and nodes should last long enough to fill up.
	}
	objects.Churn = make([]apiobjects.Churn, changes)
	next := 0
	for step := range s.pods {
		for c := range objects.Churn {
			next = (next + 1) % s.nodes
			// The first pod finds the cluster at its size, and the first node stays so that it is never empty.
			gone := step > 0 && next > 0 && g.oneIn(rarity)
			objects.Churn[c].Changes = append(objects.Churn[c].Changes, apiobjects.Change{Object: g.node(next), Delete: gone})
		}
	}
	return objects
}

func (g *generator) list(objects ...apiobjects.Object) { g.listed = append(g.listed, objects...) }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// few is below n, but now and then more than a fixed buffer or an unrolled loop would hold.
func (g *generator) few(n int) int {
	if g.oneIn(25) {
		return n + g.IntN(16)
	}
	return g.IntN(n)
}

// filler returns, now and then, up to n things that match nothing, to put before those that do.
func filler[T any](g *generator, n int, thing func(name string) T) (things []T) {
	// In a large cluster they would cost much and add nothing.
	if g.nodes <= equippedNodes && g.oneIn(10) {
		for i := range g.IntN(n) {
			things = append(things, thing(fmt.Sprintf("filler-%d", i)))
		}
	}
	return things
}

func pick[T any](g *generator, from ...T) T { return from[g.IntN(len(from))] }

// some returns one or more different elements.
func some[T any](g *generator, from ...T) (picked []T) {
	for _, i := range g.Perm(len(from))[:1+g.IntN(min(len(from), 2))] {
		picked = append(picked, from[i])
	}
	return picked
}

func times[T any](n int, thing func() T) (things []T) {
	for range n {
		things = append(things, thing())
	}
	return things
}

func meta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: namespace, Name: name, UID: types.UID(namespace + "." + name), ResourceVersion: "1"}
}

// numbered names the i-th pod or node. Of the first, some end in a letter,
// some are one character long, and one is as long as a label's value can be.
func numbered(kind string, i int) string {
	switch {
	case i == 6, i == 14 && kind == "pod":
		return strconv.Itoa(i % 10)
	case i == 60:
		return fmt.Sprintf("%s-%0*d", kind, validation.DNS1123LabelMaxLength-len(kind)-1, i)
	case i < equippedNodes && i%7 == 5:
		return fmt.Sprintf("%s-%d%c", kind, i, "az"[i%2])
	}
	return fmt.Sprintf("%s-%d", kind, i)
}

func nodeName(i int) string { return numbered("node", i) }

// anyNode names a node of the cluster or, now and then, one past its last.
func (g *generator) anyNode() string { return nodeName(g.IntN(g.nodes + 1)) }
