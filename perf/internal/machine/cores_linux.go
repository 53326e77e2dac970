package machine

import (
	"errors"
	"slices"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// cores returns the cores that this process may use, and the one that it last ran on.
func cores() (allowed []int, current int) {
	var set unix.CPUSet
	if unix.SchedGetaffinity(0, &set) != nil {
		return nil, 0
	}
	for cpu := 0; len(allowed) < set.Count(); cpu++ {
		if set.IsSet(cpu) {
			allowed = append(allowed, cpu)
		}
	}
	self, err := procfs.Self()
	if err != nil {
		return allowed, 0
	}
	stat, _ := self.Stat() // Any allowed core will do.
	return allowed, int(stat.Processor)
}

// Pin holds all threads of a process to the given cores. Later threads inherit
// them, but one that starts meanwhile may be missed, so the process should be stopped.
func Pin(pid int, cpus []int) error {
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	threads, err := procfs.AllThreads(pid)
	for _, thread := range threads {
		err = errors.Join(err, unix.SchedSetaffinity(thread.PID, &set))
	}
	return err
}

// RunDelay returns for how long, in all, a process's threads were ready to run
// and had to wait for a core. It is 0 if the kernel does not tell.
func RunDelay(pid int) (delay time.Duration) {
	threads, _ := procfs.AllThreads(pid)
	for _, thread := range threads {
		stat, _ := thread.Schedstat() // The thread may have ended.
		delay += time.Duration(stat.WaitingNanoseconds)
	}
	return delay
}

// Stolen returns for how long, in all, a hypervisor has kept the given cores from
// this machine, or all cores if none are given. The kernel counts it in steps of 10 ms.
func Stolen(cpus []int) time.Duration {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return 0
	}
	stat, _ := fs.Stat() // It has no cores then.
	var seconds float64
	for cpu, times := range stat.CPU {
		if len(cpus) == 0 || slices.Contains(cpus, int(cpu)) {
			seconds += times.Steal
		}
	}
	return time.Duration(seconds * float64(time.Second))
}
