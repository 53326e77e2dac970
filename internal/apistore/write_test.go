package apistore

import (
	"slices"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	resourcev1 "k8s.io/api/resource/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
)

func storedPod(s *Store, name string) *v1.Pod {
	stored, _ := s.Get(pod(name))
	p, _ := stored.(*v1.Pod)
	return p
}

// recordWrites returns a list that grows by each write's verb and its object's name.
func recordWrites(s *Store) *[]string {
	var writes []string
	s.OnWrite(func(w Write) {
		o := w.New
		if o == nil {
			o = w.Old
		}
		writes = append(writes, string(w.Verb)+" "+o.GetName())
	})
	return &writes
}

func TestCreate(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		pods := client.CoreV1().Pods("a")
		template := &v1.Pod{ObjectMeta: metav1.ObjectMeta{GenerateName: "web-"}, Status: v1.PodStatus{Message: "ignored"}}
		created := must(pods.Create(t.Context(), template, metav1.CreateOptions{}))
		if !strings.HasPrefix(created.Name, "web-") || created.Namespace != "a" || created.UID == "" || created.CreationTimestamp.IsZero() ||
			created.Spec.SchedulerName != v1.DefaultSchedulerName || created.Status.Phase != v1.PodPending || created.Status.Message != "" {
			t.Errorf("created %v", created)
		}
		_, err := pods.Create(t.Context(), pod(created.Name), metav1.CreateOptions{})
		wantError(t, "a name that is taken", err, apierrors.IsAlreadyExists)
		_, err = pods.Create(t.Context(), pod(""), metav1.CreateOptions{})
		wantError(t, "no name", err, apierrors.IsInvalid)
		_, err = client.CoreV1().Pods("b").Create(t.Context(), pod("p"), metav1.CreateOptions{})
		wantError(t, "another namespace", err, apierrors.IsBadRequest)
		must(pods.Create(t.Context(), pod("p"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}))
		_, err = pods.Get(t.Context(), "p", metav1.GetOptions{})
		wantError(t, "after a dry run", err, apierrors.IsNotFound)

		must(client.EventsV1().Events("a").Create(t.Context(), &eventsv1.Event{ObjectMeta: metav1.ObjectMeta{Name: "e"}}, metav1.CreateOptions{}))
		must(client.EventsV1().Events("a").Patch(t.Context(), "e", types.StrategicMergePatchType, []byte("{}"), metav1.PatchOptions{}))
		if kept := must(s.List(&eventsv1.Event{})); len(kept) > 0 {
			t.Errorf("kept %v", kept)
		}
	})
}

func TestUpdateKeepsSpecAndStatusApart(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		check(t, s.Put(&v1.Node{ObjectMeta: metav1.ObjectMeta{Name: "n"}}))
		nodes := client.CoreV1().Nodes()
		first := must(nodes.Get(t.Context(), "n", metav1.GetOptions{}))
		first.Spec.Unschedulable = true
		first.Status.Phase = v1.NodeRunning
		second := must(nodes.Update(t.Context(), first, metav1.UpdateOptions{}))
		if !second.Spec.Unschedulable || second.Status.Phase != "" || second.Generation != 1 {
			t.Errorf("after an update: %v", second)
		}
		_, err := nodes.UpdateStatus(t.Context(), first, metav1.UpdateOptions{})
		wantError(t, "a stale version", err, apierrors.IsConflict)
		second.Spec.Unschedulable = false
		second.Status.Phase = v1.NodeRunning
		third := must(nodes.UpdateStatus(t.Context(), second, metav1.UpdateOptions{}))
		if !third.Spec.Unschedulable || third.Status.Phase != v1.NodeRunning || third.Generation != 1 {
			t.Errorf("after an update of the status: %v", third)
		}
		if same := must(nodes.Update(t.Context(), third, metav1.UpdateOptions{})); same.ResourceVersion != third.ResourceVersion {
			t.Error("an update that changed nothing made a new version")
		}
	})
}

