package results

import "github.com/schedbench/schedbench/internal/human"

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

	UnitGuestFuel        = "guest-fuel/op"
	UnitGuestBytes       = "guest-B/op"
	UnitGuestBytesPerPod = "guest-B/pod"
	UnitGuestGrowth      = "guest-growth-B/op"
	UnitGuestCollections = "guest-GCs/kpod"
	UnitGuestPause       = "guest-pause-ns"
	UnitResident         = "rss-B"
	UnitPeakResident     = "peak-rss-B"
	UnitStartup          = "startup-ns"
)

const (
	schedulingGroup = "Scheduling time of a pod"
	bytesGroup      = "Bytes allocated per pod, by host and guest"
	memoryGroup     = "Memory of the scheduler's process"

	partlyComputed = "A part is computed, and shown as such."
	hostHelp       = "The Go heap of the host. What a guest allocates in its own memory is not counted."
	guestHelp      = "What a guest built on the SDK allocates in its own memory."
	percentileHelp = "Of the time that the scheduling loop spends on a pod. The wait to bind is not counted."
)

// guestMemoryInScheduler is loose, since retries, and instances that start when calls overlap, vary with the timing.
var guestMemoryInScheduler = Limits{Tier: Scheduler, Threshold: 0.25, Resolution: 1, Floor: Floor{Change: 64, Noise: 1024}}

// callsTimedApart is loose, since such a call may take a microsecond, and a single preemption of the process some milliseconds.
var callsTimedApart = Limits{Tier: Cycle, Threshold: 0.25, Resolution: 1, Floor: Floor{Change: 1e3, Noise: 100e3}}

