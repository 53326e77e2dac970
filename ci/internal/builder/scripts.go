package builder

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/git"
)

// This file gives a build command what it, and the scripts that it may run, name outside the
// repository. They get copies, since they may write there: a link would leave the base's output in the user's folder.

// maxNeighbourBytes is the size of the largest folder that is copied.
const maxNeighbourBytes = 2 << 30

var (
	scriptName = regexp.MustCompile(`(?i)^((gnu)?makefile|justfile|taskfile\..*|cmakelists\.txt|.*\.(mk|sh|bash|py|toml))$`)
	upwardPath = regexp.MustCompile(`(\.\./)+[\w@+][\w@+./-]*`)
	// absoluteCrate finds a dependency of a Cargo.toml.
	absoluteCrate = regexp.MustCompile(`\bpath\s*=\s*["'](/[^"']*)`)
)

// followFile notes a file of the mirror that is a product, and follows the paths in one that is a script.
func (s *source) followFile(path string) error {
	start, err := readStart(path)
	if err != nil {
		return err
	}
	if isProduct(start) {
		s.products = append(s.products, product{path: path, isWasm: strings.HasPrefix(start, wasmMagic)})
		return nil
	}
	if !scriptName.MatchString(filepath.Base(path)) && !strings.HasPrefix(start, "#!") {
		return nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text := string(data)
	from := filepath.Dir(s.real(path))
	if filepath.Ext(path) == ".toml" {
		text = absoluteCrate.ReplaceAllStringFunc(text, func(setting string) string {
			dir := absoluteCrate.FindStringSubmatch(setting)[1]
			relocated, _ := s.relocate(dir, from)
			return strings.TrimSuffix(setting, dir) + relocated
		})
	}
	if text != string(data) {
		err = os.WriteFile(path, []byte(text), 0o644)
	}
	return errors.Join(err, s.followScript(text, from, s.shown(s.real(path))))
}

func readStart(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	const longestMagic = 8
	start, err := io.ReadAll(io.LimitReader(f, longestMagic))
	return string(start), errors.Join(err, f.Close())
}

// followScript copies what a script in a real folder names outside the repository.
func (s *source) followScript(text, from, name string) error {
	namesRoot := regexp.MustCompile(`(^|[\s"'=:(])` + regexp.QuoteMeta(s.repository.Root) + `($|[\s"'/);])`)
	if namesRoot.MatchString(text) {
		s.naming = append(s.naming, name)
	}
	for _, path := range upwardPath.FindAllString(text, -1) {
		// A script's paths start at its own folder, or at the one that it is run from.
		for _, dir := range []string{from, s.workDir()} {
			real := filepath.Join(dir, path)
			if _, err := os.Lstat(s.mirrored(real)); err == nil {
				break
			}
			if err := s.copyNeighbour(real); err != nil {
				return err
			}
		}
	}
	return nil
}

// copyNeighbour copies the file or folder that holds a real path, and lies beside the repository or beside a folder above it.
func (s *source) copyNeighbour(real string) error {
	root := s.repository.Root
	if within(root, real) || within(real, root) {
		return nil
	}
	neighbour := real
	for !within(filepath.Dir(neighbour), root) {
		neighbour = filepath.Dir(neighbour)
	}
	to := s.mirrored(neighbour)
	_, missing := os.Stat(neighbour)
	if missing != nil || slices.Contains(s.copied, neighbour) {
		return nil // The build may be about to make it.
	}
	s.copied = append(s.copied, neighbour)
	from := resolve(neighbour)
	if within(root, from) || within(from, root) {
		return os.Symlink(s.mirrored(from), to)
	}
	files, fits := listFiles(from)
	if !fits {
		s.tooLarge = append(s.tooLarge, neighbour)
		return nil
	}
	if _, err := os.Stat(real); err == nil && !slices.Contains(s.outside, real) {
		s.outside = append(s.outside, neighbour)
	}
	s.unread = append(s.unread, to)
	for _, file := range files {
		if err := git.CopyEntry(file, filepath.Join(to, strings.TrimPrefix(file, from))); err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// listFiles lists a folder's files and folders, but not git's or cargo's own. fits is false if they are too large to copy.
func listFiles(dir string) (files []string, fits bool) {
	var size int64
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return nil // What we cannot read, the build could not either.
		}
		if _, err := os.Stat(filepath.Join(path, "CACHEDIR.TAG")); entry.IsDir() && (entry.Name() == ".git" || err == nil && path != dir) {
			return fs.SkipDir
		}
		if info, err := entry.Info(); err == nil {
			size += info.Size()
		}
		if size > maxNeighbourBytes {
			return errors.New("too large")
		}
		files = append(files, path)
		return nil
	})
	return files, err == nil
}
