package verify

import (
	"encoding/json"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/perf/internal/arm"
	"github.com/schedbench/schedbench/perf/internal/job"
)

// harmless are the mutants that a scheduler could not tell from the guest, but for
// more work. A change to a built-in guest may add to them: give each its reason.
var harmless = map[string]string{
	`NodeNumber.New: 0 -> (0 + 1)`:                        "no valid configuration is one byte long",
	`NodeNumber.New: err != nil -> false && (err != nil)`: "a valid configuration gives no error",
	`NodeNumber.lastDigit: n > 0 -> n >= 0`:               "no name is empty",
	`NodeNumber.lastDigit: 9 -> (9 + 1)`:                  "no name has the character after 9, a colon",
	`NodeNumber.ScoreBatch: !ok -> false && (!ok)`:        "PreScore always comes first",

	`NodeNumber.SignPod: "v1.Pod.Name.LastDigit()" -> "v1.Pod.Name.LastDigit()" + "x"`:                        "any key will do",
	`ImageLocality.SignPod: "v1.Pod.Spec.CanonicalImageNames()" -> "v1.Pod.Spec.CanonicalImageNames()" + "x"`: "any key will do",
	`ImageLocality.SignPod: slices.Sort(names) -> if false { slices.Sort(names) }`:                            "it only tells more pods apart",
	`ImageLocality.ScoreBatch: sum > minThreshold -> sum >= minThreshold`:                                     "the score at the threshold is 0",

	`NodeUnschedulable.New: "TaintTolerationComparisonOperators" -> "TaintTolerationComparisonOperators" + "x"`:                          "the cordon's taint has no value to compare",
	`NodeUnschedulable.New: p.resizePreemption -> false && (p.resizePreemption)`:                                                         "Filter lets the same pods through as PreFilter",
	`NodeUnschedulable.PreFilter: pod.ResizeDeferred() -> false && (pod.ResizeDeferred())`:                                               "Filter lets the same pods through",
	`NodeUnschedulable.FilterBatch: p.resizePreemption && pod.ResizeDeferred() -> false && (p.resizePreemption && pod.ResizeDeferred())`: "PreFilter has skipped those pods",

	`NodeUnschedulable.EventsToRegister: (c.OldNode == nil || c.OldNode.Unschedulable()) && !c.NewNode.Unschedulable() -> ` +
		`(c.OldNode == nil || c.OldNode.Unschedulable()) || !c.NewNode.Unschedulable()`: "it only queues more often",
}

// mutant is a guest's source with one stretch of a function's body replaced.
type mutant struct {
	function *ast.FuncDecl
	from, to token.Pos
	text     string
}

var swaps = map[token.Token]string{
	token.EQL: "!=", token.NEQ: "==", token.LSS: "<=", token.LEQ: "<", token.GTR: ">=", token.GEQ: ">",
	token.LAND: "||", token.LOR: "&&", token.ADD: "-", token.SUB: "+", token.MUL: "+", token.QUO: "*", token.OR: "&",
}

// source is a guest's main.go.
type source struct {
	file *ast.File
	text string
}

func (s source) between(from, to token.Pos) string {
	return s.text[from-s.file.FileStart : to-s.file.FileStart]
}

func (s source) of(n ast.Node) string { return s.between(n.Pos(), n.End()) }

// mutants returns every slip of these kinds: a wrong operator, number, constant
// or string, a lost negation, a branch never taken, and a call left out.
func (s source) mutants() (all []mutant) {
	constants := map[string]bool{}
	for _, decl := range s.file.Decls {
		if decl, ok := decl.(*ast.GenDecl); ok && decl.Tok == token.CONST {
			for _, spec := range decl.Specs {
				constants[spec.(*ast.ValueSpec).Names[0].Name] = true
			}
		}
	}
	for _, decl := range s.file.Decls {
		function, ok := decl.(*ast.FuncDecl)
		if !ok || function.Name.Name == "init" {
			continue
		}
		ast.Inspect(function.Body, func(n ast.Node) bool {
			if text := s.slip(n, constants); text != "" {
				m := mutant{function, n.Pos(), n.End(), text}
				if branch, ok := n.(*ast.IfStmt); ok {
					m.from = branch.Cond.Pos()
					m.to = branch.Cond.End()
				}
				all = append(all, m)
			}
			return true
		})
	}
	return all
}

// slip returns what a mutant has in place of n, or of its condition, or "".
func (s source) slip(n ast.Node, constants map[string]bool) string {
	switch n := n.(type) {
	case *ast.BinaryExpr:
		if swap := swaps[n.Op]; swap != "" && (n.Op != token.ADD || !strings.Contains(s.of(n), `"`)) {
			return s.of(n.X) + " " + swap + " " + s.of(n.Y)
		}
	case *ast.UnaryExpr:
		if n.Op == token.NOT {
			return s.of(n.X)
		}
	case *ast.BasicLit:
		if n.Kind == token.INT || n.Kind == token.CHAR {
			return "(" + n.Value + " + 1)"
		} else if n.Kind == token.STRING && n.Value[0] == '"' {
			return n.Value + ` + "x"`
		}
	case *ast.Ident:
		if constants[n.Name] {
			return "(2*" + n.Name + " + 1)"
		}
		return map[string]string{"min": "max", "max": "min", "true": "false", "false": "true"}[n.Name]
	case *ast.IfStmt:
		return "false && (" + s.of(n.Cond) + ")"
	case *ast.ExprStmt:
		return "if false { " + s.of(n) + " }"
	}
	return ""
}

