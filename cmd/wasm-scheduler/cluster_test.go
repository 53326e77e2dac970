package main

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	v1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	apiservertesting "k8s.io/kubernetes/cmd/kube-apiserver/app/testing"
	"k8s.io/kubernetes/test/integration/framework"
	"k8s.io/kubernetes/test/utils/kubeconfig"

	"github.com/schedbench/schedbench/internal/testcluster"
)

// cluster is an API server with RBAC, the manifest, and node-1 to node-3, of which the last is cordoned.
type cluster struct {
	// config and client are an administrator's.
	config *rest.Config
	client kubernetes.Interface
	// scraperToken is that of an account that may read /metrics and /configz.
	scraperToken string
}

func startCluster(t *testing.T, flags ...string) *cluster {
	testcluster.PrepareTest(t)
	framework.StartEtcd(klog.Background(), t, true)
	// The controllers of these admission plugins do not run.
	flags = append(flags, "--authorization-mode=RBAC", "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition")
	server := apiservertesting.StartTestServerOrDie(t, nil, flags, framework.SharedEtcd())
	t.Cleanup(server.TearDownFn)
	c := &cluster{config: server.ClientConfig, client: kubernetes.NewForConfigOrDie(server.ClientConfig)}
	c.apply(t, "second-scheduler.yaml")
	c.apply(t, "testdata/scraper.yaml")
	c.scraperToken = c.serviceAccount(t, metav1.NamespaceDefault, "scraper").BearerToken
	for name, cordoned := range map[string]bool{"node-1": false, "node-2": false, "node-3": true} {
		c.createNode(t, name, cordoned)
	}
	return c
}

// apply creates every object of a manifest. The server refuses a field that it does not know.
func (c *cluster) apply(t *testing.T, path string) {
	file, err := os.Open(path)
	check(t, err)
	defer func() { _ = file.Close() }()
	client := dynamic.NewForConfigOrDie(c.config)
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

// serviceAccount returns credentials like those that the kubelet gives a pod.
func (c *cluster) serviceAccount(t *testing.T, namespace, name string) *rest.Config {
	token, err := c.client.CoreV1().ServiceAccounts(namespace).CreateToken(t.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(t, err)
	config := rest.AnonymousClientConfig(c.config)
	config.BearerToken = token.Status.Token
	return config
}

func writeKubeconfig(t *testing.T, credentials *rest.Config) string {
	path := filepath.Join(t.TempDir(), "kubeconfig")
	check(t, clientcmd.WriteToFile(*kubeconfig.CreateKubeConfig(credentials), path))
	return path
}

func (c *cluster) createNode(t *testing.T, name string, cordoned bool) {
	capacity := v1.ResourceList{v1.ResourcePods: resource.MustParse("110"), v1.ResourceCPU: resource.MustParse("64"), v1.ResourceMemory: resource.MustParse("256Gi")}
	_, err := c.client.CoreV1().Nodes().Create(t.Context(), &v1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1.LabelHostname: name, v1.LabelOSStable: "linux"}},
		Spec:       v1.NodeSpec{Unschedulable: cordoned},
		Status:     v1.NodeStatus{Capacity: capacity},
	}, metav1.CreateOptions{})
	check(t, err)
}

func (c *cluster) patchNode(t *testing.T, name, patch string) {
	_, err := c.client.CoreV1().Nodes().Patch(t.Context(), name, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
	check(t, err)
}

func newPod(name, schedulerName string) *v1.Pod {
	return &v1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: metav1.NamespaceDefault},
		Spec:       v1.PodSpec{SchedulerName: schedulerName, Containers: []v1.Container{{Name: "app", Image: "app"}}},
	}
}

// onlyOn limits a pod to one node.
func onlyOn(node string, pod *v1.Pod) *v1.Pod {
	pod.Spec.NodeSelector = map[string]string{v1.LabelHostname: node}
	return pod
}

func (c *cluster) createPod(t *testing.T, pod *v1.Pod) {
	_, err := c.client.CoreV1().Pods(pod.Namespace).Create(t.Context(), pod, metav1.CreateOptions{})
	check(t, err)
}

// latest returns the pod as the server has it now.
func (c *cluster) latest(t *testing.T, pod *v1.Pod) *v1.Pod {
	pod, err := c.client.CoreV1().Pods(pod.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})
	check(t, err)
	return pod
}

func isAttempted(pod *v1.Pod) bool { return len(pod.Status.Conditions) > 0 }

// attempt creates a pod, and returns it after the scheduler has tried to place it.
func (c *cluster) attempt(t *testing.T, scheduler *process, pod *v1.Pod) *v1.Pod {
	t.Helper()
	c.createPod(t, pod)
	scheduler.await(t, "it tried "+pod.Name, func() bool { return isAttempted(c.latest(t, pod)) })
	return c.latest(t, pod)
}

func wantNode(t *testing.T, pod *v1.Pod, node string) {
	t.Helper()
	if pod.Spec.NodeName != node {
		t.Errorf("%s is on %q, want %q: %v", pod.Name, pod.Spec.NodeName, node, pod.Status.Conditions)
	}
}
