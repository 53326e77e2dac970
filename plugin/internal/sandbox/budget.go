package sandbox

import "sync/atomic"

// memoryBudget limits the linear memory of all a module's instances together.
type memoryBudget struct {
	// limit is in bytes, and 0 for none.
	limit int64
	used  atomic.Int64
}

// memoryShare is what one instance has of a budget.
type memoryShare struct {
	budget *memoryBudget
	size   int64
	// refused is set once the budget has had too little left for it.
	refused bool
}

// growTo reports whether the budget allows the size. The memory with which an instance
// starts is always allowed, since wazero cannot do without it; see [Module.HasRoomFor].
func (s *memoryShare) growTo(size int64) bool {
	more := size - s.size
	used := s.budget.used.Add(more)
	if s.size > 0 && s.budget.limit > 0 && used > s.budget.limit {
		s.budget.used.Add(-more)
		s.refused = true
		return false
	}
	s.size = size
	return true
}

func (s *memoryShare) release() {
	s.budget.used.Add(-s.size)
	s.size = 0
}

// HasRoomFor reports whether that many instances, as large as those that are alive,
// would leave a quarter of [Config.MaxTotalMemoryMiB] for them to grow into.
func (m *Module) HasRoomFor(instances int) bool {
	each := m.budget.used.Load() / max(1, m.Instances.Load())
	return m.budget.limit == 0 || each*int64(instances) <= m.budget.limit/4*3
}

// MaxTotalMemoryMiB returns the limit on all instances together.
func (m *Module) MaxTotalMemoryMiB() uint32 { return m.config.MaxTotalMemoryMiB }
