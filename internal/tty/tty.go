// Package tty is the way to a terminal. All that the commands print passes [Text],
// and [Styled] and [Width] say what may be added to it.
package tty

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Styled reports whether w is a terminal on which neither NO_COLOR nor TERM=dumb turns styles off.
func Styled(w io.Writer) bool {
	f := fileOf(w)
	return f != nil && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Width returns the number of columns of w, or 0 if it is not [Styled] or does not know.
func Width(w io.Writer) int {
	if !Styled(w) {
		return 0
	}
	width, _, _ := term.GetSize(int(fileOf(w).Fd()))
	return max(width, 0)
}

// fileOf returns nil unless w writes to a file.
func fileOf(w io.Writer) *os.File {
	if o, escapes := w.(*output); escapes {
		w = o.w
	}
	f, _ := w.(*os.File)
	return f
}
