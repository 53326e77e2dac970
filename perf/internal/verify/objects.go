package verify

import (
	"errors"
	"slices"

	v1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/verify/vary"
)

// varyEvery is how many questions there are for each change to an object that is neither a node nor a pod.
const varyEvery = 3

// changeObjects may change one of the other objects before pod is asked about.
// The resources that some arm reads take turns. Changing any other would show nothing.
func (s *session) changeObjects(pod *v1.Pod) error {
	if s.asked%varyEvery != 0 {
		return nil
	}
	var read []schema.GroupResource
	for _, r := range s.arms {
		for _, resource := range r.State.Uses().Resources {
			if s.objects.Has(resource) && !slices.Contains(read, resource) {
				read = append(read, resource)
			}
		}
	}
	if len(read) == 0 {
		return nil
	}
	resource := read[s.asked/varyEvery%len(read)]
	change := s.objects.Next(resource, pod)
	s.tally.varied = addOnce(s.tally.varied, resource)
	return s.change(func(r *running) error { return r.apply(change) })
}

func (r *running) apply(change vary.Change) error {
	var errs []error
	if change.New == nil || change.Recreates {
		errs = append(errs, r.State.Remove(change.Old))
	}
	if change.New != nil {
		errs = append(errs, r.State.Put(change.New))
	}
	return errors.Join(errs...)
}

// noteUses tells the tally what the reference has asked of its handle.
func (s *session) noteUses() {
	reference := s.arms[0]
	uses := reference.State.Uses()
	for _, resource := range uses.Resources {
		if !slices.Contains(reference.profileReads, resource) {
			s.tally.read = addOnce(s.tally.read, resource)
		}
	}
	s.tally.listedWaiting = s.tally.listedWaiting || uses.WaitingPods && s.limit.has(point.Permit)
	for _, r := range s.arms[1:] {
		if reference.activatesMore && !r.activatesMore && !r.extender && s.limit.whole() {
			s.tally.gaps.add("%s activates pods outside a pod's cycle too, as on a change or a timer, and %s never did", reference.Name, r.Name)
		}
	}
	s.tally.ranNoPlugins = s.tally.ranNoPlugins || uses.OtherPlugins && !reference.Driver.PostFilters()
}

// needNoVarying are the resources that change with every question, and the one that only says what the others are.
var needNoVarying = []schema.GroupResource{v1.Resource("pods"), v1.Resource("nodes"), apiextensionsv1.Resource("customresourcedefinitions")}

// unvaried says what the reference read that was always the same, so that an arm that ignores it would agree too.
func (t *tally) unvaried() (all lines) {
	for _, resource := range t.read {
		if !slices.Contains(t.varied, resource) && !slices.Contains(needNoVarying, resource) {
			all.add("reads %s, of which there were none to vary; give a --workload that creates some, and pods that they bear on", resource)
		}
	}
	if t.listedWaiting && !t.waited {
		all.add("looks at the pods that wait at Permit, but none ever did; give a --workload whose pods it has wait for each other")
	}
	if t.ranNoPlugins {
		all.add("runs the other plugins through its handle, but verify has other plugins only for PostFilter")
	}
	return all
}
