// Package store writes a result folder so that it opens whenever the writing stops.
//
// Each file is written beside its place and then renamed. A sample's own file
// comes first, then bench.txt, and last run.json, which makes the sample count.
package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/results"
)

// Store is a result folder that this process holds the lock of.
type Store struct {
	// Run is what run.json has. [Store.Save] writes changes made to it.
	Run *results.Run
	Dir string

	lock    *os.File
	samples map[key]*results.Sample
}

// key names a timed sample.
type key struct {
	comparison, arm string
	round           int
}

// Sample returns a finished sample, or nil.
func (s *Store) Sample(comparison, arm string, round int) *results.Sample {
	return s.samples[key{comparison, arm, round}]
}

// Profiled reports whether an arm's profiles are there.
func (s *Store) Profiled(comparison, arm string) bool {
	return slices.ContainsFunc(s.Run.Profiles, func(p results.Profile) bool { return p.Comparison == comparison && p.Arm == arm })
}

// stem starts the names of a comparison's files, such as "Cycle_NodeNumber_basic_500".
func stem(comparison string) string {
	return strings.NewReplacer("/plugin=", "_", "/workload=", "_", "/nodes=", "_", "/", "_", "=", "").Replace(comparison)
}

// Log returns the name in the folder, and the path, for a worker's log.
func (s *Store) Log(comparison, suffix string) (name, fullPath string, err error) {
	name = path.Join("logs", stem(comparison)+"_"+suffix+".log")
	fullPath = filepath.Join(s.Dir, filepath.FromSlash(name))
	return name, fullPath, os.MkdirAll(filepath.Dir(fullPath), 0o755)
}

// Add stores what a job of the given round gave.
func (s *Store) Add(comparison string, round int, result *job.Result) error {
	for _, sample := range result.Samples {
		file := fmt.Sprintf("%s_%s_%d.json", stem(comparison), sample.Arm, round)
		data, err := json.Marshal(sample.Sample)
		if err != nil {
			return err
		}
		ref := results.SampleRef{Comparison: comparison, Arm: sample.Arm, Round: round, File: path.Join("samples", file)}
		if err := s.write(ref.File, data); err != nil {
			return err
		}
		if result.PerfDash != nil {
			// perf-dash finds scheduler_perf's files by this prefix.
			if err := s.write(path.Join("perf-dash", "BenchmarkPerfScheduling_"+file), result.PerfDash); err != nil {
				return err
			}
		}
		s.samples[key{comparison, sample.Arm, round}] = &sample.Sample
		s.Run.Finished = append(s.Run.Finished, ref)
	}
	for _, p := range result.Profiles {
		file := path.Join("profiles", fmt.Sprintf("%s_%s_%s.pprof", stem(comparison), p.Arm, p.Kind))
		if err := s.write(file, p.Data); err != nil {
			return err
		}
		s.Run.Profiles = append(s.Run.Profiles, results.Profile{Comparison: comparison, Arm: p.Arm, Kind: p.Kind, File: file, Pods: p.Pods})
	}
	return s.Save()
}

// Save writes bench.txt and run.json.
func (s *Store) Save() error {
	if err := s.write(results.BenchFile, s.benchText()); err != nil {
		return err
	}
	return s.writeJSON(results.RunFile, s.Run)
}

// Finish notes the end of the run.
func (s *Store) Finish() error {
	s.Run.Ended = time.Now().UTC().Truncate(time.Second)
	return s.Save()
}

// Close releases the folder.
func (s *Store) Close() error { return s.lock.Close() }

func (s *Store) writeJSON(name string, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return s.write(name, append(data, '\n'))
}

// write replaces a file of the folder atomically.
func (s *Store) write(name string, data []byte) error {
	path := filepath.Join(s.Dir, filepath.FromSlash(name))
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = renameio.WriteFile(path, data, 0o666)
	}
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
