package page

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/schedbench/schedbench/internal/human"
	"github.com/schedbench/schedbench/internal/stacks"
	"github.com/schedbench/schedbench/internal/tty"
)

// flames is the data of a page's flame graphs, as flame.js reads it.
type flames struct {
	// Functions are pairs of a name's folders and the rest. The first is the root's.
	Functions [][2]string `json:"functions"`
	Trees     []tree      `json:"trees"`

	index map[string]int
}

// tree has an entry in each of its lists for every frame. Callees follow their caller.
type tree struct {
	// Unit is "ns", "B", or "" if only shares count.
	Unit      string `json:"unit"`
	Functions []int  `json:"functions"`
	Depths    []int  `json:"depths"`
	// Costs leave out those of the callees.
	Costs []float32 `json:"costs"`
}

func newFlames() *flames {
	return &flames{Functions: [][2]string{{"", "all"}}, index: map[string]int{"": 0}}
}

// add returns the index of a new tree.
func (f *flames) add(p *stacks.Profile) int {
	t := tree{Unit: map[human.Kind]string{human.Nanoseconds: "ns", human.Bytes: "B"}[p.Kind]}
	for _, frame := range p.Tree() {
		t.Functions = append(t.Functions, f.function(frame.Function))
		t.Depths = append(t.Depths, frame.Depth)
		t.Costs = append(t.Costs, float32(frame.Self))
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

// packed is the data as JSON, compressed and in base64. That keeps a page small although its trees are whole.
func (f *flames) packed() (string, error) {
	var data bytes.Buffer
	compressor := gzip.NewWriter(&data)
	err := errors.Join(json.NewEncoder(compressor).Encode(f), compressor.Close())
	return base64.StdEncoding.EncodeToString(data.Bytes()), err
}
