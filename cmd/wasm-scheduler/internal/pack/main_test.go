package main

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writeFile(t *testing.T, name string, content []byte) string {
	path := filepath.Join(t.TempDir(), name)
	check(t, os.WriteFile(path, content, 0o600))
	return path
}

// program returns the headers of a Linux program that has one segment.
func program(t *testing.T, segment elf.ProgType) []byte {
	header := elf.Header64{Version: uint32(elf.EV_CURRENT), Phnum: 1}
	header.Phoff = uint64(binary.Size(header))
	header.Phentsize = uint16(binary.Size(elf.Prog64{}))
	copy(header.Ident[:], elf.ELFMAG)
	header.Ident[elf.EI_CLASS] = byte(elf.ELFCLASS64)
	header.Ident[elf.EI_DATA] = byte(elf.ELFDATA2LSB)
	header.Ident[elf.EI_VERSION] = byte(elf.EV_CURRENT)
	var content bytes.Buffer
	check(t, binary.Write(&content, binary.LittleEndian, header))
	check(t, binary.Write(&content, binary.LittleEndian, elf.Prog64{Type: uint32(segment)}))
	return content.Bytes()
}

func TestTheSameInputGivesTheSameArchive(t *testing.T) {
	var archives [2][]byte
	for i := range archives {
		time.Sleep(time.Duration(i) * time.Second) // A tar archive counts in seconds.
		out := filepath.Join(t.TempDir(), "new folder", "image.tar")
		check(t, run([]string{"-scheduler", writeFile(t, "binary", program(t, elf.PT_LOAD)), "-o", out}, io.Discard))
		var err error
		archives[i], err = os.ReadFile(out)
		check(t, err)
	}
	if !bytes.Equal(archives[0], archives[1]) {
		t.Error("the archives differ")
	}
}

func TestTheArchiveIsAnOCILayoutAndADockerArchive(t *testing.T) {
	dir := t.TempDir()
	out := filepath.Join(dir, "image.tar")
	var printed strings.Builder
	check(t, run([]string{"-guest", writeFile(t, "Mine.wasm", []byte(wasmMagic)), "-arch", "arm64", "-o", out}, &printed))

	docker, err := tarball.ImageFromPath(out, nil)
	check(t, err)
	check(t, validate.Image(docker))
	config, err := docker.ConfigFile()
	check(t, err)
	if platform := config.Platform().String(); platform != "linux/arm64" {
		t.Errorf("the image is for %s", platform)
	}

	check(t, exec.Command("tar", "-C", dir, "-xf", out).Run())
	index, err := layout.ImageIndexFromPath(dir)
	check(t, err)
	check(t, validate.Index(index))
	listed, err := index.IndexManifest()
	check(t, err)
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(wasmMagic)))
	want := fmt.Sprintf("wrote %s: localhost/wasm-guest:%s@%s\nguestURL: file:///guests/Mine.wasm\nguestSHA256: %q\n", out, hash[:12], listed.Manifests[0].Digest, hash)
	if printed.String() != want {
		t.Errorf("it printed\n%swant\n%s", &printed, want)
	}
}

func TestWrongInputIsRefused(t *testing.T) {
	text := writeFile(t, "text", []byte("#!/bin/sh"))
	for want, args := range map[string][]string{
		"either -scheduler or -guest": {},
		"not a WebAssembly module":    {"-guest", text},
		"build it with GOOS=linux":    {"-scheduler", text},
		"build it with CGO_ENABLED=0": {"-scheduler", writeFile(t, "dynamic", program(t, elf.PT_INTERP))},
		"the image cannot be named":   {"-scheduler", writeFile(t, "static", program(t, elf.PT_LOAD)), "-version", "v1+2"},
	} {
		err := run(append(args, "-o", filepath.Join(t.TempDir(), "image.tar")), io.Discard)
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%q is not in the error %v", want, err)
		}
	}
}
