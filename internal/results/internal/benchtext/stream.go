package benchtext

import (
	"regexp"
	"strings"
)

// stream is the output of one test binary after another. This file follows its
// configuration and its endings, and result.go its results.
type stream struct {
	*scanner
	config Config
	// inHeader is set where configuration lines are expected. Elsewhere a line
	// such as "cpu: 45%" is a log.
	inHeader bool
	// header holds the keys given since the last "goos:". go test gives each once.
	header map[string]bool
	prefix prefix
	// running is set from the start of a run to its ending, and lastLine is the run's latest line.
	running  bool
	lastLine int
	// pending is a benchmark whose name is printed and whose result is not.
	pending *Line
	// crash is a line that is a failure unless the run goes on to pass.
	crash     string
	crashLine int
	failed    bool
	// partial is an unfinished line of go test -json's output.
	partial strings.Builder
}

// write takes output in pieces of any size.
func (s *stream) write(output string) {
	for piece := range strings.Lines(output) {
		s.partial.WriteString(piece)
		if strings.HasSuffix(piece, "\n") {
			s.flush()
		}
	}
}

func (s *stream) flush() {
	line := strings.TrimRight(s.partial.String(), "\r\n")
	s.partial.Reset()
	s.read(withoutColour(line))
}

func (s *stream) close() {
	if s.partial.Len() > 0 {
		s.cutShort = true
		s.flush()
	}
	s.interrupt()
}

// interrupt deals with a run that stops without an ending.
func (s *stream) interrupt() {
	s.abandon()
	s.confirmCrash()
	if s.running && !s.failed && s.endings.Missing == 0 {
		s.endings.Missing = s.lastLine
	}
	s.running = false
}

// end notes a run's ending.
func (s *stream) end() {
	s.running = false
	s.endings.Any = true
}

func (s *stream) read(line string) {
	line = strings.TrimLeft(line, " \t")
	first, rest := cutField(line)
	switch {
	case first == "":
		s.inHeader = s.pending == nil
		s.header = nil
	case s.ending(first, strings.TrimSpace(line)):
	case first == "goos:", first == "goarch:", first == "pkg:", first == "cpu:":
		s.configure(first, strings.TrimSpace(rest))
	case first == MethodKey+":":
		s.config.Method = strings.TrimSpace(rest)
	case first == "Unit":
		s.unit(rest)
	default:
		s.result(line)
	}
	s.lastLine = s.line
}

var (
	// The endings of go test: "FAIL", "FAIL pkg 1.2s", "FAIL pkg [build failed]".
	failLine = regexp.MustCompile(`^FAIL(\s+\S+\s+([0-9.]+s|\[.*\])|\t\S+)?$`)
	passLine = regexp.MustCompile(`^(PASS|ok\s+\S+\s+([0-9.]+s|\(cached\)).*)$`)
	// A failure that is plain to see even behind text that is not known to be a prefix.
	failAnywhere = regexp.MustCompile(`--- FAIL: \S.*|\bFAIL\s+\S+\s+([0-9.]+s|\[\w+ failed\])$`)
	// What the runtime and the go command print when a test binary dies.
	crashLine = regexp.MustCompile(`^(panic: |fatal error: |signal: [a-z]|exit status [1-9][0-9]*$|SIG[A-Z]+: |\*\*\* Test killed)`)
)

// ending reads line if it says how a benchmark or a run ended, and reports
// whether it does.
func (s *stream) ending(first, line string) bool {
	named := strings.HasPrefix(first, "Benchmark")
	if named {
		// Without -v, the ending follows the name on its line.
		_, line = cutField(line)
		first, _ = cutField(line)
	}
	switch first {
	case "---":
		if strings.HasPrefix(line, "--- FAIL:") {
			s.pending = nil
			s.fail(s.line, line)
			return true
		}
		if strings.HasPrefix(line, "--- SKIP:") {
			s.pending = nil
			return true
		}
	case "FAIL", "PASS", "ok":
		failed := failLine.MatchString(line)
		if named || !failed && !passLine.MatchString(line) {
			return false
		}
		s.abandon()
		if failed {
			s.confirmCrash()
			if !s.failed {
				s.fail(s.line, line)
			}
		}
		s.end()
		s.crash = ""
		s.inHeader = true
		s.header = nil
		return true
	case "panic:", "fatal", "signal:", "exit", "SIGQUIT:", "SIGSEGV:", "SIGABRT:", "***":
		if s.crash == "" && crashLine.MatchString(line) {
			s.crash = line
			s.crashLine = s.line
		}
	}
	if strings.Contains(line, "FAIL") {
		if text := failAnywhere.FindString(line); text != "" {
			return s.ending(strings.Fields(text)[0], text)
		}
	}
	return false
}

func (s *stream) fail(line int, text string) {
	s.failed = true
	s.failures.add(line, "%s", excerpt(text))
}

func (s *stream) confirmCrash() {
	if s.crash != "" {
		s.fail(s.crashLine, s.crash)
		s.crash = ""
	}
}

var (
	platformWord = regexp.MustCompile(`^[a-z0-9]+$`)
	importPath   = regexp.MustCompile(`^[\w.~-]+(/[\w.~+-]+)+$`)
	// usage is what a log, and not go test, would say after "cpu:".
	usage = regexp.MustCompile(`^[0-9.]+\s*(%|m?s?$|cores?$)`)
)

func (s *stream) configure(key, value string) {
	field := &s.config.CPU
	valid := !usage.MatchString(value)
	expected := s.inHeader && !s.header[key]
	switch key {
	case "goos:":
		field = &s.config.OS
		valid = platformWord.MatchString(value)
		expected = true
		if valid {
			s.running = s.running && s.endings.Header
			s.interrupt()
			s.config.Method = "" // A new run names its own, or is too old to.
			s.inHeader = true
			s.header = map[string]bool{}
			s.running = true
			s.endings.Header = true
		}
	case "goarch:":
		field = &s.config.Arch
		valid = platformWord.MatchString(value)
	case "pkg:":
		field = &s.config.Package
		valid = !strings.ContainsAny(value, " \t")
		expected = expected || importPath.MatchString(value) && s.pending == nil
	}
	switch {
	case valid && expected:
		*field = value
		if s.header != nil {
			s.header[key] = true
		}
	case *field != value:
		s.mended.add(s.line, "took %s for a log, not for configuration", excerpt(key+" "+value))
	}
}

// unit reads what follows "Unit". A log that starts with that word has no key=value.
func (s *stream) unit(text string) {
	unit, text := cutField(text)
	for field := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(field, "=")
		switch field {
		case "better=higher", "better=lower", "assume=exact", "assume=nothing":
			if isUnit(unit) && !s.parser.unitMetadata(unit, key, value) {
				s.dropped.add(s.line, "ignored %s of unit %s, which contradicts an earlier line", field, excerpt(unit))
			}
		default:
			if strings.HasPrefix(field, "better=") || strings.HasPrefix(field, "assume=") {
				s.dropped.add(s.line, "ignored %s; write better=higher, better=lower, assume=exact or assume=nothing", excerpt(field))
			}
		}
	}
}
