// Package benchtext finds Go benchmark results in text as people save it: with
// logs between and inside the lines, with a prefix on every line, in colour, or
// as the events of go test -json.
//
// It decides which text is a result and whose; benchfmt parses the values.
// Package results calls [Scan] for every benchmark file, and then [OwnNumbers].
package benchtext

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// Config is what the configuration lines say about a result. Any field may be empty.
type Config struct {
	OS, Arch, Package, CPU string
	// Method is the value of the line [MethodKey].
	Method string
}

// MethodKey names the configuration line with the version of schedbench's measuring method.
const MethodKey = "schedbench-method"

// Line is one run of one benchmark.
type Line struct {
	// Number counts the file's lines from 1.
	Number int
	Config Config
	// Name has no "Benchmark", and keeps the "-2" of GOMAXPROCS.
	Name       string
	Iterations int
	// Values are finite and in their units as written. They are empty if the
	// benchmark ran and its result could not be read.
	Values []benchfmt.Value
	// Damaged is set if the line lost any value. Impossible lists the units whose
	// value was no measurement, such as NaN.
	Damaged    bool
	Impossible []string
}

// Findings is what a text says besides its results.
type Findings struct {
	Units benchfmt.UnitMetadataMap
	// Warnings name the lines that were mended, ignored or could not be read.
	Warnings []string
	// Failures name the lines that tell of a failed run.
	Failures []string
	Endings  Endings
}

// Endings tells how the runs in a text end. go test ends each with PASS, FAIL or
// ok, but a text that was filtered, or written by another program, has none.
type Endings struct {
	// Header is set if the text has a "goos:" line, and Any if some run has an ending.
	Header, Any bool
	// Missing is the last line of the first run that has no ending, or 0. In a
	// text with a header, only a header starts a run.
	Missing int
}

// Scan calls emit with each result in text, which has LF line ends. The Line's
// Values are valid only during the call. Messages call the text file.
func Scan(file, text string, emit func(Line)) Findings {
	s := &scanner{
		emit:     emit,
		parser:   newParser(),
		streams:  map[string]*stream{},
		dropped:  messages{file: file, limit: 100, more: "lines were not read in full"},
		mended:   messages{file: file, limit: 5, more: "lines were mended"},
		failures: messages{file: file, limit: 20, more: "lines tell of a failure"},
	}
	plain := s.stream("")
	for line := range strings.Lines(text) {
		s.line++
		line, whole := strings.CutSuffix(line, "\n")
		s.cutShort = !whole
		line = withoutColour(line)
		if !s.event(line) {
			plain.read(plain.prefix.cut(line))
		}
	}
	for _, st := range s.order {
		st.close()
	}
	return Findings{
		Units:    s.parser.reader.Units(),
		Warnings: append(s.dropped.all(), s.mended.all()...),
		Failures: s.failures.all(),
		Endings:  s.endings,
	}
}

type scanner struct {
	emit   func(Line)
	parser *parser
	line   int
	// cutShort is set on a last line that lacks its line end.
	cutShort bool
	// go test -json interleaves packages, so each is a stream of its own.
	streams map[string]*stream
	order   []*stream

	dropped, mended, failures messages
	endings                   Endings
}

func (s *scanner) stream(pkg string) *stream {
	st := s.streams[pkg]
	if st == nil {
		st = &stream{scanner: s, config: Config{Package: pkg}, inHeader: true}
		s.streams[pkg] = st
		s.order = append(s.order, st)
	}
	return st
}

var eventStart = regexp.MustCompile(`^\s*\{|\{\s*"(Time|Action|ImportPath)":`)

// event reads line if it holds an event of go test -json, with or without a
// prefix, and reports whether it does.
func (s *scanner) event(line string) bool {
	if !strings.Contains(line, `"Action"`) {
		return false
	}
	if start := eventStart.FindStringIndex(line); start != nil {
		line = line[start[0]:]
	} else {
		return false
	}
	var e struct{ Action, Package, ImportPath, Test, Output string }
	if err := json.Unmarshal([]byte(line), &e); err != nil {
		s.dropped.add(s.line, "cannot read this event of go test -json: %s", excerpt(line))
		return true
	}
	s.cutShort = false
	st := s.stream(e.Package)
	switch e.Action {
	case "output":
		st.write(e.Output)
	case "pass":
		if e.Test == "" {
			st.end()
		}
	case "fail", "build-fail":
		if !st.failed && e.Package+e.ImportPath != "" {
			st.fail(s.line, strings.TrimSpace("FAIL "+e.Package+e.ImportPath+" "+e.Test))
		}
	}
	return true
}

var colour = regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")

func withoutColour(line string) string {
	if !strings.Contains(line, "\x1b") {
		return line
	}
	return colour.ReplaceAllString(line, "")
}

// messages is a list of which only the start is kept, with a count of the rest.
type messages struct {
	file, more   string
	limit, count int
	kept         []string
}

func (m *messages) add(line int, format string, args ...any) {
	m.count++
	if m.count <= m.limit {
		m.kept = append(m.kept, fmt.Sprintf("%s:%d: ", m.file, line)+fmt.Sprintf(format, args...))
	}
}

func (m *messages) all() []string {
	if m.count <= m.limit {
		return m.kept
	}
	return append(m.kept, fmt.Sprintf("%s: %d more %s", m.file, m.count-m.limit, m.more))
}

// excerpt quotes the start of text for a message.
func excerpt(text string) string {
	const most = 100
	cut := ""
	if len(text) > 4*most {
		text = strings.ToValidUTF8(text[:4*most], "")
		cut = "..."
	}
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > most {
		runes = runes[:most]
		cut = "..."
	}
	return fmt.Sprintf("%q", string(runes)+cut)
}
