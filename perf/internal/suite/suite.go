// Package suite reads suites: YAML lists of comparisons to measure, for package plan.
package suite

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/workloads"
)

// FormatVersion is the newest format of suite files that this package reads.
// In version 1, an item that names no tier does not get the scheduler tier.
const FormatVersion = 2

// Suite is a list of comparisons.
type Suite struct {
	// Name is a built-in suite's name, or the file's without its extension.
	Name        string
	Description string
	Entries     []Entry
	// TimeLimits bound the time that a tier's comparisons together take to reach their precision.
	TimeLimits map[results.Tier]time.Duration
}

// Entry is one comparison. A field that the file leaves out is zero.
type Entry struct {
	// Plugin is a plugin's name, or several joined by "+".
	Plugin string
	// Workload is a built-in workload's name, or FILE[:CASE/WORKLOAD] with an absolute path.
	Workload string
	// Tier is never zero: an item without one gives an Entry for each.
	Tier  results.Tier
	Nodes int
	// Workers and Scan are for the cycle tier.
	Workers, Scan int
	// Cores is for the scheduler tier.
	Cores results.Cores
	Arms  []string
	// Options has those of a request that a suite takes, such as Rounds.
	Options request.Request
	// Where is the item's "file:line".
	Where string
}

// Names lists the built-in suites, smallest first.
func Names() []string { return []string{"quick", "default", "full"} }

// Load reads and checks a suite: one of [Names], or a file. It loads the
// workloads to check them too; plugins and arms are for the caller to check.
func Load(ref string) (*Suite, error) {
	root, err := read(ref)
	if err != nil {
		return nil, err
	}
	var doc document
	if err := doc.decode(root); err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(ref))
	if err != nil {
		return nil, err
	}
	s := &Suite{Name: strings.TrimSuffix(filepath.Base(ref), filepath.Ext(ref)), Description: doc.Description}
	if s.TimeLimits, err = doc.timeLimits(); err != nil {
		return nil, err
	}
	e := newExpander(dir, doc.FormatVersion.Value)
	for _, node := range doc.Comparisons {
		entries, err := e.expand(doc.Defaults, node)
		if err != nil {
			return nil, err
		}
		s.Entries = append(s.Entries, entries...)
	}
	return s, nil
}

func read(ref string) (yamlfile.Node, error) {
	if slices.Contains(Names(), ref) {
		path := "suites/" + ref + ".yaml"
		text, err := workloads.Files.ReadFile(path)
		if err != nil {
			return yamlfile.Node{}, err
		}
		return yamlfile.Parse(path, text)
	}
	if _, err := os.Stat(ref); err != nil && !strings.ContainsAny(ref, "./") {
		return yamlfile.Node{}, fmt.Errorf("%w (or give the path of a suite file)", yamlfile.Unknown("suite", ref, Names()))
	}
	return yamlfile.Read(ref)
}
