// Command prioritysort is a guest that orders the scheduling queue as Kubernetes' in-tree PrioritySort does.
package main

import "github.com/schedbench/schedbench/guests/sdk"

func init() { sdk.Register(New) }
func main() {}

// PrioritySort is the plugin.
type PrioritySort struct{}

var _ sdk.QueueSortPlugin = PrioritySort{}

// New returns the plugin, which has no arguments.
func New([]byte, sdk.Handle) (PrioritySort, error) { return PrioritySort{}, nil }

// Less puts the higher priority first and, of two that are equal, the pod that has been in the queue for longer.
func (PrioritySort) Less(a, b *sdk.QueuedPod) bool {
	if a.Priority != b.Priority {
		return a.Priority > b.Priority
	}
	return a.QueuedUnixNano < b.QueuedUnixNano
}
