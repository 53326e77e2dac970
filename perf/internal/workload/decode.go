package workload

import (
	"bytes"
	"encoding/json"
	"sync"

	"sigs.k8s.io/yaml"
)

// partDecoder decodes many objects that come from one template. Reading YAML is
// slow, and most parts of such objects repeat, so it converts each part to JSON
// only once. It is safe for concurrent use.
type partDecoder struct {
	// converted maps a part's text to the members of its JSON object.
	converted sync.Map
}

// decode fills object and reports whether that worked. It does not for a
// faulty document, nor for one whose parts cannot be read alone, as with an
// alias or a number that stands for text.
func (d *partDecoder) decode(document []byte, object any) bool {
	joined := append(make([]byte, 0, len(document)), '{')
	for _, part := range splitParts(document) {
		members, known := d.converted.Load(part)
		if !known {
			converted, err := yaml.YAMLToJSONStrict([]byte(part))
			if err != nil || converted[0] != '{' {
				return false
			}
			members = converted[1 : len(converted)-1]
			d.converted.Store(part, members)
		}
		joined = append(append(joined, members.([]byte)...), ',')
	}
	joined[len(joined)-1] = '}'
	// Keys such as "status" now come several times, which encoding/json merges.
	decoder := json.NewDecoder(bytes.NewReader(joined))
	decoder.DisallowUnknownFields()
	return decoder.Decode(object) == nil
}

// splitParts cuts a document before each key of its first two levels. A part of
// the second level starts with the line of the key that it is under.
func splitParts(document []byte) []string {
	var parts []string
	var part, parent []byte
	started, indent := false, 0
	for line := range bytes.Lines(document) {
		content := bytes.TrimLeft(line, " ")
		depth := len(line) - len(content)
		if len(bytes.TrimSpace(content)) == 0 || content[0] == '#' {
			part = append(part, line...)
			continue
		}
		isKey := 'a' <= content[0] && content[0] <= 'z'
		switch {
		case depth == 0 && isKey:
			if started {
				parts, part = append(parts, string(part)), part[:0]
			}
			started, parent, indent = true, nil, 0
			if bytes.HasSuffix(line, []byte(":\n")) && !bytes.ContainsRune(line, ' ') {
				parent = line
			}
		case parent != nil && indent == 0 && isKey:
			indent = depth
		case indent == 0:
			parent = nil
		case depth == indent && isKey:
			parts, part = append(parts, string(part)), append(part[:0], parent...)
		}
		part = append(part, line...)
	}
	return append(parts, string(part))
}
