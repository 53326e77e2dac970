package benchtext

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"
)

// result reads a line that may hold a result or a part of one.
//
// go test prints a benchmark's name and a tab, runs it, and then prints the
// count and the values. Whatever the benchmark logs lands between the two.
func (s *stream) result(line string) {
	if text, ok := strings.CutPrefix(line, "Benchmark"); ok && s.named(text) {
		return
	}
	if s.embedded(line) {
		return
	}
	m, ok := s.trailing(line)
	switch {
	case ok && s.pending != nil:
		s.mended.add(s.pending.Number, "joined %s with its result on line %d", excerpt("Benchmark"+s.pending.Name), s.line)
		s.finish(m)
	case mentionsTestingUnit(line):
		s.dropped.add(s.line, "cannot read %s as a benchmark's result", excerpt(line))
	}
}

// named reads what follows "Benchmark" at the start of a line, and reports
// whether the line was a benchmark's and not a log.
func (s *stream) named(text string) bool {
	name, rest := cutName(text)
	if m, ok := s.parser.measurement(rest); ok && (m.rest == "" || isName(name)) {
		if name == "" && !mentionsTestingUnit(rest) {
			return false
		}
		s.begin(name)
		s.finish(m)
		return true
	}
	count, _ := cutField(rest)
	_, procs := CutProcs(name)
	tabbed := strings.HasPrefix(strings.TrimLeft(rest, " "), "\t")
	// With -v a name also stands alone on a line, without the "-2".
	if !isName(name) || !tabbed && (rest == "" || procs == 0 && !isCount(count) && !mentionsTestingUnit(rest)) {
		return false
	}
	s.begin(name)
	if m, ok := s.trailing(strings.TrimLeft(rest, " \t")); ok {
		s.mended.add(s.line, "removed a log from the line of %s", excerpt("Benchmark"+name))
		s.finish(m)
	}
	return true
}

// embedded reads a whole result that follows a log without a line end, and
// reports whether line has one.
func (s *stream) embedded(line string) bool {
	for end := len(line); ; {
		start := strings.LastIndex(line[:end], "Benchmark")
		if start <= 0 {
			return false
		}
		if line[start-1] == '/' {
			// A sub-benchmark may have the word in its name too.
			end = start
			continue
		}
		name, rest := cutName(line[start+len("Benchmark"):])
		m, ok := s.parser.measurement(rest)
		if !ok || !isName(name) || !isPrinted(rest) {
			return false
		}
		if !s.endings.Header && strings.ContainsRune(prefixEnds, rune(line[start-1])) {
			s.prefix.learn(line[:start])
		}
		s.begin(name)
		s.mended.add(s.line, "removed the text before %s", excerpt("Benchmark"+name))
		s.finish(m)
		return true
	}
}

// trailing finds a count and values at the end of text.
func (s *stream) trailing(text string) (measurement, bool) {
	if m, ok := s.parser.measurement(text); ok && isPrinted(text) && (m.rest == "" || mentionsTestingUnit(text)) {
		return m, true
	}
	// After a log, only go test's tab shows where the count ends. The values
	// hold no digit that is followed by a tab.
	for end := len(text); ; {
		tab := strings.LastIndexByte(text[:end], '\t')
		if tab < 0 {
			return measurement{}, false
		}
		end = len(strings.TrimRight(text[:tab], digits))
		if end < tab {
			m, ok := s.parser.measurement(text[end:])
			return m, ok && m.rest == "" && strings.Contains(m.values[0].Unit, "/")
		}
	}
}

// isPrinted tells a count and values from a log such as "200 15 ms": go test
// puts a tab after the count, and where tabs were lost its units remain.
func isPrinted(text string) bool {
	afterCount := strings.TrimLeft(strings.TrimLeft(text, " \t"), digits)
	return strings.HasPrefix(afterCount, "\t") || mentionsTestingUnit(text)
}

func cutName(text string) (name, rest string) {
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], text[end:]
}

// isName applies go test's rule, by which "Benchmarking" is no benchmark.
func isName(name string) bool {
	first, _ := utf8.DecodeRuneInString(name)
	return name != "" && !unicode.IsLower(first) && first != ':'
}

func (s *stream) begin(name string) {
	s.abandon()
	s.pending = &Line{Number: s.line, Config: s.config, Name: name}
	s.inHeader = false
	s.running = s.running || !s.endings.Header
}

// abandon gives up on the result of the pending benchmark.
func (s *stream) abandon() {
	if s.pending != nil {
		s.dropped.add(s.pending.Number, "%s has no readable result; after the name come a count, then values with their units",
			excerpt("Benchmark"+s.pending.Name))
		s.pending.Damaged = true
		s.emit(*s.pending)
		s.pending = nil
	}
}

// finish gives the pending benchmark its result.
func (s *stream) finish(m measurement) {
	line := *s.pending
	s.pending = nil
	s.inHeader = false
	if m.rest != "" {
		line.Damaged = true
		s.dropped.add(s.line, "cannot read the end of the line: %s", excerpt(m.rest))
	}
	if last := len(m.values) - 1; s.cutShort && isCutUnit(m.values[last].Unit) {
		s.dropped.add(s.line, "the file ends inside a unit, so its value is left out")
		m.values = m.values[:last]
		line.Damaged = true
	}
	line.Iterations = m.iterations
	line.Values = slices.DeleteFunc(m.values, func(v benchfmt.Value) bool {
		impossible := math.IsNaN(v.Value) || math.IsInf(v.Value, 0) || v.Value < 0 && slices.Contains(testingUnits, v.Unit)
		if impossible {
			line.Damaged = true
			line.Impossible = append(line.Impossible, v.Unit)
			s.dropped.add(s.line, "%v in %s is no measurement, and is left out", v.Value, excerpt(v.Unit))
		}
		return impossible
	})
	s.emit(line)
}
