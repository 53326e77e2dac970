package main

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/renameio/v2"
)

// writeArchive writes an image to the file out, and reports its name and digest.
//
// The archive is an OCI layout, for skopeo and containerd. As in the output of
// `docker save`, a manifest.json points into it, for crane and older Docker.
func writeArchive(stdout io.Writer, out, imageName string, image v1.Image) error {
	tag, err := name.NewTag(imageName)
	if err != nil {
		return fmt.Errorf("the image cannot be named %s: %w", imageName, err)
	}
	index, err := indexFiles(tag, image)
	if err != nil {
		return err
	}
	blobs, err := blobFiles(image)
	if err != nil {
		return err
	}
	archive, err := tarOf(append(index, blobs...)...)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		return err
	}
	if err := renameio.WriteFile(out, archive, 0o644); err != nil {
		return err
	}
	digest, err := image.Digest()
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(stdout, "wrote %s: %s@%s\n", out, imageName, digest)
	return err
}

// indexFiles returns the files from which each kind of reader finds the image.
func indexFiles(tag name.Tag, image v1.Image) ([]file, error) {
	names := map[string]string{"org.opencontainers.image.ref.name": tag.TagStr(), "io.containerd.image.name": tag.String()}
	ociIndex, err := mutate.AppendManifests(empty.Index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Annotations: names}}).RawManifest()
	if err != nil {
		return nil, err
	}
	manifest, err := image.Manifest()
	if err != nil {
		return nil, err
	}
	entry := tarball.Descriptor{Config: blobPath(manifest.Config.Digest), RepoTags: []string{tag.String()}}
	for _, layer := range manifest.Layers {
		entry.Layers = append(entry.Layers, blobPath(layer.Digest))
	}
	dockerIndex, err := json.Marshal(tarball.Manifest{entry})
	if err != nil {
		return nil, err
	}
	return []file{
		{"oci-layout", readable, []byte(`{"imageLayoutVersion":"1.0.0"}`)},
		{"index.json", readable, ociIndex},
		{"manifest.json", readable, dockerIndex},
	}, nil
}

// blobFiles returns the image's manifest, configuration and layers, each named by its hash.
func blobFiles(image v1.Image) ([]file, error) {
	manifest, err := image.RawManifest()
	if err != nil {
		return nil, err
	}
	config, err := image.RawConfigFile()
	if err != nil {
		return nil, err
	}
	layers, err := image.Layers()
	if err != nil {
		return nil, err
	}
	files := []file{blobFile(manifest), blobFile(config)}
	for _, layer := range layers {
		compressed, err := layer.Compressed()
		if err != nil {
			return nil, err
		}
		content, err := io.ReadAll(compressed)
		if err := errors.Join(err, compressed.Close()); err != nil {
			return nil, err
		}
		files = append(files, blobFile(content))
	}
	return files, nil
}

func blobFile(content []byte) file {
	hash := v1.Hash{Algorithm: "sha256", Hex: fmt.Sprintf("%x", sha256.Sum256(content))}
	return file{blobPath(hash), readable, content}
}

func blobPath(hash v1.Hash) string { return path.Join("blobs", hash.Algorithm, hash.Hex) }
