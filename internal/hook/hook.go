// Package hook has every reach into the insides of Kubernetes' scheduler and of scheduler_perf:
// what is not exported, what is exported but not meant to be replaced, and what is copied.
//
// The compiler checks few of them, so each has a test beside it that fails once the hook no longer
// fires. Some run a real scheduler, and the others read Kubernetes' source. The package
// links no API server, so they are quick. docs/architecture.md has the steps for a new Kubernetes.
package hook

import (
	"fmt"
	"reflect"
)

// changed is the error for something that a hook needs and does not find.
func changed(what string) error {
	return fmt.Errorf("this Kubernetes has no %s as schedbench knows it; build with the version in schedbench's go.mod", what)
}

// privateField returns a field of the struct that object points to, which need not be exported.
func privateField[Field, Object any](object Object, name string) (value Field, err error) {
	address, err := privateFieldAddress[Field](object, name)
	if err != nil {
		return value, err
	}
	return *address, nil
}

// privateFieldAddress is [privateField] for a field that is to be set.
// Each further name is a field of the struct that the one before points to.
func privateFieldAddress[Field, Object any](object Object, names ...string) (*Field, error) {
	field := reflect.ValueOf(object)
	var where string
	for _, name := range names {
		for field.Kind() == reflect.Interface || field.Kind() == reflect.Pointer {
			field = field.Elem()
		}
		if field.Kind() != reflect.Struct {
			return nil, changed(where)
		}
		where = field.Type().Name() + "." + name
		field = field.FieldByName(name)
	}
	if !field.IsValid() || field.Type() != reflect.TypeFor[Field]() {
		return nil, changed(where)
	}
	return (*Field)(field.Addr().UnsafePointer()), nil
}
