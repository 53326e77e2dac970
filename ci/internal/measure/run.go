package measure

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/gated"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

// complaintLines is how much of a failure is shown.
const complaintLines = 12

// run has a program carry out a request, and returns its result folder.
func (s *Session) run(ctx context.Context, t turn, program, what string, r request.Request) (string, error) {
	r.Out = filepath.Join(s.Dir, fmt.Sprintf("%02d-%s", s.turns, what))
	// Sessions share the scratch folder, and the answer of one must not pass for another's.
	answer := filepath.Join(s.Scratch.Dir, "answer-"+rand.Text())
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, option.Args(r)...)
	cmd.Env = append(cmd.Environ(), gated.Ask(answer))
	cmd.Stderr = &stderr
	stopWatching := t.watch(s.Progress, r.Out, !r.NoVerify)
	err := s.Scratch.Run(cmd)
	stopWatching()
	if err == nil {
		return r.Out, nil
	}
	if ctx.Err() != nil {
		return "", exit.With(exit.Failed, fmt.Errorf("measuring the %s: %w", what, context.Cause(ctx)))
	}
	code := exit.Failed
	if _, started := errors.AsType[*exec.ExitError](err); !started || gated.Answer(answer) == exit.Usage {
		code = exit.Usage
	}
	var failures []results.Failure
	if f, err := results.OpenFolder(r.Out); err == nil {
		failures = f.Run.Failures
	}
	lines := complaint(failures, stderr.String())
	if len(failures) > 0 && !slices.ContainsFunc(failures, func(f results.Failure) bool { return !f.Disagrees }) {
		return "", exit.With(exit.Failed, &Disagreement{lines})
	}
	return "", exit.With(code, fmt.Errorf("measuring the %s: %w\n%s", what, err, strings.Join(lines, "\n")))
}

// Disagreement is the error for sides that run well, and give different answers.
type Disagreement struct{ Lines []string }

func (d *Disagreement) Error() string { return strings.Join(d.Lines, "\n") }

// complaint gives the start of each failure that a run recorded, or else the end of what it printed.
func complaint(failures []results.Failure, stderr string) (all []string) {
	split := func(text string) []string {
		return strings.Split(strings.ReplaceAll(strings.TrimSpace(text), "\t", "  "), "\n")
	}
	if len(failures) == 0 {
		lines := split(stderr)
		return lines[max(0, len(lines)-complaintLines):]
	}
	for _, failure := range failures {
		lines := split(failure.Comparison + ": " + failure.Cause)
		all = append(all, lines[:min(len(lines), complaintLines)]...)
	}
	return all
}
