// Package machine describes the hardware, and a process's use of it.
package machine

import (
	"cmp"
	"runtime"
	"syscall"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/schedbench/schedbench/internal/results"
)

// Describe returns this machine.
func Describe() results.Machine {
	return results.Machine{
		OS: runtime.GOOS, Arch: runtime.GOARCH, CPU: cmp.Or(cpuName(), "unknown "+runtime.GOARCH),
		Cores: runtime.NumCPU(), GOMAXPROCS: runtime.GOMAXPROCS(0), MemoryBytes: memory(),
	}
}

// UsableMemory is the machine's memory, or the limit of this process's control group if that is less.
func UsableMemory() uint64 { return lesserLimit(memory(), memlimit.FromCgroup) }

func lesserLimit(total uint64, group memlimit.Provider) uint64 {
	// Having no control group, or no limit in it, is an error to the library.
	if limit, err := group(); err == nil {
		return min(total, limit)
	}
	return total
}

// CPUTime is the user and system time that this process has used.
func CPUTime() time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		panic(err) // It fails only for bad arguments.
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// Time returns how long work took, which keeps a core busy throughout. Any time
// in which the process was stopped or had to wait for its core is left out.
func Time(work func()) time.Duration {
	cpu := CPUTime()
	start := time.Now()
	work()
	return min(time.Since(start), CPUTime()-cpu)
}
