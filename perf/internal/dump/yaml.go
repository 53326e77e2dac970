package dump

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
)

// maxAnchors bounds the text with anchors that is kept for the later items of a document.
const maxAnchors = 1 << 20

var (
	itemsKey  = regexp.MustCompile(`^items:\s*(#.*)?$`)
	hasAnchor = regexp.MustCompile(`[\s\[{,]&\w`)
)

// yamlSplitter cuts between documents, and takes the items out of lists in block style.
// No YAML library reads less than a whole document at a time. This goes by
// indentation alone, and leaves everything else to the library.
type yamlSplitter struct {
	in   *bufio.Scanner
	emit func(piece) error
	// line is the next line, and nil at the end. content is that without its indent.
	line, content  []byte
	number, indent int
	// batch has the items that have not been emitted.
	batch piece
	// anchors are the document's parts so far that may define one. They are anchorsSize bytes long.
	anchors     []excerpt
	anchorsSize int
}

func splitYAML(f *file, in io.Reader, emit func(piece) error) error {
	s := &yamlSplitter{in: bufio.NewScanner(in), batch: piece{file: f}}
	s.in.Buffer(nil, maxObject)
	s.emit = func(p piece) error {
		// A piece that reading has cut short would give an error of its own, in place of the cause.
		if err := s.in.Err(); err != nil {
			return err
		}
		return emit(p)
	}
	var err error
	for s.advance(); s.line != nil && err == nil; {
		err = s.document()
	}
	switch {
	case errors.Is(s.in.Err(), bufio.ErrTooLong):
		return s.tooLarge(s.number)
	case s.in.Err() != nil:
		return s.in.Err()
	}
	return err
}

func (s *yamlSplitter) advance() {
	s.line = nil
	s.number++
	if s.in.Scan() {
		s.line = s.in.Bytes()
	}
	s.content = bytes.TrimLeft(s.line, " ")
	s.indent = len(s.line) - len(s.content)
}

func (s *yamlSplitter) atBlank() bool {
	text := bytes.TrimSpace(s.content)
	return s.line != nil && (len(text) == 0 || text[0] == '#')
}

func (s *yamlSplitter) skipBlanks() {
	for s.atBlank() {
		s.advance()
	}
}

func (s *yamlSplitter) at(prefix string) bool { return bytes.HasPrefix(s.line, []byte(prefix)) }

func (s *yamlSplitter) atItem() bool {
	return bytes.HasPrefix(s.content, []byte("- ")) || string(s.content) == "-"
}

func (s *yamlSplitter) document() error {
	s.anchors = nil
	s.anchorsSize = 0
	if s.at("---") {
		s.line = s.line[len("---"):]
		s.content = s.line
	}
	s.skipBlanks()
	switch {
	case s.line == nil || s.at("---"):
		return nil
	case s.atItem():
		return s.sequence(0, typeMeta{})
	}
	text, err := s.block(wholeDocument, s.indent)
	if err != nil {
		return err
	}
	return s.emit(piece{file: s.batch.file, yaml: text, anchors: s.anchors})
}

// wholeDocument stands for the indentation of the dash that a document does not have.
const wholeDocument = -1

// block returns the lines of a document, or of an item whose dash has the given indentation.
// If it is a list, its items are emitted first, and it is returned empty.
func (s *yamlSplitter) block(dashIndent, keyIndent int) (text excerpt, err error) {
	start := s.number
	hasVersion := false
	for s.line != nil && (s.number == start || s.atBlank() || s.indent > dashIndent) {
		// Two outputs that were appended to one file have no separator.
		if s.number > start && (s.at("---") || hasVersion && s.at("apiVersion:")) {
			break
		}
		if s.number > start && string(s.line) == "{" {
			return text, fmt.Errorf("%s:%d: this text stands before the JSON that starts at line %d; delete it, or put the JSON in a file of its own", s.batch.file, start, s.number)
		}
		hasVersion = hasVersion || s.at("apiVersion:")
		key := s.line[min(keyIndent, len(s.line)):]
		isItems := (s.number == start || s.indent == keyIndent) && itemsKey.Match(key)
		if isItems {
			if err := s.items(&text, keyIndent); err != nil {
				return text, err
			}
			continue
		}
		text.add(s.number, s.line)
		if len(text.text) > maxObject {
			return text, s.tooLarge(start)
		}
		s.advance()
	}
	return text, nil
}

// items reads the key items of a block. If its value is a sequence in block style, that is emitted.
func (s *yamlSplitter) items(block *excerpt, keyIndent int) error {
	number := s.number
	key := string(s.line[:keyIndent]) + "items:"
	s.advance()
	s.skipBlanks()
	if !s.atItem() || s.indent < keyIndent {
		block.add(number, []byte(key))
		return nil
	}
	block.add(number, []byte(key+" []"))
	list := block.typeMeta()
	s.noteAnchors(*block)
	return s.sequence(s.batch.depth+1, list)
}

// sequence emits the items that start at the next line, as those of a list at that depth.
func (s *yamlSplitter) sequence(depth int, list typeMeta) error {
	if err := s.flush(); err != nil {
		return err
	}
	outer := s.batch
	s.batch.depth = depth
	s.batch.list = list
	for dashIndent := s.indent; s.indent == dashIndent && s.atItem(); {
		keyIndent := len(s.line) - len(bytes.TrimLeft(s.content[1:], " "))
		item, err := s.block(dashIndent, keyIndent)
		if err != nil {
			return err
		}
		if len(s.batch.yaml.text) > pieceSize {
			if err := s.flush(); err != nil {
				return err
			}
		}
		if len(s.batch.yaml.text) == 0 {
			s.batch.anchors = s.anchors
		}
		s.batch.yaml.join(item)
		s.noteAnchors(item)
	}
	// kubectl writes a list's apiVersion before its items, and its kind after them.
	documentEnds := s.line == nil || s.at("---") || s.at("apiVersion:")
	if depth == 1 && documentEnds && list.APIVersion != "" && list.Kind == "" {
		return fmt.Errorf("%s: %w", s.batch.file, errCutOff)
	}
	err := s.flush()
	s.batch = outer
	return err
}

func (s *yamlSplitter) flush() error {
	full := s.batch
	s.batch.yaml = excerpt{}
	if len(full.yaml.text) == 0 {
		return nil
	}
	return s.emit(full)
}

func (s *yamlSplitter) noteAnchors(part excerpt) {
	if s.anchorsSize < maxAnchors && bytes.IndexByte(part.text, '&') >= 0 && hasAnchor.Match(part.text) {
		s.anchors = append(s.anchors, part)
		s.anchorsSize += len(part.text)
	}
}

func (s *yamlSplitter) tooLarge(line int) error {
	return fmt.Errorf("%s:%d: this is larger than the limit of %d MiB for one object, and not a list as `kubectl get -o yaml` writes it; dump with -o yaml or -o json",
		s.batch.file, line, maxObject>>20)
}
