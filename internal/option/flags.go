package option

import (
	"strings"

	"github.com/spf13/pflag"

	"github.com/schedbench/schedbench/internal/request"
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
			args = append(args, "--"+o.Flag)
			if o.in(&r).Interface() != true {
				args = append(args, text)
			}
		}
	}
	return args
}
