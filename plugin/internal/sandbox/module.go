// Package sandbox runs a guest on wazero within limits, and turns whatever goes
// wrong in it into an error. It knows nothing of either guest interface.
//
// [Compile] a module, [Link] it with the host's functions, and
// [Module.Start] instances of it.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"
	"github.com/tetratelabs/wazero/sys"
)

const pagesPerMiB = 16

// Config is how a guest is run.
type Config struct {
	// Name is the plugin's, for errors.
	Name string
	// Args is the guest's argv.
	Args []string
	// GuestConfig is the text that the guest can ask for.
	GuestConfig  string
	LogSeverity  int32
	MaxMemoryMiB uint32
	// CallTimeout is 0 for none.
	CallTimeout time.Duration
	// CacheDir, if set, keeps compiled code between processes.
	CacheDir string
}

// Module is a compiled guest.
type Module struct {
	Counters

	config Config
	// ctx has the values of Compile's context, such as a profiler's, and never ends.
	ctx      context.Context
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Compile compiles a guest to machine code.
func Compile(ctx context.Context, code []byte, config Config) (*Module, error) {
	if !bytes.HasPrefix(code, []byte("\x00asm")) {
		return nil, errors.New("it is not a WebAssembly module; build a Go guest with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared")
	}
	m := &Module{config: config, ctx: context.WithoutCancel(ctx)}
	settings := wazero.NewRuntimeConfig().
		WithMemoryLimitPages(config.MaxMemoryMiB * pagesPerMiB).
		WithCloseOnContextDone(config.CallTimeout > 0).
		WithDebugInfoEnabled(false)
	if config.CacheDir != "" {
		var err error
		if m.cache, err = wazero.NewCompilationCacheWithDir(config.CacheDir); err != nil {
			return nil, fmt.Errorf("compilationCacheDir: %w", err)
		}
		settings = settings.WithCompilationCache(m.cache)
	}
	m.runtime = wazero.NewRuntimeWithConfig(m.ctx, settings)
	if err := m.compile(ctx, code); err != nil {
		return nil, errors.Join(err, m.Close())
	}
	return m, nil
}

func (m *Module) compile(ctx context.Context, code []byte) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("it does not compile: %v", cause)
		}
	}()
	m.compiled, err = m.runtime.CompileModule(experimental.WithCompilationWorkers(ctx, runtime.GOMAXPROCS(0)), code)
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "over limit of"):
		return fmt.Errorf("it needs more memory than maxMemoryMiB, %d: %w", m.config.MaxMemoryMiB, err)
	case m.cache != nil && strings.Contains(err.Error(), "compilationcache"):
		return fmt.Errorf("the compilation cache is damaged; delete %s: %w", m.config.CacheDir, err)
	}
	return fmt.Errorf("it does not compile: %w", err)
}

// Close frees the module and its instances, none of which may be running.
func (m *Module) Close() error {
	err := m.runtime.Close(m.ctx)
	if m.cache != nil {
		err = errors.Join(err, m.cache.Close(m.ctx))
	}
	return err
}

// Name returns the plugin's name.
func (m *Module) Name() string { return m.config.Name }

// GuestConfig returns the guest's configuration.
func (m *Module) GuestConfig() string { return m.config.GuestConfig }

// Context returns the context for work that no caller's context covers.
func (m *Module) Context() context.Context { return m.ctx }

// Imports returns the imported functions as "module name", sorted.
func (m *Module) Imports() []string {
	var names []string
	for _, f := range m.compiled.ImportedFunctions() {
		module, name, _ := f.Import()
		names = append(names, module+" "+name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Exports returns the exported functions' names, sorted.
func (m *Module) Exports() []string { return slices.Sorted(maps.Keys(m.compiled.ExportedFunctions())) }

// HasExport reports whether a function of that name is exported.
func (m *Module) HasExport(name string) bool { return m.compiled.ExportedFunctions()[name] != nil }

// HasNames reports whether the module has a name section for its functions.
func (m *Module) HasNames() bool {
	for _, f := range m.compiled.ExportedFunctions() {
		if f.Name() != "" {
			return true
		}
	}
	return false
}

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
