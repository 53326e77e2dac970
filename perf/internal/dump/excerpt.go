package dump

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"
)

// excerpt is lines of a file that are a YAML document when taken alone.
type excerpt struct {
	text []byte
	// lines has the number of each in the file.
	lines []int
}

func (e *excerpt) add(number int, line []byte) {
	e.text = append(append(e.text, line...), '\n')
	e.lines = append(e.lines, number)
}

func (e *excerpt) join(other excerpt) {
	e.text = append(e.text, other.text...)
	e.lines = append(e.lines, other.lines...)
}

// typeMeta returns the type of the object that the excerpt is, or is a sequence of. Any fault is reported when it is decoded.
func (e excerpt) typeMeta() typeMeta {
	text, _ := yaml.YAMLToJSON(e.text)
	return typeOf(bytes.Trim(text, "[]"))
}

// toJSON converts the excerpt, whose aliases may refer to the anchors of earlier ones.
func (e excerpt) toJSON(f *file, earlier []excerpt) (jsontext.Value, error) {
	text, err := yaml.YAMLToJSONStrict(e.text)
	if err == nil {
		return text, nil
	}
	if len(earlier) == 0 {
		return nil, e.explain(f, err)
	}
	// The excerpts become the items of one sequence.
	var all excerpt
	for _, part := range slices.Concat(earlier, []excerpt{e}) {
		all.add(part.lines[0], []byte("-"))
		for line := range bytes.Lines(part.text) {
			all.text = append(append(all.text, ' '), line...)
		}
		all.lines = append(all.lines, part.lines...)
	}
	var parts []jsontext.Value
	text, err = yaml.YAMLToJSONStrict(all.text)
	if err == nil {
		err = jsonv2.Unmarshal(text, &parts)
	}
	if err != nil {
		return nil, all.explain(f, err)
	}
	return parts[len(parts)-1], nil
}

// syntaxError matches those of the library's errors that quote no value, up to the end of the first.
var syntaxError = regexp.MustCompile("^yaml: (?:unmarshal errors:\\s*)?line (\\d+): ([^`\n]*)")

// explain restates an error of the library with the file's line, and without any value, which may be a secret.
func (e excerpt) explain(f *file, err error) error {
	if match := syntaxError.FindStringSubmatch(err.Error()); match != nil {
		n, _ := strconv.Atoi(match[1]) // It is digits.
		return fmt.Errorf("%s: not valid YAML: line %d: %.200s", f, e.lines[min(max(n, 1), len(e.lines))-1], match[2])
	}
	return fmt.Errorf("%s: not valid YAML: lines %d to %d hold an alias without its anchor, or a character, key or tag that cannot be read; mend it, or dump with -o json",
		f, slices.Min(e.lines), slices.Max(e.lines))
}
