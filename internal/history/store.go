package history

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"github.com/schedbench/schedbench/internal/git"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/textfile"
)

// FormatVersion is the version of the files that a [Store] writes. It reads every earlier one.
const FormatVersion = 2

// DefaultStore is the store of a command that names none, as seen from the top of the repository.
const DefaultStore = ".schedbench/history"

// FindStore returns the store of a command that names none: the nearest that there is from the
// working directory up to the top of its repository, or else a new one at that top.
func FindStore(ctx context.Context) Store {
	repository, err := git.Open(ctx, ".")
	if err != nil {
		return DefaultStore
	}
	store := Store(DefaultStore)
	for range strings.Count(repository.Prefix, "/") {
		if store.Exists() {
			break
		}
		store = "../" + store
	}
	return store
}

// Exists reports whether the folder is a store: one that has had a run filed.
func (s Store) Exists() bool {
	_, err := os.Stat(filepath.Join(string(s), runsFolder))
	return err == nil
}

// The folders of a store.
const (
	runsFolder     = "runs"
	acceptedFolder = "accepted"
)

// Store is a folder with a file for each run and each acceptance. A file is named
// by its content and never changed, so that copies of a store merge without conflict.
type Store string

// header is what every file of a store starts with.
type header struct {
	FormatVersion int `json:"formatVersion"`
	results.Commit
}

// run is one result, filed under a commit.
type run struct {
	header
	// Started is zero for a benchmark file.
	Started time.Time `json:"started,omitzero"`
	Figures []Figure  `json:"figures,omitempty"`
}

// acceptance says that the level of some series at a commit is intended.
type acceptance struct {
	header
	Match  string `json:"match"`
	Reason string `json:"reason,omitempty"`

	filter *results.Filter
}

// Add files a result under a commit. It returns the file, and whether that is new.
func (s Store) Add(commit results.Commit, r *results.Result) (path string, added bool, err error) {
	if faults := slices.Concat(r.Failures, r.Unread); len(faults) > 0 {
		return "", false, fmt.Errorf("%s failed or is not whole, so it was not added; measure again. The first fault: %s", r.Path, faults[0])
	}
	record := run{header: header{FormatVersion, commit}}
	if len(r.Folders) > 0 {
		record.Started = r.Folders[0].Run.Started
	}
	// A line for each figure keeps the file short, and open to grep.
	text, err := json.Marshal(record)
	text = append(bytes.TrimSuffix(text, []byte("}")), `,"figures":[`...)
	for _, f := range Figures(r) {
		line, lineErr := json.Marshal(f)
		text = append(append(append(text, '\n'), line...), ',')
		err = errors.Join(err, lineErr)
	}
	if err != nil {
		return "", false, fmt.Errorf("%s has a figure that is too large to keep: %w", r.Path, err)
	}
	return s.write(runsFolder, commit, append(bytes.TrimSuffix(text, []byte(",")), "\n]}\n"...))
}

// Accept records that the levels at a commit are intended, for the series that a benchstat filter matches.
func (s Store) Accept(commit results.Commit, match, reason string) (path string, added bool, err error) {
	a := acceptance{header: header{FormatVersion, commit}, Match: match, Reason: reason}
	if err := a.check(); err != nil {
		return "", false, err
	}
	runs, _, _, err := s.read()
	if err != nil {
		return "", false, err
	}
	if !slices.ContainsFunc(runs, func(r *run) bool {
		return slices.ContainsFunc(r.Figures, func(f Figure) bool { return a.matches(f.Key) })
	}) {
		return "", false, fmt.Errorf("%q matches no series of the history %s; `schedbench history --format json` lists them", match, s)
	}
	text, err := json.MarshalIndent(a, "", "  ")
	if err != nil {
		return "", false, err
	}
	return s.write(acceptedFolder, commit, append(text, '\n'))
}

func (s Store) write(folder string, commit results.Commit, text []byte) (path string, added bool, err error) {
	if !isHash.MatchString(commit.Hash) {
		return "", false, fmt.Errorf("%q is not a commit's hash; give --commit", commit.Hash)
	}
	path = filepath.Join(string(s), folder, fmt.Sprintf("%s-%.6x.json", commit.Hash[:12], sha256.Sum256(text)))
	if old, err := textfile.Read(path, results.MaxFileSize); err == nil && bytes.Equal(old, text) {
		return path, false, nil
	}
	if err = os.MkdirAll(filepath.Dir(path), 0o777); err == nil {
		err = renameio.WriteFile(path, text, 0o666)
	}
	if err != nil {
		return "", false, fmt.Errorf("cannot write to the history %s: %w", s, err)
	}
	return path, true, nil
}

var isHash = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (h *header) check() error {
	if h.FormatVersion < 1 || !isHash.MatchString(h.Hash) {
		return errors.New("it lacks its formatVersion or its commit")
	}
	return nil
}

func (h *header) version() int { return h.FormatVersion }

func (r *run) check() error {
	if len(r.Figures) == 0 || slices.ContainsFunc(r.Figures, func(f Figure) bool { return f.Unit == "" || f.Samples < 1 }) {
		return errors.New("it has no figures, or one without a unit or samples")
	}
	return r.header.check()
}

func (a *acceptance) check() (err error) {
	a.filter, err = results.ParseFilter(a.Match)
	if err != nil {
		return fmt.Errorf("the filter %q: %w", a.Match, err)
	}
	return a.header.check()
}

// read returns the store's files, and a message for each that is damaged.
func (s Store) read() (runs []*run, accepted []*acceptance, damaged []string, err error) {
	if _, err := os.ReadDir(string(s)); err != nil {
		return nil, nil, nil, fmt.Errorf("there is no history in %s: %w; `schedbench history add RESULT` starts one", s, errors.Unwrap(err))
	}
	if !s.Exists() {
		return nil, nil, nil, fmt.Errorf("there is no history in %s, which has no folder %s; name a store, or start one with `schedbench history add RESULT`", s, runsFolder)
	}
	if runs, err = readFolder[run](filepath.Join(string(s), runsFolder), &damaged); err == nil {
		accepted, err = readFolder[acceptance](filepath.Join(string(s), acceptedFolder), &damaged)
	}
	for _, r := range runs {
		r.migrate()
	}
	return runs, accepted, damaged, err
}

// migrate brings a run of format version 1 up to date, which records no method.
func (r *run) migrate() {
	if r.FormatVersion > 1 {
		return
	}
	for i, f := range r.Figures {
		if f.row().Ours() {
			r.Figures[i].Method = results.FirstMethod
		}
	}
}

// file is a pointer to a run or an acceptance.
type file[T any] interface {
	*T
	version() int
	check() error
}

func readFolder[T any, F file[T]](dir string, damaged *[]string) (files []F, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		// An add that was killed may leave a hidden temporary file.
		if strings.HasPrefix(entry.Name(), ".") || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		f := F(new(T))
		text, err := textfile.Read(path, results.MaxFileSize)
		if err == nil {
			// A field of the wrong type does not keep the others, such as the version, from being read.
			err = json.Unmarshal(text, f)
		}
		if f.version() > FormatVersion {
			return nil, fmt.Errorf("%s has format version %d, and this schedbench reads up to %d; use a newer schedbench", path, f.version(), FormatVersion)
		}
		if err == nil {
			err = f.check()
		}
		if err != nil {
			*damaged = append(*damaged, fmt.Sprintf("%s is damaged: %v; restore it, or delete it", path, err))
			continue
		}
		files = append(files, f)
	}
	return files, nil
}
