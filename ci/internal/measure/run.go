package measure

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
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
func (s *Session) run(ctx context.Context, program, what string, r request.Request) (string, error) {
	r.Out = filepath.Join(s.Dir, fmt.Sprintf("%02d-%s", s.turns, what))
	// Sessions share the scratch folder, and the answer of one must not pass for another's.
	answer := filepath.Join(s.Scratch.Dir, "answer-"+rand.Text())
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, option.Args(r)...)
	cmd.Env = append(cmd.Environ(), gated.Ask(answer))
	cmd.Stderr = &stderr
	err := s.Scratch.Run(cmd)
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
		if failure.InVerification {
			all = append(all, "if the arms are meant to answer differently, give --no-verify")
		}
	}
	return strings.Join(all, "\n")
}
