package report

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// replaceFile writes a file atomically, so that a failure leaves the old
// content. It follows a link, and writes straight to a device or pipe.
func replaceFile(path string, data []byte) error {
	info, err := os.Stat(path)
	if _, name := filepath.Split(path); name == "" || err == nil && info.IsDir() {
		return errors.New("that is a folder; give a file's name")
	}
	if err == nil && !info.Mode().IsRegular() {
		return cause(os.WriteFile(path, data, 0o666))
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return cause(renameio.WriteFile(path, data, 0o666))
}

// cause drops the file's name from err, since it may be the temporary one.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
