package verdict

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/tty"
)

type junitSuites struct {
	XMLName xml.Name   `xml:"testsuites"`
	Suite   junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
	Summary  string      `xml:"system-out"`
	Warnings string      `xml:"system-err,omitempty"`

	// excused is set if the gate passes only because the change is accepted.
	excused bool
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
	Figures string        `xml:"system-out,omitempty"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// add records a case. What gives exit 1 is a failure, and what gives exit 3 an error, unless it is accepted.
func (s *junitSuite) add(c junitCase, code exit.Code, judged bool, message junitMessage) {
	s.Tests++
	switch {
	case code != exit.OK && s.excused:
		c.Skipped = &junitMessage{Message: "accepted: " + message.Message}
		s.Skipped++
	case code == exit.Failed:
		c.Failure = &message
		s.Failures++
	case code == exit.Inconclusive:
		c.Error = &message
		s.Errors++
	case !judged:
		c.Skipped = &junitMessage{Message: "not judged: " + message.Message}
		s.Skipped++
	}
	s.Cases = append(s.Cases, c)
}

func writeJUnit(w io.Writer, v *Verdict) error {
	suite := junitSuite{Name: "schedbench gate", Summary: tty.Line(v.Summary()), excused: v.excused(), Warnings: printableLines(slices.Concat(v.grownLines(), v.Warnings))}
	if len(v.Failures) > 0 || v.judgedNothing() {
		suite.add(junitCase{Class: "gate", Name: "measurement"}, v.ownCode(), true, junitMessage{v.Tally(), printableLines(v.Failures)})
	}
	if len(v.Disagreements) > 0 {
		suite.add(junitCase{Class: "gate", Name: "answers"}, exit.Failed, true, junitMessage{"the answers differ", printableLines(v.Disagreements)})
	}
	if v.Identical {
		suite.add(junitCase{Class: "gate", Name: "build", Figures: v.Tally()}, exit.OK, true, junitMessage{})
	}
	if len(v.Unmeasured) > 0 {
		suite.add(junitCase{Class: "gate", Name: "coverage"}, exit.Inconclusive, true, junitMessage{"could not be judged", printableLines(v.Unmeasured)})
	}
	for _, r := range v.Rows {
		var figures []string
		for i, figure := range r.Figures() {
			figures = append(figures, strings.ToLower(FigureHeadings[i])+" "+figure.Text)
		}
		c := junitCase{Class: tty.Line(r.Function), Name: tty.Line(r.Title()), Figures: strings.Join(figures, ", ")}
		suite.add(c, r.Code(), r.Judged, junitMessage{string(r.Status) + ": " + c.Figures, tty.Line(r.Note)})
	}
	data, err := xml.MarshalIndent(junitSuites{Suite: suite}, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, data)
	}
	return err
}

func printableLines(lines []string) string {
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(tty.Line(line) + "\n")
	}
	return b.String()
}
