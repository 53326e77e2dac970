package verify

import (
	"context"
	"fmt"
	"reflect"
	"slices"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/client-go/tools/cache"
	fwk "k8s.io/kube-scheduler/framework"
	podutil "k8s.io/kubernetes/pkg/api/pod"
	"k8s.io/kubernetes/pkg/apis/core"
	corev1 "k8s.io/kubernetes/pkg/apis/core/v1"
	"k8s.io/kubernetes/pkg/apis/core/validation"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/drive"
	"github.com/schedbench/schedbench/perf/internal/verify/vary"
)

// The shrinker loads at most this many nodes and pods, over all its trials, for
// each list that it shortens and for each object whose fields it removes.
const listBudget, fieldBudget = 40_000, 10_000

// example is a cluster and a question on which an arm disagrees. Its objects are its own.
type example struct {
	question
	nodes     []*v1.Node
	residents []*v1.Pod
	// pending leaves out the question's pod.
	pending    []*v1.Pod
	variations []vary.Variation
	// event is the only one that the hints are asked about, if any.
	event *drive.Event
	*difference
}

// example copies the session's cluster as it is.
func (s *session) example(q *question, d *difference) *example {
	e := &example{question: *q, difference: d}
	e.pod = q.pod.DeepCopy()
	e.added = q.added.DeepCopy()
	e.rival = q.rival.DeepCopy()
	e.twin = nil
	e.variations = s.objects.InForce()
	for _, pod := range s.pending.sorted() {
		if cache.MetaObjectToName(pod) != cache.MetaObjectToName(q.pod) {
			e.pending = append(e.pending, pod.DeepCopy())
		}
	}
	if d.on == onSignature {
		e.twin = q.twin.DeepCopy()
	}
	if d.event != nil {
		e.event = &drive.Event{Kinds: d.event.Kinds, Old: copyOf(d.event.Old), New: copyOf(d.event.New)}
	}
	for _, node := range s.arms[0].nodes {
		e.nodes = append(e.nodes, node.Node().DeepCopy())
		for _, pod := range node.GetPods() {
			e.residents = append(e.residents, pod.GetPod().DeepCopy())
		}
	}
	return e
}

func copyOf(object runtime.Object) runtime.Object {
	if object == nil {
		return nil
	}
	return object.DeepCopyObject()
}

// shrinker takes from an example whatever the disagreement does not need.
type shrinker struct {
	*example
	ctx     context.Context
	session *session
	budget  int
	trials  int
	// inForce are the variations that the session has.
	inForce []vary.Variation
}

// smallExample returns an example of a disagreement, made small with arms that are started anew.
// If those agree on it, anew is false: the disagreement then needs what came before.
func (s *session) smallExample(ctx context.Context, d *disagreement) (e *example, anew bool) {
	whole := s.example(d.question, d.difference)
	check := &Check{Arms: s.check.Arms, Reporter: s.reporter}
	fresh, err := check.start(ctx, s.env)
	if err != nil {
		return whole, false
	}
	defer fresh.close()
	fresh.where = "a smaller copy of " + s.where
	k := &shrinker{example: s.example(d.question, d.difference), ctx: ctx, session: fresh}
	if fresh.preparePreemption() != nil || !k.surelyDisagrees() {
		return whole, false
	}
	k.shrink()
	if !k.surelyDisagrees() {
		return whole, true
	}
	return k.example, true
}

// hastyTieBreaks stands for [tieBreaks] in the shrinker's many trials. One preemption takes as long as loading preemptionCost objects.
const hastyTieBreaks, preemptionCost = 12, 50

// surelyDisagrees is a trial that neither a lag nor a tie can mislead.
func (k *shrinker) surelyDisagrees() bool {
	k.budget = 1
	k.session.tieBreaks = tieBreaks
	if k.session.mayLag(k.difference) {
		k.session.shortPause = longPause
	}
	disagrees := k.disagrees()
	k.session.tieBreaks = 0
	if k.session.sawTie {
		k.session.tieBreaks = hastyTieBreaks
	}
	k.session.shortPause = 0
	return disagrees
}

