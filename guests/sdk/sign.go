package sdk

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
)

// SignFragment is something about a pod that the plugin's answers depend on.
// Fragments of the same key replace each other across plugins, so use one of
// Kubernetes' own keys only for Kubernetes' own value.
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
	b := []byte{'['}
	for _, value := range values {
		b = appendJSONString(separate(b), value)
	}
	return SignFragment{key, append(b, ']')}
}

// SignTolerations returns the fragment that in-tree plugins give for a pod's tolerations.
func SignTolerations(pod *Pod) SignFragment {
	sorted := slices.Clone(pod.Tolerations())
	slices.SortFunc(sorted, func(a, b Toleration) int {
		return cmp.Or(cmp.Compare(a.Key, b.Key), cmp.Compare(a.Value, b.Value))
	})
	b := []byte{'['}
	for _, t := range sorted {
		b = append(separate(b), '{')
		for _, field := range [...][2]string{{`"key":`, t.Key}, {`"operator":`, t.Operator}, {`"value":`, t.Value}, {`"effect":`, t.Effect}} {
			if field[1] != "" {
				b = appendJSONString(append(separate(b), field[0]...), field[1])
			}
		}
		if t.Seconds != nil {
			b = strconv.AppendInt(append(separate(b), `"tolerationSeconds":`...), *t.Seconds, 10)
		}
		b = append(b, '}')
	}
	return SignFragment{"v1.Pod.Spec.Tolerations", append(b, ']')}
}

// SignNodeAffinity returns a fragment with a pod's node selector and node affinity.
func SignNodeAffinity(pod *Pod) SignFragment {
	selector, affinity := pod.NodeSelector(), pod.NodeAffinity()
	b := []byte("[[")
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		b = appendJSONString(separate(appendJSONString(separate(b), key)), selector[key])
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
	b = append(b, '"')
	for _, c := range []byte(s) {
		switch {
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
