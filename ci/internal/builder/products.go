package builder

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"time"
)

// This file keeps a build command from taking a stale product for a fresh one. In a new copy
// all files are equally new, so make would find a committed main.wasm up to date.

// wasmMagic starts every wasm module.
const wasmMagic = "\x00asm"

// productMagics start a wasm module, an archive of objects, and a program for Linux or macOS.
var productMagics = []string{wasmMagic, "!<arch>\n", "\x7fELF", "\xcf\xfa\xed\xfe"}

// staleTime is given to products. It is older than any source, and not 0, which make takes for a missing file.
var staleTime = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

// product is a file of the mirror that some compiler has made.
type product struct {
	path   string
	isWasm bool
}

func isProduct(start string) bool {
	return slices.ContainsFunc(productMagics, func(magic string) bool { return strings.HasPrefix(start, magic) })
}

// outdateProducts makes all products look stale, and deletes the wasm modules if asked to. It reports whether it deleted any.
func (s *source) outdateProducts(deleteWasm bool) (deleted bool, err error) {
	for _, p := range s.products {
		if p.isWasm && deleteWasm {
			deleted = true
			err = os.Remove(p.path)
		} else {
			err = os.Chtimes(p.path, staleTime, staleTime)
		}
		if err != nil {
			return false, err
		}
	}
	return deleted, nil
}

// keptProducts returns the wasm modules that a build did not make again, and the product, if any, that its output is a mere copy of.
func (s *source) keptProducts(output []byte) (kept []string, copied string) {
	for _, p := range s.products {
		info, err := os.Stat(p.path)
		if err != nil || !info.ModTime().Equal(staleTime) {
			continue
		}
		name := s.shown(s.real(p.path))
		if p.isWasm {
			kept = append(kept, name)
		}
		if info.Size() != int64(len(output)) {
			continue
		}
		if data, err := os.ReadFile(p.path); err == nil && bytes.Equal(data, output) {
			copied = name
		}
	}
	return kept, copied
}
