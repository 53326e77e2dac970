// Package policy reads the gate's policy file, and says what it asks of each row.
// Package ci calls [Decode], and then a [Matcher] for each pair of results.
package policy

import (
	"cmp"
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

	// Warnings are about what is allowed, but may not be meant.
	Warnings []string
}

// limits can be set for the whole file and by each rule.
type limits struct {
	Threshold  yamlfile.At[percent] `yaml:"threshold"`
	Resolution yamlfile.At[percent] `yaml:"resolution"`
}

type rule struct {
	Match yamlfile.At[string] `yaml:"match"`
	limits
	Better         yamlfile.At[direction] `yaml:"better"`
	Inform         yamlfile.At[bool]      `yaml:"inform"`
	JudgeReference yamlfile.At[bool]      `yaml:"judgeReference"`
	Removable      yamlfile.At[bool]      `yaml:"removable"`
	MaxOverhead    yamlfile.At[float64]   `yaml:"maxOverhead"`
	Max            yamlfile.At[float64]   `yaml:"max"`
	Min            yamlfile.At[float64]   `yaml:"min"`
	Optional       bool                   `yaml:"optional"`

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

// direction is true if more of a unit is better.
type direction bool

// UnmarshalText reads the words of a benchmark file's Unit line.
func (d *direction) UnmarshalText(text []byte) error {
	if word := string(text); word != "higher" && word != "lower" {
		return yamlfile.Unknown("direction", word, []string{"higher", "lower"})
	}
	*d = string(text) == "higher"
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
	if root.IsNull() {
		return nil, root.Errorf(`the policy is empty; fill it in, or write "formatVersion: %d" to judge every row by the defaults`, formatVersion)
	}
	if err := cmp.Or(p.checkBlanks(root), p.check()); err != nil {
		return nil, err
	}
	for i := range p.Rules {
		if err := p.Rules[i].Value.compile(p.Rules[i].Pos); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// checkBlanks refuses a key without a value, which would drop a budget or a
// limit without a word. An empty list of rules is what commenting all out leaves.
func (p *Policy) checkBlanks(mapping yamlfile.Node) error {
	for _, pair := range mapping.Pairs() {
		switch key := pair.Key.Text(); {
		case pair.Value.IsNull() && key == "rules":
			p.Warnings = append(p.Warnings, pair.Key.Where()+": rules is empty, so every row is judged, with no budget")
		case pair.Value.IsNull():
			return pair.Key.Errorf("%s is empty; give it a value, or remove the key", key)
		}
		for _, rule := range pair.Value.Items() {
			if err := p.checkBlanks(rule); err != nil {
				return err
			}
		}
	}
	return nil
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
	case r.Better.Given() && !strings.Contains(r.Match.Value, ".unit"):
		err = errors.New("better is the direction of a unit; add a term such as .unit:hits to match")
	case r.Max.Given() && r.Min.Given() && r.Min.Value > r.Max.Value:
		err = errors.New("min is above max, so no value could pass; swap them")
	case !bounded && !r.MaxOverhead.Given() && r.limits == limits{} &&
		!r.Better.Given() && !r.Inform.Given() && !r.JudgeReference.Given() && !r.Removable.Given():
		err = errors.New("the rule sets nothing; give it threshold, resolution, better, inform, judgeReference, removable, maxOverhead, max or min")
	default:
		return r.check()
	}
	return pos.Errorf("%w", err)
}
