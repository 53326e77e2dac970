// Package socketdir makes scratch folders in which etcd can have its socket.
package socketdir

import (
	"fmt"
	"os"
	"regexp"
)

// maxTempDir is the longest temporary folder under which etcd's socket still
// fits: socket paths end at 104 bytes on macOS, and the scratch folder, a
// sample's folder and the framework's own names take up to 80.
const maxTempDir = 24

// urlSafe matches paths that need no escaping in the URL of etcd's socket.
var urlSafe = regexp.MustCompile(`^/[\w./-]*$`)

// Make makes one under TMPDIR if that is short and plain enough, else under /tmp.
func Make() (string, error) {
	base := os.TempDir()
	if len(base) > maxTempDir || !urlSafe.MatchString(base) {
		base = "/tmp"
	}
	dir, err := os.MkdirTemp(base, "schedbench-")
	if err != nil {
		return "", fmt.Errorf("making a scratch folder: %w; set TMPDIR to a writable folder of at most %d characters", err, maxTempDir)
	}
	return dir, nil
}
