package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

func newPacking(decisions []decision, nodes []fwk.NodeInfo) *results.Packing {
	packing := &results.Packing{CPU: utilization(nodes, fwk.Resource.GetMilliCPU), Memory: utilization(nodes, fwk.Resource.GetMemory)}
	used := sets.New[string]()
	for _, d := range decisions {
		if d.node == "" {
			packing.Unschedulable++
		} else {
			used.Insert(d.node)
		}
	}
	packing.NodesUsed = used.Len()
	return packing
}

// utilization leaves out the nodes that have none of the resource.
func utilization(nodes []fwk.NodeInfo, amount func(fwk.Resource) int64) results.Utilization {
	var shares []float64
	for _, node := range nodes {
		if allocatable := amount(node.GetAllocatable()); allocatable > 0 {
			shares = append(shares, float64(amount(node.GetRequested()))/float64(allocatable))
		}
	}
	if len(shares) == 0 {
		return results.Utilization{}
	}
	return results.Utilization{
		Min:    slices.Min(shares),
		P25:    stats.Quantile(shares, 0.25),
		Median: stats.Quantile(shares, 0.5),
		P75:    stats.Quantile(shares, 0.75),
		Max:    slices.Max(shares),
		StdDev: stats.StdDev(shares),
	}
}
