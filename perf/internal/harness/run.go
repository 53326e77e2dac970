package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/store"
	"github.com/schedbench/schedbench/perf/internal/machine"
	"github.com/schedbench/schedbench/perf/internal/plan"
	"github.com/schedbench/schedbench/perf/internal/runner"
)

// Run verifies the arms, measures them, and returns the result folder.
// If measuring had begun, it returns the folder with an error too.
func Run(ctx context.Context, o request.Request) (dir string, err error) {
	if o.Resume {
		o, err = resumed(o)
	} else if o.Out != "" {
		err = store.CheckFree(o.Out)
	}
	if err != nil {
		return "", err
	}
	p, err := newPlan(o)
	if err != nil {
		return "", err
	}
	if err := p.HashWorkloads(); err != nil {
		return "", err
	}
	err = withRunner(ctx, p, o, func(r *runner.Runner) error {
		for _, note := range p.Notes {
			r.Progress.Note("note: %s", note)
		}
		s, err := open(ctx, r, o)
		if err != nil {
			return err
		}
		dir = s.Dir
		return errors.Join(measure(ctx, r, s), s.Close())
	})
	return dir, err
}

// resumed fills in what the run was started with, unless o says again what to measure.
func resumed(o request.Request) (request.Request, error) {
	o.Out = cmp.Or(o.Out, store.Latest)
	if len(option.Outside(o, option.Resume)) > 0 {
		return o, nil
	}
	stored, err := store.Request(o.Out)
	stored.Progress = o.Progress
	return option.Override(stored, o, option.Resume), err
}

func open(ctx context.Context, r *runner.Runner, o request.Request) (*store.Store, error) {
	guests, err := r.LoadGuests(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.FindTraits(ctx); err != nil {
		return nil, err
	}
	run, err := newRun(r.Plan, guests)
	if err != nil {
		return nil, err
	}
	run.Source = git.SourceOf(ctx, ".")
	if o.Resume {
		return store.Resume(o.Out, run)
	}
	return store.Create(o.Out, run, r.Plan.Request)
}

func newRun(p *plan.Plan, guests []results.Guest) (*results.Run, error) {
	run := &results.Run{
		FormatVersion: results.FormatVersion,
		Method:        results.CurrentMethod,
		Command:       append([]string{filepath.Base(os.Args[0])}, os.Args[1:]...),
		Started:       time.Now().UTC().Truncate(time.Second),
		Plan:          p.Record(),
		Machine:       machine.Describe(),
		Versions:      build.Versions(),
		Guests:        guests,
		Verification:  results.Verification{Skipped: p.Request.NoVerify},
		Finished:      []results.SampleRef{},
	}
	var err error
	run.Versions.BinarySHA256, err = hashOfSelf()
	return run, err
}

func hashOfSelf() (string, error) {
	path, err := machine.Executable()
	if err != nil {
		return "", err
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), errors.Join(err, f.Close())
}

func measure(ctx context.Context, r *runner.Runner, s *store.Store) error {
	err := r.KeepConfigs(ctx, s)
	if err == nil {
		err = r.Verify(ctx, s)
	}
	if err == nil {
		err = r.Measure(ctx, s)
	}
	if err == nil && !r.Plan.Request.NoPlacements {
		err = r.ComparePlacements(ctx, s)
	}
	if finishErr := s.Finish(); err == nil {
		err = finishErr
	}
	if err != nil {
		return failed(fmt.Errorf("the run stopped: %w; what was finished is in %s, and --resume --out %[2]q does the rest", err, s.Dir))
	}
	if failures := s.Run.Failures; len(failures) > 0 {
		return failed(fmt.Errorf("%d of %d comparisons failed; %s has the causes, and --resume tries them again",
			countComparisons(failures), len(r.Plan.Comparisons), filepath.Join(s.Dir, results.RunFile)))
	}
	return nil
}

func countComparisons(failures []results.Failure) int {
	seen := map[string]bool{}
	for _, f := range failures {
		seen[f.Comparison] = true
	}
	return len(seen)
}
