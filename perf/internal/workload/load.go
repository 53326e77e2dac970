package workload

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/schedbench/schedbench/internal/yamlfile"
	"github.com/schedbench/schedbench/workloads"
)

// Names lists the built-in workloads.
func Names() []string {
	return []string{"basic", "cordoned", "images", "tight", "affinity", "tainted", "topology", "mixed", "realistic", "churn", "preemption", "spread", "unschedulable", "batching"}
}

// Summary describes a built-in workload in one sentence. It is "" for any other name.
func Summary(name string) string {
	text, _ := fs.ReadFile(workloads.Files, name+".yaml")
	first, _, _ := strings.Cut(string(text), "\n")
	return strings.TrimPrefix(first, "# ")
}

// Load reads and checks a workload: one of [Names], an imported cluster's
// folder, or FILE[:CASE[/WORKLOAD]] for a scheduler_perf configuration. What
// follows the colon can be left out as far as the file leaves no choice.
func Load(ref string) (*Workload, error) {
	w := &Workload{ref: ref, builtIn: slices.Contains(Names(), ref)}
	path, choice := ref+".yaml", ""
	if w.builtIn {
		w.files = builtInFiles()
	} else {
		var err error
		if path, choice, err = splitRef(ref); err != nil {
			return nil, err
		}
		if info, err := os.Stat(path); err == nil && info.IsDir() && choice == "" {
			return loadImported(path)
		}
		w.files = filesBeside(path)
	}
	text, err := w.files.read(path)
	if err != nil && isDump(path) {
		return nil, errDump(path)
	} else if err != nil {
		return nil, err
	}
	cases, err := parseConfig(path, text)
	if err != nil {
		return nil, err
	}
	if w.spec, err = choose(path, cases, choice); err != nil {
		return nil, err
	}
	if !w.builtIn {
		absolute, err := filepath.Abs(path)
		if err != nil {
			return nil, err
		}
		w.ref = absolute + ":" + w.title()
	}
	if err := w.checkScheduler(); err != nil {
		return nil, err
	}
	if err := w.resolve(); err != nil {
		return nil, err
	}
	return w, nil
}

// splitRef finds the file in ref. Both it and the names after it may hold colons.
func splitRef(ref string) (path, choice string, err error) {
	for end := len(ref); end > 0; end = strings.LastIndexByte(ref[:end], ':') {
		path = ref[:end]
		if _, err := os.Stat(path); err == nil {
			return path, strings.TrimPrefix(ref[end:], ":"), nil
		}
	}
	if !strings.ContainsAny(path, `./`) {
		return "", "", fmt.Errorf("%w (or give the path of a scheduler_perf configuration)", yamlfile.Unknown("workload", ref, Names()))
	}
	return path, "", nil // Reading it says what is wrong.
}

// choose returns the case that choice names, with only the chosen workload.
func choose(path string, cases []testCase, choice string) (testCase, error) {
	var all, titles []string
	var matches []testCase
	for _, c := range cases {
		for _, v := range c.Workloads {
			one, title := c, c.Name.Value+"/"+v.Name.Value
			one.Workloads = []variant{v}
			if title == choice {
				return one, nil
			}
			all = append(all, title)
			if choice == "" || choice == c.Name.Value {
				titles, matches = append(titles, title), append(matches, one)
			}
		}
	}
	switch {
	case len(matches) == 1:
		return matches[0], nil
	case len(matches) > 1:
		return testCase{}, fmt.Errorf("%s: there are %d workloads to choose from; name one, as in %s:%s\n  %s",
			path, len(titles), path, titles[0], strings.Join(titles, "\n  "))
	}
	if nearest := yamlfile.Nearest(choice, all); nearest != "" {
		return testCase{}, fmt.Errorf("%s: unknown workload %q; did you mean %q?", path, choice, nearest)
	}
	return testCase{}, fmt.Errorf("%s: unknown workload %q; the choices are\n  %s", path, choice, strings.Join(all, "\n  "))
}
