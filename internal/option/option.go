// Package option is the table of the options in a [request.Request], and all
// that follows from it: flags, keys of suites and the one validator.
// The commands, perf and ci call it.
package option

import (
	"reflect"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/request"
)

// Use is a set of places where options are given.
type Use uint8

// The uses.
const (
	Run Use = 1 << iota
	Verify
	Gate
	// Suite is an item of a suite.
	Suite
	// Resume is a run that goes on with the request that it has stored.
	Resume
)

// Option is one field of a request.
type Option struct {
	field string
	// Flag is its name on the command line, without the dashes.
	Flag    string
	takenBy Use
	// gateHelp replaces help for the gate, unless it is empty.
	help, gateHelp string
	// keepsCommas is set for a list whose items may hold commas, and so cannot be split at them.
	keepsCommas bool
	// check, if set, returns what is wrong with the option, which it calls name.
	check func(r *request.Request, name string) error
}

// TakenBy lists the options of a use.
func TakenBy(use Use) []Option {
	return slices.DeleteFunc(slices.Clone(table), func(o Option) bool { return o.takenBy&use == 0 })
}

// Key is the option's name in a suite.
func (o Option) Key() string { return strings.ToLower(o.field[:1]) + o.field[1:] }

// IsList reports whether the option can be given several times.
func (o Option) IsList() bool { return o.in(&request.Request{}).Kind() == reflect.Slice }

func (o Option) in(r *request.Request) reflect.Value {
	return reflect.ValueOf(r).Elem().FieldByName(o.field)
}

func (o Option) isSet(r *request.Request) bool {
	value := o.in(r)
	return !value.IsZero() && (value.Kind() != reflect.Slice || value.Len() > 0)
}

// Outside returns the flags of the options that r sets and the use does not take.
// For the use 0 that is all that r sets.
func Outside(r request.Request, use Use) (flags []string) {
	for _, o := range table {
		if o.takenBy&use == 0 && o.isSet(&r) {
			flags = append(flags, "--"+o.Flag)
		}
	}
	return flags
}

// Override returns base with those options of a use that over sets. Lists are
// joined. Rounds and Precision exclude each other, so either replaces both.
func Override(base, over request.Request, use Use) request.Request {
	if use&Resume == 0 && (over.Rounds != 0 || over.Precision != 0) {
		base.Rounds = 0
		base.Precision = 0
	}
	for _, o := range TakenBy(use) {
		switch to, from := o.in(&base), o.in(&over); {
		case !o.isSet(&over):
		case to.Kind() == reflect.Slice:
			to.Set(reflect.AppendSlice(to.Slice3(0, to.Len(), to.Len()), from))
		default:
			to.Set(from)
		}
	}
	return base
}
