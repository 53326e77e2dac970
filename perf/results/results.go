// Package results reads what schedbench measured: a result folder, a folder of shards,
// or any file of Go benchmark output. It imports nothing of Kubernetes.
//
// [Open] gives a [Result]. Each of its [Series] is one benchmark in one unit, with a value for each round,
// and its method Groups puts the arms of a benchmark side by side. [Summarize] and [Compare] give the
// figures that the reports show. A [Folder] has the rest of what a run recorded.
package results

import (
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/stats"
)

// Files of a result folder.
const (
	BenchFile  = results.BenchFile
	RunFile    = results.RunFile
	ReportFile = results.ReportFile
)

// Tier is how much of Kubernetes takes part in a measurement.
type Tier = results.Tier

// The tiers.
const (
	Cycle     = results.Cycle
	Scheduler = results.Scheduler
	Cluster   = results.Cluster
)

// Cores is how many cores each arm of the scheduler tier runs on.
type Cores = results.Cores

// AllCores stands for as many as the process may use.
const AllCores = results.AllCores

// Result has the Series that were read, the Folders that they came from, and the Failures of the run, if any.
type Result = results.Result

// Series has the Values of one benchmark in one Unit. Its Name comes taken apart, as Comparison, Point and Arm.
type Series = results.Series

// Group is the Arms of one benchmark in one unit.
type Group = results.Group

// Folder is a result folder, with its [Run]. Its method Sample reads one measurement's detail.
type Folder = results.Folder

// Run is the content of run.json.
type Run = results.Run

// Sample is one measurement of one arm.
type Sample = results.Sample

// Estimate is a Center with its 95% interval from Lo to Hi, which are infinite below 6 rounds.
type Estimate = stats.Estimate

// Contrast has an arm's Overhead over its reference, their Difference, and the p-value P.
type Contrast = results.Contrast

// Open reads a result folder, a folder whose subfolders are the shards of one
// run, or a file of Go benchmark output. The path "-" is standard input.
func Open(path string) (*Result, error) { return results.Open(path) }

// Summarize estimates a series' own value: the mean of its rounds for a rate or a cost per pod, and else their median.
func Summarize(s *Series) Estimate { return results.Summarize(s).Estimate }

// Compare contrasts an arm with its reference, in one unit. ok is false if they have no round in common.
func Compare(arm, reference *Series) (c Contrast, ok bool) { return results.Compare(arm, reference) }
