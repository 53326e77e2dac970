package builder

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/testrepo"
)

// enter makes the working directory a new repository, and returns its path.
func enter(t *testing.T) string {
	testrepo.Enter(t)
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("GOWORK", "")
	t.Setenv("GOPROXY", "off")
	return testrepo.Git(t, "rev-parse", "--show-toplevel")
}

// sides builds HEAD and the work tree with a command, and returns what follows the magic in each.
func sides(t *testing.T, command string) (base, head string, built Build) {
	t.Helper()
	repository, err := git.Open(t.Context(), ".")
	if err != nil {
		t.Fatal(err)
	}
	commit, err := repository.Resolve(t.Context(), "HEAD")
	if err != nil {
		t.Fatal(err)
	}
	b := &Builder{Repository: repository, Command: command, Dir: t.TempDir()}
	content := func(side Build, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		data, err := os.ReadFile(side.Path)
		if err != nil {
			t.Fatal(err)
		}
		built = side
		return strings.TrimPrefix(string(data), wasmMagic)
	}
	base = content(b.Build(t.Context(), &commit.Commit))
	head = content(b.Build(t.Context(), nil))
	return base, head, built
}

func link(t *testing.T, target, name string) {
	if err := os.Symlink(target, name); err != nil {
		t.Fatal(err)
	}
}

// magic starts a command that writes a guest.
const magic = `printf '\000asm' >"$OUT" && `

func TestEachSideIsBuiltFromItsOwnSources(t *testing.T) {
	const (
		app = "module example.com/app\n\ngo 1.26\n\nrequire example.com/lib v1.0.0\n"
		// catLib takes the file from wherever the go command finds the module.
		catLib = magic + `cat "$(go list -m -f '{{.Dir}}' example.com/lib)/cost" >>"$OUT"`
		rule   = "\n\t{ printf '\\000asm'; cat lib/cost; } >main.wasm\n"
	)
	workspace := func(root string) string { return "go 1.26\n\nuse (\n\t" + root + "\n\t" + root + "/lib\n)\n" }
	// Each case sets the repository up, and returns the command.
	for name, setUp := range map[string]func(t *testing.T, root string) string{
		"a stale guest": func(t *testing.T, _ string) string {
			testrepo.Write(t, "Makefile", "main.wasm: lib/cost"+rule, "main.wasm", wasmMagic+"stale")
			return `make main.wasm && cp main.wasm "$OUT"`
		},
		"a stale guest whose rule names no source": func(t *testing.T, _ string) string {
			testrepo.Write(t, "Makefile", "main.wasm:"+rule, "main.wasm", wasmMagic+"stale")
			return `make main.wasm && cp main.wasm "$OUT"`
		},
		"a stale guest beside a module that is an input": func(t *testing.T, _ string) string {
			testrepo.Write(t, "Makefile", "main.wasm: lib/cost adapter.wasm"+rule, "main.wasm", wasmMagic+"stale", "adapter.wasm", wasmMagic)
			return `make main.wasm && cp main.wasm "$OUT"`
		},
		"an ignored go.work": func(t *testing.T, _ string) string {
			testrepo.Write(t, ".gitignore", "go.work\n", "go.work", workspace("."))
			return catLib
		},
		"an ignored go.work with absolute paths": func(t *testing.T, root string) string {
			testrepo.Write(t, ".gitignore", "go.work\n", "go.work", workspace(root))
			return catLib
		},
		"a go.work above the repository": func(t *testing.T, root string) string {
			testrepo.Write(t, "../go.work", workspace(root))
			return catLib
		},
		"GOWORK": func(t *testing.T, root string) string {
			testrepo.Write(t, "dev.work", workspace("."))
			t.Setenv("GOWORK", filepath.Join(root, "dev.work"))
			return catLib
		},
		"GOWORK outside the repository": func(t *testing.T, root string) string {
			file := filepath.Join(t.TempDir(), "go.work")
			testrepo.Write(t, file, workspace(root))
			t.Setenv("GOWORK", file)
			return catLib
		},
		"an absolute replace": func(t *testing.T, root string) string {
			testrepo.Write(t, "go.mod", app+"\nreplace example.com/lib => "+root+"/lib\n")
			return catLib
		},
		"a replace by way of a link beside the repository": func(t *testing.T, root string) string {
			link(t, root+"/lib", "../shortcut")
			testrepo.Write(t, "go.mod", app+"\nreplace example.com/lib => ../shortcut\n")
			return catLib
		},
		"an absolute link": func(t *testing.T, root string) string {
			link(t, root+"/lib", "current")
			return magic + `cat current/cost >>"$OUT"`
		},
		"a link beside the repository": func(t *testing.T, root string) string {
			link(t, root+"/lib", "../shortcut")
			return magic + `cat ../shortcut/cost >>"$OUT"`
		},
		"an absolute path in Cargo.toml": func(t *testing.T, root string) string {
			testrepo.Write(t, "Cargo.toml", `lib = { path = "`+root+`/lib" }`)
			return magic + `cat "$(cut -d '"' -f 2 Cargo.toml)/cost" >>"$OUT"`
		},
	} {
		t.Run(name, func(t *testing.T) {
			root := enter(t)
			testrepo.Write(t, "go.mod", app, "lib/go.mod", "module example.com/lib\n", "lib/cost", "old")
			command := setUp(t, root)
			testrepo.Commit(t, "Start")
			testrepo.Write(t, "lib/cost", "new")
			if base, head, built := sides(t, command); base != "old" || head != "new" || built.Doubt != "" {
				t.Errorf("the base has %q and the head %q, with the doubt %q", base, head, built.Doubt)
			}
		})
	}
}

