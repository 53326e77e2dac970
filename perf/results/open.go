package results

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/perf/benchfmt"
)

// Result is a set of benchmark samples.
type Result struct {
	// Path is what was given to [Open].
	Path string
	// Folders is empty for a plain benchmark file, and has one entry for each
	// shard of a sharded run.
	Folders []*Folder
	// CPU, OS and Arch are from the configuration lines, and may be empty.
	CPU, OS, Arch string
	// Series are in the order of their first lines.
	Series []*Series
	// Warnings name the lines that were mended or could not be read.
	Warnings []string
}

// Open reads a result folder, a folder whose subfolders are the shards of one
// run, or a file of Go benchmark output.
func Open(path string) (*Result, error) {
	r := &Result{Path: path}
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	file := path
	if info.IsDir() {
		folder, err := OpenFolder(path)
		if err != nil {
			return nil, err
		}
		r.Folders = []*Folder{folder}
		file = filepath.Join(path, BenchFile)
	}
	return r, r.read(file)
}

func (r *Result) read(file string) error {
	data, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	reader := benchfmt.NewReader(strings.NewReader(string(data)), file)
	index := map[[2]string]*Series{}
	for reader.Scan() {
		switch rec := reader.Result().(type) {
		case *benchfmt.SyntaxError:
			r.Warnings = append(r.Warnings, rec.Error())
		case *benchfmt.Result:
			r.CPU, r.OS, r.Arch = rec.GetConfig("cpu"), rec.GetConfig("goos"), rec.GetConfig("goarch")
			name := rec.Name.String()
			if _, parts := rec.Name.Parts(); len(parts) > 0 && parts[len(parts)-1][0] == '-' {
				name = strings.TrimSuffix(name, string(parts[len(parts)-1]))
			}
			for _, v := range rec.Values {
				if v.OrigUnit != "" {
					v.Value, v.Unit = v.OrigValue, v.OrigUnit
				}
				s := index[[2]string{name, v.Unit}]
				if s == nil {
					s = &Series{Name: Name(name), Unit: v.Unit, HigherIsBetter: strings.HasSuffix(v.Unit, "/s")}
					index[[2]string{name, v.Unit}] = s
					r.Series = append(r.Series, s)
				}
				s.Values = append(s.Values, v.Value)
				s.Iterations = append(s.Iterations, rec.Iters)
			}
		}
	}
	if err := reader.Err(); err != nil {
		return fmt.Errorf("reading %s: %w", file, err)
	}
	return nil
}
