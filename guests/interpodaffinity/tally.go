package main

import (
	"maps"
	"slices"

	"github.com/schedbench/schedbench/guests/sdk"
)

// tally is a number for each domain. There are few topology keys, so they are a list.
type tally []keyTally

// keyTally has the domains of one topology key whose number is not 0, by the label's value.
type keyTally struct {
	key     sdk.Symbol
	byValue map[sdk.Symbol]int64
}

// add adds to the node's domain under a key, if it is in one.
func (t *tally) add(node *sdk.NodeInfo, key sdk.Symbol, amount int64) {
	value, found := node.Node().LabelSet().Get(key)
	if !found {
		return
	}
	byValue := t.under(key)
	if byValue == nil {
		byValue = map[sdk.Symbol]int64{}
		*t = append(*t, keyTally{key, byValue})
	}
	sum := byValue[value] + amount
	if sum == 0 {
		delete(byValue, value)
	} else {
		byValue[value] = sum
	}
}

func (t tally) under(key sdk.Symbol) map[sdk.Symbol]int64 {
	for i := range t {
		if t[i].key == key {
			return t[i].byValue
		}
	}
	return nil
}

// sum adds up the domains of a node with these labels.
func (t tally) sum(node sdk.LabelSet) (sum int64) {
	for i := range t {
		if value, found := node.Get(t[i].key); found {
			sum += t[i].byValue[value]
		}
	}
	return sum
}

// anyPositive reports whether one of the node's domains has a number above 0.
func (t tally) anyPositive(node sdk.LabelSet) bool {
	for i := range t {
		if value, found := node.Get(t[i].key); found && t[i].byValue[value] > 0 {
			return true
		}
	}
	return false
}

func (t tally) allZero() bool {
	return !slices.ContainsFunc(t, func(k keyTally) bool { return len(k.byValue) > 0 })
}

func (t tally) clone() tally {
	clone := slices.Clone(t)
	for i := range clone {
		clone[i].byValue = maps.Clone(t[i].byValue)
	}
	return clone
}
