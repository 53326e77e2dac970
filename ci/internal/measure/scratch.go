package measure

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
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

const shell = "/bin/sh"

// Scratch is a temporary folder with the programs that work in it. A janitor
// process ends them and removes it when this process ends, even by kill -9.
type Scratch struct {
	Dir string

	janitor   *exec.Cmd
	pipe      *os.File
	complaint strings.Builder
}

// NewScratch takes charge of the existing folder dir.
func NewScratch(dir string) (s *Scratch, err error) {
	s = &Scratch{Dir: dir, janitor: exec.Command(shell, "-c", janitorScript, "schedbench-janitor", dir)}
	// In a session of its own, it survives a signal to this process's group.
	s.janitor.SysProcAttr, s.janitor.Stderr = &syscall.SysProcAttr{Setsid: true}, &s.complaint
	var janitorEnd *os.File
	if janitorEnd, s.pipe, err = os.Pipe(); err == nil {
		s.janitor.Stdin = janitorEnd
		err = errors.Join(s.janitor.Start(), janitorEnd.Close())
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("starting the process that cleans up: %w", err), os.RemoveAll(dir))
	}
	return s, nil
}

// Close removes the folder.
func (s *Scratch) Close() error {
	if err := errors.Join(s.pipe.Close(), s.janitor.Wait()); err != nil {
		return fmt.Errorf("removing %s: %w: %s", s.Dir, err, strings.TrimSpace(s.complaint.String()))
	}
	return nil
}

// run runs a command that has a context in a process group of its own. When the
// context ends, the group is interrupted, not killed, so that it can clean up.
func (s *Scratch) run(cmd *exec.Cmd) error {
	program, err := exec.LookPath(cmd.Path)
	if err != nil {
		return err
	}
	cmd.Path, cmd.Args = shell, append([]string{shell, "-c", announceScript, shell, program}, cmd.Args[1:]...)
	cmd.ExtraFiles = []*os.File{s.pipe}
	cmd.SysProcAttr, cmd.WaitDelay = &syscall.SysProcAttr{Setpgid: true}, gracePeriod
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }
	err = cmd.Run()
	_, _ = fmt.Fprintln(s.pipe, 0) // If the janitor is gone, Close says so.
	return err
}
