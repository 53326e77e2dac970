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
	corev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	apiservertesting "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
	"k8s.io/kubernetes/test/integration/framework"
	"k8s.io/kubernetes/test/utils/kubeconfig"

	"github.com/schedbench/schedbench/internal/builtin"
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

func startAPIServer(t *testing.T, flags ...string) *rest.Config {
	testcluster.PrepareTest(t)
	framework.StartEtcd(klog.Background(), t, true)
	flags = append(flags, "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition") // Their controllers do not run.
	server := apiservertesting.StartTestServerOrDie(t, nil, flags, framework.SharedEtcd())
	t.Cleanup(server.TearDownFn)
	return server.ClientConfig
}

func writeKubeconfig(t *testing.T, credentials *rest.Config) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(*kubeconfig.CreateKubeConfig(credentials), path))
	return path
}

// startScheduler runs the command in a process of its own. The context ends when
// that does. stop, which also runs at the end of the test, ends it and returns its log.
func startScheduler(t *testing.T, args ...string) (_ context.Context, stop func() string) {
	executable, err := os.Executable()
	check(t, err)
	var log strings.Builder
	scheduler := &exec.Cmd{Path: executable, Args: append([]string{"wasm-scheduler"}, args...), Stderr: &log}
	check(t, scheduler.Start())
	ctx, exited := context.WithCancel(context.Background())
	go func() {
		defer exited()
		_ = scheduler.Wait() // Whatever the cause of an early end, the pods then stay unbound.
	}()
	stop = func() string {
		_ = scheduler.Process.Signal(syscall.SIGTERM)
		<-ctx.Done()
		return log.String()
	}
	t.Cleanup(func() {
		if log := stop(); t.Failed() {
			t.Logf("the scheduler's log:\n%s", log)
		}
	})
	return ctx, stop
}

func createNode(t *testing.T, client kubernetes.Interface, name string, cordoned bool) {
	_, err := client.CoreV1().Nodes().Create(t.Context(), &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name}},
		Spec:       v1.NodeSpec{Unschedulable: cordoned},
		Status:     v1.NodeStatus{Capacity: v1.ResourceList{v1.ResourcePods: resource.MustParse("110")}},
	}, metav1.CreateOptions{})
	check(t, err)
}

func createPod(t *testing.T, pods corev1.PodInterface, name, scheduler string, selector map[string]string) {
	_, err := pods.Create(t.Context(), &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       v1.PodSpec{SchedulerName: scheduler, NodeSelector: selector, Containers: []v1.Container{{Name: "app", Image: "app"}}},
	}, metav1.CreateOptions{})
	check(t, err)
}

func isAttempted(pod *v1.Pod) bool { return len(pod.Status.Conditions) > 0 }

func awaitPod(ctx context.Context, t *testing.T, pods corev1.PodInterface, name string, done func(*v1.Pod) bool) (pod *v1.Pod) {
	check(t, wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (_ bool, err error) {
		pod, err = pods.Get(ctx, name, metav1.GetOptions{})
		return err == nil && done(pod), err
	}))
	return pod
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
	number, err := builtin.File(t.Context(), "NodeNumber", "wasm")
	check(t, err)
	cordon, err := builtin.File(t.Context(), "NodeUnschedulable", "wasm")
	check(t, err)
	server := startAPIServer(t)
	client := kubernetes.NewForConfigOrDie(server)
	for name, cordoned := range map[string]bool{"node-1": false, "node-2": false, "node-3": true} {
		createNode(t, client, name, cordoned)
	}
	config := writeConfig(t, fmt.Sprintf("leaderElection: {leaderElect: false}\nclientConnection: {kubeconfig: %q}\n", writeKubeconfig(t, server))+fmt.Sprintf(profiles, number, cordon))
	ctx, _ := startScheduler(t, "--config", config, "--secure-port=0")
	pods := client.CoreV1().Pods(metav1.NamespaceDefault)
	attempt := func(name, scheduler string, selector map[string]string) *v1.Pod {
		createPod(t, pods, name, scheduler, selector)
		return awaitPod(ctx, t, pods, name, isAttempted)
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
	_, err = client.CoreV1().Nodes().Patch(ctx, "node-3", types.MergePatchType, []byte(`{"spec": {"unschedulable": false}}`), metav1.PatchOptions{})
	check(t, err)
	awaitPod(ctx, t, pods, pinned.Name, func(p *v1.Pod) bool { return p.Spec.NodeName == "node-3" })
}
