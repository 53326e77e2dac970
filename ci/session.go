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
	"github.com/schedbench/schedbench/internal/awake"
	"github.com/schedbench/schedbench/internal/exit"
	vcs "github.com/schedbench/schedbench/internal/git"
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

// measure builds the two sides if need be, measures them, and judges them.
func (g Gate) measure(ctx context.Context, p *Policy) (v *Verdict, err error) {
	g.Progress = cmp.Or(g.Progress, g.Measure.Progress, io.Discard)
	var base vcs.Commit
	if g.Against != "" {
		if base, err = g.findBase(ctx); err != nil {
			return nil, fmt.Errorf("--against: %w", err)
		}
	}
	past, err := loadPast(ctx, g.History, base.Hash)
	if err != nil {
		return nil, err
	}
	scratch, err := newScratch()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, scratch.Close()) }()
	out, dir := g.Measure.Out, scratch.Dir
	if out != "" {
		// The runs stay here only if one fails, so that its log can be read.
		dir = filepath.Join(out, "runs")
		if err := os.MkdirAll(out, 0o755); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	sides, err := g.build(ctx, base, scratch.Dir)
	if err != nil {
		return nil, err
	}
	g.Against = base.Hash

	session := g.newSession(p, scratch, dir, sides)
	if v = (&Verdict{Identical: true}); !g.identical(sides) {
		v, err = g.newSchedule(session, p, sides).judgeInTime(ctx)
	}
	switch {
	case ctx.Err() != nil:
		return nil, exit.With(exit.Failed, errors.New("interrupted; nothing was judged"))
	case exit.CodeOf(err) == exit.Failed:
		v = &Verdict{Failures: strings.Split(strings.TrimSpace(err.Error()), "\n")}
		v.Warnings = []string{"the logs of a failed measurement are kept only with --out"}
		if out != "" {
			v.Warnings = []string{"the failed measurement and its logs are in " + dir}
		}
	case err != nil:
		return nil, err
	}
	past.judge(v)
	v.Base, v.Head, v.Command = sides.baseName, sides.headName, session.Command
	if out != "" {
		if err := keep(out, session, v); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return v, nil
}

// request is Measure with the defaults for the sides, and with their arms.
func (g Gate) request(sides builds) Measure {
	m, arms, timeLimit := g.Measure, []string(nil), programTimeLimit
	switch sides.head.Kind {
	case measure.Schedbench:
		arms = []string{results.ArmNative, results.ArmWasm}
	case measure.Program:
		// It knows its own plugins and arms.
	case measure.Guest:
		m.Guests = []request.Guest{{Arm: measure.Base, File: sides.base.Path}, {Arm: measure.Head, File: sides.head.Path}}
		arms, timeLimit = []string{measure.Base, measure.Head}, guestTimeLimit
		if len(m.Plugins) == 0 {
			m.Plugins = []string{defaultGuestPlugin}
		}
	}
	for _, arm := range m.Arms {
		if !slices.Contains(arms, arm) {
			arms = append(arms, arm)
		}
	}
	m.Arms, m.TimeLimit = arms, cmp.Or(m.TimeLimit, timeLimit)
	return m
}

// newSession returns a session that keeps its runs in dir.
func (g Gate) newSession(p *Policy, scratch *measure.Scratch, dir string, sides builds) *measure.Session {
	m := g.request(sides)
	m.TimeLimit, m.VerifyTime = 0, cmp.Or(m.VerifyTime, max(m.TimeLimit/verifyShare, leastVerifyTime))
	return &measure.Session{
		Base: sides.base, Head: sides.head, Schedbench: g.Schedbench, Command: g.command(), Request: m, Scratch: scratch, Dir: dir, Progress: g.Progress,
		CacheCompilation: !p.rules.Mentions(results.UnitStartup, results.UnitResident),
	}
}

func (g Gate) newSchedule(session *measure.Session, p *Policy, sides builds) *schedule {
	return &schedule{request: g.request(sides), from: session, policy: p, progress: g.Progress}
}

// judgeInTime ends a run that goes on well past the time limit.
func (s *schedule) judgeInTime(ctx context.Context) (*Verdict, error) {
	ctx, cancel := awake.WithTimeoutCause(ctx, s.request.TimeLimit+overtime, errOvertime)
	defer cancel()
	return s.judge(ctx)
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

// keep writes the result folders, and the verdict in every format, to dir.
func keep(dir string, session *measure.Session, v *Verdict) error {
	if len(v.Failures) == 0 && !v.Identical {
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
