package testcase

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"text/template"
)

// templateFuncs are scheduler_perf's. They compute in float64, whatever their names.
var templateFuncs = template.FuncMap{
	"AddFloat":      add,
	"AddInt":        func(numbers ...any) (int, error) { return whole(add(numbers...)) },
	"SubtractFloat": subtract,
	"SubtractInt":   func(a, b any) (int, error) { return whole(subtract(a, b)) },
	"MultiplyFloat": multiply,
	"MultiplyInt":   func(numbers ...any) (int, error) { return whole(multiply(numbers...)) },
	"DivideFloat":   divide,
	"DivideInt":     func(a, b any) (int, error) { return whole(divide(a, b)) },
	"Mod":           modulo,
	"Int":           toInt,
	"JSON":          toJSON,
}

var errDivisionByZero = errors.New("division by zero")

func toFloat(value any) (float64, error) {
	switch v := value.(type) {
	case float64:
		return v, nil
	case int:
		return float64(v), nil
	case string:
		if f, err := strconv.ParseFloat(v, 64); err == nil {
			return f, nil
		}
	case nil:
		return 0, errors.New("a value is missing; give it in the operation's templateParams")
	}
	return 0, fmt.Errorf("%q is not a number", fmt.Sprint(value))
}

func toInt(value any) (int, error) {
	if s, ok := value.(string); ok {
		return strconv.Atoi(s)
	}
	return whole(toFloat(value))
}

func whole(f float64, err error) (int, error) { return int(f), err }

func fold(result float64, numbers []any, combine func(a, b float64) float64) (float64, error) {
	for _, n := range numbers {
		f, err := toFloat(n)
		if err != nil {
			return 0, err
		}
		result = combine(result, f)
	}
	return result, nil
}

func add(numbers ...any) (float64, error) {
	return fold(0, numbers, func(a, b float64) float64 { return a + b })
}

func multiply(numbers ...any) (float64, error) {
	return fold(1, numbers, func(a, b float64) float64 { return a * b })
}

func operands(a, b any) (x, y float64, err error) {
	if x, err = toFloat(a); err == nil {
		y, err = toFloat(b)
	}
	return x, y, err
}

func subtract(a, b any) (float64, error) {
	x, y, err := operands(a, b)
	return x - y, err
}

func divide(a, b any) (float64, error) {
	x, y, err := operands(a, b)
	if err == nil && y == 0 {
		err = errDivisionByZero
	}
	return x / y, err
}

func modulo(a, b any) (int, error) {
	x, y, err := operands(a, b)
	if err != nil {
		return 0, err
	}
	if int(y) == 0 {
		return 0, errDivisionByZero
	}
	return int(x) % int(y), nil
}

func toJSON(value any) (string, error) {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSpace(out.String()), err
}
