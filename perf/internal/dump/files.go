package dump

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Dump is the files of a dump.
type Dump struct {
	files []*file
	// skipped are the files in folders that have another extension.
	skipped []string
	stdin   io.Reader
	// Size is the number of bytes to read, or -1 if a file is a pipe.
	Size int64
}

// file is one of a dump's files.
type file struct {
	path string
	// inFolder is set if the user named only its folder. Such a file may hold anything.
	inFolder bool
	// startsLikeDump is set, before its first piece is emitted, if it seems to hold objects that an import needs.
	startsLikeDump bool
}

func (f *file) String() string {
	if f.path == Stdin {
		return "standard input"
	}
	return f.path
}

// Find looks up files, folders of YAML and JSON files, and [Stdin].
func Find(paths []string, stdin io.Reader) (*Dump, error) {
	d := &Dump{stdin: stdin}
	for _, path := range paths {
		if err := d.add(path); err != nil {
			return nil, err
		}
	}
	hasPipe := false
	for _, f := range d.files {
		info, err := os.Stat(f.path)
		if f.path == Stdin || err != nil || !info.Mode().IsRegular() {
			hasPipe = true
			continue
		}
		d.Size += info.Size()
		if d.Size > MaxBytes {
			return nil, fmt.Errorf("%s: %w", f, errTooLarge)
		}
	}
	if hasPipe {
		d.Size = -1
	}
	return d, nil
}

func (d *Dump) add(path string) error {
	if path != Stdin {
		info, err := os.Stat(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
		}
		if info.IsDir() {
			return d.addFolder(path)
		}
	}
	d.files = append(d.files, &file{path: path})
	return nil
}

func (d *Dump) addFolder(folder string) error {
	before := len(d.files)
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return fmt.Errorf("%s: %w", folder, err)
		}
		hidden := name != "." && strings.HasPrefix(entry.Name(), ".")
		switch path := filepath.Join(folder, name); {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case hidden || entry.IsDir():
		case slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			d.files = append(d.files, &file{path: path, inFolder: true})
		default:
			d.skipped = append(d.skipped, path)
		}
		return nil
	})
	if err == nil && len(d.files) == before {
		err = fmt.Errorf("%s: the folder has no .yaml, .yml or .json file", folder)
	}
	return err
}
