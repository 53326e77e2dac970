package builtin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

var (
	buildFlags = []string{"-buildmode=c-shared", "-trimpath", "-buildvcs=false"}
	// buildEnv also overrides what the user has set for other builds. The go
	// command takes an empty variable as unset, so none is left empty.
	buildEnv = []string{"GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0", "GOFLAGS=-mod=readonly", "GOWORK=off", "GO111MODULE=on"}
)

// build returns the cached guest for this compiler, and builds it if there is none.
func build(ctx context.Context, g guest) (string, error) {
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	// The work folder is in the cache, so that the result can be renamed into place.
	work, err := os.MkdirTemp(cache, ".build")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(work) }()
	if g.arm == rustArm {
		return buildRust(ctx, cache, work, g)
	}
	return buildGo(ctx, cache, work, g)
}

func buildGo(ctx context.Context, cache, work string, g guest) (string, error) {
	if err := writeSources(work, sources()); err != nil {
		return "", err
	}
	// Asked in the module, since go.mod can make the go command switch toolchains.
	settings, err := runGo(ctx, work, nil, "env", "GOCACHE", "GOVERSION", "GOEXPERIMENT", "GOWASM")
	if err != nil {
		return "", err
	}
	goCache, toolchain, _ := strings.Cut(settings, "\n")
	version := sha256.Sum256([]byte(toolchain))
	path := filepath.Join(cache, "guests", fmt.Sprintf("go-%x", version[:6]), g.fileName())
	if exists(path) {
		return path, nil
	}
	env := []string{"GOTMPDIR=" + work}
	if goCache == "off" || makeWritable(goCache) != nil {
		env = append(env, "GOCACHE="+filepath.Join(cache, "go-build"))
	}
	built := filepath.Join(work, "guest.wasm")
	if _, err := runGo(ctx, work, env, slices.Concat([]string{"build"}, buildFlags, []string{"-o", built, "./guests/" + g.dir()})...); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.Rename(built, path)
}

func writeSources(dir string, files []source) error {
	for _, file := range files {
		path := filepath.Join(dir, filepath.FromSlash(file.path))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, file.content, 0o600); err != nil {
			return err
		}
	}
	return nil
}

func runGo(ctx context.Context, dir string, env []string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, "go", args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	cmd.Env = slices.Concat(cmd.Environ(), buildEnv, env)
	out, err := cmd.Output()
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("there is no go command on PATH, and no prebuilt guest of this version in guests/ beside the executable; install Go, or unpack the whole release archive")
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return string(out), nil
}
