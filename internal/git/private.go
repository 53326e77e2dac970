package git

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
)

// Even reading can add to .git: a partial clone fetches the objects that it lacks, and LFS keeps
// what it downloads or hashes. This file has both put those in a private folder, and still use what .git has.

// privateStores makes that folder, and returns the environment for it. Commands need [privateSettings] too.
func (r *Repository) privateStores(ctx context.Context, private string) (env []string, err error) {
	objects, err := r.run(ctx, nil, "rev-parse", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	if !filepath.IsAbs(objects) {
		objects = filepath.Join(r.Root, objects)
	}
	own := filepath.Join(private, "objects")
	// LFS looks for its files beside the alternate objects too.
	env = []string{"GIT_OBJECT_DIRECTORY=" + own, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects)}
	return env, os.MkdirAll(own, 0o755)
}

func privateSettings(private string) []string {
	return []string{
		"-c", "lfs.storage=" + filepath.Join(private, "lfs"),
		"-c", "core.hooksPath=" + filepath.Join(private, "hooks"),
		"-c", "maintenance.auto=false",
	}
}
