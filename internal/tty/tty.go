// Package tty tells whether output goes to a terminal that takes colours and
// cursor movements. The progress line, the report's table and the gate's table call it.
package tty

import (
	"io"
	"os"

	"golang.org/x/term"
)

// Styled reports whether w is a terminal on which neither NO_COLOR nor TERM=dumb turns styles off.
func Styled(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// Width returns the number of columns of w, or 0 if it is not [Styled] or does not know.
func Width(w io.Writer) int {
	if !Styled(w) {
		return 0
	}
	width, _, _ := term.GetSize(int(w.(*os.File).Fd()))
	return max(width, 0)
}
