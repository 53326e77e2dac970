package imported

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"reflect"
	"slices"

	jsonv2 "github.com/go-json-experiment/json"
	v1 "k8s.io/api/core/v1"

	"github.com/schedbench/schedbench/internal/textfile"
)

const (
	// File holds the cluster in a workload's folder.
	File = "cluster.json"
	// FormatVersion is the version of that file. Version 1 has the values of annotations, and no terminating pod.
	// Versions 1 and 2 have only namespaces, nodes and pods.
	FormatVersion = 3

	maxFileSize = 2 << 30
)

// write writes the cluster one object a line, so that two imports can be compared with diff.
func (c *Cluster) write(w io.Writer) error {
	fmt.Fprintf(w, "{\n\"formatVersion\": %d", FormatVersion)
	if c.Scheduler != "" {
		name, _ := json.Marshal(c.Scheduler) // It is a string.
		fmt.Fprintf(w, ",\n\"schedulerName\": %s", name)
	}
	err := errors.Join(
		writeList(w, "leftOut", c.LeftOut), writeList(w, "blankedAnnotations", c.Blanked), writeIfAny(w, "blankedFields", c.BlankedFields),
		writeList(w, "namespaces", c.Namespaces), writeList(w, "nodes", c.Nodes),
		writeList(w, "specs", c.Specs), writeList(w, "running", c.Running), writeList(w, "pending", c.Pending),
		writeIfAny(w, "storageClasses", c.StorageClasses), writeIfAny(w, "csiDrivers", c.CSIDrivers), writeIfAny(w, "csiNodes", c.CSINodes),
		writeIfAny(w, "claims", c.Claims), writeIfAny(w, "volumes", c.Volumes), writeIfAny(w, "services", c.Services),
		writeIfAny(w, "replicaSets", c.ReplicaSets), writeIfAny(w, "statefulSets", c.StatefulSets),
		writeIfAny(w, "replicationControllers", c.ReplicationControllers),
		writeIfAny(w, "definitions", c.Definitions), writeIfAny(w, "kept", c.Kept))
	fmt.Fprint(w, "\n}\n")
	return err
}

func writeIfAny[T any](w io.Writer, key string, items []T) error {
	if len(items) == 0 {
		return nil
	}
	return writeList(w, key, items)
}

// writeList writes a further member of a JSON object.
func writeList[T any](w io.Writer, key string, items []T) error {
	fmt.Fprintf(w, ",\n%q: [", key)
	separator := ""
	for i := range items {
		line, err := json.Marshal(&items[i])
		if err != nil {
			return err
		}
		fmt.Fprintf(w, "%s\n%s", separator, line)
		separator = ","
	}
	fmt.Fprint(w, "\n]")
	return nil
}

// Open reads the cluster in dir, and returns the SHA-256 of its file too.
func Open(dir string) (*Cluster, [sha256.Size]byte, error) {
	path := filepath.Join(dir, File)
	text, err := textfile.Read(path, maxFileSize)
	digest := sha256.Sum256(text)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, digest, fmt.Errorf("%s is a folder without a %s; give one that `schedbench import` wrote, or a scheduler_perf configuration file", dir, File)
	} else if err != nil {
		return nil, digest, err
	}
	var file struct {
		FormatVersion int `json:"formatVersion"`
		Cluster
	}
	err = jsonv2.Unmarshal(text, &file, jsonv2.RejectUnknownMembers(true))
	switch {
	case file.FormatVersion > FormatVersion:
		return nil, digest, fmt.Errorf("%s has format version %d, and this schedbench reads up to %d; upgrade it, or import the dump again", path, file.FormatVersion, FormatVersion)
	case err == nil && file.FormatVersion < 1:
		err = errors.New("it has no formatVersion")
	case err == nil:
		err = file.check()
	}
	if err != nil {
		return nil, digest, fmt.Errorf("%s is not as `schedbench import` writes it: %w; import the dump again", path, err)
	}
	return &file.Cluster, digest, nil
}

// check finds references that lead nowhere.
func (c *Cluster) check() error {
	if len(c.Nodes) == 0 {
		return errors.New("it has no nodes")
	}
	nodes := map[string]bool{}
	namespaces := map[string]bool{}
	for i := range c.Nodes {
		nodes[c.Nodes[i].Name] = true
	}
	for i := range c.Namespaces {
		namespaces[c.Namespaces[i].Name] = true
	}
	for _, o := range c.Others() {
		if reflect.ValueOf(o).IsNil() {
			return errors.New("it has null for an object")
		}
		if o.GetNamespace() != "" && !namespaces[o.GetNamespace()] {
			return fmt.Errorf("%s %s is in the unknown namespace %q", KindOf(o).Kind, o.GetName(), o.GetNamespace())
		}
	}
	bindings := c.Bindings()
	for i, p := range slices.Concat(c.Running, c.Pending) {
		switch running := i < len(c.Running); {
		case p.Spec < 0 || p.Spec >= len(c.Specs):
			return fmt.Errorf("pod %s has spec %d, of %d", p.Name, p.Spec, len(c.Specs))
		case !namespaces[p.Namespace]:
			return fmt.Errorf("pod %s is in the unknown namespace %q", p.Name, p.Namespace)
		case running && !nodes[p.Node], !running && p.Node != "":
			return fmt.Errorf("pod %s cannot be on the node %q", p.Name, p.Node)
		}
		for _, use := range p.Claims {
			if bindings.Of(p, use).Claim == nil {
				return fmt.Errorf("pod %s uses the claim %q, which is missing or has no volume", p.Name, use.Claim)
			}
			if !slices.ContainsFunc(c.Specs[p.Spec].Volumes, func(v v1.Volume) bool { return v.Name == use.Volume }) {
				return fmt.Errorf("pod %s has no volume %q for its claim", p.Name, use.Volume)
			}
		}
	}
	return nil
}
