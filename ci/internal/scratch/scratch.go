// Package scratch gives the gate temporary folders, and runs programs in them so that nothing outlives the gate.
package scratch

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// janitorScript reads process groups until its pipe closes, ends the last one
// unless that is 0, and removes the folder $1. It is a shell script because the
// program that calls the gate need not be schedbench.
const janitorScript = `group=0
while read -r line; do group=$line; done
if [ "$group" != 0 ]; then kill -s KILL -- "-$group"; sleep 1; fi
exec rm -rf -- "$1"`

// announceScript tells the janitor its own process group, and then becomes the
// program. Until then it holds the pipe open, so the janitor cannot miss it.
const announceScript = `echo $$ >&3; exec "$@" 3>&-`

// Shell runs the scripts, and users' commands.
const Shell = "/bin/sh"

// gracePeriod is how long an interrupted program has to end its workers.
const gracePeriod = 10 * time.Second

// Folder is a temporary folder with the programs that work in it. A janitor
// process ends them and removes it when this process ends, even by kill -9.
type Folder struct {
	Dir string

	janitor   *exec.Cmd
	pipe      *os.File
	complaint strings.Builder
}

// New makes a folder for a gate's or a bisection's work.
func New() (*Folder, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "schedbench-gate-")
	if err != nil {
		return nil, err
	}
	return Adopt(dir)
}

// Adopt takes charge of the existing folder dir.
func Adopt(dir string) (*Folder, error) {
	s := &Folder{Dir: dir, janitor: exec.Command(Shell, "-c", janitorScript, "schedbench-janitor", dir)}
	// In a session of its own, it survives a signal to this process's group.
	s.janitor.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	s.janitor.Stderr = &s.complaint
	janitorEnd, ownEnd, err := os.Pipe()
	if err == nil {
		s.pipe = ownEnd
		s.janitor.Stdin = janitorEnd
		err = errors.Join(s.janitor.Start(), janitorEnd.Close())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the process that cleans up: %w", err), os.RemoveAll(dir))
	}
	return s, nil
}

// Close removes the folder.
func (s *Folder) Close() error {
	if err := errors.Join(s.pipe.Close(), s.janitor.Wait()); err != nil {
		return fmt.Errorf("removing %s: %w: %s", s.Dir, err, strings.TrimSpace(s.complaint.String()))
	}
	return nil
}

// Run runs a command that has a context in a process group of its own. When the
// context ends, the group is interrupted, not killed, so that it can clean up.
func (s *Folder) Run(cmd *exec.Cmd) error {
	program, err := exec.LookPath(cmd.Path)
	if err != nil {
		return err
	}
	cmd.Path = Shell
	cmd.Args = append([]string{Shell, "-c", announceScript, Shell, program}, cmd.Args[1:]...)
	cmd.ExtraFiles = []*os.File{s.pipe}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = gracePeriod
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	err = cmd.Run()
	_, _ = fmt.Fprintln(s.pipe, 0) // If the janitor is gone, Close says so.
	return err
}
