// Package sandbox runs a guest on wazero within limits, and turns whatever goes
// wrong in it into an error. It knows nothing of either guest interface.
//
// Package plugin calls [Compile]. The package for the guest's interface, sdkhost
// or upstream, then calls [Link] with the host's functions, and
// [Module.NewInstance] and [Instance.Start] for each instance.
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
)

const (
	pagesPerMiB = 16
	// maxTableEntries is 32 MiB of the host's memory for each instance. A Go
	// guest has an entry for each function, some 20,000 if it is very large.
	maxTableEntries = 4 << 20
)

// Config is how a guest is run.
type Config struct {
	// Name is the plugin's, for errors.
	Name string
	// Args is the guest's argv.
	Args []string
	// GuestConfig is the text that the guest can ask for.
	GuestConfig string
	LogSeverity int32
	// MaxMemoryMiB limits each instance, and MaxTotalMemoryMiB, unless it is 0, all together.
	MaxMemoryMiB, MaxTotalMemoryMiB uint32
	// CallTimeout is 0 for none, and the guest then counts no fuel.
	CallTimeout time.Duration
	// Metered has the guest add what it burns to [Counters.Fuel]. It then has no time limit.
	Metered bool
	// CacheDir, if set, keeps compiled code between processes.
	CacheDir string
}

// Module is a compiled guest.
type Module struct {
	Counters

	config Config
	log    *logLimiter
	budget memoryBudget
	// ctx has the values of Compile's context, such as a profiler's, and never ends.
	ctx      context.Context
	cache    wazero.CompilationCache
	runtime  wazero.Runtime
	compiled wazero.CompiledModule
}

// Compile compiles a guest to machine code.
func Compile(ctx context.Context, code []byte, config Config) (*Module, error) {
	if !bytes.HasPrefix(code, []byte("\x00asm")) {
		return nil, errors.New("it is not a WebAssembly module; build a Go guest with GOOS=wasip1 GOARCH=wasm go build -buildmode=c-shared, and a Rust one with cargo build --target wasm32-unknown-unknown")
	}
	m := &Module{config: config, log: newLogLimiter(), ctx: context.WithoutCancel(ctx)}
	m.budget.limit = int64(config.MaxTotalMemoryMiB) << 20
	settings := wazero.NewRuntimeConfig().
		WithMemoryLimitPages(config.MaxMemoryMiB * pagesPerMiB).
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
	defer recoverAs(&err, "the rewriter")
	code, err = rewrite.Module(code, rewrite.Options{CountFuel: m.config.CallTimeout > 0, Meter: m.config.Metered, MaxTableEntries: maxTableEntries})
	if err == nil {
		m.compiled, err = compileOrRecover(ctx, m.runtime, code)
	}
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

// compileOrRecover turns a panic of wazero's compiler into an error. That takes compiling on
// this goroutine alone: on one of wazero's own workers, a panic would end the process.
func compileOrRecover(ctx context.Context, runtime wazero.Runtime, code []byte) (_ wazero.CompiledModule, err error) {
	defer recoverAs(&err, "the compiler")
	return runtime.CompileModule(experimental.WithCompilationWorkers(ctx, 1), code)
}

// recoverAs, when deferred, turns a panic into an error.
func recoverAs(err *error, who string) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s panicked: %v", who, cause)
	}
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
		if module, name, _ := f.Import(); module != rewrite.HostModule {
			names = append(names, module+" "+name)
		}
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
