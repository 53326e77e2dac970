package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
)

// Work has a sentence for each plugin on each workload, on how much it had to do.
func (s *Summary) Work() []string {
	var sentences []string
	for _, folder := range s.Result.Folders {
		for _, w := range folder.Run.Work {
			// Shards can have a workload in common.
			if text := describeWork(w); w.Pods > 0 && !slices.Contains(sentences, text) {
				sentences = append(sentences, text)
			}
		}
	}
	return sentences
}

func describeWork(w results.Work) string {
	share := func(part, whole int) string { return human.Share(float64(part) / float64(whole)) }
	var deeds []string
	if w.SkippedFilter > 0 {
		deeds = append(deeds, "skipped Filter for "+share(w.SkippedFilter, w.Pods)+" of pods")
	}
	if w.Filtered > 0 {
		deeds = append(deeds, "rejected "+share(w.Rejected, w.Filtered)+" of the nodes that it filtered")
	}
	if w.SkippedScore > 0 {
		deeds = append(deeds, "skipped Score for "+share(w.SkippedScore, w.Pods)+" of pods")
	}
	if w.Scored > 0 {
		deeds = append(deeds, "gave nodes different scores for "+share(w.Ranked, w.Pods)+" of pods")
	}
	if len(deeds) == 0 {
		deeds = []string{"neither filtered nor scored"}
	}
	return fmt.Sprintf("%s on %s %s.", w.Plugin, w.Workload, strings.Join(deeds, ", and "))
}
