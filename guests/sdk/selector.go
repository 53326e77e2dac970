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

// The operators. OpGt and OpLt are for nodes only. OpUnknown matches nothing.
const (
	OpIn           = Operator(abi.In)
	OpNotIn        = Operator(abi.NotIn)
	OpExists       = Operator(abi.Exists)
	OpDoesNotExist = Operator(abi.DoesNotExist)
	OpGt           = Operator(abi.Gt)
	OpLt           = Operator(abi.Lt)
	OpUnknown      = Operator(abi.UnknownOperator)
)

// Requirement is a condition on one label.
type Requirement struct {
	Key      Symbol
	Operator Operator
	Values   []Symbol
}

// NewRequirement returns a requirement.
func NewRequirement(key string, operator Operator, values ...string) Requirement {
	r := Requirement{Key: NewSymbol(key), Operator: operator}
	for _, value := range values {
		r.Values = append(r.Values, NewSymbol(value))
	}
	return r
}

// Valid reports whether the values suit the operator. The API server lets
// a pod through whose OpGt or OpLt has no integer.
func (r *Requirement) Valid() bool {
	switch r.Operator {
	case OpIn, OpNotIn:
		return len(r.Values) > 0
	case OpExists, OpDoesNotExist:
		return len(r.Values) == 0
	case OpGt, OpLt:
		_, ok := r.bound()
		return ok
	}
	return false
}

func (r *Requirement) bound() (int64, bool) {
	if len(r.Values) != 1 {
		return 0, false
	}
	bound, err := strconv.ParseInt(r.Values[0].String(), 10, 64)
	return bound, err == nil
}

// compares reports whether a label's value meets a requirement with OpGt or OpLt.
func (r *Requirement) compares(value Symbol) bool {
	bound, ok := r.bound()
	number, err := strconv.ParseInt(value.String(), 10, 64)
	return ok && err == nil && (r.Operator == OpGt && number > bound || r.Operator == OpLt && number < bound)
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
