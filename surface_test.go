package schedbench_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/golden"
)

const surfaceHeading = `Every name that schedbench exports to the host, with each type's fields and methods.
The guest SDK has its own documentation. To write this file again: go test . -update
`

// isHostLibrary reports whether another module's program can import the package, other than a guest.
func (p goPackage) isHostLibrary() bool {
	return p.Name != "main" && !slices.Contains(strings.Split(p.path(), "/"), "internal") && !strings.HasPrefix(p.path(), "guests/")
}

func TestTheExportedNamesAreThoseInTheList(t *testing.T) {
	libraries := slices.DeleteFunc(listPackages(t, "./..."), func(p goPackage) bool { return !p.isHostLibrary() })
	arguments := []string{"-export"}
	for _, p := range libraries {
		arguments = append(arguments, p.ImportPath)
	}
	var list strings.Builder
	list.WriteString(surfaceHeading)
	for _, p := range listPackages(t, arguments...) {
		open := func(string) (io.ReadCloser, error) { return os.Open(p.Export) }
		compiled, err := importer.ForCompiler(token.NewFileSet(), "gc", open).Import(p.ImportPath)
		if err != nil {
			t.Fatal(err)
		}
		fmt.Fprintf(&list, "\n%s\n", p.ImportPath)
		for _, name := range compiled.Scope().Names() {
			if object := compiled.Scope().Lookup(name); object.Exported() {
				fmt.Fprintf(&list, "  %s\n", describe(object))
			}
		}
	}
	golden.Check(t, "docs/api.txt", list.String())
}

func describe(object types.Object) string {
	switch object.(type) {
	case *types.Const:
		return "const " + object.Name()
	case *types.Var:
		return "var " + object.Name()
	case *types.Func:
		return "func " + object.Name()
	}
	return strings.TrimSuffix("type "+object.Name()+": "+strings.Join(membersOf(object.Type()), " "), ": ")
}

func membersOf(t types.Type) (members []string) {
	if structure, ok := t.Underlying().(*types.Struct); ok {
		for field := range structure.Fields() {
			if field.Exported() {
				members = append(members, field.Name())
			}
		}
	}
	for method := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method.Obj().Exported() {
			members = append(members, method.Obj().Name()+"()")
		}
	}
	return members
}