func (s source) name(m mutant) string {
	return fmt.Sprintf("%s: %s -> %s", m.function.Name, s.between(m.from, m.to), m.text)
}

// schemata returns the source of one guest that holds all the mutants. Each
// function switches between copies of its body, by a number that starts the
// guest's configuration: 0 for the original, and n for the n-th mutant.
func (s source) schemata(mutants []mutant) string {
	var b strings.Builder
	done := s.file.FileStart
	for _, decl := range s.file.Decls {
		function, ok := decl.(*ast.FuncDecl)
		if !ok {
			continue
		}
		from := function.Body.Lbrace + 1
		to := function.Body.Rbrace
		b.WriteString(s.between(done, from) + "\nswitch mutant {\n")
		for i, m := range mutants {
			if m.function == function {
				fmt.Fprintf(&b, "case %d:\n%s%s%s\n", i+1, s.between(from, m.from), m.text, s.between(m.to, to))
			}
		}
		b.WriteString("default:\n" + s.between(from, to) + "\n}\n")
		done = to
	}
	return strings.Replace(b.String(), "sdk.Register(New)", "sdk.Register(mutated(New))", 1) + s.between(done, s.file.FileEnd) + `
var mutant int

func mutated[P any](factory func([]byte, sdk.Handle) (P, error)) func([]byte, sdk.Handle) (P, error) {
	return func(config []byte, handle sdk.Handle) (P, error) {
		for _, digit := range config[:4] {
			mutant = 10*mutant + int(digit-'0')
		}
		return factory(config[4:], handle)
	}
}
`
}

// buildMutants returns a built-in guest's mutants by name, and the one file that has them all.
func buildMutants(t *testing.T, guest string) (titles []string, file string) {
	dir, err := filepath.Abs(filepath.Join("../../../guests", strings.ToLower(guest)))
	if err != nil {
		t.Fatal(err)
	}
	text, readErr := os.ReadFile(filepath.Join(dir, "main.go"))
	parsed, err := parser.ParseFile(token.NewFileSet(), "main.go", text, parser.SkipObjectResolution)
	if err := errors.Join(readErr, err); err != nil {
		t.Fatal(err)
	}
	s := source{parsed, string(text)}
	mutants := s.mutants()
	for _, m := range mutants {
		name := guest + "." + s.name(m)
		for slices.Contains(titles, name) {
			name += ", again"
		}
		titles = append(titles, name)
	}
	main := filepath.Join(t.TempDir(), "main.go")
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	replace, err := json.Marshal(struct{ Replace map[string]string }{map[string]string{filepath.Join(dir, "main.go"): main}})
	if err := errors.Join(err, os.WriteFile(main, []byte(s.schemata(mutants)), 0o600), os.WriteFile(overlay, replace, 0o600)); err != nil {
		t.Fatal(err)
	}
	return titles, testguest.Build(t, dir, "-overlay="+overlay)
}

func TestEveryHarmfulMutantOfABuiltInGuestIsCaught(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: verifies dozens of mutants")
	}
	type subject struct {
		name, guest string
		number      int
		spec        arm.Spec
	}
	// try verifies the subjects side by side, and returns those that pass.
	try := func(title string, subjects []subject, config map[string]string) (survivors []subject) {
		passed := make([]bool, len(subjects))
		t.Run(title, func(t *testing.T) {
			for i, s := range subjects {
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					native := compiled("native", s.guest)
					guest := arm.Spec{Name: s.spec.Name, Parts: slices.Clone(s.spec.Parts)}
					guest.Parts[0].Guest = new(*guest.Parts[0].Guest)
					native.Parts[0].Config = config[s.guest]
					guest.Parts[0].Guest.Args.GuestConfig = fmt.Sprintf("%04d%s", s.number, config[s.guest])
					_, err := generated(t, environment(t), native, guest)
					passed[i] = err == nil
					if err != nil && (s.number == 0 || job.AsFailure(err).Arm != guest.Name) {
						t.Error(err)
					}
				})
			}
		})
		for i, s := range subjects {
			if passed[i] {
				survivors = append(survivors, s)
			}
		}
		return survivors
	}
	var subjects []subject
	unseen := maps.Clone(harmless)
	for _, guest := range []string{"NodeNumber", "NodeUnschedulable", "ImageLocality"} {
		names, file := buildMutants(t, guest)
		spec := wasmWith(t, guest, file, "0000")
		for number, name := range append([]string{guest}, names...) {
			delete(unseen, name)
			if harmless[name] == "" {
				subjects = append(subjects, subject{name, guest, number, spec})
			}
		}
	}
	survivors := try("defaults", subjects, nil)
	// Some lines run only with a feature gate or a configuration.
	turnOnGates(t)
	survivors = try("otherwise", survivors, map[string]string{"NodeNumber": `{"reverse": true}`})
	for _, s := range survivors {
		if s.number > 0 {
			t.Errorf("not caught: %s", s.name)
		}
	}
	for name := range unseen {
		t.Errorf("listed as harmless, but no longer made: %s", name)
	}
	caught := len(subjects) - len(survivors)
	t.Logf("%d mutants were caught", caught)
	if caught < 20 {
		t.Error("there are too few mutants")
	}
}
