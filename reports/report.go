// Package reports shows results: as a terminal table and as an HTML page.
package reports

import (
	"html"
	"os"
	"strings"

	"github.com/schedbench/schedbench/perf/results"
)

// WriteHTMLFile writes the report of r to path.
func WriteHTMLFile(path string, r *results.Result) error {
	var table strings.Builder
	if err := WriteTable(&table, r); err != nil {
		return err
	}
	return os.WriteFile(path, []byte("<!doctype html><meta charset=utf-8><title>schedbench</title><pre>"+html.EscapeString(table.String())+"</pre>\n"), 0o666)
}
