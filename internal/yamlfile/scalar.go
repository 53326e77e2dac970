package yamlfile

import (
	"encoding"
	"encoding/json"
	"errors"
	"reflect"
	"regexp"
	"time"

	"go.yaml.in/yaml/v4"
)

var (
	// YAML reads 0500 as the octal 320, which nobody who counts nodes means.
	leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)
	// 5.000 is five thousand in much of the world.
	dottedThousands = regexp.MustCompile(`^[-+]?[0-9]+\.000$`)
	// YAML takes these for a number, or for anything.
	noValue = regexp.MustCompile(`(?i)^([-+]?\.inf|\.nan|null|~|)$`)
)

// decodeScalar has a library convert a single value, and words its refusal.
func (n Node) decodeScalar(v reflect.Value) (err error) {
	target := v.Addr().Interface()
	node := *n.node
	if v.Kind() != reflect.String {
		node.Tag = ""
		node.Style = 0 // Quotes around a number or a boolean do no harm.
	}
	switch parser, parsesText := target.(encoding.TextUnmarshaler); {
	case n.unmarshal != nil:
		text, _ := yaml.Marshal(n.node) // What was parsed can be written.
		err = n.unmarshal(text, target)
	case n.IsList(), n.IsMapping():
		return n.mismatch(describe(v))
	case parsesText:
		err = parser.UnmarshalText([]byte(node.Value))
	case (v.CanInt() || v.CanFloat()) && leadingZero.MatchString(node.Value):
		return n.mismatch(describe(v) + " without a leading zero, which YAML reads as octal")
	case v.Kind() != reflect.String && noValue.MatchString(node.Value),
		v.CanInt() && dottedThousands.MatchString(node.Value),
		node.Decode(target) != nil:
		return n.mismatch(describe(v))
	}
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); wrongType {
		return n.mismatch(describe(v))
	} else if err != nil {
		return n.Errorf("%s: %w", n.name, err)
	}
	return nil
}

func describe(v reflect.Value) string {
	switch {
	case v.Type() == reflect.TypeFor[time.Duration]():
		return "a duration with its unit, such as 250ms or 2s"
	case v.Kind() == reflect.Bool:
		return "true or false"
	case v.CanInt(), v.CanUint():
		return "a whole number"
	case v.CanFloat():
		return "a number"
	}
	return "a single value"
}
