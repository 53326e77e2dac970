package ci

import (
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

	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/perf/results"
)

// The defaults of [Measure].
const (
	defaultSampleTime = 100 * time.Millisecond
	defaultRounds     = 10
	// The sign test needs more rounds, and one plugin's are cheap.
	defaultGuestRounds = 20
	// With overtime and a warm build, the gate ends within 5 minutes.
	defaultTimeLimit = 3*time.Minute + 30*time.Second
	// defaultGuestPlugin is not built in, so it is measured on the workload "basic".
	defaultGuestPlugin = "Guest"
)

const (
	maxRounds = 10_000
	// overtime is how long a run that is under way may go on past the time limit.
	overtime = 20 * time.Second
)

// measure sets up a session for the two sides, and judges what it takes.
func (g Gate) measure(ctx context.Context, p *Policy) (v *Verdict, err error) {
	scratch, err := os.MkdirTemp("", "schedbench-gate-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	if scratch, err = filepath.Abs(scratch); err != nil {
		return nil, err
	}

	m := g.Measure
	m.SampleTime = cmp.Or(m.SampleTime, defaultSampleTime)
	session := &measure.Session{HeadProgram: g.Schedbench, Verify: !m.NoVerify, Dir: scratch, Progress: cmp.Or(g.Progress, io.Discard)}
	if m.Out != "" {
		// The runs stay here only if one fails, so that its log can be read.
		session.Dir = filepath.Join(m.Out, "runs")
		if err := os.MkdirAll(m.Out, 0o755); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	plan := schedule{plugins: m.Plugins, rounds: m.Rounds, limit: cmp.Or(m.TimeLimit, defaultTimeLimit), progress: session.Progress}
	args, arms := m.passedOn(), []string{results.ArmNative, results.ArmWasm}
	base, head := g.Base, g.Head
	if g.Against != "" {
		if err := g.buildBase(ctx, session, scratch); err != nil {
			return nil, err
		}
		base, head = fmt.Sprintf("%s (%.12s)", g.Against, session.BaseCommit), g.Schedbench
		g.Against, plan.rounds = session.BaseCommit, cmp.Or(plan.rounds, defaultRounds)
	} else {
		args.add("--guest", measure.Base+"="+g.Base, measure.Head+"="+g.Head)
		arms, plan.rounds = []string{measure.Base, measure.Head}, cmp.Or(plan.rounds, defaultGuestRounds)
		if len(plan.plugins) == 0 {
			plan.plugins = []string{defaultGuestPlugin}
		}
		if slices.Contains(m.Arms, results.ArmWasm) {
			return nil, errors.New("--arm wasm: the two .wasm files take that arm's place; leave it out")
		}
	}
	for _, arm := range m.Arms {
		if !slices.Contains(arms, arm) {
			arms = append(arms, arm)
		}
	}
	args.add("--arm", arms...)
	session.Args = args

	bounded, cancel := context.WithTimeoutCause(ctx, plan.limit+overtime,
		fmt.Errorf("it ran past the limit of %v; raise --time-limit, or measure less", plan.limit))
	defer cancel()
	v, err = plan.judge(bounded, session, p)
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
	v.Base, v.Head, v.Command = base, head, g.command()
	if m.Out != "" {
		if err := keep(m.Out, session, v); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return v, nil
}

func (g Gate) buildBase(ctx context.Context, session *measure.Session, dir string) error {
	commit, err := measure.Resolve(ctx, g.Against)
	if err != nil {
		return err
	}
	fmt.Fprintf(session.Progress, "building %s (%.12s)\n", g.Against, commit.Hash)
	session.BaseCommit = commit.Hash
	session.BaseProgram, err = commit.Build(ctx, dir)
	return err
}

// keep writes the result folders, and the verdict in every format, to dir.
func keep(dir string, session *measure.Session, v *Verdict) error {
	if len(v.Failures) == 0 {
		if err := session.Keep(dir, v.Command); err != nil {
			return err
		}
		if err := os.RemoveAll(session.Dir); err != nil {
			return err
		}
	}
	for _, f := range formats {
		file, err := os.Create(filepath.Join(dir, "verdict."+f.extension))
		if err != nil {
			return err
		}
		if err := errors.Join(v.Write(file, f.name), file.Close()); err != nil {
			return err
		}
	}
	return nil
}
