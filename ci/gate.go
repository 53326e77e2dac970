package ci

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/schedbench/schedbench/perf/results"
)

// Gate is one use of `schedbench gate`. Its fields are that command's arguments
// and flags, by which its errors name them.
type Gate struct {
	// Base and Head are result folders, files of Go benchmark output, or two .wasm files.
	Base, Head string
	// Against, instead of Base and Head, is a git commit to compare Schedbench with.
	Against string
	// Policy is a path for [LoadPolicy].
	Policy string
	// Measure applies to Against and to .wasm files.
	Measure Measure
	// Schedbench is the path of the program that measures the head.
	Schedbench string
	// Progress may be nil.
	Progress io.Writer
}

// Measure says what the gate measures, and how. The zero value gives the defaults.
type Measure struct {
	// These are as in `schedbench run`.
	Suite, GuestConfig string
	Plugins, Workloads []string
	Nodes              []int
	SampleTime         time.Duration
	NoVerify           bool
	// Arms are measured besides those that the gate compares.
	Arms []string
	// Rounds is the size of the first measurement.
	Rounds int
	// TimeLimit bounds all measuring, but not the build.
	TimeLimit time.Duration
	// Out is a new or empty folder in which to keep the results and the verdict.
	Out string
}

// Run opens or measures the two sides, and judges them. A measurement that fails
// is among the verdict's Failures; an error means that nothing was judged.
func (g Gate) Run(ctx context.Context) (*Verdict, error) {
	if err := g.check(); err != nil {
		return nil, err
	}
	p, err := LoadPolicy(g.Policy)
	if err != nil {
		return nil, err
	}
	if g.measures() {
		return g.measure(ctx, p)
	}
	base, err := results.Open(g.Base)
	if err != nil {
		return nil, err
	}
	head, err := results.Open(g.Head)
	if err != nil {
		return nil, err
	}
	v, err := Judge(base, head, p)
	if err != nil {
		return nil, err
	}
	v.Command = g.command()
	return v, nil
}

func (g Gate) measures() bool { return g.Against != "" || isGuest(g.Base) }

func isGuest(path string) bool { return strings.EqualFold(filepath.Ext(path), ".wasm") }

func (g Gate) check() error {
	m := g.Measure
	switch {
	case g.Against != "" && g.Base+g.Head != "":
		return errors.New("give either BASE and HEAD or --against, not both")
	case g.Against == "" && (g.Base == "" || g.Head == ""):
		return errors.New("give BASE and HEAD (two results or two .wasm files), or --against GIT_REF")
	case isGuest(g.Base) != isGuest(g.Head):
		return fmt.Errorf("only one of %s and %s is a .wasm file; give two guests, or two results", g.Base, g.Head)
	case !g.measures() && !reflect.ValueOf(m).IsZero():
		return errors.New("flags for measuring need --against or two .wasm files; with two results, give only --policy and --format")
	case m.Rounds < 0 || m.Rounds > maxRounds:
		return fmt.Errorf("--rounds must be from 1 to %d", maxRounds)
	case m.SampleTime < 0 || m.TimeLimit < 0:
		return errors.New("--sample-time and --time-limit cannot be negative")
	case isGuest(g.Base) && len(m.Plugins) > 1:
		return errors.New("two .wasm files are builds of one plugin; give --plugin once")
	}
	if isGuest(g.Base) {
		for _, guest := range []string{g.Base, g.Head} {
			if _, err := os.Stat(guest); err != nil {
				return fmt.Errorf("cannot read the guest: %w", err)
			}
		}
	}
	if entries, err := os.ReadDir(m.Out); len(entries) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("--out %s is not an empty folder; name a new one", m.Out)
	}
	return nil
}

// flags is a command line under construction.
type flags []string

// add appends the flag once for each value that is not zero.
func (f *flags) add(name string, values ...string) {
	for _, value := range values {
		if value != "" {
			*f = append(*f, name, value)
		}
	}
}

func unlessZero[T int | time.Duration](value T) string {
	if value == 0 {
		return ""
	}
	return fmt.Sprint(value)
}

// passedOn are the flags that `schedbench run` takes unchanged.
func (m Measure) passedOn() flags {
	var f flags
	f.add("--suite", m.Suite)
	f.add("--workload", m.Workloads...)
	for _, n := range m.Nodes {
		f.add("--nodes", strconv.Itoa(n))
	}
	f.add("--guest-config", m.GuestConfig)
	f.add("--sample-time", unlessZero(m.SampleTime))
	return f
}

// command is the command line that does the same again.
func (g Gate) command() []string {
	m := g.Measure
	f := flags{"schedbench", "gate"}
	f.add("--against", g.Against)
	f.add("--policy", g.Policy)
	f.add("--plugin", m.Plugins...)
	f.add("--arm", m.Arms...)
	f = append(f, m.passedOn()...)
	f.add("--rounds", unlessZero(m.Rounds))
	f.add("--time-limit", unlessZero(m.TimeLimit))
	if m.NoVerify {
		f = append(f, "--no-verify")
	}
	if strings.HasPrefix(g.Base, "-") || strings.HasPrefix(g.Head, "-") {
		f = append(f, "--")
	}
	if g.Against == "" {
		f = append(f, g.Base, g.Head)
	}
	return f
}
