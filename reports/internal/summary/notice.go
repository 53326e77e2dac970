package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
	"github.com/schedbench/schedbench/internal/tty"
)

// Notice is a reason to trust the figures less.
type Notice struct {
	// Severe is set if figures are missing or may compare unlike work.
	Severe bool
	Title  string
	Text   string
}

// NoticeTitles names the kinds of some notices, as "incomplete, high noise".
func NoticeTitles(notices []Notice) string {
	var titles []string
	for _, n := range notices {
		titles = append(titles, strings.ToLower(n.Title))
	}
	return strings.Join(slices.Compact(titles), ", ")
}

// noticeLimit is how many failures or warnings of one kind get a notice each.
const noticeLimit = 10

func notices(s *Summary) []Notice {
	var all []Notice
	add := func(severe bool, title, format string, args ...any) {
		all = append(all, Notice{severe, title, tty.Line(fmt.Sprintf(format, args...))})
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
	var unverified, unexercised, unfinished, warnings []string
	for _, folder := range s.Result.Folders {
		v := folder.Run.Verification
		skipped = skipped || v.Skipped
		unverified = append(unverified, v.Unverified...)
		unexercised = append(unexercised, v.Unexercised...)
		unfinished = append(unfinished, v.Unfinished...)
		for _, g := range folder.Run.Guests {
			for _, warning := range g.Warnings {
				warnings = append(warnings, fmt.Sprintf("%s, %s: %s", g.Plugin, s.Arms.Name(g.Arm), warning))
			}
		}
	}
	if skipped {
		add(true, "Verification skipped", "The arms were not shown to give the same answers, so they may be doing different work.")
	}
	if len(unfinished) > 0 {
		add(true, "Verification cut short", "The time ran out before all answers of %s were compared, so the arms may be doing different work.", human.And(distinct(unfinished)))
	}
	if len(unexercised) > 0 {
		add(true, "Not exercised", "The workload never made %s reject a node or tell two apart, or lacks something that it reads. "+
			"The arms' agreement shows little, and the costs may be those of an idle plugin. Use a workload that gives it work; schedbench verify says what is missing.", strings.Join(distinct(unexercised), " or "))
	}
	addEach(false, "Not measured", s.omissions())
	var biased, partial []string
	for _, c := range s.Measured() {
		if control := c.Main().Cell(results.ArmControl); control != nil && control.IsControl && control.farFromOne() {
			biased = append(biased, fmt.Sprintf("In %s, %s against itself came out at %s. Do not trust a difference of that size there.",
				c.FullTitle(), c.Reference, human.Ratio.Estimate(*control.Overhead)))
		}
		if share, arm := c.coverage(); share < 1 {
			partial = append(partial, fmt.Sprintf("In %s, %s was timed on only %s of the workload's %s, so a rare slow pod may be missing. Allow more time.",
				c.FullTitle(), s.Arms.Name(arm), human.Share(share), human.Plural(c.Plan.Pods, "pod")))
		}
	}
	addEach(false, "Control is not near 1", biased)
	addEach(false, "Partly covered", partial)
	var unbatched []string
	for _, c := range s.Measured() {
		if arms := c.Plan.Unbatched; len(arms) > 0 {
			unbatched = append(unbatched, fmt.Sprintf("In %s, the scheduler could not batch pods with %s, as it could with the other arms. "+
				"Batching needs every plugin to sign pods, and no extender. The figures include that loss.", c.FullTitle(), s.Arms.List(arms)))
		}
	}
	addEach(false, "No batching", unbatched)
	if unpinned := s.which(func(c *Comparison) bool { return c.Plan.Unpinned }); unpinned != "" {
		add(false, "Not pinned", "The system did not allow pinning to cores, so only GOMAXPROCS limited them in %s.", unpinned)
	}
	var imported []string
	for _, c := range s.Measured() {
		if notes := c.Plan.WorkloadNotes; len(notes) > 0 {
			imported = append(imported, fmt.Sprintf("%s, at %s, differs from the cluster that it came from. Left out or changed: %s.", c.Workload, human.Plural(c.Nodes, "node"), strings.Join(notes, "; ")))
		}
	}
	addEach(false, "Imported cluster", distinct(imported))
	var blanked, scheduler []string
	for _, c := range s.Measured() {
		for _, arm := range c.Plan.ReadBlanked {
			blanked = append(blanked, fmt.Sprintf("The guest of %s, as %s, reads annotations or whole objects, and %s has their values blanked. "+
				"If it needs any, import the cluster again with --keep-annotation.", c.Plugin, s.Arms.Name(arm), c.Workload))
		}
		for _, note := range c.Plan.SchedulerNotes {
			scheduler = append(scheduler, fmt.Sprintf("In this run, %s.", note))
		}
	}
	addEach(false, "Blanked annotations", distinct(blanked))
	addEach(false, "Scheduler configuration", distinct(scheduler))
	addEach(false, "Guest warning", distinct(warnings))
	if len(unverified) > 0 {
		add(false, "Not verified", "There is no second arm to check the answers of %s against.", strings.Join(distinct(unverified), ", "))
	}
	if few := s.which(func(c *Comparison) bool { return c.Rounds() < stats.MinRounds }); few != "" {
		add(false, "Too few rounds", "A 95%% interval takes %d rounds, so differences may be chance in %s.", stats.MinRounds, few)
	}
	if noisy := s.which((*Comparison).isNoisy); noisy != "" {
		add(false, "High noise", "An interval spans more than %.0f%% in %s. More rounds or a quieter machine would narrow it.", 100*(noisySpan-1), noisy)
	}
	if short := s.which((*Comparison).fallsShort); short != "" {
		add(false, "Precision not reached", "The time ran out first in %s. A longer --time-limit would narrow the intervals.", short)
	}
	addEach(false, "Input", s.Result.Warnings)
	return all
}

// omissions says of each untimed part that failed why the report lacks it.
func (s *Summary) omissions() (texts []string) {
	for _, folder := range s.Result.Folders {
		for _, o := range folder.Run.Omissions {
			subject := strings.TrimSuffix(o.Plugin+" on "+o.Workload, " on ")
			text := fmt.Sprintf("The %s of %s is left out, since measuring it failed: %s", o.Part, subject, o.Cause)
			texts = append(texts, text+results.SeeLog(folder, o.Log))
		}
	}
	return texts
}

func distinct(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// A control is not near 1 if it is surely off by more than controlBias, or off
// by more than controlNoise however wide its interval is.
const controlBias, controlNoise = 0.01, 0.10

func (c *Cell) farFromOne() bool {
	if c.Overhead == nil {
		return false
	}
	off := math.Abs(c.Overhead.Center - 1)
	return off > controlNoise || !c.Unsure() && off > controlBias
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
