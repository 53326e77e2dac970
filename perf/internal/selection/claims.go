package selection

import (
	"errors"
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// newClaims gives new pods claims and volumes of their own, in the places of their models'. With the model's
// own, a pod would be kept out by ReadWriteOncePod, and would not count against the limit of the model's node.
type newClaims struct {
	bindings imported.Bindings
	made     sets.Set[types.NamespacedName]
	// list shows a claim and its volume to the filters.
	list func(imported.Binding) error
}

// makeClaims is for pods of a stored cluster, or of the scaled one that the room holds.
func (r *room) makeClaims(stored *imported.Cluster) *newClaims {
	bindings := stored.Bindings()
	maps.Copy(bindings, r.store.cluster.Bindings())
	core := r.state.Handle.SharedInformerFactory().Core().V1()
	list := func(b imported.Binding) error {
		return errors.Join(core.PersistentVolumeClaims().Informer().GetStore().Add(b.Claim), core.PersistentVolumes().Informer().GetStore().Add(b.Volume))
	}
	return &newClaims{bindings, sets.New[types.NamespacedName](), list}
}

// give returns the pod with a copy of each claim that is not shared, whose name has a prefix, and the copies that are new.
func (n *newClaims) give(p imported.Pod, prefix string) (_ imported.Pod, copies []imported.Binding, err error) {
	p.Claims = slices.Clone(p.Claims)
	for i, use := range p.Claims {
		model := n.bindings.Of(p, use)
		if model.Shared() {
			continue
		}
		name := types.NamespacedName{Namespace: p.Namespace, Name: prefix + use.Claim}
		p.Claims[i].Claim = name.Name
		if n.made.Has(name) {
			continue
		}
		n.made.Insert(name)
		copied := model.Copy(prefix)
		if model.ForOnePod() {
			// A tier repeats its pods under new names, and one can come while its earlier self is still there.
			copied.Claim.Spec.AccessModes = []v1.PersistentVolumeAccessMode{v1.ReadWriteOnce}
			copied.Volume.Spec.AccessModes = copied.Claim.Spec.AccessModes
		}
		if err := n.list(copied); err != nil {
			return p, nil, err
		}
		copies = append(copies, copied)
	}
	return p, copies, nil
}

// forOnePod reports whether a pod has a claim that is ReadWriteOncePod.
func (n *newClaims) forOnePod(p imported.Pod) bool {
	return slices.ContainsFunc(p.Claims, func(use imported.ClaimUse) bool { return n.bindings.Of(p, use).ForOnePod() })
}

// redrawByZone replaces the models that have claims with like pods of the room's cluster. So their
// volumes lie where those of the running pods do, at any size, and each zone has its share of them.
func (r *room) redrawByZone(models []imported.Pod) {
	type likeness struct {
		podClass
		owner imported.Owner
	}
	likenessOf := func(p imported.Pod) likeness {
		return likeness{podClass{p.Namespace, p.Spec}, ptr.Deref(p.Owner, imported.Owner{})}
	}
	cluster := r.store.cluster
	zoneOf := map[string]string{}
	for i := range cluster.Nodes {
		zoneOf[cluster.Nodes[i].Name] = cluster.Nodes[i].Labels[v1.LabelTopologyZone]
	}
	pools := map[likeness][]imported.Pod{}
	for _, p := range cluster.Running {
		if len(p.Claims) > 0 && !p.PerNode && !p.Terminating {
			pools[likenessOf(p)] = append(pools[likenessOf(p)], p)
		}
	}
	places := map[likeness][]int{}
	var order []likeness
	for i, p := range models {
		like := likenessOf(p)
		if len(p.Claims) == 0 || len(pools[like]) == 0 {
			continue
		}
		if places[like] == nil {
			order = append(order, like)
		}
		places[like] = append(places[like], i)
	}
	for _, like := range order {
		pool := pools[like]
		slices.SortStableFunc(pool, func(a, b imported.Pod) int { return strings.Compare(zoneOf[a.Node], zoneOf[b.Node]) })
		// From a fixed start, all applications with one model would have it in the same zone.
		start := r.random.IntN(len(pool))
		for n, i := range places[like] {
			models[i] = pool[(n*len(pool)+start)/len(places[like])]
		}
	}
}
