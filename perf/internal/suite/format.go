package suite

import (
	"time"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

type number = yamlfile.At[int]

// document is a suite file.
type document struct {
	FormatVersion number          `yaml:"formatVersion"`
	Description   string          `yaml:"description"`
	TimeLimit     yamlfile.Node   `yaml:"timeLimit"`
	Defaults      item            `yaml:"defaults"`
	Comparisons   []yamlfile.Node `yaml:"comparisons"`
}

func (d *document) decode(root yamlfile.Node) error {
	var target any = d
	if root.IsList() {
		target = &d.Comparisons
		d.FormatVersion.Value = 1
	}
	// The version comes first: a later format's keys would only be called unknown.
	for _, pair := range root.Pairs() {
		if pair.Key.Text() != "formatVersion" {
			continue
		}
		if err := pair.Value.Decode(&d.FormatVersion); err != nil {
			return err
		}
		if v := d.FormatVersion.Value; v < 1 || v > FormatVersion {
			return pair.Key.Errorf("this schedbench reads suites of formatVersion 1 to %d, not %d; use a newer one, or correct the number", FormatVersion, v)
		}
	}
	if err := root.Decode(target); err != nil {
		return err
	}
	switch {
	case len(d.Comparisons) == 0:
		return root.Errorf("the suite has no comparisons; add one, such as \"- {plugin: NodeNumber, workload: basic}\"")
	case root.IsMapping() && !d.FormatVersion.Given():
		return root.Errorf("the suite has no formatVersion; add \"formatVersion: %d\"", FormatVersion)
	}
	return nil
}

// timeLimits reads the limit for each tier's comparisons together.
func (d *document) timeLimits() (map[results.Tier]time.Duration, error) {
	limits := map[results.Tier]time.Duration{}
	return limits, forEachTier(d.TimeLimit, true, func(tier results.Tier, value yamlfile.Node) error {
		var limit time.Duration
		if err := value.Decode(&limit); err != nil {
			return err
		}
		limits[tier] = limit
		if limit <= 0 {
			return value.Errorf("timeLimit is %s; give more, or leave it out", limit)
		}
		return nil
	})
}
