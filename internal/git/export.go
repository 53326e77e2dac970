package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// Export writes a commit's files into the folder dir, with those of the submodules that are checked out.
func (r *Repository) Export(ctx context.Context, hash, dir string) error {
	// Unlike git archive, an index of our own gives the files as a checkout would.
	index := filepath.Join(dir, ".schedbench-index")
	git := func(args ...string) (string, error) {
		settings := []string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.hooksPath=" + os.DevNull}
		return r.run(ctx, []string{"GIT_INDEX_FILE=" + index}, append(settings, args...)...)
	}
	var entries string
	var err error
	for _, args := range [][]string{{"read-tree", "--no-recurse-submodules", hash}, {"checkout-index", "--all", "--prefix=" + dir + "/"}, {"ls-files", "--stage", "-z"}} {
		if entries, err = git(args...); err != nil {
			return fmt.Errorf("cannot check out %s of %s: %w", hash, r.Root, err)
		}
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		rest, isSubmodule := strings.CutPrefix(entry, "160000 ")
		hash, path, _ := strings.Cut(rest, " 0\t")
		if sub := r.submodule(path); isSubmodule && sub != nil {
			if err := sub.Export(ctx, hash, filepath.Join(dir, path)); err != nil {
				return err
			}
		}
	}
	return os.Remove(index)
}

// submodule returns the repository that is checked out at a path, or nil.
func (r *Repository) submodule(path string) *Repository {
	root := filepath.Join(r.Root, path)
	if _, err := os.Stat(filepath.Join(root, ".git")); err != nil {
		return nil
	}
	return &Repository{Root: root}
}

// ExportWorkTree copies the work tree into the folder dir: every file that git does not ignore, as it is now.
func (r *Repository) ExportWorkTree(ctx context.Context, dir string) error {
	out, err := r.run(ctx, nil, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return fmt.Errorf("cannot list the files of %s: %w", r.Root, err)
	}
	// A file with a conflict is listed once for each side.
	for _, path := range slices.Compact(strings.FieldsFunc(out, func(c rune) bool { return c == 0 })) {
		if err := r.copy(ctx, path, filepath.Join(dir, path)); err != nil {
			return fmt.Errorf("cannot copy the work tree: %w", err)
		}
	}
	return nil
}

func (r *Repository) copy(ctx context.Context, path, to string) error {
	from := filepath.Join(r.Root, path)
	info, err := os.Lstat(from)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return nil // It was deleted, and that is not committed yet.
	} else if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	switch {
	case info.IsDir() && r.submodule(path) != nil:
		return r.submodule(path).ExportWorkTree(ctx, to)
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	case info.Mode().IsRegular():
		data, err := os.ReadFile(from)
		if err != nil {
			return err
		}
		return os.WriteFile(to, data, info.Mode().Perm())
	}
	return nil
}
