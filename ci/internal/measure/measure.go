// Package measure takes the gate's samples by driving `schedbench run`, so that
// the gate itself needs nothing of Kubernetes.
//
// A [Session] alternates two programs, or has one program alternate two guests.
// [Resolve] and [Commit.Build] make the base's program from a git commit.
package measure

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
)

// The sides. They name the kept result folders, and the arms of two guests.
const (
	Base = "base"
	Head = "head"
)

var sides = [2]string{Base, Head}

const (
	// Two programs take turns every two rounds: short against drift, and even,
	// so that each arm goes first as often. Two guests alternate by themselves.
	programTurn = 2
	guestTurn   = 4
	// gracePeriod is how long an interrupted program has to end its workers.
	gracePeriod = 10 * time.Second
	// complaintLines is how much of a failure is shown.
	complaintLines = 12
)

// Session measures two sides, any number of times.
type Session struct {
	// BaseProgram is empty if HeadProgram measures both sides, as the arms Base and Head.
	BaseProgram, HeadProgram string
	// BaseCommit is recorded for BaseProgram, which does not know its own.
	BaseCommit string
	// Args are further arguments of `schedbench run`.
	Args []string
	// Verify has the head's first run check that its arms agree.
	Verify bool
	// Dir is a folder for the runs.
	Dir      string
	Progress io.Writer

	// runs lists each side's result folders.
	runs  [2][]string
	turns int
}

// Paired reports whether the two sides are measured in the same rounds.
func (s *Session) Paired() bool { return s.BaseProgram == "" }

// Take measures fresh rounds of the plugins, or of all if there are none. It
// stops early, with as many rounds on each side, rather than go on past until.
// An error with the code [exit.Failed] is a measurement that failed.
func (s *Session) Take(ctx context.Context, plugins []string, rounds int, until time.Time) (base, head *results.Result, err error) {
	turn := programTurn
	if s.Paired() {
		turn = guestTurn
	}
	first := len(s.runs[0])
	for done, start := 0, time.Now(); done < rounds; {
		n := min(turn, rounds-done)
		left := ""
		if done > 0 {
			perRound := time.Since(start) / time.Duration(done)
			if time.Until(until) < perRound*time.Duration(n) {
				fmt.Fprintf(s.Progress, "stopping after %d of %d rounds to keep within --time-limit\n", done, rounds)
				break
			}
			left = fmt.Sprintf(", about %v left", min(perRound*time.Duration(rounds-done), time.Until(until)).Round(time.Second))
		}
		fmt.Fprintf(s.Progress, "round %d of %d%s\n", done+1, rounds, left)
		if err := s.turn(ctx, plugins, n); err != nil {
			return nil, nil, err
		}
		done += n
	}

	dir := filepath.Join(s.Dir, fmt.Sprintf("up-to-%02d", s.turns))
	if err := s.merge(dir, first, nil); err != nil {
		return nil, nil, err
	}
	if base, err = results.Open(filepath.Join(dir, Base)); err == nil {
		head, err = results.Open(filepath.Join(dir, Head))
	}
	return base, head, err
}

// Keep writes every round taken so far to the result folders Base and Head in
// dir, as the work of the given command.
func (s *Session) Keep(dir string, command []string) error { return s.merge(dir, 0, command) }

// turn measures some rounds of each side. The side that goes first changes from
// turn to turn, so that steady drift favours neither.
func (s *Session) turn(ctx context.Context, plugins []string, rounds int) error {
	s.turns++
	args := slices.Concat([]string{"run", "--tier", string(results.Cycle), "--rounds", strconv.Itoa(rounds), "--no-profiles", "--no-report"}, s.Args)
	for _, plugin := range plugins {
		args = append(args, "--plugin", plugin)
	}
	if s.Paired() {
		out, err := s.run(ctx, s.HeadProgram, "guests", s.Verify && s.turns == 1, args)
		s.runs[0], s.runs[1] = append(s.runs[0], out), append(s.runs[1], out)
		return err
	}
	programs := [2]string{s.BaseProgram, s.HeadProgram}
	for _, i := range [2]int{s.turns % 2, 1 - s.turns%2} {
		out, err := s.run(ctx, programs[i], sides[i], s.Verify && s.turns == 1 && sides[i] == Head, args)
		if err != nil {
			return err
		}
		s.runs[i] = append(s.runs[i], out)
	}
	return nil
}

// run runs a program once, and returns its result folder.
func (s *Session) run(ctx context.Context, program, what string, verify bool, args []string) (string, error) {
	out := filepath.Join(s.Dir, fmt.Sprintf("%02d-%s", s.turns, what))
	args = slices.Concat(args, []string{"--out", out})
	if !verify {
		args = append(args, "--no-verify")
	}
	var stderr strings.Builder
	cmd := command(ctx, program, args...)
	cmd.Stderr = &stderr
	err := cmd.Run()
	if err == nil {
		return out, nil
	}
	code := exit.Failed
	if exitErr, ok := errors.AsType[*exec.ExitError](err); !ok || isRefusal(exitErr, stderr.String()) {
		code = exit.Usage
	}
	if ctx.Err() != nil {
		code, err = exit.Failed, context.Cause(ctx)
	}
	return "", exit.With(code, fmt.Errorf("measuring the %s: %w\n%s", what, err, complaint(out, stderr.String())))
}

// complaint gives the start of each failure that a run recorded, or else the end
// of what it printed.
func complaint(dir, stderr string) string {
	split := func(text string) []string {
		return strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\t", "  "), "\n")
	}
	f, err := results.OpenFolder(dir)
	if err != nil || len(f.Run.Failures) == 0 {
		lines := split(stderr)
		return strings.Join(lines[max(0, len(lines)-complaintLines):], "\n")
	}
	var all []string
	for _, failure := range f.Run.Failures {
		lines := split(failure.Comparison + ": " + failure.Cause)
		all = append(all, lines[:min(len(lines), complaintLines)]...)
		if strings.HasPrefix(failure.Cause, "verification failed") {
			all = append(all, "if the arms are meant to answer differently, give --no-verify")
		}
	}
	return strings.Join(all, "\n")
}

// isRefusal tells wrong usage from a Go panic, which has the same exit code.
func isRefusal(err *exec.ExitError, stderr string) bool {
	return err.ExitCode() == int(exit.Usage) && !strings.Contains(stderr, "\ngoroutine ")
}

// command returns a command that is interrupted, not killed, when ctx ends, so
// that it can clean up.
func command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.WaitDelay = gracePeriod
	return cmd
}
