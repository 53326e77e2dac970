// Package build tells which schedbench is running.
package build

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/schedbench/schedbench/internal/results"
)

const module = "github.com/schedbench/schedbench"

// Set by the Makefile through the linker. Without them, what the Go toolchain
// recorded is used.
var version, commit string

// Versions returns the versions built into the binary. It leaves out the binary's hash.
func Versions() results.Versions {
	v := results.Versions{Go: runtime.Version()}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			switch m.Path {
			case module:
				v.Schedbench = m.Version
			case "k8s.io/kubernetes":
				v.Kubernetes = m.Version
			case "github.com/tetratelabs/wazero":
				v.Wazero = m.Version
			}
		}
		v.Commit = recordedCommit(info)
	}
	v.Schedbench = cmp.Or(version, v.Schedbench, "(devel)")
	v.Commit = cmp.Or(commit, v.Commit)
	return v
}

func recordedCommit(info *debug.BuildInfo) string {
	var revision, dirty string
	for _, s := range info.Settings {
		switch {
		case s.Key == "vcs.revision":
			revision = s.Value
		case s.Key == "vcs.modified" && s.Value == "true":
			dirty = "-dirty"
		}
	}
	return revision + dirty
}