func (k *shrinker) shrink() {
	e := k.example
	shorten(k, &k.pending)
	shorten(k, &k.variations)
	// Most disagreements need only the node that they are about.
	all := k.nodes
	k.budget = 1
	k.nodes = slices.DeleteFunc(slices.Clone(all), func(n *v1.Node) bool { return n.Name != e.difference.node })
	if !k.disagrees() {
		k.nodes = all
	}
	shorten(k, &k.residents)
	shorten(k, &k.nodes)
	shorten(k, &k.residents)
	shorten(k, &k.pending)
	switch {
	case e.event != nil && ownUpdate(*e.event):
		k.strip(e.pod, e.event.Old, e.event.New)
	case e.event != nil:
		k.strip(e.event.Old, e.event.New)
		fallthrough
	default:
		k.strip(e.pod)
	}
	if e.twin != nil {
		k.strip(e.twin)
	}
	if e.queueing != nil {
		k.strip(e.rival)
	}
	if e.needsAdded() {
		k.strip(e.added)
	}
	for _, node := range e.shownNodes() {
		k.strip(node)
	}
	for _, pod := range slices.Concat(e.residents[:min(len(e.residents), maxShown)], e.pending[:min(len(e.pending), maxShown)]) {
		k.strip(pod)
	}
}

// disagrees reports whether the same arm still disagrees on the same thing, and keeps the difference if so.
func (k *shrinker) disagrees() bool {
	if k.budget <= 0 || len(k.nodes) == 0 {
		return false
	}
	k.budget -= len(k.nodes) + len(k.residents) + len(k.pending)
	if k.ending == preempting {
		k.budget -= (1 + k.session.tieBreaks) * preemptionCost
	}
	k.trials++
	objects := &apiobjects.Set{}
	present := map[string]bool{}
	for _, node := range k.nodes {
		objects.Nodes = append(objects.Nodes, admit(node, k.trials))
		present[node.Name] = true
	}
	for _, pod := range k.residents {
		if present[pod.Spec.NodeName] {
			objects.WarmupPods = append(objects.WarmupPods, admit(pod, k.trials))
		}
	}
	q := k.question
	q.pod = admit(q.pod, k.trials)
	q.added = admit(q.added, -k.trials)
	q.events = k.admittedEvent
	if q.twin != nil {
		q.twin = admit(q.twin, -k.trials)
	}
	if q.rival != nil {
		q.rival = admit(q.rival, -k.trials)
	}
	for _, pod := range k.pending {
		objects.PendingPods = append(objects.PendingPods, admit(pod, k.trials))
	}
	objects.Pods = []*v1.Pod{q.pod}
	if k.session.load(objects) != nil || k.vary() != nil {
		return false
	}
	_, d, err := k.session.put(k.ctx, &q)
	if err != nil || d == nil || d.arm != k.arm || d.on != k.on {
		return false
	}
	// A smaller object must not bring reasons of its own, such as a node's having no room at all.
	if d.on != point.Score.String() && len(d.want)+len(d.got) > len(k.want)+len(k.got) && k.trials > 1 {
		return false
	}
	k.difference = d
	return true
}

// vary brings the example's variations into force, in place of those of the last trial.
func (k *shrinker) vary() error {
	var steps []step
	for _, v := range k.inForce {
		if !slices.Contains(k.variations, v) {
			steps = append(steps, func(r *running) error { return r.apply(v.Undo) })
		}
	}
	for _, v := range k.variations {
		if !slices.Contains(k.inForce, v) {
			steps = append(steps, func(r *running) error { return r.apply(v.Do) })
		}
	}
	k.inForce = k.variations
	if len(steps) == 0 {
		return nil
	}
	return k.session.change(steps...)
}

