// Package gated is the protocol between the gate and a program that measures for it. That
// program is schedbench itself or a user's, and serves the gate from within perf.Init.
//
// The gate checks a program with [Serves], and starts it with the flags of `schedbench run` and
// the variable from [Ask]. The program calls [Serve], and the gate learns how it ended from [Answer].
package gated

import (
	"context"
	"debug/elf"
	"debug/gosym"
	"debug/macho"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"reflect"
	"runtime"
	"strconv"
	"syscall"

	"github.com/schedbench/schedbench/internal/exit"
	"github.com/schedbench/schedbench/internal/tty"
)

// variable, in a program's environment, names the file for its answer.
const variable = "SCHEDBENCH_RUN_FOR_GATE"

// Ask returns the entry for a program's environment that has it serve the gate, and answer in a file.
func Ask(file string) string { return variable + "=" + file }

// Serve returns at once unless the gate has started this process. Then it calls run with the flags, answers and exits.
//
//go:noinline
func Serve(run func(ctx context.Context, flags []string) error) {
	file := os.Getenv(variable)
	if file == "" {
		return
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx, os.Args[1:])
	stop()
	code := exit.CodeOf(err)
	err = errors.Join(err, os.WriteFile(file, []byte(strconv.Itoa(int(code))), 0o600))
	if err != nil {
		fmt.Fprintln(tty.Text(os.Stderr), err)
	}
	os.Exit(int(code))
}

// Answer returns the exit code that a program meant to give. One that crashed left no answer, and counts
// as [exit.Failed]. The process's own code cannot tell that, since a panic's is the same as that of wrong usage.
func Answer(file string) exit.Code {
	text, _ := os.ReadFile(file) // A missing file gives no number.
	code, err := strconv.Atoi(string(text))
	if err != nil {
		return exit.Failed
	}
	return exit.Code(code)
}

// Serves reports whether a file is a Go program that calls [Serve]. It asks the table of functions that
// the linker leaves in every Go program, since starting one that does not would run the user's own main.
func Serves(program string) bool {
	functions, err := gosym.NewTable(nil, gosym.NewLineTable(functionTable(program), 0))
	serve := runtime.FuncForPC(reflect.ValueOf(Serve).Pointer()).Name()
	return err == nil && functions.LookupFunc(serve) != nil
}

// functionTable returns nil for a file that has none.
func functionTable(program string) (table []byte) {
	if f, err := elf.Open(program); err == nil {
		if section := f.Section(".gopclntab"); section != nil {
			table, _ = section.Data()
		}
		_ = f.Close() // It was only read.
	}
	if f, err := macho.Open(program); err == nil {
		if section := f.Section("__gopclntab"); section != nil {
			table, _ = section.Data()
		}
		_ = f.Close()
	}
	return table
}
