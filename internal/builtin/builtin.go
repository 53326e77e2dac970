// Package builtin provides the built-in guests as .wasm files. Their sources are
// embedded, and a file is named after the sources it was built from, so that it
// is never stale.
package builtin

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/schedbench/schedbench"
	"github.com/schedbench/schedbench/guests"
)

// The arms under which built-in guests are measured.
const (
	// mainArm is the guest that every built-in plugin has.
	mainArm = "wasm"
	// plainArm is a first port, of a plugin whose main guest is tuned.
	plainArm = "plain"
	// rustArm is written in Rust, and the others in Go.
	rustArm = "rust"
)

// guest is one built-in guest.
type guest struct{ plugin, arm string }

// lineByLine is a port on Kubernetes' own types, which is also the manual's example of one.
// It is the only guest whose build needs other modules, and so may download them.
var lineByLine = guest{"NodeResourcesFit", plainArm}

var builtIn = []guest{
	{"NodeNumber", mainArm}, {"NodeNumber", plainArm}, {"NodeNumber", rustArm},
	{"NodeUnschedulable", mainArm}, {"NodeUnschedulable", plainArm}, {"NodeUnschedulable", rustArm},
	{"ImageLocality", mainArm}, {"ImageLocality", plainArm}, {"ImageLocality", rustArm},
	{"NodeResourcesFit", mainArm}, lineByLine, {"NodeResourcesFit", rustArm},
	{"NodeAffinity", mainArm}, {"TaintToleration", mainArm}, {"PodTopologySpread", mainArm},
	{"InterPodAffinity", mainArm}, {"VolumeZone", mainArm}, {"PrioritySort", mainArm},
	{"ExampleGang", mainArm}, {"ExamplePreemption", mainArm},
}

// watched has, by plugin, the resources that its guests read besides pods, nodes and namespaces.
var watched = map[string][]string{
	"VolumeZone":  {"persistentvolumeclaims", "persistentvolumes", "storageclasses.v1.storage.k8s.io"},
	"ExampleGang": {"gangs.v1.example.schedbench.dev"},
}

// examplePrefix starts the names of the plugins that are written for users to copy.
const examplePrefix = "Example"

func (g guest) isExample() bool { return strings.HasPrefix(g.plugin, examplePrefix) }

// dir is the folder of the guest's source.
func (g guest) dir() string {
	switch {
	case g == lineByLine, g.isExample():
		return "examples/" + strings.ToLower(strings.TrimPrefix(g.plugin, examplePrefix))
	case g.arm == mainArm:
		return strings.ToLower(g.plugin)
	}
	return g.arm + "/" + strings.ToLower(g.plugin)
}

// fileName is the same for a prebuilt guest and a cached one.
func (g guest) fileName() string {
	hash := sourceHash
	if g.arm == rustArm {
		hash = rustSourceHash
	}
	return strings.ReplaceAll(g.dir(), "/", "-") + "-" + hash() + ".wasm"
}

// Names returns the plugins that have a built-in guest.
func Names() (names []string) {
	for _, g := range builtIn {
		if g.arm == mainArm {
			names = append(names, g.plugin)
		}
	}
	return names
}

// Arms returns the arms of a plugin's built-in guests, with "wasm" first. The arm "rust" needs what [CheckRust] checks.
func Arms(name string) (arms []string) {
	for _, g := range builtIn {
		if g.plugin == name {
			arms = append(arms, g.arm)
		}
	}
	return arms
}

// Watch returns the resources that the argument watch must name for a plugin's built-in guests to load.
func Watch(name string) []string { return slices.Clone(watched[name]) }

// LessWork says how a built-in guest does less work than the compiled plugin, in words
// that continue "The guest". It returns "" for a guest that does all of that work, as a first port does.
func LessWork(name, arm string) string {
	switch {
	case arm == plainArm, name == "PrioritySort", guest{name, arm}.isExample():
		return ""
	case name == "NodeNumber":
		return "reads its state once, not for each node"
	case name == "NodeUnschedulable":
		return "checks tolerations once, not for each node"
	case name == "ImageLocality":
		return "parses image names once, not for each node"
	case name == "VolumeZone":
		return "parses a volume's zones once, not for each pod"
	}
	return "allocates less for each node"
}

// File returns the file of a built-in guest: the prebuilt one in guests/ beside
// the executable, or else one that it builds with the go command or cargo, and keeps
// under [CacheDir]. Several processes may call it at once.
func File(ctx context.Context, name, arm string) (string, error) {
	g := guest{name, arm}
	switch {
	case !slices.Contains(Names(), name):
		return "", fmt.Errorf("no built-in guest is named %q; there are %s", name, strings.Join(Names(), ", "))
	case !slices.Contains(builtIn, g):
		return "", fmt.Errorf("%s has no built-in guest for the arm %q; it has %s", name, arm, strings.Join(Arms(name), ", "))
	}
	if path, ok := prebuilt(g); ok {
		return path, nil
	}
	path, err := build(ctx, g)
	if err != nil {
		return "", fmt.Errorf("building the %s guest of %s: %w", arm, name, err)
	}
	return path, nil
}

func prebuilt(g guest) (string, bool) {
	executable, err := os.Executable()
	if err == nil {
		executable, err = filepath.EvalSymlinks(executable)
	}
	if err != nil {
		return "", false
	}
	path := filepath.Join(filepath.Dir(executable), "guests", g.fileName())
	return path, exists(path)
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// source is one file of the guests' sources.
type source struct {
	path    string
	content []byte
}

var sources = sync.OnceValue(func() []source {
	files := []source{{"go.mod", schedbench.GoMod}, {"go.sum", schedbench.GoSum}}
	shallow, _ := fs.Glob(guests.Sources, "*/*.go") // The patterns are valid.
	deep, _ := fs.Glob(guests.Sources, "*/*/*.go")
	for _, path := range slices.Concat(shallow, deep) {
		if !strings.HasSuffix(path, "_test.go") {
			content, _ := guests.Sources.ReadFile(path) // It was just listed.
			files = append(files, source{"guests/" + path, content})
		}
	}
	return files
})

var sourceHash = sync.OnceValue(func() string { return hashOf(slices.Concat(buildFlags, buildEnv), sources()) })

func hashOf(settings []string, files []source) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q\n", settings)
	for _, file := range files {
		fmt.Fprintf(hash, "%s %d\n%s", file.path, len(file.content), file.content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
}
