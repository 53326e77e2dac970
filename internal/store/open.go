package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"syscall"
	"time"

	"github.com/google/renameio/v2"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

const (
	// defaultParent holds the result folders that the user does not place.
	defaultParent = "results"
	latestLink    = "latest"
	requestFile   = "request.json"
)

// Latest is the link to the newest of the default folders.
var Latest = filepath.Join(defaultParent, latestLink)

// CheckFree returns an error if [Create] would have to overwrite something in dir.
func CheckFree(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("--out: %w; give a new or empty folder", err)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
	}
	switch {
	case has(results.RunFile):
		return fmt.Errorf("%s already holds a result, which is never overwritten; finish it with --resume, or give another --out", dir)
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; give a new or empty folder as --out", dir)
	}
	return nil
}

// Create starts a result in dir or, if that is empty, in a new folder under results/.
func Create(dir string, run *results.Run, r request.Request) (*Store, error) {
	placed := dir != ""
	var err error
	if placed {
		err = os.MkdirAll(dir, 0o755)
	} else {
		dir, err = newDefaultDir(run.Started)
	}
	if err != nil {
		return nil, fmt.Errorf("making the result folder: %w; give a writable one as --out", err)
	}
	s, err := lock(dir, run)
	if err != nil {
		return nil, err
	}
	if err = CheckFree(dir); err == nil {
		err = errors.Join(s.writeJSON(requestFile, r), s.Save())
	}
	if err == nil && !placed {
		err = pointLatestAt(dir)
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func newDefaultDir(started time.Time) (string, error) {
	if err := os.MkdirAll(defaultParent, 0o755); err != nil {
		return "", err
	}
	base := filepath.Join(defaultParent, started.UTC().Format("20060102T150405Z"))
	for dir, n := base, 2; ; dir, n = fmt.Sprintf("%s-%d", base, n), n+1 {
		if err := os.Mkdir(dir, 0o755); !errors.Is(err, fs.ErrExist) {
			return dir, err
		}
	}
}

func pointLatestAt(dir string) error {
	if err := renameio.Symlink(filepath.Base(dir), Latest); err != nil {
		return fmt.Errorf("pointing %s at the new result: %w; move it away, or give --out", Latest, err)
	}
	return nil
}

// lock takes the folder for this process, until it closes the store or ends.
func lock(dir string, run *results.Run) (*Store, error) {
	f, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	// Some network file systems have no locks, and must do without.
	if err := syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("another schedbench is writing to %s; wait for it, or give another --out", dir), f.Close())
	}
	return &Store{Run: run, Dir: dir, lock: f, samples: map[sampleKey]*results.Sample{}}, nil
}

// Request returns what the run in dir was asked to measure.
func Request(dir string) (request.Request, error) {
	var r request.Request
	path := filepath.Join(dir, requestFile)
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, &r)
	}
	if err != nil {
		return r, fmt.Errorf("cannot resume %s: %w; give the folder of a run as --out, and if its %s is lost, the flags that started it", dir, err, requestFile)
	}
	return r, nil
}

// Resume reopens the result in dir, provided that now, a new run of the same
// request, would measure the same things in the same way. Failed comparisons are tried again.
func Resume(dir string, now *results.Run) (*Store, error) {
	// A link such as results/latest may be moved by another run.
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, fmt.Errorf("cannot resume: %w; give the folder of a run as --out", err)
	}
	s, err := lock(dir, nil)
	if err != nil {
		return nil, err
	}
	if err := s.reopen(now); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot resume %s: %w", dir, err), s.Close())
	}
	return s, nil
}

func (s *Store) reopen(now *results.Run) error {
	folder, err := results.OpenFolder(s.Dir)
	if err != nil {
		return err
	}
	s.Run = folder.Run
	if changed := whatChanged(s.Run, now); changed != "" {
		return fmt.Errorf("%s since it was started, so old and new samples would not be comparable; start a new run", changed)
	}
	for _, ref := range s.Run.Finished {
		c := s.Run.Plan.Find(ref.Comparison)
		sample, err := readSample(folder, ref)
		if err != nil {
			return fmt.Errorf("%w; restore the file, or start a new run", err)
		}
		s.samples[sampleKey{c.Key(), ref.Arm, ref.Round}] = sample
	}
	s.Run.Ended = time.Time{}
	s.Run.Failures = nil
	s.Run.Omissions = nil
	s.Run.Plan.Profiles = now.Plan.Profiles
	// The mark comes off only when a verification has run to its end.
	s.Run.Verification.Skipped = s.Run.Verification.Skipped || now.Verification.Skipped
	return s.Save()
}

// readSample reads a sample, and checks that it can be written to bench.txt.
func readSample(folder *results.Folder, ref results.SampleRef) (*results.Sample, error) {
	sample, err := folder.Sample(ref)
	switch {
	case err != nil:
		return nil, err
	case folder.Run.Plan.Find(ref.Comparison) == nil:
		return nil, fmt.Errorf("%s is damaged: its plan lacks %s", results.RunFile, ref.Comparison)
	case slices.ContainsFunc(sample.Points, func(l results.Latency) bool { return len(l.Percentiles) != results.NumPercentiles }):
		return nil, fmt.Errorf("%s is damaged: it lacks percentiles", ref.File)
	}
	return sample, nil
}

// samePlan leaves out what changes as a run goes on, and what a resumed one may change.
func samePlan(was, now results.Plan) bool {
	return was.Suite == now.Suite && was.Shard == now.Shard && slices.EqualFunc(was.Comparisons, now.Comparisons, func(a, b results.Comparison) bool {
		a.Took = b.Took
		a.WorkloadFilesSHA256 = b.WorkloadFilesSHA256
		a.Unbatched = b.Unbatched
		a.Unpinned = b.Unpinned
		a.ReadBlanked = b.ReadBlanked
		if a.Precision > 0 {
			a.Rounds = b.Rounds
		}
		return reflect.DeepEqual(a, b)
	})
}

func whatChanged(was, now *results.Run) string {
	sameGuest := func(a, b results.Guest) bool {
		a.File = ""
		b.File = ""
		return reflect.DeepEqual(a, b)
	}
	wasMachine := was.Machine
	nowMachine := now.Machine
	// The kernel keeps a little more or less at each boot.
	wasMachine.MemoryBytes = 0
	nowMachine.MemoryBytes = 0
	switch {
	case was.Versions.BinarySHA256 != now.Versions.BinarySHA256:
		return "the schedbench binary has changed"
	case !samePlan(was.Plan, now.Plan):
		return "the plan (the flags, the suite or a workload) has changed"
	case !slices.EqualFunc(was.Guests, now.Guests, sameGuest):
		return "a guest or its configuration has changed"
	case wasMachine != nowMachine:
		return "the machine has changed"
	}
	return ""
}
