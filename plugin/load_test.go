package plugin_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"go.uber.org/goleak"
	"k8s.io/apimachinery/pkg/runtime"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

var passes = export{"filter", i32, constI32(0)}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q is not in the error %v", part, err)
		}
	}
}

func TestBadGuestsAreRefusedByName(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: loads many guests")
	}
	good := must(os.ReadFile(assemble(t, nil, "", passes)))
	for _, c := range []struct {
		path, config string
		problems     []string
	}{
		{writeGuest(t, []byte("#!/bin/sh")), "", []string{"not a WebAssembly module"}},
		{writeGuest(t, nil), "", []string{"not a WebAssembly module"}},
		{writeGuest(t, good[:len(good)-9]), "", []string{"does not compile"}},
		{writeGuest(t, good[:8]), "", []string{`does not export "memory"`, "exports no extension point"}},
		{assemble(t, []string{"teleport", "fd_write"}, "", export{"score", i32, constI32(0)}), "", []string{
			`imports "teleport" from "k8s.io/scheduler", which the host does not have`,
			`imports "fd_write" from "wasi_snapshot_preview1" as [i32] -> [i32], but that is [i32 i32 i32 i32] -> [i32]`,
			`exports "score" as [] -> [i32], but that must be [] -> [i64]`}},
		{assemble(t, nil, "", passes, export{"_start", 0, opTrap}), "", []string{"failed in start-up: wasm error: unreachable"}},
		{assemble(t, nil, "", passes, export{"enqueue", 0, opTrap}), "", []string{"failed in EventsToRegister: wasm error: unreachable"}},
		{setting(t, "result.cluster_events", "\x0b\x00\x00\x00\x01\x00\x00\x00", export{name: "enqueue"}), "", []string{"unknown event of resource 11"}},
		{assemble(t, nil, "", export{"schedbench_v1_call", 0, nil}, export{"_start", 0, nil}), "", []string{"must be [i32 i32] -> [i64]", `does not export "schedbench_v1_inbox"`, "-buildmode=c-shared"}},
		{probeGuest(), "refuse", []string{"failed in start-up: no such setting"}},
		{probeGuest(), "half", []string{"Reserve goes with Unreserve"}},
		{probeGuest(), "nothing", []string{"implements no extension point"}},
	} {
		args := argsFor(c.path, c.config)
		_, err := plugin.New(t.Context(), "Mine", args, nil)
		wantError(t, err, append(c.problems, `wasm plugin "Mine"`, c.path)...)
		if info := must(plugin.Inspect(t.Context(), args)); !slices.EqualFunc(info.Problems, c.problems, strings.Contains) {
			t.Errorf("Inspect found the problems %q, want %q", info.Problems, c.problems)
		}
	}
}

func TestFactoryChecksItsArgs(t *testing.T) {
	w := newWorld(t)
	path := assemble(t, nil, "", passes)
	create := func(text string) (fwk.Plugin, error) {
		return plugin.Factory("Mine")(w.ctx, &runtime.Unknown{Raw: []byte(text)}, w.handle)
	}
	for text, want := range map[string]string{
		`{}`:                        "guestURL is missing",
		`guestURL: ftp://x`:         "must start with file://, http:// or https://",
		`guestURL: file://none`:     "open none: no such file",
		`maxMemory: 1`:              `unknown field "maxMemory"`,
		`callTimeout: soon`:         `invalid duration "soon"`,
		`callTimeout: -1s`:          "callTimeout is -1s",
		`logSeverity: 4`:            "logSeverity is 4",
		`maxMemoryMiB: 5000`:        "maxMemoryMiB is 5000",
		`maxTotalMemoryMiB: 100`:    "maxTotalMemoryMiB is 100; it must be at least maxMemoryMiB, 512",
		`maxInstances: -1`:          "maxInstances is -1",
		`guestSHA256: abc`:          "64 hex digits",
		`extensionPoints: [filter]`: `"filter" is not an extension point; there are PreEnqueue, QueueSort, PreFilter,`,
		fmt.Sprintf(`{guestURL: %q, extensionPoints: [Score]}`, path):            "implements none of the extension points that it is limited to, Score",
		fmt.Sprintf(`{guestURL: %q, guestSHA256: "%064d"}`, path, 0):             "but guestSHA256 is 0000",
		fmt.Sprintf(`{guestURL: %q, maxModuleMiB: 1}`, builtIn("ImageLocality")): "larger than maxModuleMiB, 1",
		fmt.Sprintf(`{guestURL: %q, maxMemoryMiB: 1}`, builtIn("ImageLocality")): "needs more memory than maxMemoryMiB, 1",
	} {
		_, err := create(text)
		wantError(t, err, want, `wasm plugin "Mine"`)
	}

	t.Chdir(filepath.Dir(path))
	check(t, os.Link("guest.wasm", "my guest.wasm"))
	for _, url := range []string{"file://guest.wasm", "file://./my guest.wasm", "file://my%20guest.wasm", "guest.wasm", "file://" + path} {
		p, err := create(fmt.Sprintf(`{"guestURL": %q, "guestConfig": "x", "logSeverity": 1, "args": ["a"], "callTimeout": "1m"}`, url))
		check(t, err)
		check(t, p.(io.Closer).Close())
	}
}

