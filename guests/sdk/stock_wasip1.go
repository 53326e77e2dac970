package sdk

// A scheduler runs so much other code between two pods that the allocator's is no longer in any
// cache. An allocation then takes microseconds, and the next ones a tenth of that. So what every pod
// needs is allocated for many pods in a row. It cannot be used again instead, since a plugin may keep a pod.

// stockSize is the number of values that are allocated in a row.
const stockSize = 32

// stock hands out new values. Each is an allocation of its own, so one that is kept holds on to no other.
type stock[T any] struct {
	left  int
	ready [stockSize]*T
}

func (s *stock[T]) take() *T {
	if s.left == 0 {
		s.refill()
	}
	s.left--
	value := s.ready[s.left]
	s.ready[s.left] = nil
	return value
}

// refill allows for another goroutine that uses the stock while this one allocates.
func (s *stock[T]) refill() {
	for s.left < stockSize {
		value := new(T)
		if s.left < stockSize {
			s.ready[s.left] = value
			s.left++
		}
	}
}
