// Command watcher is a guest for the tests of watches, paths, nominations, the queue and preemption.
// Its configuration is words: "sort", "tick", "pending", "nominations", "preempt", and at most one
// resource to watch. A pod's annotations say what to do with it, and the answer is a status's reason.
package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

func init() { sdk.Register(newWatcher) }
func main() {}

type watcher struct {
	cluster        sdk.Cluster
	resource       string
	store, pending *sdk.Store
	preemptor      sdk.Preemptor
	// changes are those since a pod last asked for them.
	changes []string
	ticks   int
}

type sorter struct{ *watcher }

type ticker struct{ *watcher }

func newWatcher(config []byte, handle sdk.Handle) (any, error) {
	w := &watcher{cluster: handle.(sdk.Cluster)}
	var plugin any = w
	for word := range strings.FieldsSeq(string(config)) {
		switch word {
		case "sort":
			plugin = sorter{w}
		case "tick":
			plugin = ticker{w}
		case "pending":
			w.pending = w.cluster.WatchPendingPods()
		case "nominations":
			w.cluster.WatchNominations()
		case "preempt":
			w.preemptor = w.cluster.NewPreemptor()
		default:
			w.resource = word
			w.store = w.cluster.Watch(word)
			w.store.OnChange(w.changed)
		}
	}
	return plugin, nil
}

var (
	versionOf = sdk.NewPath(sdk.Value.Text, "metadata", "labels", "version")
	textOf    = sdk.NewJSONField[string](func(data []byte, value any) error {
		*value.(*string) = string(data)
		return nil
	})
)

// changed notes a change as "name:before>after". The version "poison" is a fault, and "wake" activates all pending pods.
func (w *watcher) changed(before, after *sdk.Item) {
	var name string
	var versions [2]string
	for i, item := range []*sdk.Item{before, after} {
		if item != nil {
			name = item.Name
			versions[i] = versionOf.Of(item.Object)
		}
	}
	w.changes = append(w.changes, name+":"+versions[0]+">"+versions[1])
	switch versions[1] {
	case "poison":
		panic("poisoned")
	case "wake":
		w.activateAll()
	}
}

func (w *watcher) activateAll() {
	for _, item := range w.pending.All("") {
		w.cluster.Activate(item.Pod)
	}
}

// EventsToRegister queues a pod when an object of a custom resource gets the version "open".
func (w *watcher) EventsToRegister() []sdk.ClusterEvent {
	resource := "widgets.v1.example.com"
	return []sdk.ClusterEvent{{Resource: sdk.EventResource(resource), Actions: sdk.Add | sdk.Update, Hint: func(_ *sdk.Pod, change sdk.Change) (bool, error) {
		return change.New != nil && versionOf.Of(change.New) == "open", nil
	}}}
}

// PreEnqueue rejects a pod that has the annotation "ask", with the answer.
func (w *watcher) PreEnqueue(pod *sdk.Pod) *sdk.Status {
	words := strings.Fields(pod.Annotations()["ask"])
	if len(words) == 0 {
		return nil
	}
	return sdk.NewStatus(sdk.Unschedulable, w.answer(pod, words[0], words[1:]))
}

func (w *watcher) answer(pod *sdk.Pod, question string, arguments []string) string {
	switch question {
	case "field": // The keys.
		return render(sdk.NewPath(func(v sdk.Value) sdk.Value { return v }, arguments...).Of(&pod.Object))
	case "get": // The name, and then the keys.
		item := w.store.Get(pod.Namespace(), arguments[0])
		if item == nil {
			return "none"
		}
		return render(sdk.NewPath(func(v sdk.Value) sdk.Value { return v }, arguments[1:]...).Of(item.Object))
	case "json": // The name.
		text, _ := textOf.Of(w.store.Get(pod.Namespace(), arguments[0]).Object)
		return *text
	case "list": // A label's key and value, in all namespaces.
		return names(w.store.List("", &sdk.Selector{Requirements: []sdk.Requirement{sdk.NewRequirement(arguments[0], sdk.OpIn, arguments[1])}}))
	case "all":
		return names(w.store.All(pod.Namespace()))
	case "pending":
		return names(w.pending.All(""))
	case "changes":
		changes := strings.Join(w.changes, " ")
		w.changes = nil
		return changes
	case "ticks":
		return strconv.Itoa(w.ticks)
	case "self":
		return describe(pod)
	case "watch":
		w.cluster.Watch("pods")
	}
	panic("as asked")
}

