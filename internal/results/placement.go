package results

// Placement compares where the arms of a plugin put a workload's pods.
type Placement struct {
	Plugin   string `json:"plugin"`
	Workload string `json:"workload"`
	Nodes    int    `json:"nodes"`
	// Pods is how many pods were compared.
	Pods int `json:"pods"`
	// Unplaced counts those for which the reference found no node. An arm that finds none either does not differ.
	Unplaced int `json:"unplaced"`
	// Arms starts with the reference. If any arm differs from that, the reference comes again as [ArmControl].
	Arms []ArmPlacement `json:"arms"`
}

// ArmPlacement is where one arm puts the pods.
type ArmPlacement struct {
	Arm string `json:"arm"`
	// Differing counts the pods whose set of best nodes is not the reference's, in the same cluster state.
	Differing int `json:"differing"`
	// Example describes the first such pod.
	Example string `json:"example,omitempty"`
	// Packing is set in all arms if any differs.
	Packing *Packing `json:"outcome,omitempty"`
}

// Packing is the cluster after an arm has placed all the pods by itself.
type Packing struct {
	Unschedulable int `json:"unschedulable"`
	// NodesUsed counts the nodes that got at least one of the pods.
	NodesUsed int         `json:"nodesUsed"`
	CPU       Utilization `json:"cpu"`
	Memory    Utilization `json:"memory"`
}

// Utilization is how a resource's requests are spread over the nodes, as fractions of what each can allocate.
type Utilization struct {
	Min    float64 `json:"min"`
	P25    float64 `json:"p25"`
	Median float64 `json:"median"`
	P75    float64 `json:"p75"`
	Max    float64 `json:"max"`
	StdDev float64 `json:"stdDev"`
}

// Differs reports whether any arm differs from the reference.
func (p Placement) Differs() bool {
	for _, arm := range p.Arms {
		if arm.Differing > 0 {
			return true
		}
	}
	return false
}
