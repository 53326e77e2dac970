package benchtext

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/perf/benchfmt"
)

// maxField is the longest count, value or unit. It keeps what benchfmt is given
// far below the 64 KiB at which its reader stops.
const maxField = 1024

// parser has benchfmt parse one value at a time, so that a fault costs only
// what follows it and a line may have any length.
type parser struct {
	// Every line put here yields exactly one result or error, so the reader
	// never meets the end of its input.
	input  bytes.Buffer
	reader *benchfmt.Reader
	values []benchfmt.Value
}

func newParser() *parser {
	p := &parser{}
	p.reader = benchfmt.NewReader(&p.input, "")
	return p
}

func (p *parser) parse(fields ...string) benchfmt.Record {
	for _, f := range fields {
		p.input.WriteString(f)
		p.input.WriteByte(' ')
	}
	p.input.WriteByte('\n')
	p.reader.Scan()
	return p.reader.Result()
}

// measurement is the part of a result line that follows the name.
type measurement struct {
	iterations int
	// values are valid until the parser's next call.
	values []benchfmt.Value
	// rest is the text after the last value that could be read.
	rest string
}

// measurement reads a count and as many values as follow it. It reports
// whether there was any.
func (p *parser) measurement(text string) (measurement, bool) {
	count, text := cutField(text)
	m := measurement{values: p.values[:0], rest: text}
	if !isCount(count) {
		return m, false
	}
	for m.rest != "" {
		value, rest := cutField(m.rest)
		unit, rest := cutField(rest)
		if len(value) > maxField || !isUnit(unit) {
			break
		}
		result, ok := p.parse("BenchmarkX", count, value, unit).(*benchfmt.Result)
		if !ok {
			break
		}
		v := result.Values[0]
		if v.OrigUnit != "" {
			v = benchfmt.Value{Value: v.OrigValue, Unit: v.OrigUnit}
		}
		m.iterations = result.Iters
		m.values = append(m.values, v)
		m.rest = rest
	}
	p.values = m.values
	return m, len(m.values) > 0
}

// unitMetadata records one key=value of a Unit line, and reports whether it
// agrees with the earlier ones.
func (p *parser) unitMetadata(unit, key, value string) bool {
	if earlier := p.reader.Units().Get(unit, key); earlier != nil {
		return earlier.Value == value
	}
	p.parse("Unit", unit, key+"="+value)
	return true
}

// cutField splits off the first field, dropping the space around it.
func cutField(text string) (field, rest string) {
	text = strings.TrimLeftFunc(text, unicode.IsSpace)
	end := strings.IndexFunc(text, unicode.IsSpace)
	if end < 0 {
		return text, ""
	}
	return text[:end], strings.TrimLeftFunc(text[end:], unicode.IsSpace)
}

const digits = "0123456789"

func isCount(field string) bool {
	return field != "" && len(field) <= maxField && strings.Trim(field, digits) == ""
}

// testingUnits are those that package testing prints itself.
var testingUnits = []string{"ns/op", "MB/s", "B/op", "allocs/op"}

// isUnit refuses a number, which shows that a field is missing, and one of
// testing's units with a log's first word stuck to it.
func isUnit(field string) bool {
	if len(field) > maxField || strings.Trim(field, digits+".,+-") == "" {
		return false
	}
	for _, unit := range testingUnits {
		if rest, ok := strings.CutPrefix(field, unit); ok && rest != "" {
			next, _ := utf8.DecodeRuneInString(rest)
			return unicode.IsLower(next) || strings.ContainsRune("/-_", next)
		}
	}
	return true
}

// isCutUnit reports whether unit is only the start of one of testing's.
func isCutUnit(unit string) bool {
	for _, whole := range testingUnits {
		if unit != whole && strings.HasPrefix(whole, unit) {
			return true
		}
	}
	return false
}

func mentionsTestingUnit(text string) bool {
	for _, unit := range testingUnits {
		if unit != "MB/s" && strings.Contains(text, " "+unit) {
			return true
		}
	}
	return false
}
