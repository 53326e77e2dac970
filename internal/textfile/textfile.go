// Package textfile reads text as editors and shells on any system save it.
package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// Read returns the file's text as UTF-8 with LF line ends and no byte-order
// mark. It understands UTF-8, UTF-16 with or without a mark, UTF-32 with one,
// and LF, CRLF or CR. Each run of bytes that is not valid text becomes U+FFFD,
// so that a stray byte in a comment or a log line does no harm.
//
// A file of more than limit bytes is refused without being read to its end.
// Errors start with the path, and wrap causes such as fs.ErrNotExist.
func Read(path string, limit int64) ([]byte, error) {
	raw, err := readAtMost(path, limit)
	if err == nil {
		raw, err = clean(raw)
	}
	if err != nil {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return raw, nil
}

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("is a folder, not a file")
	}
	if info.Size() <= limit {
		// Pipes and growing files do not know their size.
		buf := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
		if n, err := buf.ReadFrom(io.LimitReader(f, limit+1)); err != nil || n <= limit {
			return buf.Bytes(), err
		}
	}
	return nil, fmt.Errorf("is larger than the limit of %s", formatSize(limit))
}

func formatSize(n int64) string {
	units := []string{"bytes", "KiB", "MiB", "GiB"}
	for n > 0 && n%1024 == 0 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return fmt.Sprintf("%d %s", n, units[0])
}

func clean(text []byte) ([]byte, error) {
	if enc := wideEncoding(text); enc != nil {
		var err error
		if text, err = enc.NewDecoder().Bytes(text); err != nil {
			return nil, err
		}
	}
	if i := bytes.IndexByte(text, 0); i >= 0 {
		return nil, fmt.Errorf("is not a text file: line %d holds a NUL byte", 1+bytes.Count(text[:i], []byte("\n")))
	}
	text = bytes.ToValidUTF8(text, []byte("\uFFFD"))
	text = bytes.TrimLeft(text, byteOrderMark)
	for _, r := range [][2]string{
		{"\r\r\n", "\n"}, // converted to CRLF twice
		{"\r\n", "\n"},
		{"\r", "\n"},
		{"\n" + byteOrderMark, "\n"}, // files joined with cat
	} {
		if bytes.Contains(text, []byte(r[0])) {
			text = bytes.ReplaceAll(text, []byte(r[0]), []byte(r[1]))
		}
	}
	return text, nil
}

// wideEncoding returns the encoding of UTF-16 or UTF-32 text, and nil for any other.
func wideEncoding(text []byte) encoding.Encoding {
	little := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	big := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	switch {
	case bytes.HasPrefix(text, []byte("\xff\xfe\x00\x00")):
		return utf32.UTF32(utf32.LittleEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(text, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.BigEndian, utf32.IgnoreBOM)
	case bytes.HasPrefix(text, []byte("\xff\xfe")):
		return little
	case bytes.HasPrefix(text, []byte("\xfe\xff")):
		return big
	}
	// Without a mark, UTF-16 shows in its ASCII characters, whose zero bytes all fall on one side.
	head := text[:min(len(text), 4096)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch {
	case max(zeros[0], zeros[1]) <= len(head)/8:
		return nil
	case zeros[1] > 4*zeros[0]:
		return little
	case zeros[0] > 4*zeros[1]:
		return big
	}
	return nil
}
