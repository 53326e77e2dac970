package ci

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"

	"github.com/schedbench/schedbench/ci/internal/policy"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// defaultPolicyFile is where a repository keeps its policy.
const defaultPolicyFile = "ci/gate.yaml"

//go:embed gate.yaml
var builtInPolicy []byte

// Policy sets thresholds and budgets, and says which rows only inform and which may be removed.
type Policy struct {
	rules *policy.Policy
}

// LoadPolicy reads and checks a policy file. For an empty path it reads
// ci/gate.yaml in the working directory or, if there is none, the built-in policy.
func LoadPolicy(path string) (*Policy, error) {
	if path != "" {
		return decodePolicy(yamlfile.Read(path))
	}
	if info, err := os.Stat("ci"); err == nil && info.IsDir() {
		if p, err := LoadPolicy(defaultPolicyFile); !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return decodePolicy(yamlfile.Parse("the built-in policy", builtInPolicy))
}

func decodePolicy(root yamlfile.Node, err error) (*Policy, error) {
	if err != nil {
		return nil, err
	}
	rules, err := policy.Decode(root)
	if err != nil {
		return nil, err
	}
	return &Policy{rules}, nil
}