func names(items []*sdk.Item) string {
	var all []string
	for _, item := range items {
		all = append(all, item.Namespace+"/"+item.Name)
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}

func describe(pod *sdk.Pod) string {
	words := []string{pod.Phase(), strconv.FormatInt(pod.StartTime().Unix(), 10)}
	for _, owner := range pod.Owners() {
		words = append(words, fmt.Sprintf("%s,%s,%s,%s,%t", owner.APIVersion, owner.Kind, owner.Name, owner.UID, owner.Controller))
	}
	for _, volume := range pod.Volumes() {
		words = append(words, volume.Name+","+volume.Type+","+volume.ClaimName)
	}
	return strings.Join(words, " ")
}

// render writes a value much like JSON. False and anything empty are 0.
func render(v sdk.Value) string {
	var parts []string
	for _, item := range v.Items() {
		parts = append(parts, render(item))
	}
	if parts != nil {
		return "[" + strings.Join(parts, ",") + "]"
	}
	for _, key := range v.Keys() {
		parts = append(parts, key+":"+render(v.Get(key)))
	}
	switch {
	case parts != nil:
		return "{" + strings.Join(parts, ",") + "}"
	case v.IsNull():
		return "null"
	case v.Bool():
		return "true"
	case v.Text() != "":
		return v.Text()
	}
	return strconv.FormatFloat(v.Float(), 'f', -1, 64)
}

// Filter rejects a pod that "needs" an object which is missing, that must be "alone" but for pods
// labelled "small", or that waits for so many "ticks". With "nominated" it names the node's nominated pods.
func (w *watcher) Filter(_ *sdk.CycleState, pod *sdk.Pod, node *sdk.NodeInfo) *sdk.Status {
	orders := pod.Annotations()
	ticks, _ := strconv.Atoi(orders["ticks"])
	switch {
	case orders["needs"] != "" && w.store.Get(pod.Namespace(), orders["needs"]) == nil:
		return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "its object is missing")
	case w.ticks < ticks:
		return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "it is too early")
	case orders["alone"] != "" && slices.ContainsFunc(node.Pods(), func(p *sdk.Pod) bool { return p.Labels()["small"] == "" }):
		return sdk.NewStatus(sdk.Unschedulable, "it would not be alone")
	case orders["nominated"] != "":
		var all []string
		for _, nominated := range node.NominatedPods() {
			all = append(all, nominated.Name())
		}
		return sdk.NewStatus(sdk.UnschedulableAndUnresolvable, "nominated: "+strings.Join(all, " "))
	}
	return nil
}

// PostFilter offers the pods that are not labelled "keep", and ranks nodes by their label "score".
// For a pod with the annotation "force" it has them all evicted, without a dry run.
func (w *watcher) PostFilter(_ *sdk.CycleState, pod *sdk.Pod, nodes []sdk.NodeStatus) (*sdk.Nomination, *sdk.Status) {
	if w.preemptor == nil {
		return nil, sdk.NewStatus(sdk.Unschedulable)
	}
	var evictable []sdk.Candidate
	var choices []sdk.Preemption
	for _, unfit := range nodes {
		pods := slices.DeleteFunc(slices.Clone(unfit.Node.Pods()), func(p *sdk.Pod) bool { return p.Labels()["keep"] != "" })
		candidate := sdk.Candidate{Node: unfit.Node, Without: pods}
		evictable = append(evictable, candidate)
		choices = append(choices, sdk.Preemption{Candidate: candidate})
	}
	if pod.Annotations()["force"] == "" {
		var status *sdk.Status
		choices, status = w.preemptor.FindVictims(evictable, 0)
		if !status.IsSuccess() {
			return nil, status
		}
	}
	for i := range choices {
		choices[i].Score, _ = strconv.ParseInt(choices[i].Node.Node().Labels()["score"], 10, 64)
	}
	return w.preemptor.Preempt(choices)
}

// Less puts the lower label "rank" first, then more attempts, and then the pod that was first queued earlier. The rank "poison" is a fault.
func (sorter) Less(a, b *sdk.QueuedPod) bool {
	rankA, rankB := a.Pod.Labels()["rank"], b.Pod.Labels()["rank"]
	switch {
	case rankA == "poison":
		panic("poisoned")
	case rankA != rankB:
		return rankA < rankB
	case a.Attempts != b.Attempts:
		return a.Attempts > b.Attempts
	}
	return a.FirstQueuedUnixNano < b.FirstQueuedUnixNano
}

func (ticker) Period() time.Duration { return time.Second }

// Tick activates all pending pods, if it watches them.
func (t ticker) Tick() {
	t.ticks++
	if t.pending != nil {
		t.activateAll()
	}
}
