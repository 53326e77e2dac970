// Package workloads holds the built-in workloads and suites.
//
// Each NAME.yaml is an ordinary scheduler_perf configuration of one test case,
// whose first line says what it is for. Its templates are under templates/.
// The suites are under suites/.
package workloads

import "embed"

// Files holds the workloads, their templates and the suites.
//
//go:embed *.yaml templates suites
var Files embed.FS
