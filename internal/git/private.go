package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// private runs git so that it adds nothing to .git. Even reading can: a partial clone fetches the objects that it
// lacks, and LFS keeps what it downloads or hashes. Those go to a folder of our own, and what .git has is still used.
type private struct {
	repository    *Repository
	env, settings []string
}

// patternSigns cannot stand for themselves in the key of a setting.
var patternSigns = regexp.MustCompile(`[=*?\[\]\\]`)

// private returns a way to run git that writes to the existing folder dir. The caller removes that.
func (r *Repository) private(ctx context.Context, dir string) (*private, error) {
	out, err := r.run(ctx, nil, "rev-parse", "--absolute-git-dir", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	gitDir, objects, _ := strings.Cut(out, "\n")
	if !filepath.IsAbs(objects) {
		objects = filepath.Join(r.Root, objects)
	}
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	config := filepath.Join(dir, "config")
	p := &private{
		repository: r,
		// LFS looks for its files beside the alternate objects too.
		env: []string{"GIT_OBJECT_DIRECTORY=" + dir, "GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strconv.Quote(objects)},
		settings: []string{
			// LFS would apply a plain setting to a remote on this machine too, and find that empty.
			"-c", "includeIf.gitdir:" + patternSigns.ReplaceAllString(gitDir, "?") + ".path=" + config,
			"-c", "core.hooksPath=" + filepath.Join(dir, "hooks"),
			"-c", "maintenance.auto=false",
		},
	}
	return p, os.WriteFile(config, fmt.Appendf(nil, "[lfs]\nstorage = %q\n", filepath.Join(dir, "lfs")), 0o600)
}

func (p *private) run(ctx context.Context, args ...string) (string, error) {
	return p.repository.run(ctx, p.env, slices.Concat(p.settings, args)...)
}
