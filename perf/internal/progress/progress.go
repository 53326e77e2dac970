// Package progress tells the user which sample is being taken, and the time left.
package progress

import (
	"fmt"
	"io"
	"time"

	"github.com/schedbench/schedbench/internal/tty"

	"github.com/schedbench/schedbench/perf/results"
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
	return &Printer{w: w, width: tty.Width(w)}
}

// Status says what is being done now.
func (p *Printer) Status(format string, args ...any) {
	if p.width == 0 {
		p.Note(format, args...)
		return
	}
	p.Clear()
	fmt.Fprintf(p.w, "%.*s", p.width-1, fmt.Sprintf(format, args...))
	p.open = true
}

// Note writes a line that stays.
func (p *Printer) Note(format string, args ...any) {
	p.Clear()
	fmt.Fprintf(p.w, format+"\n", args...)
}

// Clear removes the status line from a terminal.
func (p *Printer) Clear() {
	if p.open {
		fmt.Fprint(p.w, "\r\x1b[K")
		p.open = false
	}
}

// Pace corrects estimates by how long the finished steps of each tier really took.
type Pace struct {
	estimated, took map[results.Tier]time.Duration
}

// Add counts a finished step.
func (p *Pace) Add(tier results.Tier, estimated, took time.Duration) {
	if p.took == nil {
		p.estimated, p.took = map[results.Tier]time.Duration{}, map[results.Tier]time.Duration{}
	}
	p.estimated[tier] += estimated
	p.took[tier] += took
}

// Correct returns how long a step with that estimate is likely to take.
func (p *Pace) Correct(tier results.Tier, estimate time.Duration) time.Duration {
	if p.estimated[tier] == 0 {
		return estimate
	}
	return time.Duration(float64(estimate) * float64(p.took[tier]) / float64(p.estimated[tier]))
}

// Roughly writes a duration with no more precision than an estimate has.
func Roughly(d time.Duration) string {
	if d < 90*time.Second {
		return fmt.Sprintf("%d s", max(d.Round(5*time.Second)/time.Second, 5))
	}
	return fmt.Sprintf("%d min", d.Round(time.Minute)/time.Minute)
}
