package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/schedbench/schedbench/internal/builtin"
)

// apply creates every object of a manifest. The server refuses a field that it does not know.
func apply(t *testing.T, server *rest.Config, path string) {
	file, err := os.Open(path)
	check(t, err)
	defer func() { _ = file.Close() }()
	client := dynamic.NewForConfigOrDie(server)
	documents := utilyaml.NewYAMLToJSONDecoder(bufio.NewReader(file))
	for {
		var object unstructured.Unstructured
		err = documents.Decode(&object)
		if errors.Is(err, io.EOF) {
			return
		}
		check(t, err)
		resource, _ := meta.UnsafeGuessKindToResource(object.GroupVersionKind())
		_, err = client.Resource(resource).Namespace(object.GetNamespace()).Create(t.Context(), &object, metav1.CreateOptions{FieldValidation: metav1.FieldValidationStrict})
		check(t, err)
	}
}

// asServiceAccount returns credentials like those that the kubelet gives a pod.
func asServiceAccount(t *testing.T, server *rest.Config, namespace, name string) *rest.Config {
	token, err := kubernetes.NewForConfigOrDie(server).CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(t, err)
	config := rest.AnonymousClientConfig(server)
	config.BearerToken = token.Status.Token
	return config
}

// mountConfig does the kubelet's part. It writes the Deployment's ConfigMap to a folder,
// and returns the container's arguments with that folder in place of the mount.
func mountConfig(t *testing.T, admin kubernetes.Interface, deployment *appsv1.Deployment, guest, kubeconfig string) (args []string) {
	spec := deployment.Spec.Template.Spec
	dir := t.TempDir()
	configMap, err := admin.CoreV1().ConfigMaps(deployment.Namespace).Get(t.Context(), spec.Volumes[0].ConfigMap.Name, metav1.GetOptions{})
	check(t, err)
	for name, text := range configMap.Data {
		text = strings.ReplaceAll(text, "/guests/mine.wasm", guest) + fmt.Sprintf("clientConnection: {kubeconfig: %q}\n", kubeconfig)
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	for _, arg := range spec.Containers[0].Args {
		args = append(args, strings.ReplaceAll(arg, spec.Containers[0].VolumeMounts[0].MountPath, dir))
	}
	return args
}

func freePort(t *testing.T) int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer func() { check(t, listener.Close()) }()
	return listener.Addr().(*net.TCPAddr).Port
}

func TestRunsAsASecondSchedulerUnderTheManifestsRBAC(t *testing.T) {
	if testing.Short() {
		t.Skip("slow: starts an API server")
	}
	guest, err := builtin.File(t.Context(), "NodeNumber", "wasm")
	check(t, err)
	server := startAPIServer(t, "--authorization-mode=RBAC")
	admin := kubernetes.NewForConfigOrDie(server)
	apply(t, server, "second-scheduler.yaml")
	deployment, err := admin.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), "wasm-scheduler", metav1.GetOptions{})
	check(t, err)
	account := asServiceAccount(t, server, deployment.Namespace, deployment.Spec.Template.Spec.ServiceAccountName)
	if _, err := kubernetes.NewForConfigOrDie(account).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Fatalf("listing secrets as the scheduler gave %v, so RBAC is off or the manifest grants too much", err)
	}

	createNode(t, admin, "node-1", false)
	createNode(t, admin, "node-2", false)
	// In a pod the scheduler finds its credentials by itself. Here it needs a file.
	kubeconfig := writeKubeconfig(t, account)
	port := freePort(t)
	ctx, stop := startScheduler(t, append(mountConfig(t, admin, deployment, guest, kubeconfig), "--authentication-kubeconfig="+kubeconfig,
		"--authorization-kubeconfig="+kubeconfig, "--bind-address=127.0.0.1", fmt.Sprint("--secure-port=", port))...)
	pods := admin.CoreV1().Pods(metav1.NamespaceDefault)
	createPod(t, pods, "another-schedulers", v1.DefaultSchedulerName, nil)
	createPod(t, pods, "pod-2", "wasm-scheduler", nil)
	if pod := awaitPod(ctx, t, pods, "pod-2", isAttempted); pod.Spec.NodeName != "node-2" {
		t.Errorf("the pod is on %q: %v", pod.Spec.NodeName, pod.Status.Conditions)
	}
	if other := awaitPod(ctx, t, pods, "another-schedulers", func(*v1.Pod) bool { return true }); isAttempted(other) {
		t.Error("it took a pod of the cluster's own scheduler")
	}
	// Creating the lease needs no role of the manifest's own, but renewing it does.
	check(t, wait.PollUntilContextTimeout(ctx, 50*time.Millisecond, time.Minute, true, func(ctx context.Context) (bool, error) {
		lease, err := admin.CoordinationV1().Leases(deployment.Namespace).Get(ctx, "wasm-scheduler", metav1.GetOptions{})
		return err == nil && lease.Spec.RenewTime.After(lease.Spec.AcquireTime.Time), err
	}))

	get := func(token, path string) (string, error) {
		// The scheduler has made itself a certificate.
		client := kubernetes.NewForConfigOrDie(&rest.Config{Host: fmt.Sprint("https://127.0.0.1:", port), BearerToken: token, TLSClientConfig: rest.TLSClientConfig{Insecure: true}})
		body, err := client.Discovery().RESTClient().Get().AbsPath(path).DoRaw(ctx)
		return string(body), err
	}
	container := deployment.Spec.Template.Spec.Containers[0]
	for _, probe := range []*v1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		_, err := get("", probe.HTTPGet.Path)
		check(t, err)
	}
	apply(t, server, "testdata/scraper.yaml")
	metrics, err := get(asServiceAccount(t, server, metav1.NamespaceDefault, "scraper").BearerToken, "/metrics")
	check(t, err)
	if want := `scheduler_wasm_calls_total{extension_point="Score",plugin="Mine",profile="wasm-scheduler"} 1`; !strings.Contains(metrics, want+"\n") {
		t.Errorf("/metrics lacks %s", want)
	}
	page, err := os.ReadFile("../../docs/wasm-scheduler.md")
	check(t, err)
	for line := range strings.Lines(metrics) {
		if name, ok := strings.CutPrefix(line, "# TYPE scheduler_wasm_"); ok && !strings.Contains(string(page), "`scheduler_wasm_"+strings.Fields(name)[0]+"`") {
			t.Errorf("the manual does not name the metric %s", line)
		}
	}

	if log := stop(); strings.Contains(log, "forbidden") || !strings.Contains(log, `"Loaded a wasm guest" profile="wasm-scheduler" plugin="Mine"`) {
		t.Error("the scheduler was refused something, or did not log its guest")
	}
}
