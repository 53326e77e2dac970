package imported

import (
	"bufio"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/google/renameio/v2"
)

// sumsFile has the hash of each file as it was imported, in the format of sha256sum. It tells an edited file from one that can be replaced.
const sumsFile = "SHA256SUMS"

// ownFiles are those that an import replaces.
var ownFiles = []string{File, ConfigFile, objectFile, podFile}

// pendingName matches what renameio calls one of an import's files until it is whole.
var pendingName = regexp.MustCompile(`^\.(cluster\.json|(config|object|pod)\.yaml|SHA256SUMS)\d+$`)

// folderFile is a file to write.
type folderFile struct {
	name  string
	write func(io.Writer) error
}

// Folder is where an import goes.
type Folder struct {
	Dir string
	// Exported returns, for the cluster in a folder, the one that its [ConfigFile] was made from.
	// A folder of format version 1 has no [sumsFile], so its files are checked against that.
	Exported func(*Cluster) (*Cluster, error)
}

// Check returns an error unless the folder is new, empty, or an earlier import that nobody has edited.
func (f Folder) Check() error {
	_, err := f.unedited()
	return err
}

// unedited returns the lines of a [sumsFile] for the files that would be replaced.
func (f Folder) unedited() (sums string, err error) {
	entries, err := os.ReadDir(f.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") }) {
		return "", nil
	}
	imported, err := f.importedSums()
	if err != nil {
		return "", err
	}
	for _, name := range ownFiles {
		line, err := f.stored(name).writeTo(io.Discard)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return "", err
		case !strings.Contains(imported, strings.TrimSpace(line)):
			return "", fmt.Errorf("%s has been edited, and importing again would overwrite it; move it away, or give another folder as --out", filepath.Join(f.Dir, name))
		}
		sums += line
	}
	return sums, nil
}

// importedSums returns the folder's [sumsFile], or what that would hold.
func (f Folder) importedSums() (string, error) {
	sums, err := os.ReadFile(filepath.Join(f.Dir, sumsFile))
	if err == nil && strings.Contains(string(sums), "  "+File) {
		return string(sums), nil
	}
	noImport := fmt.Errorf("%s is not empty, and holds no earlier import to replace; give a new folder", f.Dir)
	if !errors.Is(err, fs.ErrNotExist) {
		return "", errors.Join(noImport, err)
	}
	cluster, _, err := Open(f.Dir)
	if err != nil {
		return "", noImport
	}
	exported, err := f.Exported(cluster)
	if err != nil {
		return "", err
	}
	var lines string
	for _, file := range append(exported.exported(), f.stored(File)) {
		line, err := file.writeTo(io.Discard)
		if err != nil {
			return "", err
		}
		lines += line
	}
	return lines, nil
}

// stored is a file as the folder has it now.
func (f Folder) stored(name string) folderFile {
	return folderFile{name, func(w io.Writer) error {
		in, err := os.Open(filepath.Join(f.Dir, name))
		if err != nil {
			return err
		}
		_, err = io.Copy(w, in)
		return errors.Join(err, in.Close())
	}}
}

// writeTo writes the file's content, and returns its line in a [sumsFile].
func (f folderFile) writeTo(w io.Writer) (string, error) {
	hash := sha256.New()
	buffered := bufio.NewWriter(io.MultiWriter(w, hash))
	if err := errors.Join(f.write(buffered), buffered.Flush()); err != nil {
		return "", err
	}
	return fmt.Sprintf("%x  %s\n", hash.Sum(nil), f.name), nil
}

// Store writes a cluster into the folder, with a configuration for scheduler_perf that is made from exported.
//
// All files are written under hidden names first. [File] is then the first to go and the
// last to come, so a folder that has one holds a whole import, whenever the process ends.
func (f Folder) Store(cluster, exported *Cluster) error {
	unlock, err := f.lock()
	if err != nil {
		return err
	}
	defer unlock()
	var pending []*renameio.PendingFile
	var sums string
	for _, file := range append(exported.exported(), folderFile{File, cluster.write}) {
		path := filepath.Join(f.Dir, file.name)
		out, err := renameio.NewPendingFile(path, renameio.WithTempDir(f.Dir), renameio.WithPermissions(0o644))
		if err != nil {
			return err
		}
		defer func() { _ = out.Cleanup() }() // The next import removes what is left.
		line, err := file.writeTo(out)
		if err = errors.Join(err, out.Sync()); err != nil {
			return fmt.Errorf("writing %s: %w", path, err)
		}
		pending = append(pending, out)
		sums += line
	}
	if err := f.clear(sums); err != nil {
		return err
	}
	for _, out := range pending {
		if err := out.CloseAtomicallyReplace(); err != nil {
			return err
		}
	}
	return nil
}

// lock makes the folder, keeps other imports out of it, and removes what a killed one has left.
func (f Folder) lock() (unlock func(), err error) {
	if err := os.MkdirAll(f.Dir, 0o755); err != nil {
		return nil, err
	}
	dir, err := os.Open(f.Dir)
	if err != nil {
		return nil, err
	}
	// A file system without locks gives another error, and the import goes on.
	if errors.Is(syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
		return nil, errors.Join(fmt.Errorf("another import is writing to %s; wait for it, or give another folder", f.Dir), dir.Close())
	}
	names, err := dir.Readdirnames(0)
	for _, name := range names {
		if pendingName.MatchString(name) {
			err = errors.Join(err, os.Remove(filepath.Join(f.Dir, name)))
		}
	}
	if err != nil {
		return nil, errors.Join(err, dir.Close())
	}
	return func() { _ = dir.Close() }, nil
}

// clear removes the earlier import, and leaves the [sumsFile] of the next.
// At each step, every file in the folder has its line there.
func (f Folder) clear(nextSums string) error {
	writeSums := func(sums string) error {
		return renameio.WriteFile(filepath.Join(f.Dir, sumsFile), []byte(sums), 0o644, renameio.WithTempDir(f.Dir))
	}
	earlierSums, err := f.unedited()
	if err != nil {
		return err
	}
	if err := writeSums(earlierSums + nextSums); err != nil {
		return err
	}
	for _, name := range ownFiles {
		if err := os.Remove(filepath.Join(f.Dir, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return writeSums(nextSums)
}
