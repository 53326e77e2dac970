package plugin_test

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"sync"
	"syscall"
	"testing"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/tools/events"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/backend/cache"
	"k8s.io/kubernetes/pkg/scheduler/framework"
	frameworkruntime "k8s.io/kubernetes/pkg/scheduler/framework/runtime"
	"k8s.io/kubernetes/pkg/scheduler/metrics"

	"github.com/schedbench/schedbench/internal/builtin"
	"github.com/schedbench/schedbench/internal/testguest"
	"github.com/schedbench/schedbench/plugin"
)

// scratch holds the test guests and their compiled code, which all tests share.
var scratch string

func TestMain(m *testing.M) {
	metrics.Register()
	// The handlers' rate limit compares synctest's clock with the real one, and would sleep for decades.
	utilruntime.ErrorHandlers = nil
	// The scheduler listens for this signal. The runtime's first listener must not be made under synctest.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGUSR2)
	// The fake API server panics when a watcher falls this far behind.
	watch.DefaultChanSize = 10_000
	var err error
	if scratch, err = os.MkdirTemp("", "plugin-test"); err != nil {
		panic(err)
	}
	code := m.Run()
	_ = os.RemoveAll(scratch)
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// skipUnderRace is for a test whose host has one goroutine. The race detector would find nothing there, and makes loading a guest many times slower.
func skipUnderRace(t *testing.T) {
	if raceDetector {
		t.Skip("slow: loads guests, and has no race to find")
	}
}

// buildGuest builds the main package in dir as the docs tell users to.
func buildGuest(dir string) string { return buildGuestAs(filepath.Base(dir), dir) }

func buildGuestAs(name, dir string) string {
	path := filepath.Join(scratch, name+".wasm")
	if err := testguest.Compile(dir, ".", path); err != nil {
		panic(err)
	}
	return path
}

var (
	probeGuest = sync.OnceValue(func() string { return buildGuest("testdata/probe") })
	taintGuest = sync.OnceValue(func() string { return buildGuest("../guests/examples/tainttoleration") })
)

// forEachSDK runs a test with the probe in Go, and with its port to Rust.
func forEachSDK(t *testing.T, test func(t *testing.T, probe string)) {
	t.Run("Go", func(t *testing.T) { test(t, probeGuest()) })
	t.Run("Rust", func(t *testing.T) { test(t, testguest.Rust(t, "probe")) })
}

func builtIn(name string) string { return must(builtin.File(context.Background(), name, "wasm")) }

func argsFor(path, config string) plugin.Args {
	return plugin.Args{GuestURL: "file://" + path, GuestConfig: config, CompilationCacheDir: filepath.Join(scratch, "compiled")}
}

// world is the scheduler's own cache, snapshot and handle.
type world struct {
	t        testing.TB
	ctx      context.Context
	logger   klog.Logger // Discards.
	cache    cache.Cache
	snapshot *cache.Snapshot
	client   *fake.Clientset
	events   *events.FakeRecorder
	handle   framework.Framework
	nodes    map[string]*v1.Node
}

func newWorld(t testing.TB, nodes ...*v1.Node) *world {
	w := &world{t: t, ctx: klog.NewContext(t.Context(), klog.Logger{}), snapshot: cache.NewEmptySnapshot(), client: fake.NewClientset(),
		events: events.NewFakeRecorder(100), nodes: map[string]*v1.Node{}}
	w.cache = cache.New(w.ctx, nil, false, false)
	w.handle = must(frameworkruntime.NewFramework(w.ctx, nil, nil,
		frameworkruntime.WithSnapshotSharedLister(w.snapshot),
		frameworkruntime.WithClientSet(w.client),
		frameworkruntime.WithInformerFactory(informers.NewSharedInformerFactory(w.client, 0)),
		frameworkruntime.WithEventRecorder(w.events),
		frameworkruntime.WithWaitingPods(frameworkruntime.NewWaitingPodsMap())))
	for _, node := range nodes {
		w.setNode(node)
	}
	return w
}

// load starts a plugin named Guest, for as long as the test runs.
func (w *world) load(args plugin.Args) *plugin.Plugin {
	w.t.Helper()
	p, err := plugin.New(w.ctx, "Guest", args, w.handle)
	check(w.t, err)
	w.t.Cleanup(func() { check(w.t, p.Close()) })
	return p
}

func (w *world) setNode(node *v1.Node) {
	if old := w.nodes[node.Name]; old != nil {
		w.cache.UpdateNode(w.logger, old, node)
	} else {
		w.cache.AddNode(w.logger, node)
	}
	w.nodes[node.Name] = node
}

func (w *world) deleteNode(name string) {
	if node := w.nodes[name]; node != nil {
		check(w.t, w.cache.RemoveNode(w.logger, node))
		delete(w.nodes, name)
	}
}

func (w *world) bind(pod *v1.Pod, node string) *v1.Pod {
	bound := *pod
	bound.Spec.NodeName = node
	check(w.t, w.cache.AddPod(w.logger, &bound))
	return &bound
}

// update brings the snapshot up to date, as the scheduler does before each cycle.
func (w *world) update() []fwk.NodeInfo {
	check(w.t, w.cache.UpdateSnapshot(w.logger, w.snapshot))
	return must(w.snapshot.List())
}

func newNode(name string) *v1.Node {
	return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID("uid-" + name)}}
}

func newNodes(n int) (nodes []*v1.Node) {
	for i := range n {
		nodes = append(nodes, newNode(fmt.Sprint("node-", i)))
	}
	return nodes
}

// newPod takes annotations as keys and values.
func newPod(name string, annotations ...string) *v1.Pod {
	pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "default", UID: types.UID("uid-" + name), Annotations: map[string]string{}}}
	for i := 0; i < len(annotations); i += 2 {
		pod.Annotations[annotations[i]] = annotations[i+1]
	}
	return pod
}

// describe returns a status as "Code: message", or "Code" if it has no message.
func describe(status *fwk.Status) string {
	if status.Message() == "" {
		return status.Code().String()
	}
	return status.Code().String() + ": " + status.Message()
}

func wantStatus(t testing.TB, what string, status *fwk.Status, want string) {
	t.Helper()
	if got := describe(status); got != want {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}
