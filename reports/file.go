package reports

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// replaceFile puts data in place by a rename, so that a failure leaves the old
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
	temporary := filepath.Join(filepath.Dir(path), ".report-"+rand.Text())
	err = os.WriteFile(temporary, data, 0o666)
	if err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		_ = os.Remove(temporary) // It may never have been made.
	}
	return cause(err)
}

// cause drops the file's name from err, since it may be the temporary one.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
