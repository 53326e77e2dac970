// Package dump reads what `kubectl get -o yaml` or `-o json` wrote, and makes an
// [imported.Cluster] of it, for harness.Import. It never contacts a cluster.
//
// A dump can be gigabytes, so it is never held whole. files.go finds its files,
// split.go cuts each into pieces, and decode.go decodes those on all cores. keep.go, storage.go,
// spreading.go and annotations.go pick what stays of an object, and collect.go puts the cluster
// together. named.go adds the kinds that the user names, with fields.go for what stays of those.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/schedbench/schedbench/perf/internal/imported"
)

// MaxBytes is the limit for all files together.
const MaxBytes = 8 << 30

const dumpLess = "dump a part of the nodes, such as one zone, and scale that up with --nodes"

var errTooLarge = fmt.Errorf("the dump is larger than the limit of %d GiB; %s", MaxBytes>>30, dumpLess)

// Read returns the dump's cluster, and notes on how it was read. It copies the bytes to progress as it reads them.
func (d *Dump) Read(ctx context.Context, keep Keep, progress io.Writer) (*imported.Cluster, []string, error) {
	// The pieces are decoded at once, and collected in their order.
	queue := make(chan chan decoded, 2*runtime.GOMAXPROCS(0))
	objects := decoder{keep}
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
			go func() { result <- objects.decode(p) }()
			return ctx.Err()
		})
	})
	all := newCollection()
	files := &reader{decoder: objects, collection: all, skipped: d.skipped}
	group.Go(func() error {
		for result := range queue {
			if err := files.take(<-result); err != nil {
				return err
			}
		}
		return nil
	})
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	cluster, notes, err := all.cluster(keep)
	if err != nil {
		return nil, nil, err
	}
	return cluster, append(notes, files.notes()...), nil
}

// split emits the pieces of all files. Each file's last piece says how the file ended.
func (d *Dump) split(progress io.Writer, emit func(piece) error) error {
	// A pipe's size shows only as it is read.
	budget := &io.LimitedReader{N: MaxBytes + 1}
	for _, f := range d.files {
		in := io.NopCloser(d.stdin)
		if f.path != Stdin {
			var err error
			if in, err = os.Open(f.path); err != nil {
				return fmt.Errorf("%s: %w", f.path, errors.Unwrap(err))
			}
		}
		budget.R = io.TeeReader(in, progress)
		unreadable := errors.Join(split(f, budget, emit), in.Close())
		if budget.N == 0 {
			return fmt.Errorf("%s: %w", f, errTooLarge)
		}
		if err := emit(piece{file: f, last: true, unreadable: unreadable}); err != nil {
			return err
		}
	}
	return nil
}