func TestPatch(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		original := pod("p")
		original.Status.Conditions = []v1.PodCondition{{Type: v1.PodReady}}
		check(t, s.Put(original))
		patch := func(patchType types.PatchType, text string, subresources ...string) error {
			_, err := client.CoreV1().Pods("a").Patch(t.Context(), "p", patchType, []byte(text), metav1.PatchOptions{}, subresources...)
			return err
		}
		check(t, patch(types.StrategicMergePatchType, `{"status":{"conditions":[{"type":"DisruptionTarget"}]}}`, "status"))
		check(t, patch(types.MergePatchType, `{"metadata":{"labels":{"a":"1"}}}`))
		check(t, patch(types.JSONPatchType, `[{"op":"add","path":"/metadata/labels/b","value":"2"}]`))
		if p := storedPod(s, "p"); len(p.Status.Conditions) != 2 || len(p.Labels) != 2 {
			t.Errorf("got %v", p)
		}
		if len(original.Status.Conditions) != 1 || original.Labels != nil {
			t.Errorf("a stored object has changed to %v", original)
		}
		wantError(t, "a stale version", patch(types.MergePatchType, `{"metadata":{"resourceVersion":"2"}}`), apierrors.IsConflict)
		wantError(t, "another UID", patch(types.MergePatchType, `{"metadata":{"uid":"x"}}`), apierrors.IsConflict)
		wantError(t, "a new name", patch(types.MergePatchType, `{"metadata":{"name":"q"}}`), apierrors.IsBadRequest)
		wantError(t, "broken JSON", patch(types.StrategicMergePatchType, `{`), apierrors.IsBadRequest)
		wantError(t, "a resize", patch(types.MergePatchType, `{}`, "resize"), apierrors.IsMethodNotSupported)
	})
}

func TestApply(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		pods := client.CoreV1().Pods("a")
		apply := func(manager string, labels map[string]string) error {
			_, err := pods.Apply(t.Context(), corev1apply.Pod("p", "a").WithLabels(labels), metav1.ApplyOptions{FieldManager: manager})
			return err
		}
		check(t, apply("one", map[string]string{"dropped": "1", "kept": "1"}))
		check(t, apply("one", map[string]string{"kept": "1"}))
		wantError(t, "another manager's field", apply("two", map[string]string{"kept": "2"}), apierrors.IsConflict)

		// This is what the resource claim controller does.
		claim := corev1apply.PodResourceClaimStatus().WithName("gpu").WithResourceClaimName("p-gpu")
		status := corev1apply.Pod("p", "a").WithStatus(corev1apply.PodStatus().WithResourceClaimStatuses(claim))
		must(pods.ApplyStatus(t.Context(), status, metav1.ApplyOptions{FieldManager: "claims", Force: true}))
		p := storedPod(s, "p")
		if len(p.Labels) != 1 || len(p.Status.ResourceClaimStatuses) != 1 || p.Status.Phase != v1.PodPending || p.ManagedFields != nil {
			t.Errorf("got %v", p)
		}
	})
}

func TestDeletionWaitsForFinalizersExceptAPods(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		metadata := metav1.ObjectMeta{Namespace: "a", Name: "x", Finalizers: []string{"example.com/wait"}}
		check(t, s.Put(&resourcev1.ResourceClaim{ObjectMeta: metadata}))
		check(t, s.Put(&v1.Pod{ObjectMeta: metadata}))
		writes := recordWrites(s)
		claims := client.ResourceV1().ResourceClaims("a")
		wantError(t, "another UID", claims.Delete(t.Context(), "x", *metav1.NewPreconditionDeleteOptions("other")), apierrors.IsConflict)
		check(t, claims.Delete(t.Context(), "x", metav1.DeleteOptions{}))
		claim := must(claims.Get(t.Context(), "x", metav1.GetOptions{}))
		if claim.DeletionTimestamp == nil {
			t.Error("the claim is not being deleted")
		}
		claim.Finalizers = nil
		must(claims.Update(t.Context(), claim, metav1.UpdateOptions{}))
		wantError(t, "a claim that has gone", claims.Delete(t.Context(), "x", metav1.DeleteOptions{}), apierrors.IsNotFound)
		check(t, client.CoreV1().Pods("a").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{FieldSelector: "metadata.name=y"}))
		must(client.CoreV1().Pods("a").Get(t.Context(), "x", metav1.GetOptions{}))
		check(t, client.CoreV1().Pods("a").DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{}))
		if want := []string{"update x", "delete x", "delete x"}; !slices.Equal(*writes, want) {
			t.Errorf("got %v, want %v", *writes, want)
		}
	})
}

