package builtin

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

func TestFileBuildsOnceAndLeavesNothingElse(t *testing.T) {
	cache := filepath.Join(t.TempDir(), "a cache")
	t.Setenv("SCHEDBENCH_CACHE", cache)
	t.Setenv("GOPROXY", "off")
	t.Setenv("GOMODCACHE", t.TempDir())
	t.Setenv("GOFLAGS", "-mod=vendor -race")
	t.Chdir(t.TempDir())
	var paths [2]string
	var builders sync.WaitGroup
	for i := range paths {
		builders.Go(func() {
			var err error
			if paths[i], err = File(t.Context(), "NodeUnschedulable", mainArm); err != nil {
				t.Error(err)
			}
		})
	}
	builders.Wait()
	if code, err := os.ReadFile(paths[0]); err != nil || paths[0] != paths[1] || !bytes.HasPrefix(code, []byte("\x00asm")) {
		t.Fatalf("got %q and %v", paths, err)
	}
	if entries, _ := os.ReadDir(cache); len(entries) != 1 {
		t.Errorf("the cache holds %v", entries)
	}
	write(t, paths[0])
	if _, err := File(t.Context(), "NodeUnschedulable", mainArm); err != nil {
		t.Fatal(err)
	}
	if code, _ := os.ReadFile(paths[0]); string(code) != "marked" {
		t.Error("the cached guest was built again")
	}
}

func write(t *testing.T, path string) {
	t.Helper()
	if err := os.WriteFile(path, []byte("marked"), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFileTakesOnlyAPrebuiltGuestOfTheseSources(t *testing.T) {
	executable, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	dir := filepath.Join(filepath.Dir(executable), "guests")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Skip("cannot make a folder beside the test's executable:", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	t.Setenv("SCHEDBENCH_CACHE", t.TempDir())
	t.Setenv("PATH", "")
	write(t, filepath.Join(dir, "nodenumber-0000000000000000.wasm"))
	if path, err := File(t.Context(), "NodeNumber", mainArm); err == nil || !strings.Contains(err.Error(), "no go command on PATH") {
		t.Errorf("with only a stale guest, got %q and %v", path, err)
	}
	write(t, filepath.Join(dir, guest{"NodeNumber", mainArm}.fileName()))
	if path, err := File(t.Context(), "NodeNumber", mainArm); err != nil || filepath.Base(path) != (guest{"NodeNumber", mainArm}).fileName() {
		t.Errorf("got %q and %v", path, err)
	}
	if _, err := File(t.Context(), "nodenumber", mainArm); err == nil || !strings.Contains(err.Error(), "there are NodeNumber, ") {
		t.Errorf("a wrong name gave %v", err)
	}
	if _, err := File(t.Context(), "NodeNumber", "tuned"); err == nil || !strings.Contains(err.Error(), "it has wasm, plain, rust") {
		t.Errorf("a wrong arm gave %v", err)
	}
}

func TestCacheDirFallsBackToAPrivateFolder(t *testing.T) {
	temp := t.TempDir()
	for name, value := range map[string]string{"SCHEDBENCH_CACHE": "", "XDG_CACHE_HOME": "", "HOME": "", "TMPDIR": temp} {
		t.Setenv(name, value)
	}
	dir, err := CacheDir()
	if err != nil || filepath.Dir(dir) != temp {
		t.Fatalf("got %q and %v", dir, err)
	}
	if err := os.Chmod(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	if _, err := CacheDir(); err == nil || !strings.Contains(err.Error(), "open to other users") {
		t.Errorf("a shared folder gave %v", err)
	}
}
