// Schedbench measures what it costs to run a Kubernetes scheduler plugin as
// WebAssembly, and whether a change made that worse.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/ci"
	"github.com/schedbench/schedbench/internal/build"
	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/tty"
	"github.com/schedbench/schedbench/perf"
	"github.com/schedbench/schedbench/reports"
)

func main() {
	perf.Init()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	// A closed pipe would end the process at its next write, with the work unfinished.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(int(execute(ctx, os.Args[1:], os.Stdout, os.Stderr)))
}

func execute(ctx context.Context, args []string, stdout, stderr io.Writer) exit.Code {
	stdout = tty.Text(stdout)
	stderr = tty.Text(stderr)
	root := newRootCommand(stdout, stderr)
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	if err != nil {
		fmt.Fprintln(stderr, "schedbench:", err)
	}
	return exit.CodeOf(err)
}

func newRootCommand(stdout, stderr io.Writer) *cobra.Command {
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
	root.AddCommand(slices.Concat(perf.Commands(), reports.Commands(), ci.Commands())...)
	for _, c := range root.Commands() {
		completeOptions(c)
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
