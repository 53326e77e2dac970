package option

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/perf/request"
)

// AddFlags adds a flag for each option of a command, which sets it in r.
func AddFlags(flags *pflag.FlagSet, r *request.Request, command Use) {
	flags.SortFlags = false
	for _, o := range TakenBy(command) {
		help := o.help
		if command == Gate && o.gateHelp != "" {
			help = o.gateHelp
		}
		if on, ok := o.in(r).Addr().Interface().(*bool); ok {
			flags.BoolVar(on, o.Flag, false, help)
		} else {
			flags.Var(flagValue{o, r}, o.Flag, help)
		}
	}
}

// flagValue is a [pflag.Value].
type flagValue struct {
	Option
	request *request.Request
}

func (v flagValue) String() string { return strings.Join(v.texts(v.request), ",") }

// Type tells shell completion which flags can be repeated.
func (v flagValue) Type() string {
	if v.IsList() {
		return "stringArray"
	}
	return "string"
}

func (v flagValue) Set(text string) error {
	if err := v.set(v.request, text); err != nil {
		return err
	}
	return v.refuseZero(v.request, "--"+v.Flag)
}

// Args returns the flags that give the options that r sets.
func Args(r request.Request) (args []string) {
	for _, o := range table {
		for _, text := range o.texts(&r) {
			if args = append(args, "--"+o.Flag); o.in(&r).Interface() != true {
				args = append(args, text)
			}
		}
	}
	return args
}

type commandLineKey struct{}

// FromCommandLine marks a context as that of a command, whose user knows options as flags.
func FromCommandLine(ctx context.Context) context.Context {
	return context.WithValue(ctx, commandLineKey{}, true)
}

// flagOrCommand matches a flag, or a whole command in backquotes, which stays as it is.
var flagOrCommand = regexp.MustCompile("`[^`]*`|(?:^|[ (])--[a-z-]+")

// Reword puts a message into its reader's terms. Messages are written with
// flags; a program that called the library reads the fields of its struct
// instead, such as Options.Rounds for the type name "Options". own has, in
// pairs, the command's other flags and what to call them.
func Reword(ctx context.Context, typeName, message string, own ...string) string {
	if ctx.Value(commandLineKey{}) != nil {
		return message
	}
	return flagOrCommand.ReplaceAllStringFunc(message, func(match string) string {
		before, flag, _ := strings.Cut(match, "--")
		for _, o := range table {
			if o.Flag == flag {
				return before + typeName + "." + o.field
			}
		}
		if i := slices.Index(own, "--"+flag); i >= 0 {
			return before + own[i+1]
		}
		return match
	})
}

// RewordError is [Reword] for an error, which may be nil.
func RewordError(ctx context.Context, typeName string, err error, own ...string) error {
	if err == nil {
		return nil
	}
	return reworded{Reword(ctx, typeName, err.Error(), own...), err}
}

type reworded struct {
	message string
	cause   error
}

func (e reworded) Error() string { return e.message }
func (e reworded) Unwrap() error { return e.cause }
