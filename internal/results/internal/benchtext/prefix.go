package benchtext

import (
	"regexp"
	"strings"
)

const (
	// maxPrefix is the length of the longest text that is taken for a prefix.
	maxPrefix = 400
	// prefixEnds are the characters that a prefix can end in.
	prefixEnds = "] \t|:>"
)

// prefix is what a CI log or a container runtime puts before every line.
type prefix struct {
	// shape matches the prefix with other numbers in it, since it often has a time.
	shape  *regexp.Regexp
	fields int
}

var (
	prefixedGOOS = regexp.MustCompile(`^(.*[` + prefixEnds + `])goos: [a-z0-9]+\s*$`)
	numberRun    = regexp.MustCompile(` *[0-9](?:[0-9]|\\\.)*`)
	// ownLine matches how the lines of go test and of a dying test binary start.
	ownLine = regexp.MustCompile(`^\s*(Benchmark|(goos|goarch|pkg|cpu|` + MethodKey + `|panic|fatal error|signal|SIG[A-Z]+): |` +
		`Unit |ok\s|(PASS|FAIL)(\s|$)|--- |\*\*\* |exit status )`)
)

// learn takes text for the prefix of the lines that follow.
func (p *prefix) learn(text string) {
	if len(text) > maxPrefix {
		return
	}
	pattern := "^" + numberRun.ReplaceAllLiteralString(regexp.QuoteMeta(text), ` *[0-9][0-9.]*`)
	if p.shape == nil || p.shape.String() != pattern {
		p.shape = regexp.MustCompile(pattern)
		p.fields = len(strings.Fields(text))
	}
}

// cut returns line without the prefix, which it learns from the "goos:" line.
func (p *prefix) cut(line string) string {
	if strings.Contains(line, "goos: ") {
		if m := prefixedGOOS.FindStringSubmatch(line); m != nil {
			p.learn(m[1])
		}
	}
	if p.shape == nil {
		return line
	}
	if at := p.shape.FindStringIndex(line); at != nil {
		return line[at[1]:]
	}
	// Words in a prefix change too, as from "stdout" to "stderr" or from "INFO" to "ERROR".
	rest := line
	for range p.fields {
		_, rest = cutField(rest)
	}
	if !ownLine.MatchString(line) && ownLine.MatchString(rest) {
		return rest
	}
	return line
}
