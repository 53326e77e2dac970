package callstats

import (
	"sync"
	"sync/atomic"
	"time"
)

// Mutex is a lock that adds up how long it is held. The zero value is unlocked, and counts nothing.
type Mutex struct {
	// Held, if set, gets the nanoseconds from each Lock to its Unlock.
	Held *atomic.Int64

	mu       sync.Mutex
	lockedAt time.Duration
}

// Lock implements [sync.Locker]. The wait for the lock is not counted.
func (m *Mutex) Lock() {
	m.mu.Lock()
	if m.Held != nil {
		m.lockedAt = time.Since(origin)
	}
}

// Unlock implements [sync.Locker].
func (m *Mutex) Unlock() {
	if m.Held != nil {
		m.Held.Add(int64(time.Since(origin) - m.lockedAt))
	}
	m.mu.Unlock()
}
