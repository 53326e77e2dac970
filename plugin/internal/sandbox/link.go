package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
)

// Signature is a function's type.
type Signature struct {
	// Params is the number of its parameters, which are all i32.
	Params int
	// Result is api.ValueTypeI32, api.ValueTypeI64, or 0 for none.
	Result api.ValueType
}

func (s Signature) types() (params, results []api.ValueType) {
	if s.Result != 0 {
		results = []api.ValueType{s.Result}
	}
	return slices.Repeat([]api.ValueType{api.ValueTypeI32}, s.Params), results
}

// Import is a host function. Func gets the owner of the calling instance, and
// can end the guest's call by panicking with an error.
type Import[Owner any] struct {
	Module, Name string
	Signature
	Func func(owner Owner, stack []uint64)
}

// Link provides WASI and imports to the guest, and checks those of exports that
// it has. It returns every mismatch that it finds.
func Link[Owner any](m *Module, imports []Import[Owner], exports map[string]Signature) error {
	builders := map[string]wazero.HostModuleBuilder{wasi_snapshot_preview1.ModuleName: m.runtime.NewHostModuleBuilder(wasi_snapshot_preview1.ModuleName)}
	wasi_snapshot_preview1.NewFunctionExporter().ExportFunctions(builders[wasi_snapshot_preview1.ModuleName])
	// WASI's own would close the instance, and some guests exit at the end of _start.
	builders[wasi_snapshot_preview1.ModuleName].NewFunctionBuilder().WithGoFunction(api.GoFunc(func(_ context.Context, stack []uint64) {
		panic(sys.NewExitError(uint32(stack[0])))
	}), []api.ValueType{api.ValueTypeI32}, nil).Export("proc_exit")
	builders[rewrite.HostModule] = m.runtime.NewHostModuleBuilder(rewrite.HostModule)
	builders[rewrite.HostModule].NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
		stack[0] = ctx.Value(instanceKey{}).(*Instance).refuel()
	}), nil, []api.ValueType{api.ValueTypeI32}).Export(rewrite.RefuelName)
	for _, i := range imports {
		if builders[i.Module] == nil {
			builders[i.Module] = m.runtime.NewHostModuleBuilder(i.Module)
		}
		params, results := i.types()
		builders[i.Module].NewFunctionBuilder().WithGoFunction(api.GoFunc(func(ctx context.Context, stack []uint64) {
			instance := ctx.Value(instanceKey{}).(*Instance)
			instance.hostCalls++
			i.Func(instance.owner.(Owner), stack)
		}), params, results).Export(i.Name)
	}
	provided := map[string]map[string]api.FunctionDefinition{}
	for name, builder := range builders {
		module, err := builder.Instantiate(m.ctx)
		if err != nil {
			return err
		}
		provided[name] = module.ExportedFunctionDefinitions()
	}
	return errors.Join(append(m.checkImports(provided), m.checkExports(exports)...)...)
}

func (m *Module) checkImports(provided map[string]map[string]api.FunctionDefinition) (problems []error) {
	for _, f := range m.compiled.ImportedFunctions() {
		module, name, _ := f.Import()
		ours := provided[module][name]
		if ours == nil {
			problems = append(problems, fmt.Errorf("it imports %q from %q, which the host does not have", name, module))
		} else if got, want := typeOf(f.ParamTypes(), f.ResultTypes()), typeOf(ours.ParamTypes(), ours.ResultTypes()); got != want {
			problems = append(problems, fmt.Errorf("it imports %q from %q as %s, but that is %s", name, module, got, want))
		}
	}
	return problems
}

func (m *Module) checkExports(signatures map[string]Signature) (problems []error) {
	for _, name := range m.Exports() {
		signature, ok := signatures[name]
		if !ok && !slices.Contains(startFunctions, name) {
			continue
		}
		f := m.compiled.ExportedFunctions()[name]
		if got, want := typeOf(f.ParamTypes(), f.ResultTypes()), typeOf(signature.types()); got != want {
			problems = append(problems, fmt.Errorf("it exports %q as %s, but that must be %s", name, got, want))
		}
	}
	if m.compiled.ExportedMemories()["memory"] == nil {
		problems = append(problems, errors.New(`it does not export "memory"`))
	}
	return problems
}

func typeOf(params, results []api.ValueType) string {
	names := func(types []api.ValueType) (list []string) {
		for _, t := range types {
			list = append(list, api.ValueTypeName(t))
		}
		return list
	}
	return fmt.Sprintf("%v -> %v", names(params), names(results))
}
