package commandline

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/results"
)

func newVersionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Show the versions of schedbench and of what it measures with",
		Example: "  schedbench version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			v := build.Versions()
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "schedbench %s\ncommit %s\nKubernetes %s\nwazero %s\nGo %s\nresult format %d\n",
				v.Schedbench, cmp.Or(v.Commit, "unknown"), v.Kubernetes, v.Wazero, v.Go, results.FormatVersion)
			return err
		},
	}
}
