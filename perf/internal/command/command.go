// Package command has the flags and the output of the commands verify, import, inspect and list.
// Package harness does their work.
package command

import "github.com/spf13/cobra"

// All returns the commands.
func All() []*cobra.Command {
	return []*cobra.Command{newVerifyCommand(), newImportCommand(), newInspectCommand(), newListCommand()}
}
