package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"

	"github.com/schedbench/schedbench/internal/build"
)

// manifestName is the name of the manifest's Deployment, lease, budget and profile.
const manifestName = "wasm-scheduler"

var pinnedHash = regexp.MustCompile(`guestSHA256: "\w+"`)

func (c *cluster) deployment(t *testing.T) *appsv1.Deployment {
	deployment, err := c.client.AppsV1().Deployments(metav1.NamespaceSystem).Get(t.Context(), manifestName, metav1.GetOptions{})
	check(t, err)
	return deployment
}

// startReplica does the kubelet's part for a pod of the manifest's Deployment, with folders in
// place of the mounts. It pins the guest's hash as the manual says, and makes the edits, which
// are pairs of old and new text, in the configuration.
func (c *cluster) startReplica(t *testing.T, scheduler, guest image, edits ...string) *process {
	spec := c.deployment(t).Spec.Template.Spec
	container := spec.Containers[0]
	kubeconfig := writeKubeconfig(t, c.serviceAccount(t, metav1.NamespaceSystem, spec.ServiceAccountName))
	configDir := t.TempDir()
	folders := map[string]string{}
	var configMap *v1.ConfigMap
	for _, volume := range spec.Volumes {
		switch {
		case volume.Image != nil:
			folders[volume.Name] = guest.root
		case volume.ConfigMap != nil:
			var err error
			configMap, err = c.client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(t.Context(), volume.ConfigMap.Name, metav1.GetOptions{})
			check(t, err)
			folders[volume.Name] = configDir
		}
	}
	for _, mount := range container.VolumeMounts {
		edits = append(edits, mount.MountPath, folders[mount.Name])
	}
	edit := strings.NewReplacer(append(edits, "127.0.0.1:10261", "127.0.0.1:0")...)
	for name, text := range configMap.Data {
		if !pinnedHash.MatchString(text) {
			t.Error("the manifest does not pin its guest")
		}
		text = pinnedHash.ReplaceAllString(edit.Replace(text), pinnedHash.FindString(guest.printed))
		text += fmt.Sprintf("clientConnection: {kubeconfig: %q}\n", kubeconfig)
		check(t, os.WriteFile(filepath.Join(configDir, name), []byte(text), 0o600))
	}
	command := scheduler.entrypoint()
	command.Env = []string{}
	for _, arg := range container.Args {
		command.Args = append(command.Args, edit.Replace(arg))
	}
	return startServing(t, command, kubeconfig)
}

func (c *cluster) awaitProbes(t *testing.T, replica *process) {
	container := c.deployment(t).Spec.Template.Spec.Containers[0]
	for _, probe := range []*v1.Probe{container.StartupProbe, container.LivenessProbe, container.ReadinessProbe} {
		replica.await(t, probe.HTTPGet.Path+" passed", func() bool {
			_, err := replica.get("", probe.HTTPGet.Path)
			return err == nil
		})
	}
}

func wantNothingForbidden(t *testing.T, replica *process) {
	t.Helper()
	if strings.Contains(replica.log(t), "forbidden") {
		t.Error("the scheduler was refused something")
	}
}

