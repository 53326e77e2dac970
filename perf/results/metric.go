package results

import "slices"

// Units of the benchmark lines. [Metrics] says what each means.
const (
	UnitTime   = "ns/op"
	UnitBytes  = "B/op"
	UnitAllocs = "allocs/op"
	UnitP50    = "p50-ns"
	UnitP90    = "p90-ns"
	UnitP99    = "p99-ns"

	UnitThroughput      = "pods/s"
	UnitCPUPerPod       = "cpu-ns/pod"
	UnitAlgorithmPerPod = "algorithm-ns/pod"
	UnitBytesPerPod     = "B/pod"
	UnitAllocsPerPod    = "allocs/pod"
	UnitSerialPerPod    = "serial-ns/pod"
	UnitComputedPerPod  = "computed-ns/pod"

	UnitGuestBytes       = "guest-B/op"
	UnitGuestBytesPerPod = "guest-B/pod"
	UnitGuestGrowth      = "guest-growth-B/op"
	UnitGuestCollections = "guest-GCs/kpod"
	UnitGuestPause       = "guest-pause-ns"
	UnitResident         = "rss-B"
	UnitPeakResident     = "peak-rss-B"
	UnitStartup          = "startup-ns"
)

// Metric is a unit of the benchmark lines, with what it means.
type Metric struct {
	Unit string
	// Tiers are those in which the unit has this meaning. Empty is all.
	Tiers []Tier
	// Label names the metric, and Short does so in a narrow column.
	Label, Short string
	// Help says how it is measured, or what it leaves out.
	Help           string
	HigherIsBetter bool
	// Additive is set for a total divided by a count, or its inverse. Its rounds
	// are summarised by their mean, which keeps rare slow pods; other metrics' by their median.
	Additive bool
	// Speed is set if the metric says how fast an arm is as a whole.
	Speed bool
	// Brief is set if the terminal and Markdown show the metric too. The page, CSV and JSON show all.
	Brief bool
	// Part is set if the metric only says how much of another is of some kind. Arms are not compared by it.
	Part bool
	// Group, if set, is the title of a figure that the metric shares with others.
	Group string
	// GuestUnit is set if the metric counts only the host. It is the unit that counts the guest.
	GuestUnit string
}

const (
	schedulingGroup = "Scheduling time of a pod"
	bytesGroup      = "Bytes allocated per pod, by host and guest"
	memoryGroup     = "Memory of the scheduler's process"

	partlyComputed = "A part is computed, and shown as such."
	hostHelp       = "The Go heap of the host. What a guest allocates in its own memory is not counted."
	guestHelp      = "What a guest built on the SDK allocates in its own memory."
	percentileHelp = "Of the time that the scheduling loop spends on a pod. The wait to bind is not counted."
)

