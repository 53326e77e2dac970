package verify

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// A disagreement shows at most maxShown nodes and as many bound pods, pending pods and other objects, each in at most maxShownLines of YAML.
const maxShown, maxShownLines = 4, 80

// explain returns the failure for an example: both answers, and the objects that give them. anew tells whether new arms disagree on it too.
func (s *session) explain(e *example, anew bool) error {
	var b strings.Builder
	subject := "pod " + e.pod.Name
	labels := [2]string{s.arms[0].Name, e.arm}
	if e.twin != nil {
		subject = fmt.Sprintf("pods %s and %s", e.pod.Name, e.twin.Name)
		labels = [2]string{e.pod.Name, e.twin.Name}
		b.WriteString("gives one signature but different answers at " + e.on)
	} else {
		fmt.Fprintf(&b, "disagrees with %s on %s", labels[0], e.on)
	}
	if e.difference.node != "" {
		subject += " and node " + e.difference.node
	}
	width := max(len(labels[0]), len(labels[1])) + 1
	fmt.Fprintf(&b, ", for %s of %s\n  %-*s %s\n  %-*s %s", subject, s.where, width, labels[0]+":", e.want, width, labels[1]+":", e.got)
	if e.queueing != nil {
		b.WriteString("\n" + e.queueing.String())
	}
	if !anew {
		b.WriteString("\nArms that are started anew agree on this pod and cluster, so the answer depends on earlier pods or changes to the cluster.")
	}
	return &job.Failure{Arm: e.arm, Cause: b.String(), Objects: e.objects(), Disagrees: true}
}

func (e *example) needsAdded() bool { return strings.HasSuffix(e.on, withAddedPod) }

// shownNodes starts with the node that the difference is about.
func (e *example) shownNodes() []*v1.Node {
	nodes := slices.Clone(e.nodes)
	if i := slices.IndexFunc(nodes, func(n *v1.Node) bool { return n.Name == e.difference.node }); i > 0 {
		nodes[0], nodes[i] = nodes[i], nodes[0]
	}
	return nodes[:min(len(nodes), maxShown)]
}

func (e *example) objects() string {
	b := &strings.Builder{}
	section := func(title string, object runtime.Object) {
		if object != nil {
			fmt.Fprintf(b, "\n%s:\n%s", title, show(object))
		}
	}
	section("pod", e.pod)
	if e.twin != nil {
		section("pod of the same signature", e.twin)
	}
	if e.queueing != nil {
		section("other pod", e.rival)
	}
	if e.needsAdded() {
		section("added pod", e.added)
	}
	if e.event != nil {
		section("before the event", e.event.Old)
		section("after the event", e.event.New)
	}
	for _, node := range e.shownNodes() {
		section("node", node)
	}
	for _, pod := range e.residents[:min(len(e.residents), maxShown)] {
		section("bound pod", pod)
	}
	for _, pod := range e.pending[:min(len(e.pending), maxShown)] {
		section("pending pod", pod)
	}
	for _, v := range e.variations[:min(len(e.variations), maxShown)] {
		kind := apiobjects.KindOf(v.Do.Old).Kind
		if v.Do.New == nil {
			section("deleted "+kind, v.Do.Old)
		} else {
			section("changed "+kind, v.Do.New)
		}
	}
	if max(len(e.nodes), len(e.residents), len(e.pending), len(e.variations)) > maxShown {
		fmt.Fprintf(b, "\nIn all, the example has %d nodes, %d bound pods, %d pending pods and %d other objects that were changed.",
			len(e.nodes), len(e.residents), len(e.pending), len(e.variations))
	}
	return b.String()
}

func show(object runtime.Object) string {
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return "  " + err.Error()
	}
	if _, isNode := object.(*v1.Node); isNode {
		// These are written out even when they are empty, and no generated node has them.
		for _, key := range []string{"nodeInfo", "daemonEndpoints"} {
			tree = without(tree, []any{"status", key}).(map[string]any)
		}
	}
	data, err := yaml.Marshal(tree)
	if err != nil {
		return "  " + err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	if more := len(lines) - maxShownLines; more > 0 {
		lines = append(lines[:maxShownLines], fmt.Sprintf("# and %d more lines", more))
	}
	return "  " + strings.Join(lines, "\n  ")
}
