package page

import (
	"math"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/reports/internal/summary"
)

// flames is the data of a page's flame graphs, as page.js reads it.
type flames struct {
	// Functions are pairs of a name's folders and the rest. The first is the root's.
	Functions [][2]string `json:"functions"`
	Trees     []tree      `json:"trees"`

	index map[string]int
	// limit is the most frames in one tree.
	limit int
}

type tree struct {
	// Unit is "ns", "B", or "" if only shares count.
	Unit  string  `json:"unit"`
	Total float64 `json:"total"`
	// Frames has three numbers for each frame: its function, its depth, and
	// its share of Total in [wholeShare] parts. Callees follow their caller.
	Frames []int `json:"frames"`
}

const (
	wholeShare = 1e6
	// frameBudget, at about 12 bytes a frame, keeps a page with many profiles small.
	frameBudget             = 90_000
	leastFrames, mostFrames = 400, 3000
)

func newFlames(s *summary.Summary) *flames {
	files := 1
	for _, folder := range s.Result.Folders {
		files += len(folder.Run.Profiles)
	}
	return &flames{Functions: [][2]string{{"", "all"}}, index: map[string]int{"": 0}, limit: min(max(frameBudget/files, leastFrames), mostFrames)}
}

// add returns the index of a new tree.
func (f *flames) add(p *stacks.Profile) int {
	frames := p.Tree(f.limit)
	t := tree{Unit: map[human.Kind]string{human.Nanoseconds: "ns", human.Bytes: "B"}[p.Kind], Total: frames[0].Cost, Frames: []int{}}
	for _, frame := range frames {
		if t.Total > 0 {
			t.Frames = append(t.Frames, f.function(frame.Function), frame.Depth, int(math.Round(wholeShare*frame.Cost/t.Total)))
		}
	}
	f.Trees = append(f.Trees, t)
	return len(f.Trees) - 1
}

func (f *flames) function(name string) int {
	i, ok := f.index[name]
	if !ok {
		i = len(f.Functions)
		f.index[name] = len(f.Functions)
		folders, short := stacks.SplitName(tty.Line(name))
		f.Functions = append(f.Functions, [2]string{folders, short})
	}
	return i
}
