package machine

import (
	"errors"
	"time"
)

func cores() (allowed []int, current int) { return nil, 0 }

// Pin fails: macOS cannot hold a process to some cores.
func Pin(int, []int) error { return errors.ErrUnsupported }

// RunDelay returns 0, for unknown.
func RunDelay(int) time.Duration { return 0 }

// Stolen returns 0, for unknown.
func Stolen([]int) time.Duration { return 0 }
