package results

import (
	"slices"
	"time"
)

// FormatVersion is the version of the result folders that this package writes.
// It reads every earlier one. Version 2 added the scheduler tier, and version 3 its cores.
const FormatVersion = 3

// Files of a result folder.
const (
	BenchFile  = "bench.txt"
	RunFile    = "run.json"
	ReportFile = "report.html"
)

// The arms that schedbench brings. Any other arm is a user's.
const (
	ArmNative   = "native"
	ArmWasm     = "wasm"
	ArmExtender = "extender"
	ArmNone     = "none"
	// ArmPlain is a first port in Go, where ArmWasm is tuned, and ArmRust the guest in Rust.
	ArmPlain = "plain"
	ArmRust  = "rust"
	// ArmControl is the reference arm a second time. Its overhead is the noise floor.
	ArmControl = "control"
)

// Run is the content of run.json.
type Run struct {
	FormatVersion int `json:"formatVersion"`
	// Method is the version of the measuring method. Before format version 3 it is missing, and was [FirstMethod].
	Method Method `json:"method,omitempty"`
	// Command is the command line that started the run.
	Command []string `json:"command"`
	// PairID is the same in two results whose arms took turns in the same rounds, as the two guests of a gate do. Else it is empty.
	PairID  string    `json:"pairID,omitempty"`
	Started time.Time `json:"started"`
	// Ended is zero while the run goes on, and after it was killed.
	Ended    time.Time `json:"ended,omitzero"`
	Plan     Plan      `json:"plan"`
	Machine  Machine   `json:"machine"`
	Versions Versions  `json:"versions"`
	// Source is nil if the run was not started in a git repository.
	Source       *Source      `json:"source,omitempty"`
	Guests       []Guest      `json:"guests,omitempty"`
	Verification Verification `json:"verification"`
	// Work says how much each plugin had to do on each workload.
	Work []Work `json:"work,omitempty"`
	// Placements say whether the arms put pods on the same nodes.
	Placements []Placement `json:"placements,omitempty"`
	// Finished lists the timed samples, in the order in which they were taken.
	Finished []SampleRef `json:"finished"`
	Profiles []Profile   `json:"profiles,omitempty"`
	Failures []Failure   `json:"failures,omitempty"`
	// Omissions say why an entry of Work or Placements is missing.
	Omissions []Omission `json:"omissions,omitempty"`
}

// Missing counts the timed samples that the plan asks for and the run lacks,
// because it failed, was interrupted or is still going.
func (r *Run) Missing() int {
	planned := 0
	for _, c := range r.Plan.Comparisons {
		planned += c.Rounds * len(c.Arms)
	}
	return planned - len(r.Finished)
}

// Plan is what a run set out to measure.
type Plan struct {
	Suite string `json:"suite"`
	// Shard is "I/N" if the plan is one part of a larger one.
	Shard       string       `json:"shard,omitempty"`
	Profiles    bool         `json:"profiles"`
	Comparisons []Comparison `json:"comparisons"`
}

// Find returns the comparison with the given [Comparison.ID], or nil.
func (p *Plan) Find(id string) *Comparison {
	if i := slices.IndexFunc(p.Comparisons, func(c Comparison) bool { return c.ID() == id }); i >= 0 {
		return &p.Comparisons[i]
	}
	return nil
}

// Machine is the hardware and system that a run was measured on.
type Machine struct {
	OS          string `json:"os"`
	Arch        string `json:"arch"`
	CPU         string `json:"cpu"`
	Cores       int    `json:"cores"`
	GOMAXPROCS  int    `json:"gomaxprocs"`
	MemoryBytes uint64 `json:"memoryBytes,omitempty"`
}

// Versions identifies the program that measured.
type Versions struct {
	Schedbench string `json:"schedbench"`
	// Commit ends in "-dirty" if the work tree had changes, and is empty if the
	// build did not record one.
	Commit       string `json:"commit"`
	BinarySHA256 string `json:"binarySHA256"`
	Go           string `json:"go"`
	Kubernetes   string `json:"kubernetes"`
	Wazero       string `json:"wazero"`
}

// Commit is a commit of the user's repository.
type Commit struct {
	Hash    string `json:"commit"`
	Subject string `json:"subject"`
	// Time is the committer's date.
	Time time.Time `json:"committed"`
}

// Short is the start of the hash.
func (c Commit) Short() string { return c.Hash[:min(len(c.Hash), 10)] }

// Source is the state of the repository that a run was started in.
type Source struct {
	Commit
	// Dirty is set if tracked files differed from the commit.
	Dirty bool `json:"dirty"`
}

