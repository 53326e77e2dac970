// Package guests provides the built-in guests as .wasm files. Their sources are
// embedded, and a file is named after the sources it was built from, so that it
// is never stale.
package guests

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

//go:embed abi/*.go sdk/*.go nodenumber/*.go nodeunschedulable/*.go imagelocality/*.go
var embedded embed.FS

// goMod makes the sources a module of their own, which needs no download.
const goMod = "module github.com/schedbench/schedbench/guests\n\ngo 1.26.0\n"

// Names returns the built-in guests.
func Names() []string { return []string{"NodeNumber", "NodeUnschedulable", "ImageLocality"} }

// Path returns the file of a built-in guest: the prebuilt one in guests/ beside
// the executable, or else one that it builds with the go command and keeps
// under [CacheDir]. Several processes may call it at once.
func Path(ctx context.Context, name string) (string, error) {
	if !slices.Contains(Names(), name) {
		return "", fmt.Errorf("no built-in guest is named %q; there are %s", name, strings.Join(Names(), ", "))
	}
	if path, ok := prebuilt(name); ok {
		return path, nil
	}
	path, err := build(ctx, name)
	if err != nil {
		return "", fmt.Errorf("building the guest %s: %w", name, err)
	}
	return path, nil
}

// fileName is the same for a prebuilt guest and a cached one.
func fileName(name string) string { return strings.ToLower(name) + "-" + sourceHash() + ".wasm" }

func prebuilt(name string) (string, bool) {
	executable, err := os.Executable()
	if err == nil {
		executable, err = filepath.EvalSymlinks(executable)
	}
	if err != nil {
		return "", false
	}
	path := filepath.Join(filepath.Dir(executable), "guests", fileName(name))
	return path, exists(path)
}

func exists(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular() && info.Size() > 0
}

// source is one file of the guests' module.
type source struct {
	path    string
	content []byte
}

var sources = sync.OnceValue(func() []source {
	files := []source{{"go.mod", []byte(goMod)}}
	paths, _ := fs.Glob(embedded, "*/*.go") // The pattern is valid.
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			content, _ := embedded.ReadFile(path) // It was just listed.
			files = append(files, source{path, content})
		}
	}
	return files
})

var sourceHash = sync.OnceValue(func() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q\n", buildFlags, buildEnv)
	for _, file := range sources() {
		fmt.Fprintf(hash, "%s %d\n%s", file.path, len(file.content), file.content)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8])
})

// CacheDir returns the folder for built guests and compiled code, and makes it:
// $SCHEDBENCH_CACHE, else schedbench in the user's cache folder, else a private
// one among the temporary files.
func CacheDir() (string, error) {
	if dir := os.Getenv("SCHEDBENCH_CACHE"); dir != "" {
		dir, err := filepath.Abs(dir)
		if err == nil {
			err = makeWritable(dir)
		}
		if err != nil {
			return "", fmt.Errorf("SCHEDBENCH_CACHE must name a folder that can be written: %w", err)
		}
		return dir, nil
	}
	if base, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(base, "schedbench"); makeWritable(dir) == nil {
			return dir, nil
		}
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("schedbench-cache-%d", os.Getuid()))
	if err := makePrivate(dir); err != nil {
		return "", fmt.Errorf("found no cache folder; set SCHEDBENCH_CACHE to one that can be written: %w", err)
	}
	return dir, nil
}

func makeWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// makePrivate refuses a folder that others can write to: the cache holds machine code that is run.
func makePrivate(dir string) error {
	if err := makeWritable(dir); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || info.Mode().Perm()&0o077 != 0) {
		return fmt.Errorf("%s is open to other users", dir)
	}
	return err
}
