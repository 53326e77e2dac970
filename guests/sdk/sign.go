package sdk

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// SignFragment is something about a pod that the plugin's answers depend on.
// Of a plugin's fragments with the same key, only the last counts.
type SignFragment struct {
	Key  string
	JSON []byte
}

// SignInt returns a fragment with a number.
func SignInt(key string, value int64) SignFragment {
	return SignFragment{key, strconv.AppendInt(nil, value, 10)}
}

// SignStrings returns a fragment with a list of strings.
func SignStrings(key string, values []string) SignFragment {
	size := 2
	for _, value := range values {
		size += len(value) + len(`"",`)
	}
	b := append(make([]byte, 0, size), '[')
	for _, value := range values {
		b = appendJSONString(separate(b), value)
	}
	return SignFragment{key, append(b, ']')}
}

// SignTolerations returns the fragment that in-tree plugins give for a pod's tolerations.
func SignTolerations(pod *Pod) SignFragment {
	sorted := pod.Tolerations()
	for i := 1; i < len(sorted); i++ {
		if compareTolerations(&sorted[i-1], &sorted[i]) > 0 {
			sorted = slices.Clone(sorted)
			slices.SortFunc(sorted, func(a, b Toleration) int { return compareTolerations(&a, &b) })
			break
		}
	}
	const usualSize = 128
	b := append(make([]byte, 0, 2+usualSize*len(sorted)), '[')
	for i := range sorted {
		t := &sorted[i]
		b = append(separate(b), '{')
		b = appendField(appendField(b, `"key":`, t.Key), `"operator":`, t.Operator)
		b = appendField(appendField(b, `"value":`, t.Value), `"effect":`, t.Effect)
		if t.Seconds != nil {
			b = strconv.AppendInt(append(separate(b), `"tolerationSeconds":`...), *t.Seconds, 10)
		}
		b = append(b, '}')
	}
	return SignFragment{"v1.Pod.Spec.Tolerations", append(b, ']')}
}

func compareTolerations(a, b *Toleration) int {
	if a.Key != b.Key {
		return strings.Compare(a.Key, b.Key)
	}
	return strings.Compare(a.Value, b.Value)
}

// appendField leaves out an empty value.
func appendField(b []byte, name, value string) []byte {
	if value == "" {
		return b
	}
	return appendJSONString(append(separate(b), name...), value)
}

// SignNodeAffinity returns a fragment with a pod's node selector and node affinity.
func SignNodeAffinity(pod *Pod) SignFragment {
	selector := pod.NodeSelector()
	affinity := pod.NodeAffinity()
	const usualSize = 256
	b := append(make([]byte, 0, usualSize), "[["...)
	if len(selector) > 0 {
		for _, key := range slices.Sorted(maps.Keys(selector)) {
			b = appendJSONString(separate(appendJSONString(separate(b), key)), selector[key])
		}
	}
	b = append(b, "],["...)
	for _, preferred := range affinity.Preferred {
		b = appendNodeTerm(strconv.AppendInt(separate(b), preferred.Weight, 10), preferred.Term)
	}
	if affinity.Required != nil {
		b = append(b, "],["...)
		for _, term := range affinity.Required.Terms {
			b = appendNodeTerm(b, term)
		}
	}
	return SignFragment{"sdk.Pod.NodeAffinity()", append(b, "]]"...)}
}

// appendNodeTerm appends two lists, in each of which a requirement is its operator's number, its key and its values.
func appendNodeTerm(b []byte, term NodeSelectorTerm) []byte {
	for _, requirements := range [...][]Requirement{term.MatchExpressions, term.MatchFields} {
		b = append(separate(b), '[')
		for _, r := range requirements {
			b = appendJSONString(separate(strconv.AppendInt(separate(b), int64(r.Operator), 10)), r.Key.String())
			for _, value := range r.Values {
				b = appendJSONString(separate(b), value.String())
			}
		}
		b = append(b, ']')
	}
	return b
}

// separate appends a comma, unless a list or an object has just begun.
func separate(b []byte) []byte {
	if last := b[len(b)-1]; last == '[' || last == '{' {
		return b
	}
	return append(b, ',')
}

// appendJSONString spares guests encoding/json, which would add half to their size.
func appendJSONString(b []byte, s string) []byte {
	const hex = "0123456789abcdef"
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	b = append(append(b, '"'), s[:plain]...)
	for i := plain; i < len(s); i++ {
		switch c := s[i]; {
		case c == '"' || c == '\\':
			b = append(b, '\\', c)
		case c < ' ':
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		default:
			b = append(b, c)
		}
	}
	return append(b, '"')
}
