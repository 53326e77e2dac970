package plugin

import (
	"slices"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/internal/point"
)

// Warnings returns, as sentences, the ways in which a guest that loads may still cost or
// do something that its author did not mean, and how to avoid each.
func (i *Info) Warnings() (warnings []string) {
	// An upstream guest cannot say which of its exports it implements. Only plain stubs can be recognised.
	mayBeStub := func(name string) bool {
		return i.Interface == "upstream" && slices.Contains(i.ExtensionPoints, name) && !slices.Contains(i.Stubs, name)
	}
	if mayBeStub("PreBind") {
		warnings = append(warnings, "The guest exports prebind, so the scheduler makes one more API write for every pod, to set its nominated node. "+
			"If the guest does nothing there, leave PreBind out of the argument extensionPoints.")
	}
	if mayBeStub("Bind") {
		warnings = append(warnings, "The guest exports bind but cannot reach the API server, so a pod for which it answers Success is never bound. "+
			"Leave Bind out of the argument extensionPoints, or keep DefaultBinder before it.")
	}
	return warnings
}

// stubPoints returns the extension points at which all of the guest's calls are stubs.
func stubPoints(implemented, stubs abi.Ops) []string {
	working := point.Names(implemented &^ stubs)
	return slices.DeleteFunc(point.Names(stubs), func(name string) bool { return slices.Contains(working, name) })
}
