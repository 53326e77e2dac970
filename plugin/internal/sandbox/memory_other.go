//go:build !unix

package sandbox

import "context"

// linearMemory is left to wazero, which keeps it on the Go heap.
type linearMemory struct{}

func reserveMemory(int, *memoryShare) (*linearMemory, error) { return &linearMemory{}, nil }

func (*linearMemory) attach(ctx context.Context) context.Context { return ctx }
