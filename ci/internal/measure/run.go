package measure

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
)

const (
	// gracePeriod is how long an interrupted program has to end its workers.
	gracePeriod = 10 * time.Second
	// complaintLines is how much of a failure is shown.
	complaintLines = 12
)

// run has a program carry out a request, and returns its result folder.
func (s *Session) run(ctx context.Context, program, what string, r request.Request) (string, error) {
	r.Out = filepath.Join(s.Dir, fmt.Sprintf("%02d-%s", s.turns, what))
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, slices.Concat([]string{"run", "--no-report"}, option.Args(r))...)
	cmd.Env = append(cmd.Environ(), option.TimingsOnlyVariable+"=1")
	if cmd.Stderr = &stderr; s.Head.Kind == Program {
		cmd.Args, cmd.Env = append(cmd.Args[:1], option.Args(r)...), append(cmd.Environ(), build.GateVariable+"=1")
	}
	err := s.Scratch.run(cmd)
	if err == nil {
		return r.Out, nil
	}
	if ctx.Err() != nil {
		return "", exit.With(exit.Failed, fmt.Errorf("measuring the %s: %w", what, context.Cause(ctx)))
	}
	code := exit.Failed
	if exitErr, ok := errors.AsType[*exec.ExitError](err); !ok || isRefusal(exitErr, stderr.String()) {
		code = exit.Usage
	}
	return "", exit.With(code, fmt.Errorf("measuring the %s: %w\n%s", what, err, complaint(r.Out, stderr.String())))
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
