// Package dump reads what `kubectl get -o yaml` or `-o json` wrote, and makes an
// [imported.Cluster] of it, for perf.Import. It never contacts a cluster.
//
// A dump can be gigabytes, so it is never held whole. split.go cuts it into
// pieces, decode.go decodes those on all cores, keep.go picks what stays of each
// object, and collect.go puts the cluster together.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// The limits are twice the largest cluster that Kubernetes supports.
const (
	MaxNodes = 10_000
	MaxPods  = 300_000
	// MaxBytes is for all files together.
	MaxBytes = 8 << 30
)

// Stdin is the path that stands for standard input.
const Stdin = "-"

// Dump is the files of a dump.
type Dump struct {
	paths []string
	stdin io.Reader
	// Size is their number of bytes, or -1 if one is a pipe.
	Size int64
}

// Find looks up files, folders of YAML and JSON files, and [Stdin].
func Find(paths []string, stdin io.Reader) (*Dump, error) {
	d := &Dump{stdin: stdin}
	for _, path := range paths {
		files, err := filesAt(path)
		if err != nil {
			return nil, err
		}
		d.paths = append(d.paths, files...)
	}
	var size int64
	for _, path := range d.paths {
		if info, err := os.Stat(path); path == Stdin || err != nil || !info.Mode().IsRegular() {
			d.Size = -1
		} else if size += info.Size(); size > MaxBytes {
			return nil, fmt.Errorf("%s: the dump is larger than the limit of %d GiB; %s", path, MaxBytes>>30, dumpLess)
		}
	}
	if d.Size == 0 {
		d.Size = size
	}
	return d, nil
}

const dumpLess = "dump a part of the nodes, such as one zone, and scale that up with --nodes"

func filesAt(path string) (files []string, err error) {
	if path == Stdin {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	} else if !info.IsDir() {
		return []string{path}, nil
	}
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case name != "." && strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s: the folder has no .yaml, .yml or .json file", path)
	}
	return files, err
}

// Read returns the dump's cluster. It copies the bytes to progress as it reads them.
func (d *Dump) Read(ctx context.Context, progress io.Writer) (*imported.Cluster, error) {
	type decoded struct {
		objects []object
		err     error
	}
	// The pieces are decoded at once, and collected in their order.
	queue := make(chan chan decoded, 2*runtime.GOMAXPROCS(0))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(queue)
		return d.split(progress, func(p piece) error {
			result := make(chan decoded, 1)
			select {
			case queue <- result:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
			go func() {
				objects, err := p.decode()
				result <- decoded{objects, err}
			}()
			return ctx.Err()
		})
	})
	all := newCollection()
	group.Go(func() error {
		for result := range queue {
			r := <-result
			if r.err == nil {
				r.err = all.add(r.objects)
			}
			if r.err != nil {
				return r.err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return all.cluster()
}

func (d *Dump) split(progress io.Writer, emit func(piece) error) error {
	for _, path := range d.paths {
		name, in := "standard input", io.NopCloser(d.stdin)
		if path != Stdin {
			f, err := os.Open(path)
			if err != nil {
				return fmt.Errorf("%s: %w", path, errors.Unwrap(err))
			}
			name, in = path, f
		}
		if err := errors.Join(split(name, io.TeeReader(in, progress), emit), in.Close()); err != nil {
			return err
		}
	}
	return nil
}
