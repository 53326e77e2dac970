package dump

import (
	"maps"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/storage/volume"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

var (
	// alwaysKept are about scheduling, and Kubernetes itself reads their values.
	alwaysKept = []string{
		v1.PodDeletionCost, v1.PreferAvoidPodsAnnotationKey, v1.TaintsAnnotationKey, v1.TolerationsAnnotationKey,
		v1.BetaStorageClassAnnotation, volume.AnnBindCompleted,
	}
	// neverKept are checked by the API server against fields that are dropped.
	neverKept = []string{
		v1.MirrorPodAnnotationKey, v1.SeccompPodAnnotationKey,
		v1.SeccompContainerAnnotationKeyPrefix, v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix,
	}
)

// Annotations says which annotations keep their values. Tools put passwords into
// annotations in any form, so all others keep only their key and their size.
// The zero value keeps only [alwaysKept].
type Annotations struct{ patterns patterns }

// keepAnnotations keeps the keys that match one of the patterns too.
func keepAnnotations(texts []string) (Annotations, error) {
	compiled, err := compilePatterns("--keep-annotation", "a key, or a pattern such as 'example.com/*'", texts)
	return Annotations{compiled}, err
}

func (a Annotations) keeps(key string) bool {
	return slices.Contains(alwaysKept, key) || a.patterns.match(key)
}

// apply changes annotations to what stays of them, and returns them.
func (a Annotations) apply(annotations map[string]string) map[string]string {
	for key, value := range annotations {
		switch {
		case slices.ContainsFunc(neverKept, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			delete(annotations, key)
		case !a.keeps(key):
			annotations[key] = blank(len(value))
		}
	}
	return annotations
}

// applyToJSON is [Annotations.apply] for the annotations of an object within another. A value that is no text becomes empty.
func (a Annotations) applyToJSON(members map[string]any) map[string]any {
	annotations := map[string]string{}
	for key, value := range members {
		annotations[key], _ = value.(string)
	}
	kept := map[string]any{}
	for key, value := range a.apply(annotations) {
		kept[key] = value
	}
	return kept
}

// blanks is as long as the API server lets an object's annotations be. All blanked values share its memory.
var blanks = strings.Repeat("x", 256<<10)

func blank(size int) string { return blanks[:min(size, len(blanks))] }

// survey counts a cluster's blanked values by their key, and says what each pattern has kept.
func (a Annotations) survey(c *imported.Cluster) (blanked []imported.Omission, notes []string) {
	count := map[string]int{}
	for annotations := range c.Annotations() {
		for key, value := range annotations {
			if value != "" {
				count[key]++
			}
		}
	}
	keys := slices.Sorted(maps.Keys(count))
	for _, key := range keys {
		if !a.keeps(key) {
			blanked = append(blanked, imported.Omission{What: key, Count: count[key]})
		}
	}
	return blanked, a.patterns.notes("--keep-annotation", "key", keys)
}
