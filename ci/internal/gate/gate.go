// Package gate is the whole of `schedbench gate`: it opens or builds the two sides, has
// package schedule measure what must be measured, and returns the verdict.
package gate

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/history"
	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/judge"
	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/policy"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/verdict"
)

// Gate is one use of `schedbench gate`. Its fields are that command's arguments and flags.
type Gate struct {
	// Base and Head are result folders, files of Go benchmark output, or two .wasm files.
	Base, Head string
	// Against, instead of Base and Head, is a git commit to compare Schedbench with.
	// With Package or BuildCommand, the work tree is compared with its merge base with that commit.
	Against string
	// Package is the Go package of a guest, or of a program that calls app.Main or perf.Init.
	// BuildCommand is a shell command that writes either to $OUT.
	Package, BuildCommand string
	// History, if set, is a store of `schedbench history`. A row that has drifted from its accepted level there fails.
	History string
	// Accept, if set, is why the change may be slower or decide differently. All is measured, and only a failure fails the gate.
	Accept string
	// Policy is a path for [policy.Load].
	Policy string
	// Measure applies to Against and to .wasm files. Its fields are as in `schedbench run`, but for these:
	//   - Arms are measured besides those that the gate compares.
	//   - Rounds is the size of the first pass.
	//   - TimeLimit bounds all measuring, but not the build.
	//   - Out is a new or empty folder in which to keep the results and the verdict.
	//   - GuestArgs for one of two .wasm files name the arm "base" or "head".
	Measure request.Request
	// Schedbench is the path of the program that measures the head.
	Schedbench string
	// AddedPlugins are the compiled plugins that a user has built into that program. Two guests are ports of one of them.
	AddedPlugins []string
	// Progress may be nil.
	Progress io.Writer
}

// Run opens or measures the two sides, and judges them. A measurement that fails
// is among the verdict's Failures; an error means that nothing was judged.
func (g Gate) Run(ctx context.Context) (*verdict.Verdict, error) {
	if err := g.Check(); err != nil {
		return nil, err
	}
	p, err := policy.Load(g.Policy)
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
	v, err := judge.Judge(base, head, p)
	if err != nil {
		return nil, err
	}
	past, err := judge.LoadPast(ctx, g.History, "")
	if err != nil {
		return nil, err
	}
	past.Judge(v, history.Figures(base), history.Figures(head))
	v.Accepted = g.Accept
	v.Command = g.command()
	return v, nil
}

func (g Gate) measures() bool { return g.Against != "" || isGuest(g.Base) }

func isGuest(path string) bool { return strings.EqualFold(filepath.Ext(path), ".wasm") }

// Check returns the first fault in the gate's arguments.
func (g Gate) Check() error {
	m := g.Measure
	switch {
	case g.Against != "" && g.Base+g.Head != "":
		return errors.New("give either BASE and HEAD or --against, not both")
	case g.Package != "" && g.BuildCommand != "":
		return errors.New("give either --package or --build-command, not both")
	case g.Against == "" && g.buildsOwn():
		return errors.New("building a repository needs the branch to compare it with; give --against, such as origin/main")
	case g.Against != "" && !g.buildsOwn() && len(g.AddedPlugins) > 0:
		return errors.New("--against alone compares two builds of schedbench, and this one has plugins of yours; give --package with your guest's package, or with this program's")
	case g.Against == "" && (g.Base == "" || g.Head == ""):
		return errors.New("give BASE and HEAD (two results or two .wasm files), or --against GIT_REF")
	case isGuest(g.Base) != isGuest(g.Head):
		return fmt.Errorf("only one of %s and %s is a .wasm file; give two guests, or two results", g.Base, g.Head)
	case !g.measures() && len(option.Outside(m, 0)) > 0:
		return fmt.Errorf("%s is for measuring, which needs --against or two .wasm files; with two results, leave it out", option.Outside(m, 0)[0])
	case len(option.Outside(m, option.Gate)) > 0:
		return fmt.Errorf("the gate does not take %s; leave it out", option.Outside(m, option.Gate)[0])
	}
	if err := option.Check(m); err != nil {
		return err
	}
	if isGuest(g.Base) {
		for _, guest := range []string{g.Base, g.Head} {
			if _, err := os.Stat(guest); err != nil {
				return fmt.Errorf("cannot read the guest: %w", err)
			}
		}
		if err := g.checkGuests(); err != nil {
			return err
		}
	}
	if entries, err := os.ReadDir(m.Out); len(entries) > 0 || err != nil && !errors.Is(err, os.ErrNotExist) {
		return fmt.Errorf("--out %s is not an empty folder; name a new one", m.Out)
	}
	return nil
}

func (g Gate) checkGuests() error {
	switch {
	case slices.Contains(g.Measure.Arms, results.ArmWasm):
		return errors.New("--arm wasm: the two .wasm files take that arm's place; leave it out")
	case len(g.Measure.Plugins) > 1:
		return errors.New("two .wasm files are builds of one plugin; give --plugin once")
	case len(g.Measure.Plugins) == 0 && len(g.AddedPlugins) > 1:
		return fmt.Errorf("this program has the plugins %s; give --plugin to say which one the guest is a port of, or a name of its own", human.And(g.AddedPlugins))
	}
	return nil
}

// command is the command line that does the same again.
func (g Gate) command() []string {
	words := []string{"schedbench", "gate"}
	for _, flag := range [][]string{
		{"--against", g.Against}, {"--package", g.Package}, {"--build-command", g.BuildCommand}, {"--history", g.History}, {"--policy", g.Policy},
		{"--accept", g.Accept},
	} {
		if flag[1] != "" {
			words = append(words, flag...)
		}
	}
	g.Measure.Out = "" // It is no longer empty.
	words = append(words, option.Args(g.Measure)...)
	if strings.HasPrefix(g.Base, "-") || strings.HasPrefix(g.Head, "-") {
		words = append(words, "--")
	}
	if g.Against == "" {
		words = append(words, g.Base, g.Head)
	}
	return words
}
