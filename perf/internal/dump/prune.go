package dump

import (
	"bytes"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// unread has the common fields of a pod that keep.go neither keeps nor looks at.
var unread = func() sets.Set[string] {
	const container = "args command env.value env.valueFrom envFrom lifecycle livenessProbe readinessProbe startupProbe securityContext " +
		"terminationMessagePath terminationMessagePolicy"
	paths := sets.New[string]()
	for parent, fields := range map[string]string{
		"metadata":                 "creationTimestamp generateName generation managedFields resourceVersion uid",
		"metadata.ownerReferences": "apiVersion blockOwnerDeletion name uid",
		"spec":                     "dnsPolicy enableServiceLinks preemptionPolicy securityContext serviceAccount serviceAccountName terminationGracePeriodSeconds",
		"spec.containers":          container,
		"spec.initContainers":      container,
		"spec.volumes":             "configMap downwardAPI projected secret",
		"status":                   "conditions containerStatuses hostIP hostIPs initContainerStatuses podIP podIPs qosClass startTime",
	} {
		for field := range strings.FieldsSeq(fields) {
			paths.Insert(parent + "." + field)
		}
	}
	return paths
}()

// prune empties the lines of the pods' [unread] fields in YAML of block style.
// They are over half of a dump, and parsing YAML is nearly all of an import's time.
func prune(text []byte) []byte {
	if bytes.Contains(text, []byte(": &")) || bytes.Contains(text, []byte("- &")) {
		return text // An alias may refer to an anchor in such a field.
	}
	// parent is a key above the current line, and pathLength the length of the path before it.
	type parent struct{ indent, pathLength int }
	var (
		parents []parent
		path    []byte
		isPod   bool
		// within is the indentation of the key whose value is being passed, or -1. dropping tells whether it is unread.
		within   = -1
		dropping bool
	)
	pruned := make([]byte, 0, len(text)/2)
	for line := range bytes.Lines(text) {
		content := bytes.TrimLeft(line, " ")
		indent, isItem := len(line)-len(content), bytes.HasPrefix(content, []byte("- "))
		blank := len(bytes.TrimSpace(content)) == 0 || content[0] == '#'
		// A list's dashes stand at the indentation of its key.
		if inValue := within >= 0 && (blank || indent > within || indent == within && isItem); inValue || blank {
			if inValue && dropping {
				line = []byte("\n")
			}
			pruned = append(pruned, line...)
			continue
		}
		if isItem {
			content = bytes.TrimLeft(content[1:], " ")
			indent = len(line) - len(content)
		}
		for len(parents) > 0 && parents[len(parents)-1].indent >= indent {
			path, parents = path[:parents[len(parents)-1].pathLength], parents[:len(parents)-1]
		}
		key, value, _ := bytes.Cut(content, []byte(":"))
		value = bytes.TrimSpace(value)
		if isItem && string(path) == "items." {
			isPod = false
		}
		parents, path = append(parents, parent{indent, len(path)}), append(path, key...)
		field := bytes.TrimPrefix(path, []byte("items."))
		if string(field) == "kind" {
			isPod = string(value) == "Pod"
		}
		_, isUnread := unread[string(field)]
		if within, dropping = -1, isPod && isUnread; dropping || len(value) > 0 {
			within = indent
		}
		if path = append(path, '.'); dropping {
			pruned = append(append(pruned, line[:indent]...), '\n')
		} else {
			pruned = append(pruned, line...)
		}
	}
	return pruned
}
