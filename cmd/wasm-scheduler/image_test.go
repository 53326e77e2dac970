package main

import (
	"crypto/x509"
	"debug/elf"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	imagev1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/builtin"
)

// image is what `make image` wrote, unpacked.
type image struct {
	root   string
	config imagev1.Config
	// printed is the output of make.
	printed string
}

func makeImage(t *testing.T, variables ...string) image {
	dist := t.TempDir()
	command := exec.CommandContext(t.Context(), "make", append([]string{"-s", "-C", "../..", "image", "DIST=" + dist}, variables...)...)
	command.Env = append(command.Environ(), "MAKEFLAGS=")
	command.Stderr = t.Output()
	printed, err := command.Output()
	check(t, err)
	written, err := os.ReadDir(dist)
	check(t, err)
	if len(written) != 1 {
		t.Fatalf("make image wrote %v, want one archive", written)
	}
	packed, err := tarball.ImageFromPath(filepath.Join(dist, written[0].Name()), nil)
	check(t, err)
	config, err := packed.ConfigFile()
	check(t, err)

	root := t.TempDir()
	files := mutate.Extract(packed)
	defer func() { _ = files.Close() }()
	unpack := exec.CommandContext(t.Context(), "tar", "-C", root, "-xpf", "-")
	unpack.Stdin = files
	check(t, unpack.Run())
	return image{root: root, config: config.Config, printed: string(printed)}
}

// makeSchedulerImage links Kubernetes, so the tests share one call.
func makeSchedulerImage(t *testing.T) image {
	if runtime.GOOS != "linux" {
		t.Skip("the image's binary runs only on Linux")
	}
	return makeImage(t, "VERSION=v9.9.9")
}

// makeGuestImage packs a built-in guest under the name that the manifest expects.
func makeGuestImage(t *testing.T, name string) image {
	file, err := builtin.File(t.Context(), name, "wasm")
	check(t, err)
	mine := filepath.Join(t.TempDir(), "mine.wasm")
	check(t, os.Symlink(file, mine))
	return makeImage(t, "GUEST="+mine)
}

// entrypoint returns the command that a container of the image runs.
func (i image) entrypoint(args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(i.root, i.config.Entrypoint[0]), args...)
}

func testSchedulerImage(t *testing.T, scheduler image) {
	binary, err := elf.Open(scheduler.entrypoint().Path)
	check(t, err)
	defer func() { _ = binary.Close() }()
	if slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP || p.Type == elf.PT_DYNAMIC }) {
		t.Error("the binary is not static")
	}
	if scheduler.config.User != "65532:65532" {
		t.Errorf("the image's user is %q", scheduler.config.User)
	}
	roots := read(t, filepath.Join(scheduler.root, "etc/ssl/certs/ca-certificates.crt"))
	if !x509.NewCertPool().AppendCertsFromPEM([]byte(roots)) || strings.Count(roots, "BEGIN CERTIFICATE") < 50 {
		t.Error("the image lacks the CA roots")
	}

	kubernetes := regexp.QuoteMeta(build.Versions().Kubernetes)
	for flag, want := range map[string]string{
		"--version":     `^wasm-scheduler v9\.9\.9\n(?s:.*)Kubernetes ` + kubernetes,
		"--version=raw": `Major:"1", Minor:"\d+",.* GitVersion:"` + kubernetes + `", GitCommit:"[0-9a-f]*"`,
	} {
		out, err := scheduler.entrypoint(flag).Output()
		check(t, err)
		if !regexp.MustCompile(want).Match(out) {
			t.Errorf("%s printed %s, want %s", flag, out, want)
		}
	}
}
