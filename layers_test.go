package schedbench_test

// These tests hold the code to what docs/architecture.md says of its imports.

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/schedbench/schedbench"

// goPackage is a package as `go list` describes it.
type goPackage struct {
	ImportPath, Name, Export string
	Imports, Deps            []string
}

// path is the package's folder in the module.
func (p goPackage) path() string { return strings.TrimPrefix(p.ImportPath, module+"/") }

func listPackages(t *testing.T, arguments ...string) (packages []goPackage) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow: loads every package")
	}
	cmd := exec.Command("go", append([]string{"list", "-json=ImportPath,Name,Export,Imports,Deps"}, arguments...)...)
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p goPackage
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

// under reports whether an import path is one of the roots or lies below one. Roots in this module may leave its name out.
func under(path string, roots ...string) bool {
	path = strings.TrimPrefix(path, module+"/")
	return slices.ContainsFunc(roots, func(root string) bool { return path == root || strings.HasPrefix(path, root+"/") })
}

func TestImportsRunOneWay(t *testing.T) {
	rules := []struct{ packages, except, never []string }{
		{packages: []string{"internal"}, never: []string{"perf", "plugin", "ci", "reports", "cmd"}},
		{packages: []string{"plugin"}, never: []string{"perf", "ci", "reports", "internal/results"}},
		{packages: []string{"reports"}, never: []string{"ci", "perf/internal", "plugin"}},
		{packages: []string{"ci"}, never: []string{"perf", "plugin"}},
		{
			packages: []string{"ci", "reports", "perf/results", "internal"},
			except:   []string{"internal/apistore", "internal/examplegang", "internal/examplepreemption", "internal/guestconfig", "internal/hook", "internal/testcluster", "internal/staging"},
			never:    []string{"k8s.io"},
		},
	}
	for _, p := range listPackages(t, "./...") {
		for _, rule := range rules {
			if !under(p.ImportPath, rule.packages...) || under(p.ImportPath, rule.except...) {
				continue
			}
			if i := slices.IndexFunc(p.Deps, func(dep string) bool { return under(dep, rule.never...) }); i >= 0 {
				t.Errorf("%s depends on %s", p.path(), p.Deps[i])
			}
		}
	}
}

func TestEachJobHasOnePackage(t *testing.T) {
	owners := map[string][]string{
		"github.com/aclements/go-moremath": {"internal/stats"},
		"golang.org/x/perf/benchmath":      {"internal/stats"},
		"golang.org/x/perf/benchproc":      {"internal/results"},
		"golang.org/x/perf/benchfmt":       {"internal/results"},
	}
	for _, p := range listPackages(t, "./...") {
		for library, owner := range owners {
			imports := slices.ContainsFunc(p.Imports, func(path string) bool { return under(path, library) })
			if imports && !under(p.ImportPath, owner...) {
				t.Errorf("%s imports %s, which is for %s", p.path(), library, owner)
			}
		}
	}
}

// Linking the API server and etcd takes longer than most packages' tests.
func TestOnlyTestsThatNeedAnAPIServerLinkOne(t *testing.T) {
	need := []string{"cmd/schedbench", "cmd/wasm-scheduler", "perf", "perf/internal/cluster", "perf/internal/workload/conformance"}
	for _, p := range listPackages(t, "-test", "./...") {
		tested, isTest := strings.CutSuffix(p.path(), ".test")
		if isTest && slices.Contains(p.Deps, "k8s.io/kubernetes/cmd/kube-apiserver/app") && !slices.Contains(need, tested) {
			t.Errorf("the tests of %s link the API server", tested)
		}
	}
}
