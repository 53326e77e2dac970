// Package testcluster lets Kubernetes' integration test framework start an API
// server and etcd from any binary that links it, with nothing else installed. The
// cluster tier and wasm-scheduler's tests use it.
//
// The framework runs whatever is named etcd on PATH. So the binary calls
// [ServeEtcdIfAsked] first thing in main, and the process that starts the
// cluster calls [Prepare].
package testcluster

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"go.etcd.io/etcd/server/v3/etcdmain"
	apiservertesting "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/socketdir"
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

// Prepare sets the environment, through setenv, so that the test framework uses executable
// as etcd, and keeps its files in dir, which must be from [socketdir.Make] or just below.
func Prepare(dir, executable string, setenv func(key, value string)) error {
	bin := filepath.Join(dir, "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return err
	}
	if err := os.Symlink(executable, filepath.Join(bin, "etcd")); err != nil {
		return err
	}
	setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	setenv("TMPDIR", dir)
	return hook.MoveCertificates(dir, reflect.ValueOf(apiservertesting.StartTestServer).Pointer(), setenv)
}

// PrepareTest does what [Prepare] does for as long as a test lasts, with the test binary as etcd.
func PrepareTest(t *testing.T) {
	t.Helper()
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir, err := socketdir.Make()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := Prepare(dir, executable, t.Setenv); err != nil {
		t.Fatal(err)
	}
}
