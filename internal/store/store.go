// Package store is the only writer of result folders, for perf's runner and for
// the gate. A folder opens whenever the writing stops.
//
// Each file is replaced atomically. A sample's own file comes first, then
// bench.txt, and last run.json, which makes the sample count.
package store

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"

	"github.com/schedbench/schedbench/internal/results"
)

// Store is a result folder that this process holds the lock of.
type Store struct {
	// Run is what run.json has. [Store.Save] writes changes made to it.
	Run *results.Run
	Dir string

	lock    *os.File
	samples map[sampleKey]*results.Sample
}

// sampleKey names a timed sample.
type sampleKey struct {
	comparison results.Key
	arm        string
	round      int
}

// Sample returns a finished sample, or nil. Rounds count from 1.
func (s *Store) Sample(comparison results.Key, arm string, round int) *results.Sample {
	return s.samples[sampleKey{comparison, arm, round}]
}

// Samples returns an arm's finished samples, in the order of their rounds.
func (s *Store) Samples(comparison results.Key, arm string) (samples []*results.Sample) {
	for round := 1; s.Sample(comparison, arm, round) != nil; round++ {
		samples = append(samples, s.Sample(comparison, arm, round))
	}
	return samples
}

// Profiled reports whether an arm's profiles are there.
func (s *Store) Profiled(comparison results.Key, arm string) bool {
	return slices.ContainsFunc(s.Run.Profiles, func(p results.Profile) bool { return p.Comparison == comparison.ID() && p.Arm == arm })
}

// Log returns the name in the folder, and the path, for the log of that title.
func (s *Store) Log(title string) (name, fullPath string, err error) {
	name = path.Join("logs", title+".log")
	fullPath = filepath.Join(s.Dir, filepath.FromSlash(name))
	return name, fullPath, os.MkdirAll(filepath.Dir(fullPath), 0o755)
}

// AddSample writes a sample, which counts from the next [Store.Save].
func (s *Store) AddSample(comparison results.Key, arm string, round int, sample *results.Sample) error {
	data, err := json.Marshal(sample)
	if err != nil {
		return err
	}
	file := fmt.Sprintf("samples/%s_%s_%d.json", results.FileStem(comparison), arm, round)
	if err := s.write(file, data); err != nil {
		return err
	}
	s.samples[sampleKey{comparison, arm, round}] = sample
	s.Run.Finished = append(s.Run.Finished, results.SampleRef{Comparison: comparison.ID(), Arm: arm, Round: round, File: file})
	return nil
}

// AddProfile writes a pprof file that covers that many pods. It counts from the next [Store.Save].
func (s *Store) AddProfile(comparison results.Key, arm string, kind results.ProfileKind, pods int, data []byte) error {
	file := fmt.Sprintf("profiles/%s_%s_%s.pprof", results.FileStem(comparison), arm, kind)
	if err := s.write(file, data); err != nil {
		return err
	}
	s.Run.Profiles = append(s.Run.Profiles, results.Profile{Comparison: comparison.ID(), Arm: arm, Kind: kind, File: file, Pods: pods})
	return nil
}

// AddPerfDash writes scheduler_perf's own JSON, under the prefix by which perf-dash finds it.
func (s *Store) AddPerfDash(title string, data []byte) error {
	return s.write("perf-dash/BenchmarkPerfScheduling_"+title+".json", data)
}

// AddSchedulerConfig writes the KubeSchedulerConfiguration with which an arm is measured.
func (s *Store) AddSchedulerConfig(plugin, workload, arm string, data []byte) error {
	return s.write(fmt.Sprintf("configs/%s_%s_%s.yaml", plugin, workload, arm), data)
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
