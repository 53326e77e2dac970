package main

import (
	"archive/tar"
	"bytes"
)

const (
	readable   = 0o644
	executable = 0o755
)

// file is an entry of a tar archive.
type file struct {
	path    string
	mode    int64
	content []byte
}

// tarOf returns an archive of the files, each after its folders. Root owns them all, and they have no times.
func tarOf(files ...file) ([]byte, error) {
	var archive bytes.Buffer
	writer := tar.NewWriter(&archive)
	hasFolder := map[string]bool{}
	for _, f := range files {
		for i, char := range f.path {
			folder := f.path[:i+1]
			if char != '/' || hasFolder[folder] {
				continue
			}
			hasFolder[folder] = true
			if err := writer.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: folder, Mode: executable}); err != nil {
				return nil, err
			}
		}
		if err := writer.WriteHeader(&tar.Header{Name: f.path, Mode: f.mode, Size: int64(len(f.content))}); err != nil {
			return nil, err
		}
		if _, err := writer.Write(f.content); err != nil {
			return nil, err
		}
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return archive.Bytes(), nil
}
