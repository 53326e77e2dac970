// Package policy reads the gate's policy file, and says what it asks of each row.
// [Load] gives a [Policy], and that a [Matcher] for each pair of results.
package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"strconv"
	"strings"
	"syscall"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// formatVersion is the newest version of the file that this package reads.
const formatVersion = 2

// DefaultFile is where a repository keeps its policy.
const DefaultFile = "ci/gate.yaml"

// Policy is a checked policy file.
type Policy struct {
	// FormatVersion is 1 in a file that gives none.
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

	filter *results.Filter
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

// Load reads and checks a policy file. For an empty path it reads [DefaultFile] in the
// working directory or, if there is none, returns the policy that sets nothing.
func Load(path string) (*Policy, error) {
	root, err := yamlfile.Read(cmp.Or(path, DefaultFile))
	if path == "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)) {
		return &Policy{FormatVersion: yamlfile.At[int]{Value: formatVersion}}, nil
	}
	if err != nil {
		return nil, err
	}
	return decode(root)
}

func decode(root yamlfile.Node) (*Policy, error) {
	p := &Policy{}
	// The version comes first, since another version's keys may be unknown.
	for _, pair := range root.Pairs() {
		if pair.Key.Text() != "formatVersion" {
			continue
		}
		if err := pair.Value.Decode(&p.FormatVersion); err != nil {
			return nil, err
		}
		if v := p.FormatVersion; v.Given() && (v.Value < 1 || v.Value > formatVersion) {
			return nil, v.Errorf("formatVersion is %d, and this schedbench reads up to %d; correct it, or use a newer schedbench", v.Value, formatVersion)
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
	p.FormatVersion.Value = cmp.Or(p.FormatVersion.Value, 1)
	for i := range p.Rules {
		if err := p.Rules[i].Value.compile(p.Rules[i].Pos, p.FormatVersion.Value); err != nil {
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

func (r *rule) compile(pos yamlfile.Pos, format int) (err error) {
	if !r.Match.Given() {
		return pos.Errorf(`the rule has no match; add one such as "match: /arm:wasm", or match: "*" for every row`)
	}
	r.filter, err = results.ParseFilter(r.Match.Value)
	if err != nil {
		return r.Match.Errorf("match %.80q: %w", r.Match.Value, err)
	}
	namesUnit := r.filter.Mentions(".unit")
	switch {
	case r.MaxOverhead.Given() && r.MaxOverhead.Value <= 0:
		return r.MaxOverhead.Errorf("maxOverhead must be above 0; 3 means at most 3 times the reference arm")
	case r.MaxOverhead.Given() && !namesUnit && format > 1:
		return pos.Errorf("maxOverhead would hold for every unit, start-up time too; add a term such as .unit:ns/op to match")
	case (r.Max.Given() || r.Min.Given()) && !namesUnit:
		return pos.Errorf("max and min are in a row's own unit; add a term such as .unit:ns/op to match")
	case r.Better.Given() && !namesUnit:
		return pos.Errorf("better is the direction of a unit; add a term such as .unit:hits to match")
	case r.Max.Given() && r.Min.Given() && r.Min.Value > r.Max.Value:
		return pos.Errorf("min is above max, so no value could pass; swap them")
	case r.setsNothing():
		return pos.Errorf("the rule sets nothing; give it threshold, resolution, better, inform, judgeReference, removable, maxOverhead, max or min")
	}
	return r.check()
}

func (r rule) setsNothing() bool {
	return !r.hasBudget() && r.limits == limits{} && !r.Better.Given() && !r.Inform.Given() && !r.JudgeReference.Given() && !r.Removable.Given()
}

func (r rule) hasBudget() bool { return r.MaxOverhead.Given() || r.Max.Given() || r.Min.Given() }
