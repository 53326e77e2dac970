package suite

import (
	"errors"
	"time"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/workload"
	"github.com/schedbench/schedbench/perf/results"
)

// Values beyond these are taken for slips.
const (
	maxRounds     = 1000
	maxWorkers    = 1024
	minSampleTime = time.Millisecond
	maxSampleTime = 10 * time.Second
	maxEntries    = 10_000
)

type number = yamlfile.At[int]

// document is a suite file.
type document struct {
	FormatVersion number          `yaml:"formatVersion"`
	Description   string          `yaml:"description"`
	Defaults      item            `yaml:"defaults"`
	Comparisons   []yamlfile.Node `yaml:"comparisons"`
}

func (d *document) decode(root yamlfile.Node) error {
	var target any = d
	if root.IsList() {
		target = &d.Comparisons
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
			return pair.Key.Errorf("this schedbench reads suites of formatVersion %d, not %d; use a newer one, or correct the number", FormatVersion, v)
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

// item is an item of comparisons, or the defaults. It stands for every
// combination of its plugins, workloads, tiers and sizes.
type item struct {
	Plugin     yamlfile.OneOrMore[string] `yaml:"plugin"`
	Workload   yamlfile.OneOrMore[string] `yaml:"workload"`
	Tier       yamlfile.OneOrMore[string] `yaml:"tier"`
	Nodes      yamlfile.OneOrMore[int]    `yaml:"nodes"`
	Arms       yamlfile.OneOrMore[string] `yaml:"arms"`
	Rounds     byTier                     `yaml:"rounds"`
	Pods       byTier                     `yaml:"pods"`
	WarmupPods byTier                     `yaml:"warmupPods"`
	Workers    number                     `yaml:"workers"`
	Scan       number                     `yaml:"scan"`
	SampleTime yamlfile.At[time.Duration] `yaml:"sampleTime"`
}

// byTier is one number for both tiers, or a mapping with one for either.
type byTier struct{ cycle, cluster number }

// DecodeYAML implements [yamlfile.Decoder].
func (b *byTier) DecodeYAML(n yamlfile.Node) error {
	if !n.IsMapping() {
		err := n.Decode(&b.cycle)
		b.cluster = b.cycle
		return err
	}
	return n.Decode(&struct {
		Cycle   *number `yaml:"cycle"`
		Cluster *number `yaml:"cluster"`
	}{&b.cycle, &b.cluster})
}

func (b byTier) in(tier results.Tier) int {
	if tier == results.Cycle {
		return b.cycle.Value
	}
	return b.cluster.Value
}

func (it *item) check() error {
	faults := []error{
		checkRange("rounds", 1, maxRounds, it.Rounds.cycle, it.Rounds.cluster),
		checkRange("nodes", 1, workload.MaxNodes, it.Nodes...),
		checkRange("pods", 1, workload.MaxCount, it.Pods.cycle, it.Pods.cluster),
		checkRange("warmupPods", 1, workload.MaxCount, it.WarmupPods.cycle, it.WarmupPods.cluster),
		checkRange("workers", 0, maxWorkers, it.Workers),
		checkRange("scan", 0, workload.MaxNodes, it.Scan),
		checkRange("sampleTime", minSampleTime, maxSampleTime, it.SampleTime),
		checkNames("plugin", it.Plugin), checkNames("workload", it.Workload), checkNames("arm", it.Arms),
	}
	tiers := []string{string(results.Cycle), string(results.Cluster)}
	for _, tier := range it.Tier {
		if tier.Value != tiers[0] && tier.Value != tiers[1] {
			faults = append(faults, tier.Errorf("%w", yamlfile.Unknown("tier", tier.Value, tiers)))
		}
	}
	return errors.Join(faults...)
}

func checkRange[T int | time.Duration](key string, low, high T, values ...yamlfile.At[T]) error {
	for _, v := range values {
		if v.Given() && (v.Value < low || v.Value > high) {
			return v.Errorf("%s must be from %v to %v, but is %v", key, low, high, v.Value)
		}
	}
	return nil
}

func checkNames(kind string, names yamlfile.OneOrMore[string]) error {
	seen := map[string]bool{}
	for _, name := range names {
		if name.Value == "" {
			return name.Errorf("the %s's name is empty", kind)
		}
		if seen[name.Value] {
			return name.Errorf("the %s %s is listed twice; keep one", kind, name.Value)
		}
		seen[name.Value] = true
	}
	return nil
}