var metrics = []Metric{
	{Unit: UnitTime, Tiers: []Tier{Cycle}, Label: "Plugin time per pod", Short: "time", Additive: true, Speed: true, Brief: true,
		Help: "The plugin's own calls for one pod against the nodes, with no scheduler around them. " + partlyComputed},
	{Unit: UnitTime, Label: "Time per pod", Short: "time", Additive: true, Speed: true, Brief: true,
		Help: "The time that the scheduler ran, garbage collection included, ÷ the pods that it bound. " + partlyComputed},
	{Unit: UnitSerialPerPod, Label: "Serial time per pod", Short: "serial", Additive: true, Speed: true, Brief: true,
		Help: "The scheduling loop's time that more cores cannot share: all outside the parallel stretches, and within them that for which a guest's lock is held. " +
			"As cores are added, the overhead moves towards this one. " + partlyComputed},
	{Unit: UnitThroughput, Tiers: []Tier{Scheduler}, Label: "Throughput", Short: "pods/s", HigherIsBetter: true, Additive: true,
		Help: "The inverse of the time per pod: what the scheduler could do if the API server cost nothing. " + partlyComputed},
	{Unit: UnitThroughput, Label: "Throughput", Short: "pods/s", HigherIsBetter: true, Additive: true, Speed: true, Brief: true,
		Help: "From the pods' bind times. The API server can cap it and hide the plugin. Overhead is the reference's throughput ÷ the arm's. " + partlyComputed},
	{Unit: UnitCPUPerPod, Tiers: []Tier{Scheduler}, Label: "CPU time per pod", Short: "CPU/pod", Additive: true, Speed: true,
		Help: "The scheduler's process, on all of its cores. " + partlyComputed},
	{Unit: UnitCPUPerPod, Label: "CPU time per pod", Short: "CPU/pod", Additive: true, Speed: true, Brief: true,
		Help: "The whole process, API server included. " + partlyComputed},
	{Unit: UnitAlgorithmPerPod, Label: "Algorithm time per pod", Short: "algo/pod", Additive: true, Speed: true, Brief: true,
		Help: "From PreFilter to the choice of a node, with all of the scheduler's plugins."},
	{Unit: UnitComputedPerPod, Label: "Computed part of the time per pod", Short: "computed", Additive: true, Brief: true, Part: true,
		Help: "Garbage that was not collected while the pods were timed is charged its share of a collection that was timed apart."},
	{Unit: UnitP50, Label: "Scheduling time, p50", Short: "p50", Group: schedulingGroup, Help: percentileHelp},
	{Unit: UnitP90, Label: "Scheduling time, p90", Short: "p90", Group: schedulingGroup, Help: percentileHelp},
	{Unit: UnitP99, Label: "Scheduling time, p99", Short: "p99", Brief: true, Group: schedulingGroup, Help: percentileHelp},
	{Unit: UnitBytes, Label: "Host bytes allocated per pod", Short: "host B", Additive: true, Brief: true,
		Group: bytesGroup, GuestUnit: UnitGuestBytes, Help: hostHelp},
	{Unit: UnitBytesPerPod, Label: "Host bytes allocated per pod", Short: "host B", Additive: true,
		Group: bytesGroup, GuestUnit: UnitGuestBytesPerPod, Help: hostHelp},
	{Unit: UnitGuestBytes, Label: "Guest bytes allocated per pod", Short: "guest B", Additive: true, Brief: true, Group: bytesGroup, Help: guestHelp},
	{Unit: UnitGuestBytesPerPod, Label: "Guest bytes allocated per pod", Short: "guest B", Additive: true, Group: bytesGroup, Help: guestHelp},
	{Unit: UnitAllocs, Tiers: []Tier{Cycle}, Label: "Host allocations per pod", Short: "host allocs", Additive: true, Brief: true,
		GuestUnit: UnitGuestBytes, Help: hostHelp},
	{Unit: UnitAllocs, Label: "Host allocations per pod", Short: "host allocs", Additive: true,
		GuestUnit: UnitGuestBytes, Help: hostHelp},
	{Unit: UnitAllocsPerPod, Label: "Host allocations per pod", Short: "host allocs", Additive: true,
		GuestUnit: UnitGuestBytesPerPod, Help: hostHelp},
	{Unit: UnitGuestGrowth, Label: "Guest memory growth per pod", Short: "growth",
		Help: "How much the guest's live heap grew, in a cluster that did not. What stays above 0 is a leak."},
	{Unit: UnitGuestCollections, Label: "Guest collections per 1,000 pods", Short: "guest GCs", Additive: true,
		Help: "Of the guest's own garbage collector. One that is due in part counts by that part."},
	{Unit: UnitGuestPause, Label: "Longest pause of the guest", Short: "pause",
		Help: "The longest call into the guest, in the rounds in which its collector ran."},
	{Unit: UnitResident, Label: "Resident memory", Short: "memory", Group: memoryGroup,
		Help: "What the kernel counts for a new scheduler's process once it has warmed up, guest and compiled code included."},
	{Unit: UnitPeakResident, Label: "Peak resident memory", Short: "peak mem", Group: memoryGroup,
		Help: "The most that the scheduler's process held since it started, which includes compiling the guest. Size a memory limit from this."},
	{Unit: UnitStartup, Label: "Time to the first bound pod", Short: "start-up",
		Help: "From building the scheduler, which compiles the guest, to its first binding."},
}

// Metrics lists every metric, in the order of the reports. A unit whose meaning
// depends on the tier comes once for each meaning, always with the same direction.
func Metrics() []Metric { return slices.Clone(metrics) }

// Metrics lists the metrics in the meaning that they have in the tier. The tier need not measure them all.
func (t Tier) Metrics() (all []Metric) {
	for _, m := range metrics {
		if first, _ := t.Metric(m.Unit); slices.Equal(first.Tiers, m.Tiers) {
			all = append(all, m)
		}
	}
	return all
}

// Metric returns what a unit means in the tier. On a line with point=, only
// the direction and Additive apply.
func (t Tier) Metric(unit string) (m Metric, known bool) {
	for _, m := range metrics {
		if m.Unit == unit && (len(m.Tiers) == 0 || slices.Contains(m.Tiers, t)) {
			return m, true
		}
	}
	return Metric{Unit: unit, Label: unit, Short: unit}, false
}
