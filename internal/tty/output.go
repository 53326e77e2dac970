package tty

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unicode"
	"unicode/utf8"
)

// output is what [Text] returns.
type output struct {
	w io.Writer

	mu sync.Mutex
	// partial is the start of a character whose rest has not been written yet.
	partial string
}

// Text returns a writer to w on which text stays text. It spells out every character that a terminal
// would act on, other than a line break or a tab, since much that is printed comes from a
// user's files or a guest. It also drops what a closed pipe refuses, so that the work goes on.
func Text(w io.Writer) io.Writer {
	if _, already := w.(*output); already {
		return w
	}
	return &output{w: w}
}

// Unescaped returns the writer for output with styles of its own, whose text has passed [Line].
// That is the terminal behind w if w is [Styled], and else w itself.
func Unescaped(w io.Writer) io.Writer {
	if o, escapes := w.(*output); escapes && Styled(w) {
		return o.w
	}
	return w
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	text := o.partial + string(p)
	whole := len(text)
	for i := max(len(text)-utf8.UTFMax+1, 0); i < whole; i++ {
		if !utf8.FullRuneInString(text[i:]) {
			whole = i
		}
	}
	o.partial = text[whole:]
	_, err := io.WriteString(o.w, spellOut(text[:whole], actsOnTerminal))
	if err != nil && !errors.Is(err, syscall.EPIPE) {
		return 0, err
	}
	return len(p), nil
}

func actsOnTerminal(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// Line makes users' text safe to show within one line, on a terminal or anywhere else. Line breaks
// and other white space become spaces, and whatever else is not printable is spelled out as Go would.
func Line(text string) string {
	text = spellOut(text, func(r rune) bool { return !unicode.IsPrint(r) && !unicode.IsSpace(r) })
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text)
}

func spellOut(text string, unsafe func(rune) bool) string {
	var b strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, text[0])
		case r == unicode.MaxASCII:
			b.WriteString(`\u007f`) // JSON may hold this one bare, and has no other way to write it.
		case unsafe(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		text = text[size:]
	}
	return b.String()
}
