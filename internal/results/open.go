package results

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/results/internal/benchtext"
)

// MaxFileSize is the size in bytes of the largest benchmark file that [Open] reads.
const MaxFileSize = 64 << 20

// Result is a set of benchmark samples.
type Result struct {
	// Path is what was given to [Open].
	Path string
	// Folders is empty for a plain benchmark file, and has one entry for each
	// shard of a sharded run.
	Folders []*Folder
	// CPU, OS and Arch are from the configuration lines, and may be empty. Where
	// the samples differ in one, it lists the values, separated by "; ".
	CPU, OS, Arch string
	// Series are in the order of their first lines.
	Series []*Series
	// Warnings name the lines that were mended or could not be read.
	Warnings []string
	// Unread names, with file and line, each benchmark or unit that ran and has
	// no series because none of its values could be read.
	Unread []string
	// Failures say why the run counts as failed: a FAIL or a panic in the text, a
	// run that was cut off, a failed or missing sample of a folder, or a missing shard.
	Failures []string

	endings benchtext.Endings
}

// Open reads a result folder, a folder whose subfolders are the shards of one
// run, or a file of Go benchmark output. The path [Stdin] is standard input.
//
// The file may be UTF-8 or UTF-16, have any line ends, hold logs between and
// inside its results, or be the output of go test -json. It is an error if there
// are neither results nor [Result.Failures].
func Open(path string) (*Result, error) {
	r := &Result{Path: path}
	isDir := false
	if path != Stdin {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w; give a result folder or a file of Go benchmark output", path, errors.Unwrap(err))
		}
		isDir = info.IsDir()
	}
	var err error
	if isDir {
		err = r.readFolders()
	} else {
		r.Series, err = r.readFile(path)
	}
	if err != nil {
		return nil, err
	}
	if len(r.Series) == 0 && len(r.Failures) == 0 {
		if len(r.Warnings) > 0 {
			return nil, fmt.Errorf("%s has no readable benchmark result: %s", fileName(path), r.Warnings[0])
		}
		return nil, fmt.Errorf("%s has no benchmark results; give the output of `go test -bench`, or a folder that `schedbench run` wrote", fileName(path))
	}
	qualify(r.Series)
	r.CPU = r.listHosts(func(h Host) string { return h.CPU })
	r.OS = r.listHosts(func(h Host) string { return h.OS })
	r.Arch = r.listHosts(func(h Host) string { return h.Arch })
	return r, nil
}

func (r *Result) listHosts(field func(Host) string) string {
	var values []string
	for _, s := range r.Series {
		for _, h := range s.Hosts {
			if v := field(h); v != "" && len(values) < maxHosts && !slices.Contains(values, v) {
				values = append(values, v)
			}
		}
	}
	return strings.Join(values, "; ")
}

func (r *Result) readFolders() error {
	var err error
	if r.Folders, r.Failures, err = openFolders(r.Path); err != nil {
		return err
	}
	for _, f := range r.Folders {
		series, err := r.readFile(filepath.Join(f.Dir, BenchFile))
		// A run that was killed before its first sample may have no such file.
		if err != nil && (len(f.Run.Finished) > 0 || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
		for _, s := range series {
			s.Method = cmp.Or(f.Run.Method, FirstMethod)
			if c := f.Run.Plan.Find(s.ID); c != nil {
				s.Stopping = c.Stopping(s.Method)
			}
			for i := range s.Hosts {
				h := &s.Hosts[i]
				m := f.Run.Machine
				h.CPU = cmp.Or(h.CPU, m.CPU)
				h.OS = cmp.Or(h.OS, m.OS)
				h.Arch = cmp.Or(h.Arch, m.Arch)
			}
		}
		r.Series = append(r.Series, series...)
		r.Failures = append(r.Failures, folderFailures(f, series)...)
	}
	return nil
}

// folderFailures says what a folder lacks of its plan.
func folderFailures(f *Folder, series []*Series) []string {
	var failures []string
	for _, failure := range f.Run.Failures {
		text := fmt.Sprintf("%s: %s failed: %s", f.Dir, Name(failure.Comparison).with(armKey, failure.Arm), failure.Cause)
		failures = append(failures, text+SeeLog(f, failure.Log))
	}
	if missing := f.Run.Missing(); missing > 0 {
		failures = append(failures, fmt.Sprintf("%s: %d of %d planned samples are missing; `schedbench run --resume` takes them",
			f.Dir, missing, missing+len(f.Run.Finished)))
	}

	lines := map[Name]int{}
	for _, s := range series {
		lines[s.Name] = max(lines[s.Name], len(s.Values))
	}
	lost := 0
	for _, ref := range f.Run.Finished {
		b := ParseName(Name(ref.Comparison)).WithArm(ref.Arm)
		if b.Arm == ArmNone && b.Comparison.Tier.Info().PluginOnly {
			continue // costs nothing in this tier, and has no line
		}
		lines[b.Name]--
		if lines[b.Name] < 0 {
			lost++
		}
	}
	if lost > 0 {
		failures = append(failures, fmt.Sprintf("%s lacks %d of the samples that %s lists; restore it, or measure again",
			filepath.Join(f.Dir, BenchFile), lost, RunFile))
	}
	return failures
}
