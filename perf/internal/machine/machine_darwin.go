package machine

import (
	"os"

	"golang.org/x/sys/unix"
)

func cpuName() string {
	name, _ := unix.Sysctl("machdep.cpu.brand_string")
	return name
}

func memory() uint64 {
	size, _ := unix.SysctlUint64("hw.memsize")
	return size
}

// Resident returns 0, for unknown: macOS tells a process's memory only through cgo.
func Resident(int) uint64 { return 0 }

// PeakResident returns 0, like [Resident].
func PeakResident(int) uint64 { return 0 }

// Executable returns a path that starts this program.
func Executable() (string, error) { return os.Executable() }
