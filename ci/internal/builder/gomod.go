package builder

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/mod/modfile"

	"github.com/schedbench/schedbench/internal/git"
)

// This file has the go command of a build find the copy's modules, and not the work tree's.

// followGoMod relocates the folders that replace modules.
func (s *source) followGoMod(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	f, err := modfile.Parse(path, text, nil)
	if err != nil {
		return nil // If the build needs the file, the go command says what is wrong with it.
	}
	if !s.relocateReplacements(f.Replace, filepath.Dir(s.real(path))) {
		return nil
	}
	return os.WriteFile(path, modfile.Format(f.Syntax), 0o644)
}

// followGoWork relocates the folders of a workspace. One that is adopted is the work
// tree's on both sides, so it is rid of the modules that this side lacks.
func (s *source) followGoWork(path string, adopted bool) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	f, err := modfile.ParseWork(path, text, nil)
	if err != nil {
		return nil // As for a go.mod.
	}
	from := filepath.Dir(s.real(path))
	changed := s.relocateReplacements(f.Replace, from)
	for _, use := range f.Use {
		dir := s.relocateModule(use.Path, use.Syntax, from)
		changed = changed || dir != use.Path
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(filepath.Dir(path), dir)
		}
		if _, missing := os.Stat(filepath.Join(dir, "go.mod")); adopted && missing != nil && within(s.root(), dir) {
			changed = true
			err = errors.Join(err, f.DropUse(use.Path))
		}
	}
	if err != nil || !changed {
		return err
	}
	f.Cleanup()
	return os.WriteFile(path, modfile.Format(f.Syntax), 0o644)
}

func (s *source) relocateReplacements(replacements []*modfile.Replace, from string) (changed bool) {
	for _, r := range replacements {
		if isFolder := r.New.Version == ""; isFolder && s.relocateModule(r.New.Path, r.Syntax, from) != r.New.Path {
			changed = true
		}
	}
	return changed
}

// relocateModule relocates the folder with which a line ends, and returns it.
func (s *source) relocateModule(dir string, line *modfile.Line, from string) string {
	relocated, outside := s.relocate(dir, from)
	line.Token[len(line.Token)-1] = modfile.AutoQuote(relocated)
	if outside != "" && !filepath.IsAbs(dir) {
		s.modules = append(s.modules, outside)
	}
	return relocated
}

// linkModules gives the mirror the modules outside the repository that no script has had copied.
func (s *source) linkModules() error {
	slices.Sort(s.modules) // A module comes before those within it.
	for _, dir := range s.modules {
		link := s.mirrored(dir)
		if _, err := os.Lstat(link); err == nil || !within(resolve(s.mirror), resolve(link)) {
			continue
		}
		if err := errors.Join(os.MkdirAll(filepath.Dir(link), 0o755), os.Symlink(dir, link)); err != nil {
			return err
		}
	}
	return nil
}

// adoptGOWORK has that variable name the mirror's workspace.
func (s *source) adoptGOWORK(ctx context.Context) error {
	file := os.Getenv("GOWORK")
	if !filepath.IsAbs(file) {
		return s.adoptWorkspace(ctx, s.workDir())
	}
	file = filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
	if err := s.adopt(ctx, file); err != nil {
		return err
	}
	setting := s.mirrored(file)
	if _, err := os.Stat(setting); err != nil {
		setting = "off" // It is committed, but this side lacks it.
	}
	s.env = append(s.env, "GOWORK="+setting)
	return nil
}

// adoptWorkspace gives the mirror the go.work that the go command would find from a real folder.
func (s *source) adoptWorkspace(ctx context.Context, dir string) error {
	if setting := os.Getenv("GOWORK"); setting != "" && setting != "auto" {
		return nil
	}
	for ; ; dir = filepath.Dir(dir) {
		file := filepath.Join(dir, "go.work")
		if _, err := os.Stat(file); err == nil {
			return s.adopt(ctx, file)
		}
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
}

// adopt copies a workspace's files into the mirror, unless they are the repository's to give.
func (s *source) adopt(ctx context.Context, file string) error {
	if _, err := os.Lstat(s.mirrored(file)); err == nil || within(s.repository.Root, file) && !s.repository.Ignores(ctx, file) {
		return nil
	}
	if err := git.CopyEntry(resolve(file), s.mirrored(file)); err != nil {
		return err
	}
	if err := git.CopyEntry(resolve(file+".sum"), s.mirrored(file)+".sum"); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return s.followGoWork(s.mirrored(file), true)
}
