package builder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// mirrorSurroundings makes a place in top for a copy of the work tree at root, and returns it.
// Links to what lies around the work tree keep a path such as go.mod's "replace => ../sdk" valid.
func mirrorSurroundings(root, top string) (string, error) {
	const levels = 3
	outer := root
	for range levels {
		outer = filepath.Dir(outer)
	}
	inside, err := filepath.Rel(outer, root)
	if err != nil {
		return "", err
	}
	for name := range strings.SplitSeq(inside, string(filepath.Separator)) {
		if err := os.MkdirAll(filepath.Join(top, name), 0o700); err != nil {
			return "", err
		}
		neighbours, _ := os.ReadDir(outer) // What cannot be listed is not linked.
		for _, n := range neighbours {
			if n.Name() != name && n.Name() != ".git" && outer != root {
				err = errors.Join(err, os.Symlink(filepath.Join(outer, n.Name()), filepath.Join(top, n.Name())))
			}
		}
		outer = filepath.Join(outer, name)
		top = filepath.Join(top, name)
	}
	return top, err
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