// metrics is the one table of metrics. bench.txt, the reports, the gate and the history all follow it.
var metrics = []Metric{{
	Unit: UnitTime, Tiers: []Tier{Cycle}, Kind: human.Nanoseconds, Mean: true,
	Judged: []Limits{
		{Tier: Cycle, When: Steady, Resolution: 0.15},
		{Tier: Cycle, When: Raw},
		// A plugin may have nothing to do there, and a fraction of nearly nothing is the luck of the code's layout.
		{Tier: Cycle, Floor: Floor{Change: 2e3, Noise: 10e3}},
	},
	Label: "Plugin time per pod", Short: "time", Speed: true, Brief: true,
	Help: "The plugin's own calls for one pod against the nodes, with no scheduler around them. " + partlyComputed,
}, {
	Unit: UnitTime, Kind: human.Nanoseconds, Mean: true,
	Judged: []Limits{
		{Tier: Scheduler, When: SteadyOnOneCore, Threshold: 0.02, Resolution: 0.05},
		{Tier: Scheduler, When: Steady, Threshold: 0.05, Resolution: 0.1},
		{Tier: Scheduler, When: Brief, Threshold: 0.05},
		{Tier: Scheduler, Threshold: 0.05, Resolution: 0.5},
	},
	Label: "Time per pod", Short: "time", Speed: true, Brief: true,
	Help: "The time that the scheduler ran, garbage collection included, ÷ the pods that it bound. " + partlyComputed,
}, {
	Unit: UnitSerialPerPod, Kind: human.Nanoseconds, Mean: true,
	Judged: []Limits{
		{Tier: Scheduler, When: SteadyOnOneCore, Threshold: 0.05, Resolution: 0.15},
		{Tier: Scheduler, When: Brief, Threshold: 0.1, Resolution: 0.5},
	},
	Label: "Serial time per pod", Short: "serial", Speed: true, Brief: true,
	Help: "The part of a pod's time that more cores cannot share: what the scheduling loop does alone, and any call into a guest. " +
		"As cores are added, the overhead moves towards this one. " + partlyComputed,
}, {
	Unit: UnitThroughput, Tiers: []Tier{Scheduler}, Kind: human.Count, HigherIsBetter: true, Mean: true,
	Label: "Throughput", Short: "pods/s",
	Help: "The inverse of the time per pod: what the scheduler could do if the API server cost nothing. " + partlyComputed,
}, {
	Unit: UnitThroughput, Kind: human.Count, HigherIsBetter: true, Mean: true,
	Label: "Throughput", Short: "pods/s", Speed: true, Brief: true,
	Help: "From the pods' bind times. The API server can cap it and hide the plugin. Overhead is the reference's throughput ÷ the arm's. " + partlyComputed,
}, {
	Unit: UnitCPUPerPod, Tiers: []Tier{Scheduler}, Kind: human.Nanoseconds, Mean: true,
	Label: "CPU time per pod", Short: "CPU/pod", Speed: true,
	Help: "The scheduler's process, on all of its cores. " + partlyComputed,
}, {
	Unit: UnitCPUPerPod, Kind: human.Nanoseconds, Mean: true,
	Label: "CPU time per pod", Short: "CPU/pod", Speed: true, Brief: true,
	Help: "The whole process, API server included. " + partlyComputed,
}, {
	Unit: UnitAlgorithmPerPod, Kind: human.Nanoseconds, Mean: true,
	Label: "Algorithm time per pod", Short: "algo/pod", Speed: true, Brief: true,
	Help: "From PreFilter to the choice of a node, with all of the scheduler's plugins.",
}, {
	Unit: UnitComputedPerPod, Kind: human.Nanoseconds, Mean: true, Part: true,
	Label: "Computed part of the time per pod", Short: "computed", Brief: true,
	Help: "Garbage that was not collected while the pods were timed is charged its share of a collection that was timed apart.",
}, {
	Unit: UnitGuestFuel, Kind: human.Count, Count: true, Exact: true, Profile: GuestProfile,
	// The floor is about a quarter of a microsecond.
	Floor: Floor{Change: 1000}, Judged: []Limits{{Tier: Cycle}, {Tier: Scheduler}},
	Label: "Guest fuel per pod", Short: "fuel", Brief: true,
	Help: "The instructions that the guest executes, counted in a pass that is not timed. It is the same on any machine, and leaves out the host's work, waiting, and cache misses.",
}, {
	Unit: UnitP50, Kind: human.Nanoseconds,
	Label: "Scheduling time, p50", Short: "p50", Group: schedulingGroup, Help: percentileHelp,
}, {
	Unit: UnitP90, Kind: human.Nanoseconds,
	Label: "Scheduling time, p90", Short: "p90", Group: schedulingGroup, Help: percentileHelp,
}, {
	Unit: UnitP99, Kind: human.Nanoseconds,
	// The limits are loose, since it rests on a round's few slowest pods.
	Judged: []Limits{{Tier: Scheduler, Threshold: 0.25, Resolution: 3}},
	Label:  "Scheduling time, p99", Short: "p99", Brief: true, Group: schedulingGroup, Help: percentileHelp,
}, {
	Unit: UnitBytes, Kind: human.Bytes, Count: true, Mean: true, Profile: AllocsProfile,
	Floor: Floor{Change: 0.5, Noise: 16}, Judged: []Limits{{Tier: Cycle, Required: true}},
	Label: "Host bytes allocated per pod", Short: "host B", Brief: true, Group: bytesGroup, GuestUnit: UnitGuestBytes, Help: hostHelp,
}, {
	Unit: UnitBytesPerPod, Kind: human.Bytes, Count: true, Mean: true, Profile: AllocsProfile,
	Label: "Host bytes allocated per pod", Short: "host B", Group: bytesGroup, GuestUnit: UnitGuestBytesPerPod, Help: hostHelp,
}, {
	Unit: UnitGuestBytes, Kind: human.Bytes, Count: true, Mean: true, Profile: GuestProfile,
	Floor: Floor{Change: 4, Noise: 64}, Judged: []Limits{{Tier: Cycle}, guestMemoryInScheduler},
	Label: "Guest bytes allocated per pod", Short: "guest B", Brief: true, Group: bytesGroup, Help: guestHelp,
}, {
	Unit: UnitGuestBytesPerPod, Kind: human.Bytes, Count: true, Mean: true, Profile: GuestProfile,
	Label: "Guest bytes allocated per pod", Short: "guest B", Group: bytesGroup, Help: guestHelp,
}, {
	Unit: UnitAllocs, Tiers: []Tier{Cycle}, Kind: human.Count, Count: true, Mean: true, Profile: AllocsProfile,
	Floor: Floor{Change: 0.5, Noise: 1}, Judged: []Limits{{Tier: Cycle, Required: true}},
	Label: "Host allocations per pod", Short: "host allocs", Brief: true, GuestUnit: UnitGuestBytes, Help: hostHelp,
}, {
	Unit: UnitAllocs, Kind: human.Count, Count: true, Mean: true, Profile: AllocsProfile,
	Floor: Floor{Change: 0.5, Noise: 1},
	Label: "Host allocations per pod", Short: "host allocs", GuestUnit: UnitGuestBytes, Help: hostHelp,
}, {
	Unit: UnitAllocsPerPod, Kind: human.Count, Count: true, Mean: true, Profile: AllocsProfile,
	Label: "Host allocations per pod", Short: "host allocs", GuestUnit: UnitGuestBytesPerPod, Help: hostHelp,
}, {
	Unit: UnitGuestGrowth, Kind: human.Bytes, Count: true, AroundZero: true, Profile: GuestProfile,
	Floor: Floor{Change: 8, Noise: 128}, Judged: []Limits{{Tier: Cycle}, guestMemoryInScheduler},
	Label: "Guest memory growth per pod", Short: "growth",
	Help: "How much the guest's live heap grew, in a cluster that did not. What stays above 0 is a leak.",
}, {
	Unit: UnitGuestCollections, Kind: human.Count, Mean: true,
	Label: "Guest collections per 1,000 pods", Short: "guest GCs",
	Help: "Of the guest's own garbage collector. Garbage that is left at the end counts as a fraction of a collection.",
}, {
	Unit: UnitGuestPause, Kind: human.Nanoseconds,
	Label: "Longest pause of the guest", Short: "pause",
	Help: "The longest call into the guest, in the rounds in which its collector ran.",
}, {
	Unit: UnitResident, Kind: human.Bytes, Count: true, Mean: true, ByDifference: true, Footprint: true, Profile: AllocsProfile,
	Floor: Floor{Change: 16e6, Noise: 64e6}, Judged: []Limits{{Tier: Scheduler, Threshold: 0.05}},
	Label: "Resident memory", Short: "memory", Group: memoryGroup,
	Help: "What the kernel counts for a new scheduler's process once it has warmed up, guest and compiled code included.",
}, {
	Unit: UnitPeakResident, Kind: human.Bytes, Count: true, Mean: true, ByDifference: true, Footprint: true, Profile: AllocsProfile,
	Floor: Floor{Change: 32e6, Noise: 128e6}, Judged: []Limits{{Tier: Scheduler, Threshold: 0.1}},
	Label: "Peak resident memory", Short: "peak mem", Group: memoryGroup,
	Help: "The most that the scheduler's process held since it started, which includes compiling the guest. Size a memory limit from this.",
}, {
	Unit: UnitStartup, Kind: human.Nanoseconds, ByDifference: true, Footprint: true,
	Floor: Floor{Change: 500e6, Noise: 2e9}, Judged: []Limits{{Tier: Scheduler, Threshold: 0.25, Resolution: 1}},
	Label: "Time to the first bound pod", Short: "start-up",
	Help: "From building the scheduler, which compiles the guest, to its first binding.",
}}
