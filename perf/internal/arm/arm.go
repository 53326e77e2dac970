// Package arm describes the ways in which a plugin's logic can run, and sets
// them up: as a scheduler configuration for the cluster tier, or as a [Standalone]
// for everything that needs no API server.
package arm

import (
	"cmp"
	"slices"

	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/plugin"
)

// Kind is how a plugin's logic runs.
type Kind string

// The kinds.
const (
	Compiled Kind = "compiled"
	Wasm     Kind = "wasm"
	Extender Kind = "extender"
	Absent   Kind = "absent"
)

// Spec is one arm of a comparison.
type Spec struct {
	Name string
	// Parts has an entry for each plugin that is on in the comparison.
	Parts []Part
	// OtherGuests names the guests of the workload's scheduler configuration, which run beside the parts.
	OtherGuests []string
	// OthersMayWait is set if a plugin that runs beside the parts may hold pods at Permit.
	OthersMayWait bool
}

// Part is how an arm runs one plugin.
type Part struct {
	// Plugin is the name under which the logic is compared. A plugin of that
	// name in the scheduler's profile is the one that the part replaces.
	Plugin string
	Kind   Kind
	// Native names the compiled plugin behind a Compiled or Extender part.
	Native string
	// Config is the text of the arguments of a plugin that is not in-tree, if the user gave that apart from a scheduler configuration.
	Config string
	// Guest is set for a Wasm part.
	Guest *Guest
	// Traits are those of a Compiled part's plugin, if the program added it.
	Traits *Traits
	// PluginSorts is set if any arm's part for the plugin can sort the queue.
	PluginSorts bool
	// PluginPreempts is set if any arm's part for the plugin evicts pods.
	PluginPreempts bool
}

// Guest is a wasm module and what inspecting it showed.
type Guest struct {
	File    string
	BuiltIn bool
	// Args are the plugin's arguments, but for the file and what [Part.Args] adds.
	Args plugin.Args
	// Given are the arguments that the user set, as they were written.
	Given map[string]string
	Info  *plugin.Info
}

// ProfileName is the part's name in a scheduler profile. A guest cannot take
// that of the plugin it replaces, since the in-tree registry already has that.
func (p Part) ProfileName() string {
	if p.Kind == Wasm {
		return schedconfig.GuestPrefix + p.Plugin
	}
	return p.Native
}

// Args returns the plugin arguments of a Wasm part. cacheDir is for compiled
// code unless the user named a folder, and may be empty.
func (p Part) Args(cacheDir string) plugin.Args {
	args := p.Guest.Args
	args.GuestURL = p.Guest.File
	args.CompilationCacheDir = cmp.Or(args.CompilationCacheDir, cacheDir)
	if p.Guest.Info != nil {
		// A guest that is rebuilt during a run must not be measured as the old one.
		args.GuestSHA256 = p.Guest.Info.SHA256
	}
	return args
}

// Cached reports whether the user gave the arm's guests a cache of compiled code.
func (s Spec) Cached() bool {
	return slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Kind == Wasm && p.Guest.Args.CompilationCacheDir != "" })
}

// Has reports whether one of the arm's parts is of the given kind.
func (s Spec) Has(kind Kind) bool {
	return slices.ContainsFunc(s.Parts, func(p Part) bool { return p.Kind == kind })
}
