package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	apiservertesting "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
	"k8s.io/kubernetes/test/integration/framework"
	"k8s.io/kubernetes/test/utils/kubeconfig"

	"github.com/schedbench/schedbench/guests"
	"github.com/schedbench/schedbench/internal/testcluster"
)

// TestMain lets the test binary serve as etcd and as the scheduler.
func TestMain(m *testing.M) {
	testcluster.ServeEtcdIfAsked()
	if os.Args[0] == "wasm-scheduler" {
		main()
	}
	os.Exit(m.Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startAPIServer(t *testing.T, executable string) *rest.Config {
	dir, err := testcluster.MkdirTemp()
	check(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	environment, err := testcluster.Environment(dir, executable)
	check(t, err)
	for _, variable := range environment {
		key, value, _ := strings.Cut(variable, "=")
		t.Setenv(key, value)
	}
	framework.StartEtcd(klog.Background(), t, true)
	flags := []string{"--disable-admission-plugins=ServiceAccount,TaintNodesByCondition"} // Their controllers do not run.
	server := apiservertesting.StartTestServerOrDie(t, nil, flags, framework.SharedEtcd())
	t.Cleanup(server.TearDownFn)
	return server.ClientConfig
}

// startScheduler runs the command in a process of its own. The context ends when that does.
func startScheduler(t *testing.T, executable string, server *rest.Config, profiles string) context.Context {
	credentials := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(*kubeconfig.CreateKubeConfig(server), credentials))
	config := writeConfig(t, fmt.Sprintf("leaderElection: {leaderElect: false}\nclientConnection: {kubeconfig: %q}\n%s", credentials, profiles))
	var log strings.Builder
	scheduler := &exec.Cmd{Path: executable, Args: []string{"wasm-scheduler", "--config", config, "--secure-port=0"}, Stderr: &log}
	check(t, scheduler.Start())
	ctx, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		_ = scheduler.Wait() // Whatever the cause of an early end, the pods then stay unbound.
	}()
	t.Cleanup(func() {
		_ = scheduler.Process.Signal(syscall.SIGTERM)
		<-ctx.Done()
		if t.Failed() {
			t.Logf("the scheduler's log:\n%s", &log)
		}
	})
	return ctx
}

// The in-tree scores and NodeUnschedulable are off, so only the guests can place the pods as expected.
const profiles = `
profiles:
- schedulerName: matching
  plugins:
    multiPoint:
      enabled: [{name: Number}, {name: Cordon}]
      disabled: [{name: NodeUnschedulable}]
    score:
      enabled: [{name: Number}]
      disabled: [{name: "*"}]
  pluginConfig:
  - {name: Number, args: {guestURL: "file://%[1]s"}}
  - {name: Cordon, args: {guestURL: "file://%[2]s"}}
- schedulerName: reversed
  plugins:
    multiPoint:
      enabled: [{name: Number}]
    score:
      enabled: [{name: Number}]
      disabled: [{name: "*"}]
  pluginConfig:
  - {name: Number, args: {guestURL: "file://%[1]s", guestConfig: '{"reverse": true}'}}
`

func TestSchedulesPodsWithGuests(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: starts an API server")
	}
	number, err := guests.Path(t.Context(), "NodeNumber")
	check(t, err)
	cordon, err := guests.Path(t.Context(), "NodeUnschedulable")
	check(t, err)
	executable, err := os.Executable()
	check(t, err)
	server := startAPIServer(t, executable)
	core := kubernetes.NewForConfigOrDie(server).CoreV1()
	for name, cordoned := range map[string]bool{"node-1": false, "node-2": false, "node-3": true} {
		_, err := core.Nodes().Create(t.Context(), &v1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}},
			Spec:       v1.NodeSpec{Unschedulable: cordoned},
			Status:     v1.NodeStatus{Capacity: v1.ResourceList{v1.ResourcePods: resource.MustParse("110")}},
		}, metav1.CreateOptions{})
		check(t, err)
	}
	ctx := startScheduler(t, executable, server, fmt.Sprintf(profiles, number, cordon))
	pods := core.Pods(metav1.NamespaceDefault)
	await := func(name string, done func(*v1.Pod) bool) (pod *v1.Pod) {
		check(t, wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
			pod, err = pods.Get(ctx, name, metav1.GetOptions{})
			return err == nil && done(pod), err
		}))
		return pod
	}
	attempt := func(name, scheduler string, selector map[string]string) *v1.Pod {
		_, err := pods.Create(ctx, &v1.Pod{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       v1.PodSpec{SchedulerName: scheduler, NodeSelector: selector, Containers: []v1.Container{{Name: "app", Image: "app"}}},
		}, metav1.CreateOptions{})
		check(t, err)
		return await(name, func(p *v1.Pod) bool { return len(p.Status.Conditions) > 0 })
	}

	for i := range 12 {
		digit := 1 + i%2
		for scheduler, want := range map[string]int{"matching": digit, "reversed": 3 - digit} {
			pod := attempt(fmt.Sprintf("%s-%d-%d", scheduler, i, digit), scheduler, nil)
			if pod.Spec.NodeName != fmt.Sprint("node-", want) {
				t.Errorf("%s is on %q, want node-%d: %v", pod.Name, pod.Spec.NodeName, want, pod.Status.Conditions)
			}
		}
	}

	// The guest's filter keeps a pod waiting, and its events bring the pod back.
	pinned := attempt("pinned-3", "matching", map[string]string{v1.LabelHostname: "node-3"})
	if message := pinned.Status.Conditions[0].Message; pinned.Spec.NodeName != "" || !strings.Contains(message, "1 node(s) were unschedulable") {
		t.Fatalf("a pod for the cordoned node is on %q: %s", pinned.Spec.NodeName, message)
	}
	_, err = core.Nodes().Patch(ctx, "node-3", types.MergePatchType, []byte(`{"spec": {"unschedulable": false}}`), metav1.PatchOptions{})
	check(t, err)
	await(pinned.Name, func(p *v1.Pod) bool { return p.Spec.NodeName == "node-3" })
}
