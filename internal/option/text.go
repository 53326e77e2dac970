package option

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/schedbench/schedbench/internal/request"
	"github.com/schedbench/schedbench/internal/results"
)

const mebibyte = 1 << 20

// parse reads a value, or one item of a list, into target, which points to it.
func parse(text string, target any) (err error) {
	switch target := target.(type) {
	case *bool:
		*target, err = strconv.ParseBool(text)
	case *int:
		var n int64
		if n, err = strconv.ParseInt(text, 0, 0); err != nil {
			return errors.New("it must be a whole number")
		}
		*target = int(n)
	case *uint64:
		*target, err = strconv.ParseUint(text, 0, 32)
		*target *= mebibyte
	case *time.Duration:
		*target, err = time.ParseDuration(text)
	case *float64:
		number, isPercent := strings.CutSuffix(text, "%")
		*target, err = strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil || !isPercent {
			return errors.New("it must be a percentage with its sign, such as 2%")
		}
		*target /= 100
	case *results.Cores:
		*target, err = results.ParseCores(text)
	case *request.Guest:
		*target, err = parseGuest(text)
	case *request.GuestArg:
		*target, err = parseGuestArg(text)
	default:
		reflect.ValueOf(target).Elem().SetString(text)
	}
	return err
}

// parseGuest reads [PLUGIN:]ARM=FILE.
func parseGuest(text string) (request.Guest, error) {
	name, file, found := strings.Cut(text, "=")
	if !found {
		return request.Guest{}, fmt.Errorf("it needs the name of an arm, as in wasm=%s", text)
	}
	plugin, arm, hasPlugin := strings.Cut(name, ":")
	switch {
	case !hasPlugin:
		return request.Guest{Arm: name, File: file}, nil
	case plugin == "":
		return request.Guest{}, errors.New("it must be ARM=FILE or PLUGIN:ARM=FILE")
	}
	return request.Guest{Plugin: plugin, Arm: arm, File: file}, nil
}

// parseGuestArg reads [[PLUGIN:]ARM:]KEY=VALUE.
func parseGuestArg(text string) (request.GuestArg, error) {
	key, value, found := strings.Cut(text, "=")
	switch names := strings.Split(key, ":"); {
	case !found || slices.Contains(names, ""):
	case len(names) == 1:
		return request.GuestArg{Key: key, Value: value}, nil
	case len(names) == 2:
		return request.GuestArg{Arm: names[0], Key: names[1], Value: value}, nil
	case len(names) == 3:
		return request.GuestArg{Plugin: names[0], Arm: names[1], Key: names[2], Value: value}, nil
	}
	return request.GuestArg{}, errors.New("it must be KEY=VALUE or ARM:KEY=VALUE, such as callTimeout=1s, or PLUGIN:ARM:KEY=VALUE")
}

// format is the inverse of parse.
func format(value any) string {
	switch value := value.(type) {
	case uint64:
		return strconv.FormatUint((value+mebibyte-1)/mebibyte, 10)
	case float64:
		return strconv.FormatFloat(100*value, 'g', 10, 64) + "%"
	case request.Guest:
		return strings.TrimPrefix(value.Plugin+":"+value.Arm+"="+value.File, ":")
	case request.GuestArg:
		return strings.TrimLeft(value.Plugin+":"+value.Arm+":"+value.Key+"="+value.Value, ":")
	}
	return fmt.Sprint(value)
}

// set reads the option's value from text, or adds to it if it is a list.
func (o Option) set(r *request.Request, text string) error {
	field := o.in(r)
	if field.Kind() != reflect.Slice {
		return parse(text, field.Addr().Interface())
	}
	items := []string{text}
	if !o.keepsCommas {
		items = strings.FieldsFunc(text, func(c rune) bool { return c == ',' })
	}
	for _, text := range items {
		item := reflect.New(field.Type().Elem())
		if err := parse(text, item.Interface()); err != nil {
			return err
		}
		field.Set(reflect.Append(field, item.Elem()))
	}
	return nil
}

// texts returns the option's value, or its items, as set reads them. It returns none for a zero.
func (o Option) texts(r *request.Request) (texts []string) {
	switch field := o.in(r); {
	case field.Kind() == reflect.Slice:
		for _, item := range field.Seq2() {
			texts = append(texts, format(item.Interface()))
		}
	case o.isSet(r):
		texts = []string{format(field.Interface())}
	}
	return texts
}

// refuseZero catches a 0 that was written, which in a request would mean the default.
func (o Option) refuseZero(r *request.Request, name string) error {
	if field := o.in(r); field.IsZero() && (field.CanInt() || field.CanUint() || field.CanFloat()) {
		return fmt.Errorf("%s is 0; give more, or leave it out", name)
	}
	return nil
}
