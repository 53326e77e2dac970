package main

import (
	"bytes"
	"debug/elf"
	"encoding/pem"
	"errors"
	"fmt"
	"io"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const (
	binaryPath = "usr/local/bin/wasm-scheduler"
	// rootsPath is the first place where Go looks for CA certificates on Linux.
	rootsPath = "etc/ssl/certs/ca-certificates.crt"
	// nonRoot is a number, since the kubelet cannot check a name against runAsNonRoot.
	nonRoot   = "65532:65532"
	wasmMagic = "\x00asm"
)

// schedulerImage has the binary and the CA roots, and nothing else.
func schedulerImage(binary []byte, arch string) (v1.Image, error) {
	if err := checkStatic(binary); err != nil {
		return nil, err
	}
	config := v1.Config{Entrypoint: []string{"/" + binaryPath}, User: nonRoot}
	return newImage(arch, config, file{rootsPath, readable, caRoots()}, file{binaryPath, executable, binary})
}

// guestImage has the guest at its root, for an image volume. A guest runs on any
// processor, but a container runtime unpacks only an image of its own platform.
func guestImage(name string, code []byte, arch string) (v1.Image, error) {
	if !bytes.HasPrefix(code, []byte(wasmMagic)) {
		return nil, errors.New("it is not a WebAssembly module; name the guest's .wasm file")
	}
	return newImage(arch, v1.Config{}, file{name, readable, code})
}

func checkStatic(binary []byte) error {
	program, err := elf.NewFile(bytes.NewReader(binary))
	if err != nil {
		return fmt.Errorf("it is not a Linux program (%w); build it with GOOS=linux", err)
	}
	for _, segment := range program.Progs {
		if segment.Type == elf.PT_INTERP {
			return errors.New("it needs a dynamic linker, which the image lacks; build it with CGO_ENABLED=0, and not with -buildmode=pie")
		}
	}
	return nil
}

// caRoots returns Mozilla's roots in PEM, as of the version in go.mod. It leaves
// out those that are trusted only with a constraint, which PEM cannot express.
func caRoots() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}

// newImage returns a Linux image of one layer.
func newImage(arch string, config v1.Config, files ...file) (v1.Image, error) {
	content, err := tarOf(files...)
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err = mutate.ConfigFile(base, &v1.ConfigFile{OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}
