package supervise

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// janitor is a process that cleans up when the supervisor ends, even by
// kill -9. It notices that by the closing of a pipe, on which it is told the
// process group of the current worker.
type janitor struct {
	cmd  *exec.Cmd
	pipe io.WriteCloser
}

func startJanitor(executable, scratch string) (*janitor, error) {
	cmd := exec.Command(executable, scratch)
	cmd.Env = append(os.Environ(), roleVariable+"="+janitorRole)
	// In a session of its own, it survives a signal to the supervisor's group.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	pipe, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd, pipe}, cmd.Start()
}

// watch names the process group to end, or none for 0.
func (j *janitor) watch(group int) error {
	if _, err := fmt.Fprintln(j.pipe, group); err != nil {
		return fmt.Errorf("the process that cleans up after workers is gone: %w", err)
	}
	return nil
}

func (j *janitor) dismiss() error {
	if err := j.pipe.Close(); err != nil {
		return err
	}
	return j.cmd.Wait()
}

// sweepAfter is the janitor's life.
func sweepAfter(pipe io.Reader, scratch string) {
	group := 0
	for {
		if _, err := fmt.Fscanln(pipe, &group); err != nil {
			break
		}
	}
	if group > 0 {
		killGroup(group)
	}
	_ = removeAll(scratch) // Nobody is left to tell.
}

func killGroup(group int) {
	_ = syscall.Kill(-group, syscall.SIGKILL) // It may be gone already.
}
