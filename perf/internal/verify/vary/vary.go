// Package vary changes the objects that plugins watch, other than nodes and pods, for package
// verify. Every change is one that an API server would accept, and is undone again later.
package vary

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
)

// Change takes an object from one version to another. Old is nil for a creation, and New for a deletion.
type Change struct {
	Old, New apiobjects.Object
	// Recreates is set if no update can do it, so that the object is deleted and created again.
	Recreates bool
}

// Variation is a departure from one of the original objects.
type Variation struct{ Do, Undo Change }

// Objects is a cluster's objects, and the variations that are in force.
type Objects struct {
	random    *rand.Rand
	resources map[schema.GroupResource]*population
	schemas   customSchemas
}

// population is the objects of one resource.
type population struct {
	originals []apiobjects.Object
	byName    map[string][]apiobjects.Object
	// varied has the oldest variation first.
	varied []Variation
}

// mostVaried caps the objects of a resource that are varied at a time. So does a quarter of their number.
const mostVaried = 8

// New sorts objects by resource. Of two with the same name, the later one counts.
func New(random *rand.Rand, objects []apiobjects.Object, resourceOf func(apiobjects.Object) (schema.GroupVersionResource, error)) (*Objects, error) {
	type identity struct {
		resource schema.GroupResource
		name     types.NamespacedName
	}
	o := &Objects{random: random, resources: map[schema.GroupResource]*population{}, schemas: customSchemas{}}
	seen := map[identity]bool{}
	for _, object := range slices.Backward(objects) {
		if custom, ok := object.(*unstructured.Unstructured); ok && custom.GroupVersionKind() == apiobjects.DefinitionKind {
			if err := o.schemas.define(custom); err != nil {
				return nil, err
			}
			continue
		}
		resource, err := resourceOf(object)
		if err != nil {
			return nil, err
		}
		id := identity{resource.GroupResource(), types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}}
		if seen[id] {
			continue
		}
		seen[id] = true
		p := o.resources[id.resource]
		if p == nil {
			p = &population{byName: map[string][]apiobjects.Object{}}
			o.resources[id.resource] = p
		}
		p.originals = append(p.originals, object)
		p.byName[object.GetName()] = append(p.byName[object.GetName()], object)
	}
	return o, nil
}

// Has reports whether there are objects of a resource.
func (o *Objects) Has(resource schema.GroupResource) bool { return o.resources[resource] != nil }

// Next varies one more object of a resource that [Objects.Has], or undoes the oldest
// variation. It often picks an object that pod names, since that is what a plugin is about to read.
func (o *Objects) Next(resource schema.GroupResource, pod *v1.Pod) Change {
	p := o.resources[resource]
	v := o.Imagine(resource, pod)
	undone := slices.IndexFunc(p.varied, func(other Variation) bool { return other.Do.Old == v.Do.Old })
	if undone < 0 && len(p.varied) >= min(max(len(p.originals)/4, 1), mostVaried) {
		undone = 0
	}
	if undone < 0 {
		p.varied = append(p.varied, v)
		return v.Do
	}
	undo := p.varied[undone].Undo
	p.varied = slices.Delete(p.varied, undone, undone+1)
	return undo
}

// Imagine returns a variation that [Objects.Next] could have made. It does not come into force.
func (o *Objects) Imagine(resource schema.GroupResource, pod *v1.Pod) Variation {
	p := o.resources[resource]
	original := pick(o.random, p.originals...)
	if named := p.namedBy(pod); len(named) > 0 && o.random.IntN(2) == 0 {
		original = pick(o.random, named...)
	}
	// A namespace would take its pods with it.
	if _, isNamespace := original.(*v1.Namespace); !isNamespace && o.random.IntN(4) == 0 {
		return Variation{Change{Old: original}, Change{New: original}}
	}
	changed := original.DeepCopyObject().(apiobjects.Object)
	donor := pick(o.random, p.originals...).DeepCopyObject().(apiobjects.Object)
	how := unchanged
	if o.random.IntN(4) > 0 {
		how = o.edit(changed, donor)
	}
	if how == unchanged {
		relabel(o.random, changed, donor)
	}
	return Variation{
		Do:   Change{Old: original, New: changed, Recreates: how == recreated || how == reverted},
		Undo: Change{Old: changed, New: original, Recreates: how == recreated},
	}
}

// InForce returns the variations that have been made and not undone.
func (o *Objects) InForce() (all []Variation) {
	byName := func(a, b schema.GroupResource) int { return strings.Compare(a.String(), b.String()) }
	for _, resource := range slices.SortedFunc(maps.Keys(o.resources), byName) {
		all = append(all, o.resources[resource].varied...)
	}
	return all
}

// namedBy returns the objects whose names are in the places where pods refer to things.
func (p *population) namedBy(pod *v1.Pod) (named []apiobjects.Object) {
	names := slices.Concat(slices.Collect(maps.Values(pod.Labels)), slices.Collect(maps.Values(pod.Annotations)))
	slices.Sort(names)
	names = append(names, pod.Namespace, pod.Spec.PriorityClassName)
	for _, owner := range pod.OwnerReferences {
		names = append(names, owner.Name)
	}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	for _, name := range names {
		for _, object := range p.byName[name] {
			if object.GetNamespace() == "" || object.GetNamespace() == pod.Namespace {
				named = append(named, object)
			}
		}
	}
	return named
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }
