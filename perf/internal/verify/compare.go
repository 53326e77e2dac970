package verify

import (
	"errors"
	"fmt"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/perf/internal/drive"
)

// maxShownLines caps the YAML of a pod or node in a disagreement.
const maxShownLines = 80

// difference is a question that two arms answered differently.
type difference struct {
	question  string
	node      *v1.Node
	want, got string
}

// compare returns how many of got's answers equal want's, up to the first that
// does not. An extender is held only to what its protocol can say.
func compare(want, got *answers, extender bool) (int, *difference) {
	equal := 0
	var first *difference
	check := func(question string, node *v1.Node, want, got string) {
		if first == nil && want != got {
			first = &difference{question, node, want, got}
		}
		equal++
	}
	for i, node := range want.nodes {
		check("Filter", node, verdict(want.statuses[i]), verdict(got.statuses[i]))
	}
	if first != nil {
		return 0, first
	}
	for i, score := range want.scores {
		if extender {
			score -= score % drive.ExtenderStep
		}
		check("Score", want.feasible[i], fmt.Sprint(score), fmt.Sprint(got.scores[i]))
	}
	if want.victimNode != nil && !extender {
		check("Filter with the node's first pod removed, as in preemption", want.victimNode, verdict(want.withoutVictim), verdict(got.withoutVictim))
	}
	if want.chosen != nil && !extender {
		check("Reserve, Permit and PreBind", want.chosen, verdict(want.refusal), verdict(got.refusal))
	}
	return equal, first
}

func verdict(status *fwk.Status) string {
	if status.IsSuccess() {
		return fwk.Success.String()
	}
	return fmt.Sprintf("%s %q", status.Code(), status.Message())
}

func (d *difference) describe(reference, arm, objects string, pod *v1.Pod) error {
	var b strings.Builder
	width := max(len(reference), len(arm)) + 1
	fmt.Fprintf(&b, "disagrees with %s on %s, for pod %s and node %s of %s\n", reference, d.question, pod.Name, d.node.Name, objects)
	fmt.Fprintf(&b, "  %-*s %s\n  %-*s %s\n", width, reference+":", d.want, width, arm+":", d.got)
	fmt.Fprintf(&b, "pod:\n%s\nnode:\n%s", show(pod), show(d.node))
	return errors.New(b.String())
}

func show(object runtime.Object) string {
	data, err := yaml.Marshal(object)
	if err != nil {
		return "  " + err.Error()
	}
	lines := strings.Split(strings.TrimSpace(string(data)), "\n")
	if more := len(lines) - maxShownLines; more > 0 {
		lines = append(lines[:maxShownLines], fmt.Sprintf("# and %d more lines", more))
	}
	return "  " + strings.Join(lines, "\n  ")
}
