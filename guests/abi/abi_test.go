package abi_test

import (
	"encoding/hex"
	"encoding/json"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/schedbench/schedbench/guests/abi"
)

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readGolden[T any](t *testing.T, name string) (value T) {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	check(t, json.Unmarshal(content, &value))
	return value
}

// hexBytes are written in JSON as hex, with any spaces.
type hexBytes []byte

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	*b, err = hex.DecodeString(strings.ReplaceAll(string(text), " ", ""))
	return err
}

// numbers are the constants of the interface, by type and name.
type numbers map[string]map[string]uint64

// addConstants adds a package's exported constants that have one of the types.
func (n numbers) addConstants(t *testing.T, dir string, typeNames ...string) {
	paths, err := filepath.Glob(filepath.Join(dir, "*.go"))
	check(t, err)
	positions := token.NewFileSet()
	var files []*ast.File
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			file, err := parser.ParseFile(positions, path, nil, 0)
			check(t, err)
			files = append(files, file)
		}
	}
	// Without an importer there are errors, but not in these constants.
	pkg, _ := (&types.Config{IgnoreFuncBodies: true, Error: func(error) {}}).Check("", positions, files, nil)
	for _, typeName := range typeNames {
		n[typeName] = map[string]uint64{}
		for _, name := range pkg.Scope().Names() {
			if c, ok := pkg.Scope().Lookup(name).(*types.Const); ok && c.Exported() && c.Type().String() == typeName {
				n[typeName][name], _ = constant.Uint64Val(c.Val())
			}
		}
	}
}

func TestNumbersArePinned(t *testing.T) {
	got := numbers{}
	got.addConstants(t, ".", "Op", "Request", "Part", "Kind", "Operator", "ValueKind")
	got.addConstants(t, "../sdk", "Code", "Action", "Severity")
	if diff := cmp.Diff(readGolden[numbers](t, "numbers.json"), got); diff != "" {
		t.Errorf("guests already built rely on testdata/numbers.json; add to it, but change nothing (-file +code):\n%s", diff)
	}
}

func TestEveryOpHasItsOwnName(t *testing.T) {
	seen := map[string]bool{"": true}
	for name, number := range readGolden[numbers](t, "numbers.json")["Op"] {
		op := abi.Op(number)
		if seen[op.String()] {
			t.Errorf("%s is named %q", name, op)
		}
		seen[op.String()] = true
	}
}
