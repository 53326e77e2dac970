package suite

import (
	"errors"
	"maps"
	"slices"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// maxWorkers is the most that is not taken for a slip.
const maxWorkers = 1024

// item is an item of comparisons, or the defaults. It stands for every
// combination of its plugins, workloads, tiers, sizes and cores.
type item struct {
	plugin, workload, tier, arms yamlfile.OneOrMore[string]
	nodes                        yamlfile.OneOrMore[int]
	workers, scan                number
	cores                        []results.Cores
	// options has, for each tier, the values of the options that a suite takes.
	options map[results.Tier]request.Request
}

// DecodeYAML implements [yamlfile.Decoder]. What the node leaves out stays as it is.
func (it *item) DecodeYAML(n yamlfile.Node) error {
	if !n.IsMapping() {
		return n.Errorf("an item must be a mapping, such as {plugin: NodeNumber, workload: basic}")
	}
	decoders := map[string]func(yamlfile.Node) error{
		"plugin": into(&it.plugin), "workload": into(&it.workload), "tier": into(&it.tier), "arms": into(&it.arms),
		"nodes": into(&it.nodes), "workers": into(&it.workers), "scan": into(&it.scan), "cores": it.decodeCores,
	}
	own := map[results.Tier]request.Request{}
	for _, o := range option.TakenBy(option.Suite) {
		decoders[o.Key()] = func(value yamlfile.Node) error {
			// The mapping of a list option holds its items, not tiers.
			return forEachTier(value, !o.IsList(), func(tier results.Tier, value yamlfile.Node) error {
				options := own[tier]
				err := o.Decode(&options, value)
				own[tier] = options
				return err
			})
		}
	}
	for _, pair := range n.Pairs() {
		decode := decoders[pair.Key.Text()]
		if decode == nil {
			return pair.Key.Errorf("%w", yamlfile.Unknown("key", pair.Key.Text(), slices.Sorted(maps.Keys(decoders))))
		}
		if pair.Value.IsNull() {
			continue
		}
		if err := decode(pair.Value); err != nil {
			return err
		}
	}
	for _, info := range results.Tiers() {
		if options := own[info.Tier]; options.Rounds != 0 && options.Precision != 0 {
			return n.Errorf("the %s tier has both rounds and a precision; keep one", info.Tier)
		}
		own[info.Tier] = option.Override(it.options[info.Tier], own[info.Tier], option.Suite)
	}
	it.options = own
	return it.check()
}

// decodeCores replaces the item's cores with one number, "all", or a list of those.
func (it *item) decodeCores(value yamlfile.Node) error {
	var texts yamlfile.OneOrMore[string]
	if err := value.Decode(&texts); err != nil {
		return err
	}
	it.cores = nil
	for _, text := range texts {
		cores, err := results.ParseCores(text.Value)
		if err != nil {
			return text.Errorf("cores is %q: %w", text.Value, err)
		}
		if slices.Contains(it.cores, cores) {
			return text.Errorf("cores has %s twice; keep one", cores)
		}
		it.cores = append(it.cores, cores)
	}
	return nil
}

// coresIn lists the cores that the item runs on in a tier.
func (it *item) coresIn(tier results.Tier) []results.Cores {
	if len(it.cores) == 0 || !tier.Info().Pinned {
		return []results.Cores{results.AllCores}
	}
	return it.cores
}

// into returns a decoder that replaces *target.
func into[T any](target *T) func(yamlfile.Node) error {
	return func(value yamlfile.Node) error {
		*target = *new(T)
		return value.Decode(target)
	}
}

// forEachTier visits each tier with its value. If byTier is set, a mapping has the values of the tiers that it names.
func forEachTier(value yamlfile.Node, byTier bool, visit func(results.Tier, yamlfile.Node) error) error {
	values := map[results.Tier]yamlfile.Node{}
	byTier = byTier && value.IsMapping()
	if byTier {
		for _, pair := range value.Pairs() {
			tier := results.Tier(pair.Key.Text())
			if err := option.CheckTier(tier); err != nil {
				return pair.Key.Errorf("%w", err)
			}
			values[tier] = pair.Value
		}
	}
	for _, info := range results.Tiers() {
		if byTier {
			value = values[info.Tier]
		}
		if value.IsNull() {
			continue
		}
		if err := visit(info.Tier, value); err != nil {
			return err
		}
	}
	return nil
}

func (it *item) check() error {
	faults := []error{
		checkRange("nodes", 1, option.MaxNodes, it.nodes...),
		checkRange("workers", 0, maxWorkers, it.workers),
		checkRange("scan", 0, option.MaxNodes, it.scan),
		checkNames("plugin", it.plugin), checkNames("workload", it.workload), checkNames("arm", it.arms),
	}
	for _, tier := range it.tier {
		if err := option.CheckTier(results.Tier(tier.Value)); err != nil {
			faults = append(faults, tier.Errorf("%w", err))
		}
	}
	return errors.Join(faults...)
}

func checkRange(key string, low, high int, values ...number) error {
	for _, v := range values {
		if err := option.InRange(key, v.Value, low, high); err != nil {
			return v.Errorf("%w", err)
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
