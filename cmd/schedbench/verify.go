package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/schedbench/schedbench/internal/option"
	"github.com/schedbench/schedbench/perf"
)

func newVerifyCommand() *cobra.Command {
	var o perf.Options
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Check that a plugin's arms give the same answers",
		Long: `Verify runs the arms of each plugin on generated edge cases and on the workloads'
pods and nodes, and compares their statuses, reasons and scores. It exits 1 at
the first disagreement, showing the pod, the node and both answers.`,
		Example: `  schedbench verify
  schedbench verify --plugin TaintToleration --guest wasm=port.wasm`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Progress = cmd.ErrOrStderr()
			agreements, err := perf.Verify(cmd.Context(), o)
			for _, a := range agreements {
				fmt.Fprintf(cmd.OutOrStdout(), "%s: all %d answers of %s equal those of %s\n", a.Plugin, a.Answers, strings.Join(a.Arms[1:], " and "), a.Arms[0])
			}
			return err
		},
	}
	addOptionFlags(cmd, &o, option.Verify)
	return cmd
}
