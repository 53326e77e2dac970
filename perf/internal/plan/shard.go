package plan

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/schedbench/schedbench/internal/results"
)

// keepShard deals out whole comparisons, longest first, each to the shard with
// the least to do. Every shard works out the same deal.
func (p *Plan) keepShard() error {
	index, count, ok := results.ParseShard(p.Request.Shard)
	if !ok {
		return fmt.Errorf("--shard is %q; give I/N with I from 1 to N, such as 2/3", p.Request.Shard)
	}
	if count > len(p.Comparisons) {
		return fmt.Errorf("--shard %s: the plan has only %d comparisons, and one is never split; use that many shards or fewer", p.Request.Shard, len(p.Comparisons))
	}
	p.Request.Shard = fmt.Sprintf("%d/%d", index, count)
	// The deal must not depend on an option that a resumed run may change.
	cost := func(c Comparison) time.Duration { return c.RoundsEstimate(c.Rounds) }
	longestFirst := slices.Clone(p.Comparisons)
	slices.SortStableFunc(longestFirst, func(a, b Comparison) int { return cmp.Compare(cost(b), cost(a)) })
	loads := make([]time.Duration, count)
	shardOf := map[results.Key]int{}
	for _, c := range longestFirst {
		least := slices.Index(loads, slices.Min(loads))
		loads[least] += cost(c)
		shardOf[c.Key()] = least + 1
	}
	p.Comparisons = slices.DeleteFunc(p.Comparisons, func(c Comparison) bool { return shardOf[c.Key()] != index })
	return nil
}
