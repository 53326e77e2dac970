package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// pieceSize is where a long list is cut.
	pieceSize = 1 << 20
	// maxPiece bounds a document that cannot be cut. Parsing YAML takes many times its size in memory.
	maxPiece = 32 << 20
)

// piece is a document, or a list with some of a document's items.
type piece struct {
	file string
	text []byte
	// line is the file's line at which YAML text starts. It is 0 for JSON.
	line int
	// partial is set if the rest of the list follows in further pieces.
	partial bool
}

// split cuts a file of YAML or JSON into pieces.
func split(file string, in io.Reader, emit func(piece) error) error {
	r := bufio.NewReaderSize(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), 64<<10)
	start, _ := r.Peek(4 << 10) // Reading on gives the error again.
	switch {
	case bytes.IndexByte(start, 0) >= 0:
		return fmt.Errorf("%s: this is not text; give YAML or JSON, unpacked if it is compressed", file)
	case startsAsJSON.Match(start):
		return splitJSON(file, r, emit)
	}
	return splitYAML(file, r, emit)
}

var startsAsJSON = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)

// splitYAML cuts between documents, and between the items of a list in block style.
func splitYAML(file string, in io.Reader, emit func(piece) error) error {
	const items = "items:"
	var (
		current = piece{file: file, line: 1}
		// itemStart is how each item begins, such as "- ", once the first has come.
		itemStart           []byte
		inItems, hasVersion bool
	)
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, maxPiece)
	for number := 1; lines.Scan(); number++ {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\uFEFF"))
		content := bytes.TrimLeft(line, " ")
		isVersion := bytes.HasPrefix(line, []byte("apiVersion:"))
		next := piece{file: file}
		switch {
		// Two outputs that were appended to one file have no separator.
		case bytes.HasPrefix(line, []byte("---")), isVersion && hasVersion:
			next.line, inItems, hasVersion = number, false, false
		case len(content) == 0 || content[0] == '#':
		case len(content) == len(line) && line[0] != '-':
			inItems, itemStart = string(bytes.TrimSpace(line)) == items, nil
		case inItems && itemStart == nil && bytes.HasPrefix(content, []byte("- ")):
			itemStart = bytes.Clone(line[:len(line)-len(content)+2])
		case inItems && itemStart != nil && len(current.text) > pieceSize && bytes.HasPrefix(line, itemStart):
			current.partial, next.line, next.text = true, number-1, append(make([]byte, 0, pieceSize*9/8), items+"\n"...)
		}
		if hasVersion = hasVersion || isVersion; next.line > 0 {
			if err := emit(current); err != nil {
				return err
			}
			current = next
		}
		if current.text = append(append(current.text, line...), '\n'); len(current.text) > maxPiece {
			return fmt.Errorf("%s:%d: this document is over %d MiB, and not a list as `kubectl get -o yaml` writes it; dump with -o yaml or -o json", file, current.line, maxPiece>>20)
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%s: %w", file, err)
	}
	return emit(current)
}

// splitJSON cuts between values, and between the items of a list.
func splitJSON(file string, in io.Reader, emit func(piece) error) error {
	s := jsonSplitter{jsontext.NewDecoder(in), file, emit}
	for {
		var err error
		switch s.PeekKind() {
		case '{':
			err = s.object()
		case '[':
			err = s.items([]byte("{"))
		default:
			if _, err = s.ReadToken(); errors.Is(err, io.EOF) {
				return nil
			} else if err == nil {
				return fmt.Errorf("%s: byte %d: %w", file, s.InputOffset(), errNoObject)
			}
		}
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return fmt.Errorf("%s: %w", file, errCutOff)
		} else if _, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return fmt.Errorf("%s: not valid JSON: %w", file, err)
		} else if err != nil {
			return err
		}
	}
}

type jsonSplitter struct {
	*jsontext.Decoder
	file string
	emit func(piece) error
}

// object emits the next object. If that is a list, its items come first, and then the rest of it.
func (s jsonSplitter) object() error {
	_, err := s.ReadToken()
	members := []byte("{")
	for err == nil && s.PeekKind() != '}' {
		var name, value jsontext.Value
		if name, err = s.ReadValue(); err != nil {
			return err
		}
		if name = name.Clone(); string(name) == `"items"` && s.PeekKind() == '[' {
			value, err = jsontext.Value("[]"), s.items(members)
		} else {
			value, err = s.ReadValue()
		}
		members = fmt.Appendf(members, "%s:%s,", name, value)
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	if err != nil {
		return err
	}
	return s.emit(piece{file: s.file, text: append(bytes.TrimSuffix(members, []byte(",")), '}')})
}

// items emits the next array as lists that start with the given members.
func (s jsonSplitter) items(members []byte) error {
	if _, err := s.ReadToken(); err != nil {
		return err
	}
	for s.PeekKind() != ']' {
		text := fmt.Appendf(make([]byte, 0, pieceSize*9/8), `%s"items":[`, members)
		for end := len(text) + pieceSize; len(text) < end && s.PeekKind() != ']'; {
			item, err := s.ReadValue()
			if err != nil {
				return err
			}
			text = append(append(text, item...), ',')
		}
		if err := s.emit(piece{file: s.file, text: append(text[:len(text)-1], "]}"...), partial: true}); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return err
}
