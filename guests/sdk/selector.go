package sdk

import (
	"slices"
	"strconv"

	"github.com/schedbench/schedbench/guests/abi"
)

// Label is one of an object's labels.
type Label struct{ Key, Value Symbol }

// LabelSet is an object's labels, in no order. It is several times as fast to look up as a map of strings.
type LabelSet []Label

// NewLabelSet returns the set of labels.
func NewLabelSet(labels map[string]string) (set LabelSet) {
	for key, value := range labels {
		set = append(set, Label{NewSymbol(key), NewSymbol(value)})
	}
	return set
}

// Get returns a label's value, and whether there is such a label.
func (s LabelSet) Get(key Symbol) (Symbol, bool) {
	for i := range s {
		if s[i].Key == key {
			return s[i].Value, true
		}
	}
	return Symbol{}, false
}

// Operator is how a [Requirement] compares a label with its values.
type Operator uint32

// The operators. OpGt and OpLt are for nodes only. OpUnknown matches nothing. It replaces
// the operator of a requirement that Kubernetes rejects.
const (
	OpIn           = Operator(abi.In)
	OpNotIn        = Operator(abi.NotIn)
	OpExists       = Operator(abi.Exists)
	OpDoesNotExist = Operator(abi.DoesNotExist)
	OpGt           = Operator(abi.Gt)
	OpLt           = Operator(abi.Lt)
	OpUnknown      = Operator(abi.UnknownOperator)
)

// Requirement is a condition on one label. Matching does not check that it is valid, so make one with [NewRequirement].
type Requirement struct {
	Key      Symbol
	Operator Operator
	Values   []Symbol
}

// NewRequirement returns a requirement. One that is not [Requirement.Valid] gets OpUnknown, as it
// would from the scheduler. The key metadata.name is exempt: a node's name need not fit in a label.
func NewRequirement(key string, operator Operator, values ...string) Requirement {
	r := Requirement{Key: NewSymbol(key), Operator: operator}
	if r.Key != nameField && !abi.Operator(operator).Accepts(key, values) {
		r.Operator = OpUnknown
	}
	for _, value := range values {
		r.Values = append(r.Values, NewSymbol(value))
	}
	return r
}

// Valid reports whether Kubernetes accepts the requirement on labels: its key and values must be
// those that a label can have, and the values must suit the operator. The API server lets some
// through that are not valid, such as a preference for OpGt "-5". It reads all the text, so do not call it for each node.
func (r *Requirement) Valid() bool {
	values := make([]string, len(r.Values))
	for i, value := range r.Values {
		values[i] = value.String()
	}
	return abi.Operator(r.Operator).Accepts(r.Key.String(), values)
}

// Rejected reports whether any of the requirements has OpUnknown. For those from the
// scheduler or from [NewRequirement], that is a quick way to learn that one is not valid.
func Rejected(requirements []Requirement) bool {
	for i := range requirements {
		if requirements[i].Operator == OpUnknown {
			return true
		}
	}
	return false
}

// compares reports whether a label's value meets a requirement with OpGt or OpLt.
func (r *Requirement) compares(value Symbol) bool {
	if len(r.Values) != 1 {
		return false
	}
	bound, boundErr := strconv.ParseInt(r.Values[0].String(), 10, 64)
	number, numberErr := strconv.ParseInt(value.String(), 10, 64)
	return boundErr == nil && numberErr == nil && (r.Operator == OpGt && number > bound || r.Operator == OpLt && number < bound)
}

// meets reports whether labels meet all the requirements. It is one function, since calls are slow in wasm.
func meets(labels LabelSet, requirements []Requirement) bool {
	for i := range requirements {
		r := &requirements[i]
		value, found := labels.Get(r.Key)
		var met bool
		switch r.Operator {
		case OpIn, OpNotIn:
			met = slices.Contains(r.Values, value) == (r.Operator == OpIn)
		case OpExists, OpDoesNotExist:
			met = found == (r.Operator == OpExists)
		default:
			met = found && r.compares(value)
		}
		if !met {
			return false
		}
	}
	return true
}

// Selector is a label selector, with its matchLabels as requirements of [OpIn].
// As in Kubernetes, an empty one matches everything, and nil nothing.
type Selector struct{ Requirements []Requirement }

// Matches reports whether labels meet all the requirements.
func (s *Selector) Matches(labels LabelSet) bool { return s != nil && meets(labels, s.Requirements) }
