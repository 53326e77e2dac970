package option

import (
	"time"

	"github.com/schedbench/schedbench/internal/request"
)

// Values beyond these are taken for slips.
const (
	// MaxNodes is the most nodes that a workload can have.
	MaxNodes = 100_000
	// MaxCount is the most pods that a workload can have, and the limit of any other count in one.
	MaxCount  = 1_000_000
	maxRounds = 10_000
)

// table has a row for each field of [request.Request], in the order of the help.
var table = []Option{
	{field: "Suite", Flag: "suite", takenBy: Run | Gate, help: "quick, default, full, or a `FILE` (default \"default\")",
		gateHelp: "measure only the workloads of this suite: a `NAME` or a file"},
	{field: "Tiers", Flag: "tier", takenBy: Run | Gate, check: checkTiers, help: "`TIER` to run: cycle, scheduler or cluster (repeatable)",
		gateHelp: "measure only this `TIER` (repeatable; default cycle and scheduler)"},
	{field: "Plugins", Flag: "plugin", takenBy: Run | Verify | Gate,
		help:     "`NAME` of a built-in or in-tree plugin, or of your own; A+B turns on both (repeatable)",
		gateHelp: "measure only the plugin of this `NAME`; also names that of two .wasm files (repeatable)"},
	{field: "Workloads", Flag: "workload", takenBy: Run | Verify | Gate, keepsCommas: true,
		help:     "built-in `NAME`, a folder from import, or FILE[:CASE/WORKLOAD] of scheduler_perf (repeatable)",
		gateHelp: "measure only on the workload of this `NAME`, or a file, as in run (repeatable)"},
	{field: "SchedulerConfig", Flag: "scheduler-config", takenBy: Run | Verify | Gate,
		help: "`FILE` with a KubeSchedulerConfiguration for every workload, alone or in a ConfigMap"},
	{field: "SchedulerName", Flag: "scheduler-name", takenBy: Run | Verify | Gate,
		help: "measure the profile of this `NAME`, and the pods that ask for it (default: the pods decide)"},
	{field: "AllowRemote", Flag: "allow-remote", takenBy: Run | Verify | Gate,
		help: "call the extenders, and download the guests, that the scheduler configuration has on other machines"},
	{field: "Arms", Flag: "arm", takenBy: Run | Verify | Gate,
		help: "`NAME` of an arm: native, wasm, control, extender or none (repeatable)", gateHelp: "also measure the arm of this `NAME` (repeatable)"},
	{field: "Nodes", Flag: "nodes", takenBy: Run | Verify | Gate, check: checkNodes, help: "number `N` of nodes (repeatable)"},
	{field: "Cores", Flag: "cores", takenBy: Run | Gate, check: checkCores,
		help:     "run the scheduler tier on `N` cores, or on all (repeatable; default: the suite's)",
		gateHelp: "run the scheduler tier on `N` cores, or on all (repeatable; default 1)"},
	{field: "Guests", Flag: "guest", takenBy: Run | Verify, keepsCommas: true, check: checkGuests,
		help: "your guest as an arm, `[PLUGIN:]ARM=FILE`; wasm=FILE replaces the built-in one (repeatable)"},
	{field: "GuestConfig", Flag: "guest-config", takenBy: Run | Verify | Gate, help: "the plugin's arguments as `TEXT`: for its guests, and for a native arm that is not in-tree"},
	{field: "GuestArgs", Flag: "guest-arg", takenBy: Run | Verify | Gate | Suite, keepsCommas: true, check: checkGuestArgs,
		help:     "an argument of the wasm plugin, `[[PLUGIN:]ARM:]KEY=VALUE`, such as callTimeout=1s (repeatable)",
		gateHelp: "an argument of the wasm plugin, `[ARM:]KEY=VALUE`; two .wasm files are the arms base and head (repeatable)"},
	{field: "ExtensionPoints", Flag: "extension-points", takenBy: Run | Verify | Gate, check: checkPoints,
		help: "run guests only at these `POINTS`, such as PreScore,Score"},
	{field: "Precision", Flag: "precision", takenBy: Run | Suite, check: checkPrecision,
		help: "measure until each overhead is known to within this `PERCENT` (default 2%)"},
	{field: "TimeLimit", Flag: "time-limit", takenBy: Run | Gate | Resume,
		check:    within(func(r *request.Request) time.Duration { return r.TimeLimit }, time.Nanosecond, 1000*time.Hour),
		help:     "`TIME` that all rounds together may take to reach the precision (default: the suite's)",
		gateHelp: "`TIME` for all measuring (default 100s, more for large or slow guests, or 5m for two programs)"},
	{field: "Rounds", Flag: "rounds", takenBy: Run | Gate | Suite, check: within(func(r *request.Request) int { return r.Rounds }, 1, maxRounds),
		help:     "a fixed number `N` of samples of each arm, instead of a precision; an interval needs 6",
		gateHelp: "number `N` of rounds in the first measurement (default 6 or 7 on the main workloads, or 10 for two programs, and 4 on the rest)"},
	{field: "Pods", Flag: "pods", takenBy: Run | Gate | Suite, check: within(func(r *request.Request) int { return r.Pods }, 1, MaxCount),
		help: "number `N` of measured pods"},
	{field: "WarmupPods", Flag: "warmup-pods", takenBy: Run | Gate | Suite, check: within(func(r *request.Request) int { return r.WarmupPods }, 1, MaxCount),
		help: "number `N` of pods that are scheduled before them"},
	{field: "SampleTime", Flag: "sample-time", takenBy: Run | Gate | Suite,
		check:    within(func(r *request.Request) time.Duration { return r.SampleTime }, time.Millisecond, 10*time.Second),
		help:     "`TIME` that each arm runs in a round (default 300ms in the cycle tier, 1s in the scheduler tier)",
		gateHelp: "`TIME` that each arm runs in a round (default 100ms in the cycle tier, 200ms in the scheduler tier)"},
	{field: "NoProfiles", Flag: "no-profiles", takenBy: Run | Resume, help: "skip the extra samples that give profiles"},
	{field: "NoPlacements", Flag: "no-placements", takenBy: Run | Resume, help: "skip the comparison of where the arms put the pods"},
	{field: "NoFuel", Flag: "no-fuel", takenBy: Run | Gate, help: "skip the untimed pass that counts the guests' fuel"},
	{field: "NoFootprint", Flag: "no-footprint", takenBy: Run | Gate, help: "skip the extra schedulers that give memory and start-up time"},
	{field: "NoVerify", Flag: "no-verify", takenBy: Run | Gate | Resume, help: "measure without checking that the arms agree; the result says so"},
	{field: "VerifyTime", Flag: "verify-time", takenBy: Run | Gate | Resume,
		check:    within(func(r *request.Request) time.Duration { return r.VerifyTime }, time.Nanosecond, 1000*time.Hour),
		help:     "stop verifying a plugin after this `TIME`; the result says so (default: no limit)",
		gateHelp: "stop verifying a plugin after this `TIME`, which rules out a pass (default: a third of the time limit, and at least 30s)"},
	{field: "Shard", Flag: "shard", takenBy: Run, help: "measure only part `I/N` of the plan"},
	{field: "Out", Flag: "out", takenBy: Run | Gate | Resume,
		help: "result folder `DIR`, new or empty (default results/<time>)", gateHelp: "keep the measurements and the verdict in this new folder `DIR`"},
	{field: "Resume", Flag: "resume", takenBy: Run | Resume, help: "finish the run in --out, or in results/latest"},
	{field: "StallTimeout", Flag: "stall-timeout", takenBy: Run | Verify | Gate | Resume,
		check: within(func(r *request.Request) time.Duration { return r.StallTimeout }, time.Nanosecond, 1000*time.Hour),
		help:  "end a worker that makes no progress for this `TIME` (default 45s; 90s in the cluster tier)"},
	{field: "MemoryLimit", Flag: "memory-limit", takenBy: Run | Gate | Resume,
		help: "end a worker that holds more than this many `MiB` (default 3/4 of the machine's or the container's)"},
}
