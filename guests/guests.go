// Package guests holds the sources of the built-in guests, with the SDKs that they are built on.
// A guest of your own imports guests/sdk.
package guests

import "embed"

// Sources are what schedbench builds the built-in guests from. The Rust guests of
// the tests come along, since cargo needs every member of the workspace.
//
//go:embed abi/*.go sdk/*.go sdk/k8s/*.go examples/noderesourcesfit/*.go nodenumber/*.go nodeunschedulable/*.go imagelocality/*.go plain
//go:embed noderesourcesfit/*.go nodeaffinity/*.go tainttoleration/*.go podtopologyspread/*.go
//go:embed interpodaffinity/*.go volumezone/*.go prioritysort/*.go examples/gang/*.go examples/preemption/*.go
//go:embed rust/Cargo.* rust/*/Cargo.toml rust/*/src rust/testdata/*/Cargo.toml rust/testdata/*/src
var Sources embed.FS
