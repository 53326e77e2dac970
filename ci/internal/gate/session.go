package gate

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

	"github.com/schedbench/schedbench/ci/internal/builder"
	"github.com/schedbench/schedbench/ci/internal/measure"
	"github.com/schedbench/schedbench/ci/internal/schedule"
	"github.com/schedbench/schedbench/ci/internal/scratch"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// The defaults of a gate's Measure.
const (
	// With overtime, a gate on two guests of the usual size and speed ends within 2 minutes.
	guestTimeLimit = 100 * time.Second
	// Every round loads the guests anew, so each MB beyond the usual size gets more time.
	usualGuestBytes, timePerMB = 4e6, 10 * time.Second
	programTimeLimit           = 5 * time.Minute
	// Verifying a slow guest could take all the time, and leave none to show where it is slow.
	verifyShare, leastVerifyTime = 3, 30 * time.Second
	// defaultGuestPlugin is not built in, so its own workload is "basic".
	defaultGuestPlugin = "Guest"
)

// measure builds the two sides if need be, measures them, and judges them.
func (g Gate) measure(ctx context.Context, p *policy.Policy) (v *verdict.Verdict, err error) {
	g.Progress = cmp.Or(g.Progress, io.Discard)
	var base git.Commit
	if g.Against != "" {
		base, err = g.findBase(ctx)
		if err != nil {
			return nil, fmt.Errorf("--against: %w", err)
		}
	}
	past, err := judge.LoadPast(ctx, g.History, base.Hash)
	if err != nil {
		return nil, err
	}
	folder, err := scratch.New()
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, folder.Close()) }()
	out := g.Measure.Out
	runs := folder.Dir
	if out != "" {
		// The runs stay here only if one fails, so that its log can be read.
		runs = filepath.Join(out, "runs")
		if err := os.MkdirAll(out, 0o755); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	sides, err := g.build(ctx, base, folder.Dir)
	if err != nil {
		return nil, err
	}
	g.Against = base.Hash

	session := g.NewSession(folder, runs, sides)
	v, err = g.judge(ctx, session, p, sides)
	if err != nil {
		return nil, err
	}
	if past != nil && len(v.Rows) > 0 {
		base, head, err := session.All()
		if err != nil {
			return nil, err
		}
		past.Judge(v, exactFigures(base), exactFigures(head))
	}
	v.Warnings = append(v.Warnings, sides.Caveats()...)
	v.Accepted = g.Accept
	v.Base = sides.BaseName
	v.Head = sides.HeadName
	v.Command = session.Command
	if out != "" {
		if err := keep(out, session, v); err != nil {
			return nil, fmt.Errorf("--out: %w", err)
		}
	}
	return v, nil
}

// exactFigures are those of a gate's measurements that can stand beside a history's. The others are too brief.
func exactFigures(r *results.Result) []history.Figure {
	return slices.DeleteFunc(history.Figures(r), func(f history.Figure) bool { return f.Unit != results.UnitGuestFuel })
}

// judge measures the sides, unless they are the same. A measurement that fails gives a verdict too.
func (g Gate) judge(ctx context.Context, session *measure.Session, p *policy.Policy, sides Sides) (*verdict.Verdict, error) {
	if g.Identical(sides) {
		return &verdict.Verdict{Identical: true}, nil
	}
	v, err := g.NewSchedule(session, p, sides).Judge(ctx)
	if ctx.Err() != nil {
		return nil, exit.With(exit.Failed, errors.New("interrupted; nothing was judged"))
	}
	if err == nil {
		v.Disagreements = session.Disagreements
	}
	if exit.CodeOf(err) != exit.Failed {
		return v, err
	}
	if d, ok := errors.AsType[*measure.Disagreement](err); ok {
		return &verdict.Verdict{Disagreements: d.Lines, Warnings: []string{"nothing was timed; if the head is meant to decide differently, give --accept REASON"}}, nil
	}
	logs := "the logs of a failed measurement are kept only with --out"
	if g.Measure.Out != "" {
		logs = "the failed measurement and its logs are in " + session.Dir
	}
	return &verdict.Verdict{Failures: strings.Split(strings.TrimSpace(err.Error()), "\n"), Warnings: []string{logs}}, nil
}

// request is Measure with the defaults for the sides, and with their arms.
func (g Gate) request(sides Sides) request.Request {
	r := g.Measure
	var arms []string
	timeLimit := programTimeLimit
	switch sides.Head.Kind {
	case builder.Schedbench:
		arms = []string{results.ArmNative, results.ArmWasm}
	case builder.Program:
		// It knows its own plugins and arms.
	case builder.Guest:
		arms = []string{measure.Base, measure.Head}
		timeLimit = guestTimeLimit + timeForSize(sides)
		r.Guests = []request.Guest{{Arm: measure.Base, File: sides.Base.Path}, {Arm: measure.Head, File: sides.Head.Path}}
		if len(r.Plugins) == 0 {
			// The program has at most one plugin of its own here; see checkGuests.
			r.Plugins = []string{cmp.Or(cmp.Or(g.AddedPlugins...), defaultGuestPlugin)}
		}
	}
	for _, arm := range r.Arms {
		if !slices.Contains(arms, arm) {
			arms = append(arms, arm)
		}
	}
	r.Arms = arms
	r.TimeLimit = cmp.Or(r.TimeLimit, timeLimit)
	return r
}

// timeForSize is how much longer large guests take to measure.
func timeForSize(sides Sides) (more time.Duration) {
	for _, side := range []builder.Build{sides.Base, sides.Head} {
		if info, err := os.Stat(side.Path); err == nil { // Measuring will say why it cannot be read.
			more = max(more, time.Duration((info.Size()-usualGuestBytes)/1e6)*timePerMB)
		}
	}
	return more
}

// NewSession returns a session that keeps its runs in dir.
func (g Gate) NewSession(folder *scratch.Folder, dir string, sides Sides) *measure.Session {
	r := g.request(sides)
	r.VerifyTime = cmp.Or(r.VerifyTime, max(r.TimeLimit/verifyShare, leastVerifyTime))
	r.TimeLimit = 0 // The schedule keeps to it, and gives each run a number of rounds.
	return &measure.Session{
		Base:        sides.Base,
		Head:        sides.Head,
		Schedbench:  g.Schedbench,
		Command:     g.command(),
		Request:     r,
		MayDisagree: g.Accept != "",
		Scratch:     folder,
		Dir:         dir,
		Progress:    g.Progress,
	}
}

// NewSchedule returns the gate's plan for a session.
func (g Gate) NewSchedule(session *measure.Session, p *policy.Policy, sides Sides) *schedule.Schedule {
	return &schedule.Schedule{
		Request:  g.request(sides),
		Sampler:  session,
		Policy:   p,
		Progress: g.Progress,
		Whole:    g.Accept != "",
		Elastic:  g.Measure.TimeLimit == 0 && session.Paired(),
	}
}

// keep writes the result folders, and the verdict in every format, to dir.
func keep(dir string, session *measure.Session, v *verdict.Verdict) error {
	if len(v.Failures) == 0 && len(v.Rows) > 0 {
		if err := session.Keep(dir); err != nil {
			return err
		}
		if err := os.RemoveAll(session.Dir); err != nil {
			return err
		}
	}
	for _, format := range verdict.Formats {
		var text bytes.Buffer
		if err := v.Write(&text, format); err != nil {
			return err
		}
		if err := renameio.WriteFile(filepath.Join(dir, format.FileName()), text.Bytes(), 0o666); err != nil {
			return err
		}
	}
	return nil
}
