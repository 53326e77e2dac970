package placement

import (
	"github.com/aclements/go-moremath/stats"
	"k8s.io/apimachinery/pkg/util/sets"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/perf/results"
)

func newOutcome(decisions []decision, nodes []fwk.NodeInfo) *results.Outcome {
	o := &results.Outcome{CPU: utilization(nodes, fwk.Resource.GetMilliCPU), Memory: utilization(nodes, fwk.Resource.GetMemory)}
	used := sets.New[string]()
	for _, d := range decisions {
		if d.node == "" {
			o.Unschedulable++
		} else {
			used.Insert(d.node)
		}
	}
	o.NodesUsed = used.Len()
	return o
}

// utilization leaves out the nodes that have none of the resource.
func utilization(nodes []fwk.NodeInfo, amount func(fwk.Resource) int64) results.Utilization {
	var shares stats.Sample
	for _, node := range nodes {
		if allocatable := amount(node.GetAllocatable()); allocatable > 0 {
			shares.Xs = append(shares.Xs, float64(amount(node.GetRequested()))/float64(allocatable))
		}
	}
	if len(shares.Xs) == 0 {
		return results.Utilization{}
	}
	shares.Sort()
	u := results.Utilization{P25: shares.Quantile(0.25), Median: shares.Quantile(0.5), P75: shares.Quantile(0.75), StdDev: shares.StdDev()}
	u.Min, u.Max = shares.Bounds()
	return u
}