func testManifest(t *testing.T, c *cluster, scheduler image) {
	account := c.serviceAccount(t, metav1.NamespaceSystem, c.deployment(t).Spec.Template.Spec.ServiceAccountName)
	if _, err := kubernetes.NewForConfigOrDie(account).CoreV1().Secrets("").List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Fatalf("listing secrets as the scheduler gave %v, so RBAC is off or the manifest grants too much", err)
	}
	guest := makeGuestImage(t, "NodeNumber")
	leader := c.startReplica(t, scheduler, guest)
	another := newPod("another-schedulers", v1.DefaultSchedulerName)
	c.createPod(t, another)
	wantNode(t, c.attempt(t, leader, newPod("first-2", manifestName)), "node-2")
	if isAttempted(c.latest(t, another)) {
		t.Error("it took a pod of the cluster's own scheduler")
	}
	standby := c.startReplica(t, scheduler, guest)
	c.awaitProbes(t, leader)
	c.awaitProbes(t, standby)
	// Creating the lease needs no role of the manifest's own, but renewing it does.
	leader.await(t, "it renewed its lease", func() bool {
		lease, err := c.client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), manifestName, metav1.GetOptions{})
		return err == nil && lease.Spec.RenewTime.After(lease.Spec.AcquireTime.Time)
	})
	checkMetrics(t, c, leader)
	if code, _ := leader.guestHealth(t); code != http.StatusOK {
		t.Errorf("the guests' health is %d", code)
	}
	wantText(t, leader.log(t), `"Loaded a wasm guest" profile="wasm-scheduler" plugin="Mine"`, fmt.Sprintf("%q version=%q", startedLine, build.Versions().Kubernetes))

	leader.stop()
	wantNode(t, c.attempt(t, standby, newPod("second-1", manifestName)), "node-1")
	checkReplicas(t, c, standby)
	wantNothingForbidden(t, leader)
	wantNothingForbidden(t, standby)
}

// checkMetrics expects a scheduler that has scored one pod.
func checkMetrics(t *testing.T, c *cluster, replica *process) {
	metrics, err := replica.get(c.scraperToken, "/metrics")
	check(t, err)
	wantText(t, metrics, `scheduler_wasm_calls_total{extension_point="Score",plugin="Mine",profile="wasm-scheduler"} 1`+"\n",
		fmt.Sprintf("git_version=%q", build.Versions().Kubernetes))
	manual := read(t, manualPath)
	for line := range strings.Lines(metrics) {
		if name, ok := strings.CutPrefix(line, "# TYPE scheduler_wasm_"); ok && !strings.Contains(manual, "`scheduler_wasm_"+strings.Fields(name)[0]+"`") {
			t.Errorf("the manual does not name the metric %s", line)
		}
	}
}

// checkReplicas makes the Deployment's pods, and has a scheduler place them whose guest prefers node-2 for all.
func checkReplicas(t *testing.T, c *cluster, scheduler *process) {
	deployment := c.deployment(t)
	template := deployment.Spec.Template
	nodes := map[string]bool{}
	for i := range *deployment.Spec.Replicas {
		pod := &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("replica-%d-2", i), Namespace: deployment.Namespace, Labels: template.Labels}, Spec: template.Spec}
		pod.Spec.SchedulerName = manifestName
		nodes[c.attempt(t, scheduler, pod).Spec.NodeName] = true
	}
	if !nodes["node-1"] || !nodes["node-2"] {
		t.Errorf("the replicas are on %v, want two nodes", nodes)
	}
	budget, err := c.client.PolicyV1().PodDisruptionBudgets(deployment.Namespace).Get(t.Context(), manifestName, metav1.GetOptions{})
	check(t, err)
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	check(t, err)
	if !selector.Matches(labels.Set(template.Labels)) || budget.Spec.MaxUnavailable.IntValue() != 1 {
		t.Errorf("the budget does not keep one replica running: %v", budget.Spec)
	}
}

// testManifestOnOlderServer uses a guest that asks for a feature gate which is newer than the server.
func testManifestOnOlderServer(t *testing.T, c *cluster, scheduler image) {
	const inTreeOff = "multiPoint:\n      disabled: [{name: NodeUnschedulable}]"
	replica := c.startReplica(t, scheduler, makeGuestImage(t, "NodeUnschedulable"), "multiPoint:", inTreeOff)
	wantNode(t, c.attempt(t, replica, onlyOn("node-1", newPod("free", manifestName))), "node-1")
	refused := c.attempt(t, replica, onlyOn("node-3", newPod("cordoned", manifestName)))
	wantText(t, refused.Status.Conditions[0].Message, "1 node(s) were unschedulable")
	c.awaitProbes(t, replica)
	wantText(t, replica.log(t), emulatingLine)
	wantNothingForbidden(t, replica)
}