func TestAModuleOutsideTheRepositoryIsFoundAndNamed(t *testing.T) {
	enter(t)
	testrepo.Write(t, "../lib/go.mod", "module example.com/lib\n", "../lib/cost", "same")
	testrepo.Commit(t, "Start", "go.mod", "module example.com/app\n\nrequire example.com/lib v1.0.0\n\nreplace example.com/lib => ../lib\n")
	base, head, built := sides(t, magic+`cat "$(go list -m -f '{{.Dir}}' example.com/lib)/cost" >>"$OUT"`)
	if want := []string{"../lib, which is outside the repository"}; base != "same" || head != "same" || !slices.Equal(built.NotCompared, want) {
		t.Errorf("got %q and %q, and as not compared %q", base, head, built.NotCompared)
	}
}

func TestAPackageFromTheWorkTreeIsRefused(t *testing.T) {
	root := enter(t)
	const app = "module example.com/app\n\ngo 1.26\n\nrequire example.com/lib v1.0.0\n"
	modFile := filepath.Join(t.TempDir(), "dev.mod")
	testrepo.Write(t, modFile, app+"\nreplace example.com/lib => "+root+"/lib\n")
	testrepo.Commit(t, "Start", "go.mod", app, "main.go", `package main; import _ "example.com/lib"; func main() {}`,
		"lib/go.mod", "module example.com/lib\n", "lib/lib.go", "package lib")
	t.Setenv("GOFLAGS", "-modfile="+modFile)
	b := &Builder{Repository: &git.Repository{Root: root}, Package: ".", Dir: t.TempDir()}
	if _, err := b.Build(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "takes example.com/lib from the work tree") {
		t.Errorf("got the error %v", err)
	}
}

func TestABuildLeavesTheFoldersAroundTheRepositoryAlone(t *testing.T) {
	const write = "cp cost ../build/cost && cp cost ../build/new"
	for name, command := range map[string]string{"the command": write, "a Makefile": "make", "a link": "cp cost out/cost"} {
		t.Run(name, func(t *testing.T) {
			enter(t)
			testrepo.Write(t, "../build/cost", "the user's", "cost", "old")
			switch name {
			case "a Makefile":
				testrepo.Write(t, "Makefile", "all:\n\t"+write+"\n")
			case "a link":
				link(t, "../build", "out")
			}
			testrepo.Commit(t, "Start")
			testrepo.Write(t, "cost", "new")
			// The folder's name is put together, so that only the case's own way names it.
			base, head, _ := sides(t, command+" && "+magic+`dir=build && cat "../$dir/cost" >>"$OUT"`)
			files, _ := filepath.Glob("../build/*")
			if left, _ := os.ReadFile("../build/cost"); base != "old" || head != "new" || string(left) != "the user's" || len(files) != 1 {
				t.Errorf("the base has %q and the head %q, and the user's folder has %q with %q", base, head, files, left)
			}
		})
	}
}
