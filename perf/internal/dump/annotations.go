package dump

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

var (
	// alwaysKept are about scheduling, and the API server refuses any value but their proper one.
	alwaysKept = []string{v1.PodDeletionCost, v1.PreferAvoidPodsAnnotationKey, v1.TaintsAnnotationKey, v1.TolerationsAnnotationKey}
	// neverKept are checked by the API server against fields that are dropped.
	neverKept = []string{
		v1.MirrorPodAnnotationKey, v1.SeccompPodAnnotationKey,
		v1.SeccompContainerAnnotationKeyPrefix, v1.DeprecatedAppArmorBetaContainerAnnotationKeyPrefix,
	}
)

// Annotations says which annotations keep their values. Tools put passwords into
// annotations in any form, so all others keep only their key and their size.
// The zero value keeps only [alwaysKept].
type Annotations struct{ patterns []pattern }

type pattern struct {
	text string
	*regexp.Regexp
}

// KeepAnnotations keeps the keys that match one of the patterns too. In a pattern, * stands for any text.
func KeepAnnotations(patterns []string) (a Annotations, err error) {
	for _, text := range patterns {
		if text == "" {
			return a, errors.New("--keep-annotation is empty; give a key, or a pattern such as 'example.com/*'")
		}
		compiled, err := regexp.Compile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, ".*") + "$")
		if err != nil {
			return a, fmt.Errorf("--keep-annotation: %w", err)
		}
		a.patterns = append(a.patterns, pattern{text, compiled})
	}
	return a, nil
}

func (a Annotations) keeps(key string) bool {
	return slices.Contains(alwaysKept, key) || slices.ContainsFunc(a.patterns, func(p pattern) bool { return p.MatchString(key) })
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
	for _, p := range a.patterns {
		kept := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !p.MatchString(key) })
		if len(kept) == 0 {
			notes = append(notes, fmt.Sprintf("--keep-annotation %s matches no key", p.text))
		} else {
			notes = append(notes, fmt.Sprintf("--keep-annotation %s keeps the values of %s", p.text, strings.Join(kept, ", ")))
		}
	}
	return blanked, notes
}
