package results

import "time"

// Sample is one measurement of one arm.
type Sample struct {
	// Pods is how many pods were measured.
	Pods int `json:"pods"`
	// Values are those of the benchmark line without point=.
	Values []Value `json:"values"`
	// Points are in the framework's order.
	Points []Latency `json:"points,omitempty"`
	// BindTimes says, in the cluster tier, when each measured pod was bound,
	// from the start of the measured phase, in ascending order.
	BindTimes []time.Duration `json:"bindTimesNs,omitempty"`
	// Guest is set for arms that run wasm.
	Guest *GuestUsage `json:"guest,omitempty"`
	// Scheduling is the distribution of a pod's scheduling time, in the tiers that run a scheduler.
	Scheduling *Latency `json:"scheduling,omitempty"`
	// Settings is set in the tiers that run a scheduler.
	Settings *Settings `json:"settings,omitempty"`
	// Turns is set in the scheduler tier.
	Turns *Turns `json:"turns,omitempty"`
}

// Turns says under what conditions the arms of a round took their turns.
type Turns struct {
	// CPUs are those that the arms were pinned to. It is empty if they had all cores, or were Unpinned.
	CPUs []int `json:"cpus,omitempty"`
	// Unpinned is set if the system did not allow pinning, so that only GOMAXPROCS limited the cores.
	Unpinned bool `json:"unpinned,omitempty"`
	// Counted turns are those that the sample is made of. Retaken ones were disturbed from outside, and do not count.
	Counted int `json:"counted"`
	Retaken int `json:"retaken"`
}

// Value returns the sample's value in a unit.
func (s *Sample) Value(unit string) (value float64, ok bool) {
	for _, v := range s.Values {
		if v.Unit == unit {
			return v.Value, true
		}
	}
	return 0, false
}

// Value is a number with its unit.
type Value struct {
	Value float64 `json:"value"`
	Unit  string  `json:"unit"`
}

// NumPercentiles is the length of [Latency.Percentiles].
const NumPercentiles = 101

// Latency is the distribution of the durations of one extension point, in
// nanoseconds. Percentiles are recorded durations, by nearest rank.
type Latency struct {
	Point string  `json:"point"`
	Count int     `json:"count"`
	Mean  float64 `json:"meanNs"`
	// Percentiles go from the minimum to the maximum.
	Percentiles []int64 `json:"percentilesNs"`
}

// Values returns the percentiles that a benchmark line has.
func (l Latency) Values() []Value {
	return []Value{{float64(l.Percentiles[50]), UnitP50}, {float64(l.Percentiles[90]), UnitP90}, {float64(l.Percentiles[99]), UnitP99}}
}

// GuestUsage is what the Go heap does not show of an arm's guests, summed over them.
type GuestUsage struct {
	Instances         int           `json:"instances"`
	LinearMemoryBytes uint64        `json:"linearMemoryBytes"`
	CompileTime       time.Duration `json:"compileTimeNs"`
	// CompileCached is set if CompileTime is that of a load from wazero's cache.
	CompileCached     bool          `json:"compileCached"`
	StartupTime       time.Duration `json:"startupTimeNs"`
	GuestCallsPerPod  float64       `json:"guestCallsPerPod"`
	HostCallsPerPod   float64       `json:"hostCallsPerPod"`
	BytesCopiedPerPod float64       `json:"bytesCopiedPerPod"`
	// AllocatedBytesPerPod is allocated inside the guest. Only SDK guests tell.
	AllocatedBytesPerPod *float64 `json:"allocatedBytesPerPod,omitempty"`
	// CollectionTime is how long one whole collection of their garbage took, after the timed pods.
	CollectionTime time.Duration `json:"collectionTimeNs,omitempty"`
	// GotAnnotations is set if a guest was given the annotations of a pod or a node, alone or in the whole object.
	GotAnnotations bool `json:"gotAnnotations,omitempty"`
	// Uncalled lists the points that a guest implements and the sample never reached.
	Uncalled []string `json:"uncalled,omitempty"`
}

// Settings are those of the running scheduler that can bear on its speed. All but OpportunisticBatching must be equal in all arms.
type Settings struct {
	// FeatureGates lists, as "Name=true", the gates that are not at their default.
	FeatureGates          []string `json:"featureGates"`
	Parallelism           int      `json:"parallelism"`
	OpportunisticBatching bool     `json:"opportunisticBatching"`
}
