package summary

import (
	"cmp"
	"path"
	"slices"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Arm is one way to run a plugin, as a report presents it.
type Arm struct {
	// ID is what flags and benchmark names call it. Name is what a report calls it, everywhere.
	ID, Name string
	// About says what it is, or is "" if the result does not tell.
	About string
}

// Arms are those of one result.
type Arms []Arm

// Find returns an arm by its ID. One that the result lacks goes by that alone.
func (a Arms) Find(id string) Arm {
	if i := slices.IndexFunc(a, func(arm Arm) bool { return arm.ID == id }); i >= 0 {
		return a[i]
	}
	return Arm{ID: id, Name: id}
}

// Name returns what a report calls an arm.
func (a Arms) Name(id string) string { return a.Find(id).Name }

// List names some arms, as "a, b and c".
func (a Arms) List(ids []string) string {
	var names []string
	for _, id := range ids {
		names = append(names, a.Name(id))
	}
	return human.And(names)
}

// builtInGuests are named by their language, since all of them are wasm.
var builtInGuests = Arms{
	{results.ArmWasm, "Go wasm", "Go built to WebAssembly (--arm wasm)"},
	{results.ArmPlain, "untuned Go wasm", "a first port to Go (--arm plain)"},
	{results.ArmRust, "Rust wasm", "Rust built to WebAssembly (--arm rust)"},
}

// armsWithoutGuest run no wasm, unless a user gave a guest that name.
var armsWithoutGuest = Arms{
	{results.ArmNative, "native", "compiled in"},
	{results.ArmExtender, "extender", "an HTTP webhook on the same cores"},
	{results.ArmNone, "none", "without the plugin"},
	{results.ArmControl, "control", "the reference a second time"},
}

// armsOf presents every arm that a result has or has planned.
func armsOf(r *results.Result, comparisons []*Comparison) (arms Arms) {
	var ids []string
	for _, c := range comparisons {
		ids = append(ids, c.plannedArms()...)
	}
	ids = distinct(ids)
	sortArms(ids, results.ReferenceArm(ids))
	for _, id := range ids {
		var files []string
		for _, folder := range r.Folders {
			for _, g := range folder.Run.Guests {
				if g.Arm == id {
					files = append(files, g.File)
				}
			}
		}
		arms = append(arms, newArm(id, distinct(files)))
	}
	return arms
}

// newArm takes the files of the arm's guests, where that of a built-in guest is "".
func newArm(id string, files []string) Arm {
	switch {
	case len(files) == 0:
		return armsWithoutGuest.Find(id)
	case len(files) > 1:
		return Arm{id, id, "a guest for each plugin"}
	case files[0] == "":
		return builtInGuests.Find(id)
	}
	return Arm{id, id, "the guest " + path.Base(files[0])}
}

// sortArms puts the reference first, then the guests, then the yardsticks.
// The order of a file is that of its first round, which differs from run to run.
func sortArms(arms []string, reference string) {
	rank := func(arm string) int {
		switch arm {
		case reference:
			return 0
		case results.ArmWasm:
			return 1
		case results.ArmExtender:
			return 3
		case results.ArmNone:
			return 4
		case results.ArmControl:
			return 5
		}
		return 2
	}
	slices.SortFunc(arms, func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) })
}