func TestInspectDescribesAGuest(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: compiles further guests")
	}
	limited := argsFor(counter(t), "")
	limited.ExtensionPoints = []string{"Score", "Filter"}
	for want, args := range map[string]plugin.Args{
		"sdk [PreScore Score] [PreFilter PreScore Score] signs names":                                   argsFor(builtIn("NodeNumber"), ""),
		"sdk [Score] [PreFilter PreScore Score] signs names":                                            argsFor(builtIn("ImageLocality"), ""),
		"sdk [Permit] [Reserve Permit PostBind] names":                                                  argsFor(probeGuest(), "permit"),
		"upstream [PreFilter Score Reserve Permit Bind] [PreFilter Score Reserve Permit Bind PostBind]": argsFor(counter(t), ""),
		"upstream [Score] [PreFilter Score]":                                                            limited,
	} {
		info := must(plugin.Inspect(t.Context(), args))
		got := fmt.Sprint(info.Interface, " ", info.ExtensionPoints, info.ProfilePoints, map[bool]string{true: " signs"}[info.Signs], map[bool]string{true: " names"}[info.HasNames])
		content := must(os.ReadFile(strings.TrimPrefix(args.GuestURL, "file://")))
		if got != want || info.Size != int64(len(content)) || info.SHA256 != fmt.Sprintf("%x", sha256.Sum256(content)) || info.LinearMemory == 0 ||
			!slices.Contains(info.Imports, "wasi_snapshot_preview1 proc_exit") || len(info.Exports) == 0 || len(info.Problems) > 0 {
			t.Errorf("want %s, got %s in %+v", want, got, info)
		}
	}
}

func TestUnimplementedPointsChangeNothing(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	p := w.load(argsFor(probeGuest(), "permit"))
	calls := p.Stats().GuestCalls
	for point, want := range map[string]string{"PreEnqueue": "Success", "SignPod": "Success", "PreFilter": "Skip", "Filter": "Success", "PostFilter": "Unschedulable",
		"PreScore": "Skip", "Reserve": "Success", "PreBindPreFlight": "Skip", "PreBind": "Success", "Bind": "Skip"} {
		wantStatus(t, point, w.callAt(p, point, newPod("p")), want)
	}
	if p.PreFilterExtensions() != nil || p.ScoreExtensions() != nil || p.Stats().GuestCalls != calls {
		t.Error("the guest has extensions or was called")
	}
	if _, signs := p.ForFramework().(fwk.SignPlugin); !signs {
		t.Error("a guest that neither filters nor scores turns batching off")
	}
	p = w.load(argsFor(probeGuest(), "unsigned"))
	if _, signs := p.ForFramework().(fwk.SignPlugin); signs || w.callAt(p, "SignPod", newPod("p")).IsSuccess() {
		t.Error("a filter that does not sign leaves batching on")
	}
}

func TestListenersHearTheGuestAndNothingLeaks(t *testing.T) {
	w := newWorld(t, newNodes(1)...)
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	var heard atomic.Int32
	ctx := experimental.WithFunctionListenerFactory(w.ctx, experimental.FunctionListenerFactoryFunc(func(api.FunctionDefinition) experimental.FunctionListener {
		return experimental.FunctionListenerFunc(func(context.Context, api.Module, api.FunctionDefinition, []uint64, experimental.StackIterator) {
			heard.Add(1)
		})
	}))
	args := argsFor(assemble(t, nil, "", passes), "")
	args.CallTimeout.Duration = time.Minute
	p := must(plugin.New(ctx, "Guest", args, w.handle))
	wantStatus(t, "Filter", w.callAt(p, "Filter", newPod("p")), "Success")
	check(t, p.Close())
	if heard.Load() != 1 {
		t.Errorf("the listener heard %d calls, want 1", heard.Load())
	}
	wantStatus(t, "after Close", w.callAt(p, "Filter", newPod("p")), "Error: the wasm plugin is closed")
}
