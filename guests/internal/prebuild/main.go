// Command prebuild writes the built-in guests to a folder. As guests/ beside the
// schedbench executable, that folder spares its user the Go and Rust toolchains.
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/results"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go run ./guests/internal/prebuild DIR")
		os.Exit(2)
	}
	if err := prebuild(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "prebuild:", err)
		os.Exit(1)
	}
}

func prebuild(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	noRust := builtin.CheckRust(context.Background())
	if noRust != nil {
		fmt.Fprintln(os.Stderr, "prebuild: the Rust guests are left out:", noRust)
	}
	for _, name := range builtin.Names() {
		for _, arm := range builtin.Arms(name) {
			if arm == results.ArmRust && noRust != nil {
				continue
			}
			if err := copyGuest(dir, name, arm); err != nil {
				return err
			}
		}
	}
	return nil
}

func copyGuest(dir, name, arm string) error {
	path, err := builtin.File(context.Background(), name, arm)
	if err != nil {
		return err
	}
	code, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, filepath.Base(path)), code, 0o644)
}
