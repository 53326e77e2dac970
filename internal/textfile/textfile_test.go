package textfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

func save(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.txt")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEveryEncodingAndLineEndReadsAlike(t *testing.T) {
	const want = "# 設定 🙂\nlatency: 5 µs\n\nend\n"
	for name, enc := range map[string]encoding.Encoding{
		"UTF-8":             unicode.UTF8,
		"UTF-8 with BOM":    unicode.UTF8BOM,
		"UTF-16LE with BOM": unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE with BOM": unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		for _, end := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
			saved, err := enc.NewEncoder().String(strings.ReplaceAll(want, "\n", end))
			if err != nil {
				t.Fatal(err)
			}
			if got, err := Read(save(t, saved), 1024); err != nil || string(got) != want {
				t.Errorf("%s, %q: got %q, %v", name, end, got, err)
			}
		}
	}
}

func TestOddText(t *testing.T) {
	for saved, want := range map[string]string{
		"":                   "",
		"caf\xe9\n":          "caf\uFFFD\n",
		"\uFEFFa\n\uFEFFb\n": "a\nb\n",
		"exactly 16 bytes":   "exactly 16 bytes",
	} {
		if got, err := Read(save(t, saved), 16); err != nil || string(got) != want {
			t.Errorf("%q: got %q, %v; want %q", saved, got, err, want)
		}
	}
}

func TestRefusals(t *testing.T) {
	for path, want := range map[string]string{
		save(t, strings.Repeat("x", 1<<20+1)):          ": is larger than the limit of 1 MiB",
		save(t, "some text\nthen\x00"):                 ":2: the line holds a NUL byte; give a text file, saved as UTF-8",
		save(t, "n\x00o\x00 \x00m\x00a\x00r\x00k\x00"): ":1: the line holds a NUL byte; give a text file, saved as UTF-8",
		t.TempDir(): ": is a directory",
	} {
		if _, err := Read(path, 1<<20); err == nil || err.Error() != path+want {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := Read(filepath.Join(t.TempDir(), "absent"), 1024); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v, want fs.ErrNotExist", err)
	}
}
