package command

import (
	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/perf/internal/harness"
)

func newListCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "list",
		Short:   "Show the suites, plugins and workloads, with estimated times",
		Example: "  schedbench list",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return harness.List(cmd.OutOrStdout()) },
	}
}
