// Package policy reads the gate's policy file, and says what it asks of each row.
package policy

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"golang.org/x/perf/benchproc"

	"github.com/schedbench/schedbench/internal/yamlfile"
)

// formatVersion is the newest version of the file that this package reads.
const formatVersion = 1

// Policy is a checked policy file.
type Policy struct {
	FormatVersion yamlfile.At[int] `yaml:"formatVersion"`
	limits
	Rules []yamlfile.At[rule] `yaml:"rules"`
}

// limits can be set for the whole file and by each rule.
type limits struct {
	Threshold  yamlfile.At[percent] `yaml:"threshold"`
	Resolution yamlfile.At[percent] `yaml:"resolution"`
}

type rule struct {
	Match yamlfile.At[string] `yaml:"match"`
	limits
	Inform         yamlfile.At[bool]    `yaml:"inform"`
	JudgeReference yamlfile.At[bool]    `yaml:"judgeReference"`
	Removable      yamlfile.At[bool]    `yaml:"removable"`
	MaxOverhead    yamlfile.At[float64] `yaml:"maxOverhead"`
	Max            yamlfile.At[float64] `yaml:"max"`
	Min            yamlfile.At[float64] `yaml:"min"`
	Optional       bool                 `yaml:"optional"`

	filter *benchproc.Filter
}

// percent is a fraction that is written as a percentage.
type percent float64

// UnmarshalText insists on the sign, since 0.5 could mean 0.5% or 50%.
func (p *percent) UnmarshalText(text []byte) error {
	number, signed := strings.CutSuffix(string(text), "%")
	v, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if !signed || err != nil || math.IsNaN(v) || v < 0 || v > 1e6 {
		return fmt.Errorf("%.60q is not a percentage from 0%% to 1000000%%; write it like 5%% or 2.5%%", text)
	}
	*p = percent(v / 100)
	return nil
}

// Decode checks a parsed policy file.
func Decode(root yamlfile.Node) (*Policy, error) {
	p := &Policy{}
	// The version comes first, since another version's keys may be unknown.
	for _, pair := range root.Pairs() {
		if pair.Key.Text() != "formatVersion" {
			continue
		}
		if err := pair.Value.Decode(&p.FormatVersion); err != nil {
			return nil, err
		}
		if v := p.FormatVersion; v.Given() && v.Value != formatVersion {
			return nil, v.Errorf("formatVersion is %d, and this schedbench reads %d; correct it, or use a newer schedbench", v.Value, formatVersion)
		}
	}
	if err := root.Decode(p); err != nil {
		return nil, err
	}
	if err := p.check(); err != nil {
		return nil, err
	}
	for i := range p.Rules {
		if err := p.Rules[i].Value.compile(p.Rules[i].Pos); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (l limits) check() error {
	if l.Resolution.Given() && l.Resolution.Value <= l.Threshold.Value {
		return l.Resolution.Errorf("resolution must be above 0%% and above the threshold; raise it, or leave it out")
	}
	return nil
}

func (r *rule) compile(pos yamlfile.Pos) error {
	if !r.Match.Given() {
		return pos.Errorf(`the rule has no match; add one such as "match: /arm:wasm", or match: "*" for every row`)
	}
	var err error
	if r.filter, err = benchproc.NewFilter(r.Match.Value); err != nil {
		// The rest of benchproc's message draws the expression on further lines.
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return r.Match.Errorf("match %.80q: %s; write key:value terms, such as .name:Cycle /arm:wasm .unit:ns/op", r.Match.Value, cause)
	}
	bounded := r.Max.Given() || r.Min.Given()
	switch {
	case r.MaxOverhead.Given() && r.MaxOverhead.Value <= 0:
		err = errors.New("maxOverhead must be above 0; 3 means at most 3 times the reference arm")
		pos = r.MaxOverhead.Pos
	case bounded && !strings.Contains(r.Match.Value, ".unit"):
		err = errors.New("max and min are in a row's own unit; add a term such as .unit:ns/op to match")
	case r.Max.Given() && r.Min.Given() && r.Min.Value > r.Max.Value:
		err = errors.New("min is above max, so no value could pass; swap them")
	case !bounded && !r.MaxOverhead.Given() && r.limits == limits{} && !r.Inform.Given() && !r.JudgeReference.Given() && !r.Removable.Given():
		err = errors.New("the rule sets nothing; give it threshold, resolution, inform, judgeReference, removable, maxOverhead, max or min")
	default:
		return r.check()
	}
	return pos.Errorf("%w", err)
}
