//go:build unix

package sandbox

import (
	"context"
	"fmt"
	"runtime"

	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/unix"
)

// linearMemory is an instance's memory, outside the Go heap. Addresses for its
// whole limit are reserved at once, so it grows in place, and only the pages that
// the guest touches are real. As a Go slice it would be copied each time it grew,
// and the collector would let as much garbage pile up again as the guest holds.
type linearMemory struct {
	reserved []byte
	size     uint64
	share    *memoryShare
}

func reserveMemory(limit int, share *memoryShare) (*linearMemory, error) {
	reserved, err := unix.Mmap(-1, 0, limit, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("reserving addresses for maxMemoryMiB, %d: %w", limit>>20, err)
	}
	m := &linearMemory{reserved: reserved, share: share}
	// The addresses outlast Free, because a call can still be waiting in a host
	// function, with a view of the memory, when a nested call fails.
	runtime.AddCleanup(m, func(reserved []byte) { _ = unix.Munmap(reserved) }, reserved)
	return m, nil
}

// attach returns a context under which a module is instantiated with this memory.
func (m *linearMemory) attach(ctx context.Context) context.Context {
	return experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return m }))
}

// Reallocate implements [experimental.LinearMemory]. It returns nil if the budget or the system has no memory to give.
func (m *linearMemory) Reallocate(size uint64) []byte {
	if size > m.size {
		if !m.share.growTo(int64(size)) || unix.Mprotect(m.reserved[m.size:size], unix.PROT_READ|unix.PROT_WRITE) != nil {
			return nil
		}
		m.size = size
	}
	return m.reserved[:size:size]
}

// Free implements [experimental.LinearMemory]. It gives the pages back to the system.
func (m *linearMemory) Free() {
	_ = unix.Madvise(m.reserved, unix.MADV_DONTNEED) // If it fails, they go with the addresses.
}
