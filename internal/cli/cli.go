// Package cli has what schedbench's commands share. Packages perf, reports and ci each define their own commands with it.
package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// Complete offers values for a flag, if the command has it.
func Complete(cmd *cobra.Command, flag string, directive cobra.ShellCompDirective, values ...string) {
	if cmd.Flag(flag) != nil {
		cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, directive)))
	}
}

// Arguments accepts from least to most arguments, and else says what is needed.
func Arguments(least, most int, needed string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New(needed)
		}
		return nil
	}
}

// OnlyFlags refuses arguments, of which the likeliest is a guest.
func OnlyFlags(cmd *cobra.Command, args []string) error {
	switch {
	case len(args) == 0:
		return nil
	case strings.HasSuffix(args[0], ".wasm"):
		return fmt.Errorf("a guest is given with flags, as in: %s --plugin Mine --guest wasm=%s", cmd.CommandPath(), args[0])
	}
	return fmt.Errorf("%s takes only flags, not %q; see `%s --help`", cmd.Name(), args[0], cmd.CommandPath())
}

// RefuseEmpty keeps an unset variable in a CI script from turning one of the flags off in silence.
func RefuseEmpty(cmd *cobra.Command, flags ...string) error {
	for _, name := range flags {
		if f := cmd.Flag(name); f != nil && f.Changed && f.Value.String() == "" {
			return fmt.Errorf("--%s is empty; give it a value, or leave the flag out", name)
		}
	}
	return nil
}
