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
	// pieceSize is about how much text a piece holds.
	pieceSize = 1 << 20
	// maxObject bounds the text of one object. Parsing takes many times that in memory.
	maxObject = 32 << 20
)

var errCutOff = errors.New("the dump is cut off; make it again")

// piece is some of a file's values, which can be decoded without the rest.
//
// The items of a list are always taken out of it, however few they are. They come
// first, and then what is left of the list. So a list reads the same at any size.
type piece struct {
	file *file
	// depth is the number of lists around the values, and list is what precedes the items of the innermost.
	depth int
	list  typeMeta

	// A piece has either JSON values or YAML.
	values []jsontext.Value
	yaml   excerpt
	// anchors are the earlier parts of the document that the YAML may refer to.
	anchors []excerpt

	// last marks an empty piece at the end of the file. unreadable is why that came early.
	last       bool
	unreadable error
}

var (
	startsAsJSON   = regexp.MustCompile(`^\s*(\[\s*)?\{\s*"`)
	mentionsObject = regexp.MustCompile(`\bitems"?\s*:|\bkind"?\s*:\s*"?(Node|Pod|Namespace|PriorityClass|List)(List)?\b`)
)

// split cuts a file of YAML or JSON into pieces.
func split(f *file, in io.Reader, emit func(piece) error) error {
	const startSize = 16 << 10
	text := transform.NewReader(in, unicode.BOMOverride(unicode.UTF8.NewDecoder()))
	r := bufio.NewReaderSize(withoutMessages(f, text), startSize)
	start, err := r.Peek(startSize)
	f.startsLikeDump = mentionsObject.Match(start)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		return err
	case bytes.IndexByte(start, 0) >= 0:
		return fmt.Errorf("%s: this is not text; give YAML or JSON, unpacked if it is compressed", f)
	case startsAsJSON.Match(start):
		return splitJSON(f, r, emit)
	}
	return splitYAML(f, r, emit)
}