// Guest is the wasm module behind one arm of one plugin.
type Guest struct {
	Plugin string `json:"plugin"`
	Arm    string `json:"arm"`
	// File is empty for a built-in guest.
	File   string `json:"file,omitempty"`
	SHA256 string `json:"sha256"`
	Bytes  int64  `json:"bytes"`
	// LessWork says, of a built-in guest, how it does less work than the compiled plugin. It continues "The guest".
	LessWork string `json:"lessWork,omitempty"`
	// BuiltWith is the compiler and its version, if the file names them.
	BuiltWith string `json:"builtWith,omitempty"`
	// Interface is [SDKInterface] or "upstream".
	Interface string `json:"interface"`
	Config    string `json:"config,omitempty"`
	// ExtensionPoints are those at which the guest ran.
	ExtensionPoints []string `json:"extensionPoints"`
	// Args are the wasm plugin's arguments that the user set, as they were written.
	Args map[string]string `json:"args,omitempty"`
	// Warnings say what the guest makes the scheduler do that its author may not expect.
	Warnings []string `json:"warnings,omitempty"`
}

// Tuned is a [Guest.LessWork] that holds for every built-in guest that has one.
const Tuned = "is tuned to do little for each node"

// SDKInterface is the [Guest.Interface] of a guest that is built on one of schedbench's SDKs.
const SDKInterface = "sdk"

// Verification says whether the arms were shown to give the same answers.
type Verification struct {
	// Skipped is set if the user turned verification off.
	Skipped bool `json:"skipped"`
	// Answers is how many answers were compared and found equal.
	Answers int `json:"answers"`
	// Unverified lists the plugins that have no second arm to compare with.
	Unverified []string `json:"unverified,omitempty"`
	// Unexercised lists the plugins whose reference arm never rejected a node or
	// told two apart, or read something that never varied, so that the arms' agreement shows little.
	Unexercised []string `json:"unexercised,omitempty"`
	// Unfinished lists the plugins whose arms agreed until the time for verifying ran out.
	Unfinished []string `json:"unfinished,omitempty"`
}

// Work counts a plugin's answers on a sample of a workload's pods. A plugin
// that skips every pod is cheap in any language.
type Work struct {
	Plugin   string `json:"plugin"`
	Workload string `json:"workload"`
	Pods     int    `json:"pods"`
	// SkippedFilter and SkippedScore count the pods for which it answered Skip at PreFilter and PreScore.
	SkippedFilter int `json:"skippedFilter"`
	SkippedScore  int `json:"skippedScore"`
	// Filtered counts the pairs of pod and node that it judged, and Rejected those that it turned down.
	Filtered int `json:"filtered"`
	Rejected int `json:"rejected"`
	// Scored counts the pairs that it scored, and Ranked the pods for which two nodes' scores differed.
	Scored int `json:"scored"`
	Ranked int `json:"ranked"`
}

// SampleRef names one timed sample.
type SampleRef struct {
	// Comparison is a [Comparison.ID].
	Comparison string `json:"comparison"`
	Arm        string `json:"arm"`
	// Round counts from 1.
	Round int `json:"round"`
	// File holds the [Sample], relative to the folder.
	File string `json:"file"`
}

// ProfileKind is what a profile counts.
type ProfileKind string

// The kinds of profile. All cover the measured phase of an untimed sample.
const (
	// CPUProfile is the Go runtime's. Compiled guest code has no Go stack and
	// appears as runtime._ExternalCode.
	CPUProfile ProfileKind = "cpu"
	// AllocsProfile is the Go runtime's, with alloc_objects and alloc_space.
	AllocsProfile ProfileKind = "allocs"
	// GuestProfile divides a guest's time among its own functions.
	GuestProfile ProfileKind = "guest"
)

// Profile names one pprof file.
type Profile struct {
	Comparison string      `json:"comparison"`
	Arm        string      `json:"arm"`
	Kind       ProfileKind `json:"kind"`
	// File is relative to the folder.
	File string `json:"file"`
	// Pods is how many pods the profile covers.
	Pods int `json:"pods"`
}

// Failure is a sample that gave no number. It ends its comparison.
type Failure struct {
	Comparison string `json:"comparison"`
	// Arm is empty if no single arm is to blame.
	Arm string `json:"arm,omitempty"`
	// Round is 0 for a verification or a profiling sample.
	Round int `json:"round"`
	// InVerification is set if the arms did not get as far as being timed: they disagreed, or one failed while they were compared.
	InVerification bool `json:"inVerification,omitempty"`
	// Disagrees is set in the first of those cases.
	Disagrees bool   `json:"disagrees,omitempty"`
	Cause     string `json:"cause"`
	// Log is the worker's log, relative to the folder.
	Log string `json:"log,omitempty"`
}

// Omission is an untimed part of a run that failed. The timings stand without it.
type Omission struct {
	Part   UntimedPart `json:"part"`
	Plugin string      `json:"plugin"`
	// Workload is empty if the part is missing for all of the plugin's.
	Workload string `json:"workload,omitempty"`
	Cause    string `json:"cause"`
	// Log is the worker's log, relative to the folder.
	Log string `json:"log,omitempty"`
}

// UntimedPart is something that a run finds out beside its timings.
type UntimedPart string

// The untimed parts.
const (
	PlacementPart UntimedPart = "placement"
	WorkPart      UntimedPart = "share of work"
)

// ReferenceArm picks the arm that the others are compared with: native, else
// none. It returns "" if arms has neither.
func ReferenceArm(arms []string) string {
	for _, arm := range []string{ArmNative, ArmNone} {
		if slices.Contains(arms, arm) {
			return arm
		}
	}
	return ""
}
