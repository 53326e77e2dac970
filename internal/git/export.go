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
	entries, err := r.checkOut(ctx, hash, dir)
	if err != nil {
		return fmt.Errorf("cannot check out %s of %s: %w", hash, r.Root, err)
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
	return nil
}

// checkOut writes a commit's own files, and returns the entries of its index.
func (r *Repository) checkOut(ctx context.Context, hash, dir string) (entries string, err error) {
	own := filepath.Join(dir, ".schedbench-git")
	if err := os.MkdirAll(own, 0o755); err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(own)) }()
	git, err := r.private(ctx, own)
	if err != nil {
		return "", err
	}
	// Unlike git archive, an index of our own gives the files as a checkout would.
	git.env = append(git.env, "GIT_INDEX_FILE="+filepath.Join(own, "index"))
	git.settings = append(git.settings, "-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false")
	for _, args := range [][]string{{"read-tree", "--no-recurse-submodules", hash}, {"checkout-index", "--all", "--prefix=" + dir + "/"}, {"ls-files", "--stage", "-z"}} {
		if entries, err = git.run(ctx, args...); err != nil {
			return "", err
		}
	}
	return entries, nil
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
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return nil // It was deleted, and that is not committed yet.
	case err == nil && info.IsDir() && r.submodule(path) != nil:
		return r.submodule(path).ExportWorkTree(ctx, to)
	}
	return CopyEntry(from, to)
}

// Ignores reports whether git ignores a file of the work tree.
func (r *Repository) Ignores(ctx context.Context, path string) bool {
	_, err := r.run(ctx, nil, "check-ignore", "--quiet", "--", path)
	return err == nil
}