// admittedEvent works out anew which kinds of change the example's event is.
func (k *shrinker) admittedEvent() ([]drive.Event, error) {
	if k.event == nil {
		return nil, nil
	}
	event := drive.Event{Kinds: k.event.Kinds, Old: admit(k.event.Old, k.trials), New: admit(k.event.New, k.trials)}
	if event.Old != nil && event.New != nil {
		switch old := event.Old.(type) {
		case *v1.Node:
			event = drive.NodeEvent(old, event.New.(*v1.Node))
		case *v1.Pod:
			if event.Kinds[0].Resource == fwk.UnscheduledPod {
				event = drive.PendingPodEvent(old, event.New.(*v1.Pod))
			} else {
				event = drive.PodEvent(old, event.New.(*v1.Pod))
			}
		}
	}
	if len(event.Kinds) == 0 {
		return nil, nil
	}
	return []drive.Event{event}, nil
}

// admit returns a copy of a pod or a node with what the API server would fill in.
func admit[T runtime.Object](object T, trial int) T {
	switch original := any(object).(type) {
	case *v1.Pod:
		pod := original.DeepCopy()
		corev1.SetObjectDefaults_Pod(pod)
		if pod.UID == "" {
			pod.UID = types.UID(fmt.Sprint(pod.Namespace, ".", pod.Name, ".", trial))
		}
		return any(pod).(T)
	case *v1.Node:
		node := original.DeepCopy()
		corev1.SetObjectDefaults_Node(node)
		return any(node).(T)
	}
	return object
}

// shorten removes runs of a list's elements, from the whole list down to single ones.
func shorten[T any](k *shrinker, list *[]T) {
	k.budget = listBudget
	for run := len(*list); run > 0; run /= 2 {
		for end := len(*list); end > 0 && k.budget > 0; end -= run {
			before := *list
			*list = slices.Concat(before[:max(end-run, 0)], before[end:])
			if !k.disagrees() {
				*list = before
			}
		}
	}
}

// strip removes fields, the same ones from each of objects, as long as those stay valid.
func (k *shrinker) strip(objects ...runtime.Object) {
	k.budget = fieldBudget
	// A custom resource stays whole, since a plugin may count on its schema.
	objects = slices.DeleteFunc(objects, func(o runtime.Object) bool {
		_, custom := o.(*unstructured.Unstructured)
		return o == nil || custom
	})
	trees := make([]any, len(objects))
	flaws := 0
	for i, object := range objects {
		tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return
		}
		trees[i] = tree
		flaws += len(validate(object))
	}
	// set makes the objects those of the trees, and reports whether they are as valid as before.
	set := func(trees []any) bool {
		found := 0
		for i, object := range objects {
			reflect.ValueOf(object).Elem().SetZero()
			if runtime.DefaultUnstructuredConverter.FromUnstructured(trees[i].(map[string]any), object) != nil {
				return false
			}
			found += len(validate(object))
		}
		return found <= flaws
	}
	var walk func(path []any, tree any)
	walk = func(path []any, tree any) {
		for _, key := range keys(tree) {
			if k.budget <= 0 {
				return
			}
			at := append(slices.Clip(path), key)
			smaller := make([]any, len(trees))
			for i := range trees {
				smaller[i] = without(trees[i], at)
			}
			if !identifies(at) && set(smaller) && k.disagrees() {
				trees = smaller
			} else {
				walk(at, child(tree, key))
			}
		}
	}
	for i := range trees {
		walk(nil, trees[i])
	}
	set(trees)
}

// validate returns what the API server would hold against a pod's spec or a node.
func validate(object runtime.Object) field.ErrorList {
	var err error
	switch object := admit(object, 0).(type) {
	case *v1.Pod:
		var pod core.Pod
		if err = corev1.Convert_v1_Pod_To_core_Pod(object, &pod, nil); err == nil {
			options := podutil.GetValidationOptionsFromPodSpecAndMeta(&pod.Spec, nil, &pod.ObjectMeta, nil)
			options.ResourceIsPod = true
			return validation.ValidatePodSpec(&pod.Spec, &pod.ObjectMeta, field.NewPath("spec"), options)
		}
	case *v1.Node:
		var node core.Node
		if err = corev1.Convert_v1_Node_To_core_Node(object, &node, nil); err == nil {
			return validation.ValidateNode(&node)
		}
	default:
		return nil
	}
	return field.ErrorList{field.InternalError(nil, err)}
}
