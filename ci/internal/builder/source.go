package builder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/git"
)

// source is the copy of a repository from which one side is built.
//
// It lies in a mirror of the file system, at the repository's own path, so that a relative path out of the
// repository means what it did. The mirror has only what the build's files name. Every path that leads
// into the repository is made to lead into the copy, or both sides would be built from the work tree.
type source struct {
	repository *git.Repository
	// mirror is the folder that stands for "/".
	mirror string
	// command is the user's build command, or "" if the go command is run directly.
	command string

	// env is for the build.
	env []string
	// outside has the real paths beyond the repository that the build's files name, and tooLarge those that were not copied.
	outside, tooLarge []string
	// copied has the real folders beside the repository that have been dealt with.
	copied []string
	// naming has the scripts that name the repository by its absolute path.
	naming []string
	// products are the files that some earlier build has made.
	products []product
	// unread are the folders of the mirror that have not been followed yet.
	unread []string
	// modules are the folders of Go modules outside the repository, which the go command only reads.
	modules []string
}

// root is the top of the copy.
func (s *source) root() string { return s.mirrored(s.repository.Root) }

func (s *source) mirrored(real string) string { return filepath.Join(s.mirror, real) }

func (s *source) real(mirrored string) string { return strings.TrimPrefix(mirrored, s.mirror) }

// workDir is the real working directory.
func (s *source) workDir() string { return filepath.Join(s.repository.Root, s.repository.Prefix) }

// shown is a real path as the user would write it.
func (s *source) shown(real string) string {
	relative, err := filepath.Rel(s.workDir(), real)
	if err != nil || len(relative) > len(real) {
		return real
	}
	return relative
}

// prepare makes the exported files ready to be built.
func (s *source) prepare(ctx context.Context) error {
	if err := s.adoptGOWORK(ctx); err != nil {
		return err
	}
	if err := s.followScript(os.ExpandEnv(s.command), s.workDir(), "--build-command"); err != nil {
		return err
	}
	for s.unread = append(s.unread, s.root()); len(s.unread) > 0; {
		dir := s.unread[0]
		s.unread = s.unread[1:]
		if err := s.follow(ctx, dir); err != nil {
			return err
		}
	}
	return s.linkModules()
}

// follow looks through a folder of the mirror for paths that leave it, and for products.
func (s *source) follow(ctx context.Context, dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || entry.IsDir():
			return err
		case entry.Type() == fs.ModeSymlink:
			return s.followLink(path)
		case entry.Name() == "go.mod":
			return errors.Join(s.followGoMod(path), s.adoptWorkspace(ctx, filepath.Dir(s.real(path))))
		case entry.Name() == "go.work":
			return s.followGoWork(path, false)
		case s.command == "":
			return nil
		}
		return s.followFile(path)
	})
}

func (s *source) followLink(link string) error {
	target, err := os.Readlink(link)
	if err != nil {
		return err
	}
	relocated, outside := s.relocate(target, filepath.Dir(s.real(link)))
	if relocated != target {
		return errors.Join(os.Remove(link), os.Symlink(relocated, link))
	}
	if outside != "" && !filepath.IsAbs(target) {
		return s.copyNeighbour(outside)
	}
	return nil
}

// relocate returns a path as the copy has to write it, given the real folder that it starts from.
// If the path leads to something outside the repository, it returns the real path of that too.
func (s *source) relocate(path, from string) (relocated, outside string) {
	real := filepath.Clean(path)
	if !filepath.IsAbs(path) {
		real = filepath.Join(from, path)
	}
	root := s.repository.Root
	switch resolved := resolve(real); {
	case within(s.mirror, real), within(root, real) && !filepath.IsAbs(path):
		return path, ""
	case within(root, real):
		return s.mirrored(real), ""
	case within(root, resolved):
		return s.mirrored(resolved), ""
	}
	if _, err := os.Stat(real); err == nil && !slices.Contains(s.outside, real) && !within(real, root) {
		s.outside = append(s.outside, real)
	}
	return path, real
}

// resolve follows the links in a path, as far as that exists.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return resolved
	}
	return filepath.Join(resolve(filepath.Dir(path)), filepath.Base(path))
}

// within reports whether a path is a folder, or lies in it.
func within(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// makeSourceFolder makes the first temporary folder of a fixed series that is
// free. Go's build cache is keyed by a package's folder, so with the same folder
// only what differs from an earlier build is compiled.
func makeSourceFolder() (string, error) {
	for i := 1; ; i++ {
		dir, err := filepath.Abs(filepath.Join(os.TempDir(), fmt.Sprint("schedbench-base-", i)))
		if err == nil {
			err = os.Mkdir(dir, 0o700)
		}
		if !errors.Is(err, os.ErrExist) {
			return dir, err
		}
	}
}
