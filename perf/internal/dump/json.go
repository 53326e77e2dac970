package dump

import (
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
)

// jsonSplitter cuts between values, and takes the items out of lists.
type jsonSplitter struct {
	*jsontext.Decoder
	in   *objectLimit
	emit func(piece) error
	// batch has the values that have not been emitted, which are size bytes long.
	batch piece
	size  int
}

func splitJSON(f *file, in io.Reader, emit func(piece) error) error {
	limited := &objectLimit{in: in}
	s := &jsonSplitter{Decoder: jsontext.NewDecoder(limited, jsontext.AllowInvalidUTF8(true)), in: limited, emit: emit, batch: piece{file: f}}
	var err error
	for err == nil {
		if s.PeekKind() == '[' {
			err = s.array(0, typeMeta{})
		} else {
			err = s.value()
		}
	}
	syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.EOF):
		return s.flush()
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("%s: %w", f, errCutOff)
	case errors.Is(err, errObjectTooLarge):
		return fmt.Errorf("%s: the object from byte %d on is larger than the limit of %d MiB; no API server holds one of that size, so take it out", f, limited.start, maxObject>>20)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("%s: not valid JSON: the key %s is given twice; remove one", f, syntax.JSONPointer)
	case isSyntax:
		// The library's own message may quote the text.
		return fmt.Errorf("%s: not valid JSON at byte %d; mend it there, or dump again", f, syntax.ByteOffset)
	}
	return err
}

// value adds the next value to the batch.
func (s *jsonSplitter) value() (err error) {
	s.in.start = s.InputOffset()
	var text jsontext.Value
	if s.PeekKind() == '{' {
		text, err = s.object()
	} else {
		text, err = s.ReadValue()
		text = text.Clone()
	}
	if err != nil {
		return err
	}
	s.batch.values = append(s.batch.values, text)
	s.size += len(text)
	if s.size > pieceSize {
		return s.flush()
	}
	return nil
}

// object returns the next object. If that is a list, its items are emitted first, and it is returned empty.
func (s *jsonSplitter) object() (jsontext.Value, error) {
	if _, err := s.ReadToken(); err != nil {
		return nil, err
	}
	members := []byte("{")
	for separator := ""; s.PeekKind() != '}'; separator = "," {
		name, err := s.ReadValue()
		if err != nil {
			return nil, err
		}
		isItems := string(name) == `"items"`
		members = fmt.Appendf(members, "%s%s:", separator, name)
		var value jsontext.Value
		if isItems && s.PeekKind() == '[' {
			value = jsontext.Value("[]")
			err = s.array(s.batch.depth+1, typeOf(fmt.Appendf(nil, "%s[]}", members)))
		} else {
			value, err = s.ReadValue()
		}
		if err != nil {
			return nil, err
		}
		members = append(members, value...)
	}
	_, err := s.ReadToken()
	return append(members, '}'), err
}

// array emits the values of the next array, as the items of a list at that depth.
func (s *jsonSplitter) array(depth int, list typeMeta) error {
	if err := s.flush(); err != nil {
		return err
	}
	outer := s.batch
	s.batch.depth = depth
	s.batch.list = list
	_, err := s.ReadToken()
	for err == nil && s.PeekKind() != ']' {
		err = s.value()
	}
	if err == nil {
		_, err = s.ReadToken()
	}
	if err == nil {
		err = s.flush()
	}
	s.batch = outer
	return err
}

func (s *jsonSplitter) flush() error {
	full := s.batch
	s.batch.values = nil
	s.size = 0
	if len(full.values) == 0 {
		return nil
	}
	return s.emit(full)
}

var errObjectTooLarge = errors.New("the object is too large")

// objectLimit ends the text once the current object has passed [maxObject].
type objectLimit struct {
	in io.Reader
	// start is the offset of that object, and read counts the bytes so far.
	start, read int64
}

func (l *objectLimit) Read(p []byte) (int, error) {
	if l.read-l.start > maxObject {
		return 0, errObjectTooLarge
	}
	n, err := l.in.Read(p[:min(len(p), pieceSize)])
	l.read += int64(n)
	return n, err
}
