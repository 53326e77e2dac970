package builtin

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// CacheDir returns the folder for built guests and compiled code, and makes it:
// $SCHEDBENCH_CACHE, else schedbench in the user's cache folder, else a private
// one among the temporary files.
func CacheDir() (string, error) {
	if dir := os.Getenv("SCHEDBENCH_CACHE"); dir != "" {
		dir, err := filepath.Abs(dir)
		if err == nil {
			err = makeWritable(dir)
		}
		if err != nil {
			return "", fmt.Errorf("SCHEDBENCH_CACHE must name a folder that can be written: %w", err)
		}
		return dir, nil
	}
	if base, err := os.UserCacheDir(); err == nil {
		if dir := filepath.Join(base, "schedbench"); makeWritable(dir) == nil {
			return dir, nil
		}
	}
	dir := filepath.Join(os.TempDir(), fmt.Sprintf("schedbench-cache-%d", os.Getuid()))
	if err := makePrivate(dir); err != nil {
		return "", fmt.Errorf("found no cache folder; set SCHEDBENCH_CACHE to one that can be written: %w", err)
	}
	return dir, nil
}

func makeWritable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	probe, err := os.CreateTemp(dir, ".probe")
	if err != nil {
		return err
	}
	return errors.Join(probe.Close(), os.Remove(probe.Name()))
}

// makePrivate refuses a folder that others can write to: the cache holds machine code that is run.
func makePrivate(dir string) error {
	if err := makeWritable(dir); err != nil {
		return err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || info.Mode().Perm()&0o077 != 0) {
		return fmt.Errorf("%s is open to other users", dir)
	}
	return err
}
