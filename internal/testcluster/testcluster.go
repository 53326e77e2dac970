// Package testcluster lets Kubernetes' integration test framework start an API
// server and etcd from any binary that links it, with nothing else installed. The
// cluster tier and wasm-scheduler's tests use it.
//
// The framework runs whatever is named etcd on PATH. So the binary calls
// [ServeEtcdIfAsked] first thing in main, and the process that starts the
// cluster runs with the environment from [Environment].
package testcluster

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"time"

	"go.etcd.io/etcd/server/v3/etcdmain"
	apiservertesting "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
)

// ServeEtcdIfAsked runs etcd and exits if the binary was started under that
// name. Otherwise it returns at once.
func ServeEtcdIfAsked() {
	if filepath.Base(os.Args[0]) != "etcd" {
		return
	}
	go exitWithParent()
	etcdmain.Main(os.Args)
	os.Exit(0)
}

func exitWithParent() {
	for parent := os.Getppid(); parent != 1 && os.Getppid() == parent; {
		time.Sleep(time.Second)
	}
	os.Exit(1)
}

// maxTempDir is the longest temporary folder under which etcd's socket still
// fits: socket paths end at 104 bytes on macOS, and the scratch folder, a
// sample's folder and the framework's own names take up to 80.
const maxTempDir = 24

// urlSafe matches paths that need no escaping in the URL of etcd's socket.
var urlSafe = regexp.MustCompile(`^/[\w./-]*$`)

// MkdirTemp makes a scratch folder in which etcd can have its socket: under
// TMPDIR if that is short and plain enough, else under /tmp.
func MkdirTemp() (string, error) {
	base := os.TempDir()
	if len(base) > maxTempDir || !urlSafe.MatchString(base) {
		base = "/tmp"
	}
	dir, err := os.MkdirTemp(base, "schedbench-")
	if err != nil {
		return "", fmt.Errorf("making a scratch folder: %w; set TMPDIR to a writable folder of at most %d characters", err, maxTempDir)
	}
	return dir, nil
}

// Environment prepares dir, from [MkdirTemp], and returns the variables, as
// "KEY=value", under which the test framework uses executable as etcd.
func Environment(dir, executable string) ([]string, error) {
	bin := filepath.Join(dir, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return nil, err
	}
	if err := os.Symlink(executable, filepath.Join(bin, "etcd")); err != nil {
		return nil, err
	}
	// The test API server keeps its certificate in its own source folder, which
	// an installed binary lacks. Bazel's variables move that folder under dir.
	const workspace = "src"
	pc := reflect.ValueOf(apiservertesting.StartTestServer).Pointer()
	source, _ := runtime.FuncForPC(pc).FileLine(pc)
	if err := os.MkdirAll(filepath.Join(dir, workspace, filepath.Dir(source), "testdata"), 0o755); err != nil {
		return nil, err
	}
	return []string{
		"PATH=" + bin + string(os.PathListSeparator) + os.Getenv("PATH"),
		"TMPDIR=" + dir,
		"TEST_SRCDIR=" + dir,
		"TEST_WORKSPACE=" + workspace,
	}, nil
}
