// Package textfile reads text as editors and shells save it. Benchmark output,
// suites, policies and workloads are all read through it.
package textfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// normalize also removes the byte-order marks inside files that were joined with cat.
var normalize = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\uFEFF", "")

// Read opens a file and reads it with [ReadFrom].
func Read(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	}
	defer func() { _ = f.Close() }()
	return ReadFrom(f, path, limit)
}

// ReadFrom reads at most limit bytes of UTF-8, or of UTF-16 with a byte-order
// mark, and returns UTF-8 with LF line ends. Invalid bytes become U+FFFD, so
// that one in a comment or a log line does no harm. Errors start with name.
func ReadFrom(r io.Reader, name string, limit int64) ([]byte, error) {
	text, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(text)) > limit {
		return nil, fmt.Errorf("%s: is larger than the limit of %d MiB", name, limit>>20)
	}
	if err == nil {
		text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, cmp.Or(errors.Unwrap(err), err))
	}
	if before, _, found := bytes.Cut(text, []byte{0}); found {
		return nil, fmt.Errorf("%s:%d: the line holds a NUL byte; give a text file, saved as UTF-8", name, 1+bytes.Count(before, []byte("\n")))
	}
	return []byte(normalize.Replace(strings.ToValidUTF8(string(text), "\uFFFD"))), nil
}
