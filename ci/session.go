package ci

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/request"
	"github.com/schedbench/schedbench/perf/results"
)

// The defaults of [Measure].
const (
	// With overtime, a gate on two guests ends within 3 minutes.
	guestTimeLimit = 2*time.Minute + 30*time.Second
	// With overtime and a warm build, one against a commit ends within 5.
	programTimeLimit = 3*time.Minute + 30*time.Second
	// Verifying a slow guest could take all the time, and leave none to show where it is slow.
	verifyShare, leastVerifyTime = 3, 30 * time.Second
	// defaultGuestPlugin is not built in, so its own workload is "basic".
	defaultGuestPlugin = "Guest"
)

// overtime is how long a run that is under way may go on past the time limit.
const overtime = 20 * time.Second

// measure sets up a session for the two sides, and judges what it takes.
func (g Gate) measure(ctx context.Context, p *Policy) (v *Verdict, err error) {
	scratch, err := newScratch()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()

	m := g.Measure
	session := &measure.Session{
		HeadProgram: g.Schedbench, Scratch: scratch, Dir: scratch.Dir, Progress: cmp.Or(g.Progress, m.Progress, io.Discard),
		CacheCompilation: !p.rules.Mentions(results.UnitStartup, results.UnitResident),
	}
	if m.Out != "" {
		// The runs stay here only if one fails, so that its log can be read.
		session.Dir = filepath.Join(m.Out, "runs")
		if err := os.MkdirAll(m.Out, 0o755); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	arms, base, head := []string{results.ArmNative, results.ArmWasm}, g.Base, g.Head
	if g.Against != "" {
		if err := g.buildBase(ctx, session); err != nil {
			return nil, err
		}
		base, head = fmt.Sprintf("%s (%.12s)", g.Against, session.BaseCommit), g.Schedbench
		g.Against, m.TimeLimit = session.BaseCommit, cmp.Or(m.TimeLimit, programTimeLimit)
	} else {
		m.Guests = []request.Guest{{Arm: measure.Base, File: g.Base}, {Arm: measure.Head, File: g.Head}}
		arms, m.TimeLimit = []string{measure.Base, measure.Head}, cmp.Or(m.TimeLimit, guestTimeLimit)
		if len(m.Plugins) == 0 {
			m.Plugins = []string{defaultGuestPlugin}
		}
	}
	for _, arm := range m.Arms {
		if !slices.Contains(arms, arm) {
			arms = append(arms, arm)
		}
	}
	session.Command, session.Request = g.command(), m
	session.Request.Arms, session.Request.TimeLimit = arms, 0
	session.Request.VerifyTime = cmp.Or(m.VerifyTime, max(m.TimeLimit/verifyShare, leastVerifyTime))

	bounded, cancel := context.WithTimeoutCause(ctx, m.TimeLimit+overtime, errOvertime)
	defer cancel()
	v, err = (&schedule{request: m, from: session, policy: p, progress: session.Progress}).judge(bounded)
	switch {
	case ctx.Err() != nil:
		return nil, exit.With(exit.Failed, errors.New("interrupted; nothing was judged"))
	case exit.CodeOf(err) == exit.Failed:
		v = &Verdict{Failures: strings.Split(strings.TrimSpace(err.Error()), "\n")}
		v.Warnings = []string{"the logs of a failed measurement are kept only with --out"}
		if m.Out != "" {
			v.Warnings = []string{"the failed measurement and its logs are in " + session.Dir}
		}
	case err != nil:
		return nil, err
	}
	v.Base, v.Head, v.Command = base, head, session.Command
	if m.Out != "" {
		if err := keep(m.Out, session, v); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return v, nil
}

func newScratch() (*measure.Scratch, error) {
	parent, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "schedbench-gate-")
	if err != nil {
		return nil, err
	}
	return measure.NewScratch(dir)
}

func (g Gate) buildBase(ctx context.Context, session *measure.Session) error {
	commit, err := measure.Resolve(ctx, g.Against)
	if err != nil {
		return err
	}
	fmt.Fprintf(session.Progress, "building %s (%.12s)\n", g.Against, commit.Hash)
	session.BaseCommit = commit.Hash
	session.BaseProgram, err = commit.Build(ctx, session.Scratch.Dir)
	return err
}

// keep writes the result folders, and the verdict in every format, to dir.
func keep(dir string, session *measure.Session, v *Verdict) error {
	if len(v.Failures) == 0 {
		if err := session.Keep(dir); err != nil {
			return err
		}
		if err := os.RemoveAll(session.Dir); err != nil {
			return err
		}
	}
	for _, f := range formats {
		var text bytes.Buffer
		if err := f.write(&text, v); err != nil {
			return err
		}
		if err := renameio.WriteFile(filepath.Join(dir, "verdict."+f.extension), text.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}
