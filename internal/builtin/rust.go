package builtin

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/schedbench/schedbench/guests"
)

const (
	rustTarget = "wasm32-unknown-unknown"
	// oldestRust is the minor version of rust-version in rust/Cargo.toml.
	oldestRust = 85
)

// The settings that affect speed are repeated here, where they override the user's own for other builds.
var cargoFlags = []string{"--release", "--offline", "--quiet", "--target", rustTarget, "--target-dir", "target",
	"--config", "profile.release.opt-level=3", "--config", "profile.release.lto=true", "--config", "profile.release.codegen-units=1",
	"--config", "profile.release.overflow-checks=false", "--config", "profile.release.debug-assertions=false",
	"--config", "profile.release.debug=false", "--config", `profile.release.strip="debuginfo"`}

// rustEnv returns the environment of a build in dir. Its first variable takes the place of every other source of
// compiler flags. Older compilers write dir into the guest's panic messages, which would make each build differ.
func rustEnv(dir string) []string {
	return []string{"CARGO_ENCODED_RUSTFLAGS=--remap-path-prefix=" + dir + "=", "CARGO_INCREMENTAL=0", "RUSTUP_AUTO_INSTALL=0"}
}

var rustSources = sync.OnceValue(func() (files []source) {
	_ = fs.WalkDir(guests.Sources, "rust", func(path string, entry fs.DirEntry, _ error) error { // Embedded files can always be read.
		if !entry.IsDir() {
			content, _ := guests.Sources.ReadFile(path)
			files = append(files, source{path, content})
		}
		return nil
	})
	return files
})

var rustSourceHash = sync.OnceValue(func() string { return hashOf(slices.Concat(cargoFlags, rustEnv("")), rustSources()) })

// CheckRust returns nil if the built-in Rust guests are prebuilt or can be
// built. Otherwise its error says what is missing, and how to get it.
func CheckRust(ctx context.Context) error {
	if _, ok := prebuilt(guest{Names()[0], rustArm}); ok {
		return nil
	}
	// A folder of the user's might choose another toolchain than the one that builds in the cache.
	cache, err := CacheDir()
	if err == nil {
		_, err = rustVersion(ctx, cache)
	}
	return err
}

// rustVersion returns the version of the compiler that cargo uses in dir, or an error if that cannot build a guest.
func rustVersion(ctx context.Context, dir string) (string, error) {
	const addTarget = "run `rustup target add " + rustTarget + "`"
	if _, err := exec.LookPath("cargo"); err != nil {
		return "", errors.New("there is no cargo on PATH; install Rust with rustup, and " + addTarget)
	}
	version, err := runRust(ctx, dir, "rustc", "--version")
	if err != nil {
		return "", fmt.Errorf("%w; mend the installation of Rust", err)
	}
	var minor int
	if _, err := fmt.Sscanf(version, "rustc 1.%d", &minor); err != nil || minor < oldestRust {
		return "", fmt.Errorf("%q is older than Rust 1.%d; run `rustup update`", version, oldestRust)
	}
	libraries, err := runRust(ctx, dir, "rustc", "--print", "target-libdir", "--target", rustTarget)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(libraries); err != nil {
		return "", errors.New("Rust lacks its WebAssembly target; " + addTarget) //nolint:staticcheck // It starts with a name.
	}
	return version, nil
}

// buildRust returns the cached guest for this Rust version, and builds it in the folder work if there is none.
func buildRust(ctx context.Context, cache, work string, g guest) (string, error) {
	version, err := rustVersion(ctx, work)
	if err != nil {
		return "", err
	}
	hash := sha256.Sum256([]byte(version))
	path := filepath.Join(cache, "guests", fmt.Sprintf("rust-%x", hash[:6]), g.fileName())
	if exists(path) {
		return path, nil
	}
	if err := writeSources(work, rustSources()); err != nil {
		return "", err
	}
	workspace, err := filepath.EvalSymlinks(filepath.Join(work, rustArm)) // As the compiler sees it.
	if err != nil {
		return "", err
	}
	crate := strings.ToLower(g.plugin)
	if _, err := runRust(ctx, workspace, "cargo", append([]string{"build", "--package", crate}, cargoFlags...)...); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	return path, os.Rename(filepath.Join(workspace, "target", rustTarget, "release", crate+".wasm"), path)
}

func runRust(ctx context.Context, dir, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = dir
	cmd.Stderr = &stderr
	cmd.Env = append(cmd.Environ(), rustEnv(dir)...)
	out, err := cmd.Output()
	switch {
	case ctx.Err() != nil:
		return "", ctx.Err()
	case err != nil:
		return "", fmt.Errorf("%s %s: %w: %s", program, args[0], err, bytes.TrimSpace(stderr.Bytes()))
	}
	return strings.TrimSpace(string(out)), nil
}
