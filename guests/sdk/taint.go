package sdk

import "strconv"

// Taint is one of a node's taints.
type Taint struct{ Key, Value, Effect string }

// Toleration is one of a pod's tolerations.
type Toleration struct {
	Key, Operator, Value, Effect string
	Seconds                      *int64
}

// The effects of a taint.
const (
	NoSchedule       = "NoSchedule"
	PreferNoSchedule = "PreferNoSchedule"
	NoExecute        = "NoExecute"
)

// Repels reports whether the node has a NoSchedule or NoExecute taint that the pod does not tolerate. comparisons is as for [Tolerates].
func Repels(node *Node, pod *Pod, comparisons bool) bool {
	taints := node.Taints()
	for i := range taints {
		if t := &taints[i]; (t.Effect == NoSchedule || t.Effect == NoExecute) && !Tolerates(pod.Tolerations(), t, comparisons) {
			return true
		}
	}
	return false
}

// Tolerates reports whether any of tolerations matches taint, by Kubernetes'
// rules. comparisons is the feature gate TaintTolerationComparisonOperators.
func Tolerates(tolerations []Toleration, taint *Taint, comparisons bool) bool {
	for i := range tolerations {
		t := &tolerations[i]
		if t.Effect != "" && t.Effect != taint.Effect || t.Key != "" && t.Key != taint.Key {
			continue
		}
		if t.Operator == "Exists" || t.acceptsValue(taint.Value, comparisons) {
			return true
		}
	}
	return false
}

func (t *Toleration) acceptsValue(value string, comparisons bool) bool {
	if t.Operator == "" || t.Operator == "Equal" {
		return t.Value == value
	}
	bound, boundOK := decimal(t.Value)
	number, numberOK := decimal(value)
	return comparisons && boundOK && numberOK && (t.Operator == "Lt" && number < bound || t.Operator == "Gt" && number > bound)
}

// decimal parses an integer that has no plus sign and no leading zero.
func decimal(s string) (int64, bool) {
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil && strconv.FormatInt(n, 10) == s
}