func TestBindAndEvict(t *testing.T) {
	eachClientset(t, func(t *testing.T, s *Store, client kubernetes.Interface) {
		writes := recordWrites(s)
		pending := pod("p")
		pending.Status.NominatedNodeName = "m"
		pending.Status.Conditions = []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionFalse}}
		check(t, s.Put(pending))
		pods := client.CoreV1().Pods("a")
		binding := &v1.Binding{ObjectMeta: metav1.ObjectMeta{Namespace: "a", Name: "p", UID: pending.UID}, Target: v1.ObjectReference{Name: "n"}}
		check(t, pods.Bind(t.Context(), binding, metav1.CreateOptions{}))
		bound := storedPod(s, "p")
		scheduled := []v1.PodCondition{{Type: v1.PodScheduled, Status: v1.ConditionTrue}}
		if bound.Spec.NodeName != "n" || bound.Status.NominatedNodeName != "" || !slices.Equal(bound.Status.Conditions, scheduled) {
			t.Errorf("got %v", bound)
		}
		if pending.Spec.NodeName != "" || pending.Status.Conditions[0].Status != v1.ConditionFalse {
			t.Errorf("a stored object has changed to %v", pending)
		}
		wantError(t, "a second binding", pods.Bind(t.Context(), binding, metav1.CreateOptions{}), apierrors.IsConflict)

		budget := &policyv1.PodDisruptionBudget{ObjectMeta: pod("all").ObjectMeta, Spec: policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{}}}
		check(t, s.Put(budget))
		eviction := &policyv1.Eviction{ObjectMeta: pod("p").ObjectMeta}
		wantError(t, "a spent budget", pods.EvictV1(t.Context(), eviction), apierrors.IsTooManyRequests)
		check(t, s.Remove(budget))
		check(t, client.PolicyV1().Evictions("a").Evict(t.Context(), eviction))
		if want := []string{"bind p", "delete p"}; !slices.Equal(*writes, want) {
			t.Errorf("got %v, want %v", *writes, want)
		}
	})
}

func TestDynamicClientsWrite(t *testing.T) {
	eachDynamicClient(t, func(t *testing.T, s *Store, client dynamic.Interface) {
		flock := client.Resource(geese).Namespace("a")
		g := must(flock.Create(t.Context(), goose("g"), metav1.CreateOptions{}))
		g.Object["spec"] = map[string]any{"size": int64(4)}
		g.Object["status"] = map[string]any{"phase": "Flying"}
		must(flock.UpdateStatus(t.Context(), g, metav1.UpdateOptions{}))
		must(flock.Patch(t.Context(), "g", types.MergePatchType, []byte(`{"spec":{"colour":"grey"},"status":null}`), metav1.PatchOptions{}))
		labelled := goose("g")
		labelled.SetLabels(map[string]string{"wild": "yes"})
		must(flock.Apply(t.Context(), "g", labelled, metav1.ApplyOptions{FieldManager: "test"}))
		options := metav1.ListOptions{LabelSelector: "wild", FieldSelector: "spec.size=3,spec.colour=grey,status.phase=Flying"}
		if found := must(flock.List(t.Context(), options)).Items; len(found) != 1 || found[0].GetGeneration() != 2 {
			t.Errorf("got %v of %v", found, must(s.List(goose(""))))
		}
		_, err := flock.Patch(t.Context(), "g", types.StrategicMergePatchType, []byte("{}"), metav1.PatchOptions{})
		wantError(t, "a strategic patch", err, apierrors.IsUnsupportedMediaType)
		check(t, flock.Delete(t.Context(), "g", metav1.DeleteOptions{}))
		_, err = flock.Get(t.Context(), "g", metav1.GetOptions{})
		wantError(t, "a deleted object", err, apierrors.IsNotFound)

		pods := client.Resource(podResource).Namespace("a")
		_, err = pods.Create(t.Context(), goose("g"), metav1.CreateOptions{})
		wantError(t, "an object of another kind", err, apierrors.IsBadRequest)
		p := &unstructured.Unstructured{Object: map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "p"}}}
		must(pods.Create(t.Context(), p, metav1.CreateOptions{}))
		p.SetKind("Binding")
		p.Object["target"] = map[string]any{"name": "n"}
		must(pods.Create(t.Context(), p, metav1.CreateOptions{}, "binding"))
		if stored := storedPod(s, "p"); stored.Spec.NodeName != "n" {
			t.Errorf("got %v", stored)
		}
	})
}
