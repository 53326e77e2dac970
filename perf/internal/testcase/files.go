package testcase

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/schedbench/schedbench/internal/textfile"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/perf/internal/objectfile"
	"github.com/schedbench/schedbench/workloads"
)

// files reads what a configuration refers to, each file once. Load fills it,
// and after that it is only read.
type files struct {
	// dirs are where a relative path may start, in order.
	dirs []string
	read func(path string) ([]byte, error)
	// loaded is keyed by the path as the configuration writes it.
	loaded map[string]objectfile.File
}

func builtInFiles() *files {
	return &files{dirs: []string{"."}, read: workloads.Files.ReadFile, loaded: map[string]objectfile.File{}}
}

// filesBeside finds files as scheduler_perf does when it runs in the
// configuration's folder or, as in projects that keep it in config/, the one above.
func filesBeside(config string) *files {
	dir := filepath.Dir(config)
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real // So that ".." leads where it does for the system.
	}
	return &files{
		dirs:   []string{dir, filepath.Join(dir, "..")},
		read:   func(path string) ([]byte, error) { return textfile.Read(path, yamlfile.MaxSize) },
		loaded: map[string]objectfile.File{},
	}
}

func (f *files) load(ref text) (objectfile.File, error) {
	if loaded, ok := f.loaded[ref.Value]; ok {
		return loaded, nil
	}
	paths := []string{ref.Value}
	if !filepath.IsAbs(ref.Value) {
		paths = nil
		for _, dir := range f.dirs {
			paths = append(paths, filepath.Join(dir, ref.Value))
		}
	}
	for _, path := range paths {
		content, err := f.read(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return objectfile.File{}, ref.Errorf("%w", err)
		}
		f.loaded[ref.Value] = objectfile.File{Path: path, Text: string(content)}
		return f.loaded[ref.Value], nil
	}
	entries, _ := os.ReadDir(filepath.Dir(paths[0])) // Only for the hint.
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if nearest := yamlfile.Nearest(filepath.Base(ref.Value), names); nearest != "" {
		return objectfile.File{}, ref.Errorf("there is no file %s; did you mean %q?", paths[0], filepath.Join(filepath.Dir(ref.Value), nearest))
	}
	return objectfile.File{}, ref.Errorf("there is no file %s; a relative path starts at the configuration's folder", paths[0])
}
