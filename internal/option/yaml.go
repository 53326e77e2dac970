package option

import (
	"time"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/yamlfile"
)

// Decode sets the option in r from its value in a suite, and checks it. A list's
// items may also be written as a mapping.
func (o Option) Decode(r *request.Request, value yamlfile.Node) error {
	var texts yamlfile.OneOrMore[string]
	var err error
	switch target := o.in(r).Addr().Interface(); target.(type) {
	case *int, *time.Duration:
		err = value.Decode(target)
	default:
		texts, err = items(value)
	}
	if err != nil {
		return err
	}
	for _, text := range texts {
		if err := o.set(r, text.Value); err != nil {
			return text.Errorf("%s is %q: %w", o.Key(), text.Value, err)
		}
	}
	err = o.refuseZero(r, o.Key())
	if err == nil && o.check != nil {
		err = o.check(r, o.Key())
	}
	if err != nil {
		return value.Errorf("%w", err)
	}
	return nil
}

// items reads one text, a list of them, or a mapping, whose pairs give "KEY=VALUE".
func items(value yamlfile.Node) (texts yamlfile.OneOrMore[string], err error) {
	if !value.IsMapping() {
		err = value.Decode(&texts)
		return texts, err
	}
	for _, pair := range value.Pairs() {
		var text yamlfile.At[string]
		if err := pair.Value.Decode(&text); err != nil {
			return nil, err
		}
		text.Value = pair.Key.Text() + "=" + text.Value
		texts = append(texts, text)
	}
	return texts, nil
}
