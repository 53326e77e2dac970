// Schedbench measures what it costs to run a Kubernetes scheduler plugin as
// WebAssembly, and whether a change made that worse.
package main

import "github.com/schedbench/schedbench/cmd/schedbench/app"

func main() { app.Main() }
