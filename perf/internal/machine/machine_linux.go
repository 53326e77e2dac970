package machine

import (
	"fmt"
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func cpuName() string {
	fs, err := procfs.NewDefaultFS()
	if err != nil {
		return ""
	}
	cpus, err := fs.CPUInfo()
	if err != nil || len(cpus) == 0 {
		return ""
	}
	return cpus[0].ModelName
}

func memory() uint64 {
	var info unix.Sysinfo_t
	if unix.Sysinfo(&info) != nil {
		return 0
	}
	return uint64(info.Totalram) * uint64(info.Unit) //nolint:unconvert // 32 bits wide on some architectures
}

// Resident returns the memory that a process holds, or 0 if that is unknown.
func Resident(pid int) uint64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	stat, err := proc.Stat()
	if err != nil {
		return 0
	}
	return uint64(stat.ResidentMemory())
}

// PeakResident returns the most memory that a process has held, or 0 if that is unknown.
func PeakResident(pid int) uint64 {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, err := proc.NewStatus()
	if err != nil {
		return 0
	}
	return status.VmHWM
}

// Executable returns a path that starts this very program for as long as this
// process lives, even if its file is rebuilt or deleted.
func Executable() (string, error) {
	path := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	if _, err := os.Stat(path); err != nil {
		return os.Executable()
	}
	return path, nil
}
