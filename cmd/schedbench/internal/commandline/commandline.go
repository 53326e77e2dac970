// Package commandline gathers the commands of perf, reports and ci into schedbench's command line.
package commandline

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/ci"
	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/reports"
)

// Execute runs a command line. added names the compiled plugins that the program has given to [perf.Init].
func Execute(ctx context.Context, args []string, stdout, stderr io.Writer, added ...string) exit.Code {
	stdout = tty.Text(stdout)
	stderr = tty.Text(stderr)
	root := NewRoot(stdout, stderr, added...)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(stderr, "schedbench:", err)
	}
	return exit.CodeOf(err)
}

// NewRoot returns the command that has all the others. added is as for [Execute].
func NewRoot(stdout, stderr io.Writer, added ...string) *cobra.Command {
	// Cobra would adopt the flags that Kubernetes' packages have put here.
	pflag.CommandLine = pflag.NewFlagSet("schedbench", pflag.ContinueOnError)
	root := &cobra.Command{
		Use:     "schedbench",
		Version: build.Versions().Schedbench,
		Short:   "Measure what a Kubernetes scheduler plugin costs as WebAssembly",
		Long: `schedbench measures what a Kubernetes scheduler plugin costs as WebAssembly,
against the same plugin compiled in, and tells whether a change made that worse.

Exit codes:
  0  done; for gate, nothing regressed; for bisect, a commit was found
  1  a regression, a benchmark that vanished, arms that disagree, or a failed measurement
  2  wrong usage or unreadable input; nothing was measured or judged
  3  gate, verify and bisect: the data could not have shown a regression, a disagreement or the commit`,
		Example: `  schedbench run --suite quick
  schedbench run --plugin Mine --guest wasm=mine.wasm`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(newRunCommand(), newVersionCommand())
	root.AddCommand(slices.Concat(perf.Commands(), reports.Commands(), ci.Commands(added...))...)
	for _, c := range root.Commands() {
		completeOptions(c, added)
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, c := range root.Commands() {
		switch c.Name() {
		case "completion":
			c.Example = "  source <(schedbench completion bash)"
		case "help":
			c.Example = "  schedbench help run"
		}
	}
	return root
}
