package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"

	"github.com/schedbench/schedbench/plugin/internal/rewrite"
)

const (
	// maxOutput is how much is kept of what a guest prints during one call.
	maxOutput = 8 << 10
	// heapPercent is the share of an instance's memory within which a Go guest's collector is told to
	// stay. The rest is for its static data, for gaps in the heap, and for garbage made during a collection.
	heapPercent = 85
)

// startFunctions are tried in order: a library's, then a command's.
var startFunctions = []string{"_initialize", "_start"}

// ErrClosed is the error of a call after Close.
var ErrClosed = errors.New("the wasm plugin is closed")

type instanceKey struct{}

// Instance is one copy of a guest, with its own memory. It is for one goroutine at a time.
type Instance struct {
	module *Module
	owner  any
	ctx    context.Context
	guest  api.Module
	memory api.Memory
	output output
	// backing is where memory lies. It is unmapped once nothing refers to it.
	backing *linearMemory
	share   *memoryShare

	// timer is the running call's, and initialGrace the grace with which a call begins.
	timer        callTimer
	initialGrace time.Duration

	// meter stays zero unless the module is metered.
	meter meter

	dead, uncounted bool
	// fault is the error that ended the instance, if one did.
	fault error

	// These reach the module's counters at the end of each call.
	hostCalls, bytesCopied uint64
	memorySize             int64
}

// output keeps the start of what a guest prints during one call.
type output []byte

func (o *output) Write(p []byte) (int, error) {
	*o = append(*o, p[:min(len(p), maxOutput-len(*o))]...)
	return len(p), nil
}

// NewInstance returns an instance that is not yet started. Host functions will get owner.
func (m *Module) NewInstance(owner any) *Instance {
	i := &Instance{module: m, owner: owner, share: &memoryShare{budget: &m.budget}}
	i.ctx = context.WithValue(m.ctx, instanceKey{}, i)
	return i
}

// Start runs the guest's start-up code. The guest gets clocks, random bytes and
// its arguments, but no files or network. Its environment has only GOMEMLIMIT.
func (i *Instance) Start() (err error) {
	config := i.module.config
	args := config.Args
	if len(args) == 0 {
		args = []string{config.Name} // Guests that link klog need an argv[0].
	}
	maxMemory := int(config.MaxMemoryMiB) << 20
	// With wazero's fake clocks, a Go guest's collector never runs.
	settings := wazero.NewModuleConfig().WithName("").WithStartFunctions().WithArgs(args...).
		WithEnv("GOMEMLIMIT", strconv.Itoa(maxMemory/100*heapPercent)).
		WithSysWalltime().WithSysNanotime().WithNanosleep(i.sleep).WithRandSource(rand.Reader).
		WithStdout(&i.output).WithStderr(&i.output)
	if config.Metered {
		settings = i.meter.isolate(settings)
	}
	i.module.Instances.Add(1)
	if i.backing, err = reserveMemory(maxMemory, i.share); err != nil {
		return err
	}
	i.timer = callTimer{grace: MaxGrace}
	guest, err := i.module.runtime.InstantiateModule(i.backing.attach(i.ctx), i.module.compiled, settings)
	if err != nil {
		return err
	}
	i.guest = guest
	i.memory = guest.ExportedMemory("memory")
	if config.Metered {
		i.meter.global = guest.ExportedGlobal(rewrite.MeterName)
	}
	defer i.count()
	for _, name := range startFunctions {
		if f := guest.ExportedFunction(name); f != nil {
			_, err := f.Call(i.ctx)
			if exit := (*sys.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() == 0 {
				return nil // Newer TinyGo guests exit when main returns, and can still be called.
			}
			return err
		}
	}
	return nil
}

// Function returns an export, or nil. A call made during another needs its own.
func (i *Instance) Function(name string) api.Function { return i.guest.ExportedFunction(name) }

// Call calls f with stack, which holds its arguments and then its result. After
// an error the instance must be given to [Instance.Fail].
func (i *Instance) Call(f api.Function, stack []uint64) error {
	outer := i.timer // This call may be nested in another.
	i.timer = callTimer{grace: i.initialGrace}
	i.output = i.output[:0]
	err := f.CallWithStack(i.ctx, stack)
	i.timer = outer
	if i.meter.global != nil {
		i.module.Fuel.Add(i.meter.take())
	}
	if !i.uncounted {
		i.module.GuestCalls.Add(1)
		i.count()
	}
	if err == nil && len(i.output) > 0 {
		i.module.logOutput(i.output)
	}
	return err
}

// count adds the instance's counts to the module's.
func (i *Instance) count() {
	if i.hostCalls > 0 {
		i.module.HostCalls.Add(i.hostCalls)
	}
	i.module.BytesCopied.Add(i.bytesCopied)
	i.hostCalls = 0
	i.bytesCopied = 0
	if size := int64(i.memory.Size()); size != i.memorySize && !i.dead {
		i.module.LinearMemory.Add(size - i.memorySize)
		i.memorySize = size
	}
}

// Read returns a view of the guest's memory, which lasts until the guest next runs.
func (i *Instance) Read(address, length uint32) ([]byte, error) {
	// The memory is not known yet to a host function called by the module's start section.
	if i.memory != nil {
		if view, ok := i.memory.Read(address, length); ok {
			i.bytesCopied += uint64(length)
			return view, nil
		}
	}
	return nil, fmt.Errorf("%d bytes at address %d are outside its memory", length, address)
}

// Write copies data into the guest's memory.
func (i *Instance) Write(address uint32, data []byte) error {
	view, err := i.Read(address, uint32(len(data)))
	copy(view, data)
	return err
}

// MustRead is Read for a host function's arguments. A bad address ends the guest's call.
func (i *Instance) MustRead(address, length uint64) []byte {
	view, err := i.Read(uint32(address), uint32(length))
	if err != nil {
		panic(err)
	}
	return view
}

// Offer writes data to a host function's buffer if it fits, and returns its length.
func (i *Instance) Offer(buffer, limit uint64, data []byte) uint64 {
	if len(data) <= int(uint32(limit)) {
		copy(i.MustRead(buffer, uint64(len(data))), data)
	}
	return uint64(len(data))
}

// Uncounted runs calls that the scheduler did not ask for, such as reading the
// guest's statistics, and keeps them out of the counters.
func (i *Instance) Uncounted(calls func()) {
	i.count()
	i.uncounted = true
	calls()
	i.hostCalls = 0
	i.bytesCopied = 0
	i.uncounted = false
}

// Dead reports whether the instance has been discarded.
func (i *Instance) Dead() bool { return i.dead }

// Discard frees the instance.
func (i *Instance) Discard() {
	if i.dead {
		return
	}
	i.dead = true
	i.share.release()
	i.module.Instances.Add(-1)
	i.module.LinearMemory.Add(-i.memorySize)
	if i.guest != nil {
		_ = i.guest.Close(i.ctx) // It has no files to fail on.
	}
}
