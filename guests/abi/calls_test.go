package abi_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/schedbench/schedbench/internal/testguest"
)

// goldenCalls is testdata/calls.json, which explains itself.
type goldenCalls struct {
	Calls []struct {
		About, Op      string
		Message, Reply hexBytes
		MustRequest    []string
		Answers        []goldenAnswer
	}
	Answers []goldenAnswer
}

type goldenAnswer struct {
	Request          string
	Arguments, Reply hexBytes
}

// scriptedHost answers a guest's requests from a list. It uses nothing of
// package abi, so that a change there cannot change both sides at once.
type scriptedHost struct {
	requests map[string]uint64
	answers  []goldenAnswer
	reply    []byte
	asked    map[string]bool
}

func (h *scriptedHost) request(_ context.Context, guest api.Module, request, address, length, buffer, limit uint32) uint32 {
	arguments, _ := guest.Memory().Read(address, length)
	i := slices.IndexFunc(h.answers, func(a goldenAnswer) bool {
		return h.requests[a.Request] == uint64(request) && bytes.Equal(a.Arguments, arguments)
	})
	if i < 0 {
		panic(fmt.Errorf("there is no answer to request %d with the arguments %x", request, arguments))
	}
	h.asked[h.answers[i].Request], h.reply = true, h.answers[i].Reply
	if len(h.reply) <= int(limit) {
		guest.Memory().Write(buffer, h.reply)
	}
	return uint32(len(h.reply))
}

func (h *scriptedHost) reread(_ context.Context, guest api.Module, buffer uint32) {
	guest.Memory().Write(buffer, h.reply)
}

func (h *scriptedHost) start(t *testing.T, code []byte) api.Module {
	ctx := t.Context()
	// The interpreter starts sooner than the compiler, and the calls are few.
	runtime := wazero.NewRuntimeWithConfig(ctx, wazero.NewRuntimeConfigInterpreter())
	t.Cleanup(func() { check(t, runtime.Close(context.WithoutCancel(ctx))) })
	wasi_snapshot_preview1.MustInstantiate(ctx, runtime)
	_, err := runtime.NewHostModuleBuilder("schedbench/v1").
		NewFunctionBuilder().WithFunc(h.request).Export("request").
		NewFunctionBuilder().WithFunc(h.reread).Export("reread").Instantiate(ctx)
	check(t, err)
	guest, err := runtime.InstantiateWithConfig(ctx, code, wazero.NewModuleConfig().WithStartFunctions("_initialize").WithStderr(t.Output()))
	check(t, err)
	return guest
}

func callGuest(t *testing.T, guest api.Module, op uint64, message []byte) []byte {
	inbox, err := guest.ExportedFunction("schedbench_v1_inbox").Call(t.Context(), uint64(len(message)))
	check(t, err)
	guest.Memory().Write(uint32(inbox[0]), message)
	result, err := guest.ExportedFunction("schedbench_v1_call").Call(t.Context(), op, uint64(len(message)))
	check(t, err)
	reply, _ := guest.Memory().Read(uint32(result[0]>>32), uint32(result[0]))
	return reply
}

var otherEcho = flag.String("echo", "", "replay calls.json to this `file`, a port of testdata/echo to another SDK")

func TestTheSDKsGiveTheGoldenReplies(t *testing.T) {
	if *otherEcho != "" {
		replay(t, *otherEcho)
		return
	}
	t.Run("Go", func(t *testing.T) { replay(t, testguest.Build(t, "./testdata/echo")) })
	t.Run("Rust", func(t *testing.T) { replay(t, testguest.Rust(t, "echo")) })
}

func replay(t *testing.T, file string) {
	echo, err := os.ReadFile(file)
	check(t, err)
	golden := readGolden[goldenCalls](t, "calls.json")
	numbers := readGolden[numbers](t, "numbers.json")
	host := &scriptedHost{requests: numbers["Request"], asked: map[string]bool{}}
	guest := host.start(t, echo)
	// These depend on the guest's runtime.
	covered := map[string]bool{"Allocated": true, "LiveHeap": true, "Collector": true, "Try": true}
	for _, call := range golden.Calls {
		host.answers = slices.Concat(call.Answers, golden.Answers)
		clear(host.asked)
		if reply := callGuest(t, guest, numbers["Op"][call.Op], call.Message); !bytes.Equal(reply, call.Reply) {
			t.Errorf("%s: %s:\ngot  %q\nwant %q", call.Op, call.About, reply, call.Reply)
		}
		for _, request := range call.MustRequest {
			if !host.asked[request] {
				t.Errorf("%s: %s: the guest did not request %s", call.Op, call.About, request)
			}
		}
		maps.Copy(covered, host.asked)
		covered[call.Op] = true
	}
	for _, typeName := range []string{"Op", "Request"} {
		for name := range numbers[typeName] {
			if !covered[name] {
				t.Errorf("testdata/calls.json has no example of the %s %s", typeName, name)
			}
		}
	}
}
