package verify

import (
	"maps"
	"slices"
)

// A tree is an object as JSON decodes it: maps, lists and plain values. A path into it has keys and indexes.

// identifies reports whether a path holds an object's name or namespace.
func identifies(path []any) bool {
	return path[0] == "metadata" && (len(path) == 1 || path[1] == "name" || path[1] == "namespace")
}

// keys returns those of a JSON object or list. A list's last come first, so that a removal moves none still to come.
func keys(tree any) (all []any) {
	switch tree := tree.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(tree)) {
			all = append(all, key)
		}
	case []any:
		for i := range slices.Backward(tree) {
			all = append(all, i)
		}
	}
	return all
}

func child(tree, key any) any {
	if list, ok := tree.([]any); ok {
		return list[key.(int)]
	}
	return tree.(map[string]any)[key.(string)]
}

// without returns a JSON tree that lacks what is at path, and leaves the given one as it is.
func without(tree any, path []any) any {
	switch tree := tree.(type) {
	case map[string]any:
		key, _ := path[0].(string)
		tree = maps.Clone(tree)
		if value, ok := tree[key]; ok && len(path) > 1 {
			tree[key] = without(value, path[1:])
		} else {
			delete(tree, key)
		}
		return tree
	case []any:
		i, ok := path[0].(int)
		if !ok || i >= len(tree) {
			return tree
		}
		tree = slices.Clone(tree)
		if len(path) == 1 {
			return slices.Delete(tree, i, i+1)
		}
		tree[i] = without(tree[i], path[1:])
		return tree
	}
	return tree
}
