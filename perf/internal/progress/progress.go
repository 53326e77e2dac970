// Package progress tells the user which sample is being taken, and the time left. The runner calls it.
package progress

import (
	"fmt"
	"io"

	"github.com/schedbench/schedbench/internal/tty"
)

// Printer writes a line for each step, or on a terminal keeps one line up to date.
type Printer struct {
	w io.Writer
	// width is 0 unless w is a terminal.
	width int
	// open is set while the terminal's last line is one to overwrite.
	open bool
}

// New returns a printer to w, which may be nil.
func New(w io.Writer) *Printer {
	if w == nil {
		w = io.Discard
	}
	return &Printer{w: tty.Text(w), width: tty.Width(w)}
}

// Status says what is being done now.
func (p *Printer) Status(format string, args ...any) {
	if p.width == 0 {
		p.Note(format, args...)
		return
	}
	p.Clear()
	fmt.Fprintf(p.w, "%.*s", p.width-1, tty.Line(fmt.Sprintf(format, args...)))
	p.open = true
}

// Note writes a line that stays.
func (p *Printer) Note(format string, args ...any) {
	p.Clear()
	fmt.Fprintln(p.w, fmt.Sprintf(format, args...))
}

// Clear removes the status line from a terminal.
func (p *Printer) Clear() {
	if p.open {
		fmt.Fprint(tty.Unescaped(p.w), "\r\x1b[K")
		p.open = false
	}
}
