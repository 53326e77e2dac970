package plugin

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"runtime/debug"
	"strings"
	"time"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/plugin/internal/sandbox"
	"github.com/schedbench/schedbench/plugin/internal/sdkhost"
	"github.com/schedbench/schedbench/plugin/internal/upstream"
	"github.com/schedbench/schedbench/plugin/internal/wasmbin"
)

// largeGuestBytes is the size from which compiling leaves enough garbage to be worth a collection.
const largeGuestBytes = 1 << 20

// Info describes a guest. What a problem kept from being found out is left empty.
type Info struct {
	// Interface is "sdk" or "upstream".
	Interface string
	Size      int64
	SHA256    string
	// BuiltWith is the tools that made the file, with their versions, if it names them.
	BuiltWith string
	// ExtensionPoints are those that the guest implements, within [Args.ExtensionPoints].
	ExtensionPoints []string
	// Stubs are those of them at which an upstream guest's code only returns 0.
	Stubs []string
	// ProfilePoints are where a scheduler profile must enable the plugin. It can
	// be disabled at all others, and then costs nothing there.
	ProfilePoints []string
	// Signs tells whether the guest signs pods, as opportunistic batching needs.
	Signs bool
	// Preempts tells whether its PostFilter can evict pods.
	Preempts bool
	// Watches are the resources that it keeps a copy of.
	Watches []string
	// UnlistedWatches are those of them that [Args.Watch] lacks. A scheduler refuses the guest if there are any.
	UnlistedWatches []string
	// Imports are functions as "module name", and Exports are functions' names.
	Imports, Exports []string
	// HasNames tells whether its functions have names, as a guest profile needs.
	HasNames                 bool
	CompileTime, StartupTime time.Duration
	// LinearMemory is the size of an instance that has just started, in bytes.
	LinearMemory uint64
	// Problems are the reasons why it does not load.
	Problems []string
}

// Inspect loads a guest without a scheduler, describes it, and unloads it. The
// error is for wrong arguments and a guest that cannot be read; anything else
// that would stop it loading is in [Info.Problems]. It is how one learns a guest's
// hash and what it watches, so unlike [New] it takes a plain http URL without a
// hash, and a guest with [Info.UnlistedWatches].
func Inspect(ctx context.Context, args Args) (*Info, error) {
	p := &Plugin{name: path.Base(redact.URL(args.GuestURL))}
	err := p.load(withFewTries(ctx), args, nil)
	switch {
	case err == nil:
		return &p.info, p.Close()
	case p.info.SHA256 == "" || ctx.Err() != nil:
		return nil, err
	}
	return &p.info, nil
}

// load fills in p, or as much of p.info as it can.
func (p *Plugin) load(ctx context.Context, args Args, handle fwk.Handle) error {
	args, err := args.withDefaults()
	if err != nil {
		return err
	}
	code, err := readGuest(ctx, args)
	if err != nil {
		return fmt.Errorf("reading the guest %s: %w", redact.URL(args.GuestURL), err)
	}
	p.info.Size = int64(len(code))
	p.info.SHA256 = fmt.Sprintf("%x", sha256.Sum256(code))
	p.info.BuiltWith = strings.Join(wasmbin.Producers(code), ", ")
	if args.GuestSHA256 != "" && !strings.EqualFold(args.GuestSHA256, p.info.SHA256) {
		err = fmt.Errorf("its SHA-256 is %s, but guestSHA256 is %s", p.info.SHA256, args.GuestSHA256)
	} else if err = p.compile(ctx, code, args); err == nil {
		if err = p.start(code, args, handle); err != nil {
			if p.sdk != nil {
				p.sdk.Close()
			}
			_ = p.module.Close() // The first error is the one to report.
		}
	}
	if err != nil {
		p.info.Problems = leaves(err)
		return fmt.Errorf("loading the guest %s: %s", redact.URL(args.GuestURL), strings.Join(p.info.Problems, "; "))
	}
	if p.info.Size >= largeGuestBytes {
		// Compiling takes some twenty times the guest's size, which an idle process would keep for minutes.
		debug.FreeOSMemory()
	}
	return nil
}

func (p *Plugin) compile(ctx context.Context, code []byte, args Args) (err error) {
	config := sandbox.Config{
		Name: p.name, Args: args.Args, GuestConfig: args.GuestConfig, LogSeverity: args.LogSeverity,
		MaxMemoryMiB: uint32(args.MaxMemoryMiB), MaxTotalMemoryMiB: uint32(args.MaxTotalMemoryMiB),
		CacheDir: args.CompilationCacheDir, Metered: ctx.Value(meterKey{}) != nil,
	}
	if args.CallTimeout.Duration != NoCallTimeout {
		config.CallTimeout = args.CallTimeout.Duration
	}
	began := time.Now()
	p.module, err = sandbox.Compile(ctx, code, config)
	if err != nil {
		return err
	}
	p.info.CompileTime = time.Since(began)
	p.info.Imports = p.module.Imports()
	p.info.Exports = p.module.Exports()
	p.info.HasNames = p.module.HasNames()
	return nil
}

func (p *Plugin) start(code []byte, args Args, handle fwk.Handle) (err error) {
	began := time.Now()
	allowed := allowedOps(args.ExtensionPoints)
	if sdkhost.Speaks(p.module) {
		p.info.Interface = "sdk"
		readable, _ := args.watchedResources() // withDefaults has checked them.
		p.sdk, err = sdkhost.Start(p.module, handle, allowed, readable)
		p.guest = p.sdk
	} else {
		p.info.Interface = "upstream"
		var host *upstream.Guest
		if host, err = upstream.Start(p.module, code, handle, allowed, int(args.MaxInstances)); err == nil {
			p.guest = host
			p.stubs = host.Stubs()
			p.info.Stubs = stubPoints(host.Implements(), p.stubs)
		}
	}
	if err != nil {
		return err
	}
	p.ops = p.guest.Implements()
	p.ignorable = args.Ignorable
	p.info.StartupTime = time.Since(began)
	p.info.LinearMemory = uint64(p.module.LinearMemory.Load())
	p.info.ExtensionPoints = point.Names(p.ops)
	p.info.ProfilePoints = profilePoints(p.guest.Needs())
	p.info.Signs = p.ops.Has(abi.SignPod)
	if p.sdk != nil {
		p.preemptor = p.sdk.Preemptor()
		p.info.Preempts = p.sdk.Preempts()
		p.info.Watches = p.sdk.Watched()
		p.info.UnlistedWatches = p.sdk.Unlisted()
	}
	switch {
	case len(p.info.ExtensionPoints) > 0:
		return nil
	case len(args.ExtensionPoints) > 0:
		return fmt.Errorf("it implements none of the extension points that it is limited to, %s", strings.Join(args.ExtensionPoints, ", "))
	}
	return errors.New("it implements no extension point; in Go, check its methods' signatures against the SDK's interfaces, and in Rust that it uses the register! macro")
}

// leaves returns the texts of the errors that were joined into err.
func leaves(err error) (texts []string) {
	if fault, ok := errors.AsType[*sandbox.Fault](err); ok {
		return []string{fault.Details()}
	}
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) {
		return []string{err.Error()}
	}
	for _, part := range joined.Unwrap() {
		texts = append(texts, leaves(part)...)
	}
	return texts
}
