package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/perf/results"
	"github.com/schedbench/schedbench/reports/internal/human"
)

// Notice is a reason to trust the figures less.
type Notice struct {
	// Severe is set if figures are missing or may compare unlike work.
	Severe bool
	Title  string
	Text   string
}

// noticeLimit is how many failures or warnings of one kind get a notice each.
const noticeLimit = 10

func notices(s *Summary) []Notice {
	var all []Notice
	add := func(severe bool, title, format string, args ...any) {
		all = append(all, Notice{severe, title, human.Line(fmt.Sprintf(format, args...))})
	}
	addEach := func(severe bool, title string, texts []string) {
		for i, text := range texts {
			if i == noticeLimit {
				add(severe, title, "And %s more.", human.Int(len(texts)-i))
				break
			}
			add(severe, title, "%s", text)
		}
	}
	addEach(true, "Incomplete", s.Result.Failures)
	addEach(true, "Unreadable", s.Result.Unread)
	var skipped bool
	var unverified []string
	for _, folder := range s.Result.Folders {
		skipped = skipped || folder.Run.Verification.Skipped
		unverified = append(unverified, folder.Run.Verification.Unverified...)
	}
	if skipped {
		add(true, "Verification skipped", "The arms were not shown to give the same answers, so they may be doing different work.")
	}
	if slices.Sort(unverified); len(unverified) > 0 {
		add(false, "Not verified", "There is no second arm to check the answers of %s against.", strings.Join(slices.Compact(unverified), ", "))
	}
	if few := s.which(func(c *Comparison) bool { return c.Rounds() < results.MinRounds }); few != "" {
		add(false, "Too few rounds", "A 95%% interval takes %d rounds, so differences may be chance in %s.", results.MinRounds, few)
	}
	if noisy := s.which((*Comparison).Noisy); noisy != "" {
		add(false, "High noise", "An interval spans more than %.0f%% in %s. More rounds or a quieter machine would narrow it.", 100*(NoisySpan-1), noisy)
	}
	addEach(false, "Input", s.Result.Warnings)
	return all
}

// Noisy reports whether any speed of an arm under test is [Cell.Noisy].
func (c *Comparison) Noisy() bool {
	for _, m := range c.Speeds() {
		for _, cell := range m.Cells {
			if cell.Noisy() && (cell.Arm == "" || slices.Contains(c.Subjects(), cell.Arm)) {
				return true
			}
		}
	}
	return false
}

// which names the measured comparisons that match, or returns "".
func (s *Summary) which(match func(*Comparison) bool) string {
	var titles []string
	measured := 0
	for _, c := range s.Comparisons {
		if len(c.Metrics) == 0 {
			continue
		}
		measured++
		if match(c) {
			titles = append(titles, c.FullTitle())
		}
	}
	if measured > 1 && len(titles) == measured {
		return "every comparison"
	}
	return human.List(titles)
}
