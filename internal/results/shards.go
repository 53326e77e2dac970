package results

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// shardDepth is how far below a folder its shards may lie. A downloaded CI
// artifact is often <artifact>/results/<time>.
const shardDepth = 3

// openFolders opens dir, or else the shards below it, in their order. The
// failures name the shards that are missing.
func openFolders(dir string) (folders []*Folder, failures []string, err error) {
	dirs, err := findRuns(dir, shardDepth, map[string]bool{})
	if err != nil {
		return nil, nil, err
	}
	if len(dirs) == 0 || dirs[0] == dir {
		folder, err := OpenFolder(dir)
		return []*Folder{folder}, nil, err
	}

	var first *Folder
	byIndex := map[int]*Folder{}
	measuredBy := map[string]*Folder{}
	count := 0
	for _, d := range dirs {
		f, err := OpenFolder(d)
		if err != nil {
			return nil, nil, err
		}
		index, of, ok := ParseShard(f.Run.Plan.Shard)
		if !ok {
			return nil, nil, fmt.Errorf("%s is not a result folder, and %s in it is no shard of one; give one run's own folder, such as that one", dir, d)
		}
		if first == nil {
			first = f
			count = of
		}
		if what := difference(first.Run, f.Run, count, of); what != "" {
			return nil, nil, fmt.Errorf("%s and %s are shards of different runs: they differ in %s; keep one run's shards in %s", first.Dir, d, what, dir)
		}
		if other := byIndex[index]; other != nil {
			return nil, nil, fmt.Errorf("%s and %s are both shard %s; remove one of them", other.Dir, d, f.Run.Plan.Shard)
		}
		byIndex[index] = f
		for _, c := range f.Run.Plan.Comparisons {
			if other := measuredBy[c.ID()]; other != nil {
				return nil, nil, fmt.Errorf("shards %s and %s overlap: both measured %s; give every shard the same flags but for --shard", other.Dir, d, c.ID())
			}
			measuredBy[c.ID()] = f
		}
	}

	var missing []string
	for i := 1; i <= count; i++ {
		if f := byIndex[i]; f != nil {
			folders = append(folders, f)
		} else {
			missing = append(missing, fmt.Sprintf("%d/%d", i, count))
		}
	}
	if len(missing) > 0 {
		failures = []string{fmt.Sprintf("%s lacks shard %s; put every shard's folder in it", dir, strings.Join(missing, ", "))}
	}
	return folders, failures, nil
}

// findRuns lists the result folders at or below dir, each once however many
// links, such as "latest", lead to it.
func findRuns(dir string, depth int, seen map[string]bool) ([]string, error) {
	resolved, err := filepath.EvalSymlinks(dir)
	if err == nil {
		resolved, err = filepath.Abs(resolved)
	}
	if err != nil || seen[resolved] {
		return nil, err
	}
	seen[resolved] = true
	if _, err := os.Stat(filepath.Join(dir, RunFile)); err == nil {
		return []string{dir}, nil
	}
	if depth == 0 {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var dirs []string
	for _, e := range entries {
		sub := filepath.Join(dir, e.Name())
		if info, err := os.Stat(sub); err != nil || !info.IsDir() || strings.HasPrefix(e.Name(), ".") {
			continue
		}
		found, err := findRuns(sub, depth-1, seen)
		if err != nil {
			return nil, err
		}
		dirs = append(dirs, found...)
	}
	// Uploading an artifact turns the link "latest" into a copy.
	latest := filepath.Join(dir, "latest")
	if i := slices.Index(dirs, latest); i >= 0 && len(dirs) > 1 {
		dirs = slices.Delete(dirs, i, i+1)
	}
	return dirs, nil
}

// maxShards is far above any CI matrix, and bounds the list of missing shards.
const maxShards = 10_000

// ParseShard reads a [Plan.Shard], "I/N" with I from 1 to N.
func ParseShard(shard string) (index, count int, ok bool) {
	i, n, _ := strings.Cut(shard, "/")
	index, indexErr := strconv.Atoi(i)
	count, countErr := strconv.Atoi(n)
	return index, count, indexErr == nil && countErr == nil && 1 <= index && index <= count && count <= maxShards
}

// difference names something that the shards of one run would agree on. They
// need not agree on the machine, nor on the binary, which each job may build.
func difference(a, b *Run, shardsA, shardsB int) string {
	switch {
	case shardsA != shardsB:
		return "the number of shards"
	case a.Plan.Suite != b.Plan.Suite:
		return "the suite"
	case a.Versions.Commit != b.Versions.Commit:
		return "the commit"
	case a.Versions.Schedbench != b.Versions.Schedbench:
		return "schedbench's version"
	case a.Method != b.Method:
		return "the measuring method"
	}
	for _, g := range a.Guests {
		for _, h := range b.Guests {
			if g.Plugin == h.Plugin && g.Arm == h.Arm && g.File != "" && g.SHA256 != h.SHA256 {
				return fmt.Sprintf("the guest of %s's arm %s", g.Plugin, g.Arm)
			}
		}
	}
	return ""
}
