package plugin_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	v1 "k8s.io/api/core/v1"
	configv1 "k8s.io/kube-scheduler/config/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin"
)

// signatureOf encodes a plugin's fragments as one object. A guest's own are within its single fragment.
func signatureOf(fragments []fwk.SignFragment) string {
	if len(fragments) == 1 && strings.HasPrefix(fragments[0].Key, "wasm/") {
		return string(must(json.Marshal(fragments[0].Value)))
	}
	values := map[string]json.RawMessage{}
	for _, f := range fragments {
		values[f.Key] = must(json.Marshal(f.Value))
	}
	return string(must(json.Marshal(values)))
}

func TestSigningIsPutOffWhileSignaturesGoUnread(t *testing.T) {
	forEachSDK(t, func(t *testing.T, probe string) {
		w := newWorld(t, newNodes(1)...)
		p := w.load(argsFor(probe, ""))
		// sign returns what the framework would be given, and whether the guest was called for it.
		sign := func(pod *v1.Pod) (fragments []fwk.SignFragment, status *fwk.Status, called bool) {
			before := p.Stats().GuestCalls
			fragments, status = p.SignPod(w.ctx, pod)
			return fragments, status, p.Stats().GuestCalls > before
		}
		wantCalled := func(what string, want bool) []fwk.SignFragment {
			t.Helper()
			fragments, status, called := sign(newPod("p"))
			if called != want || !status.IsSuccess() {
				t.Fatalf("%s: the guest was called: %t; the status is %s", what, called, describe(status))
			}
			return fragments
		}
		declined := newPod("q", "SignPod", fmt.Sprint(int(fwk.Unschedulable)))

		atOnce := wantCalled("for the first pod", true)
		wantCalled("after an unread signature", false)
		late := wantCalled("after two", false)
		if got, want := must(json.Marshal(late)), must(json.Marshal(atOnce)); string(got) != string(want) || signatureOf(late) != `{"probe":"p"}` {
			t.Errorf("put off, the signature is %s, and at once %s", got, want)
		}
		wantCalled("after a signature was read", true)

		fragments, _, called := sign(declined)
		if _, err := json.Marshal(fragments); called || err == nil || !strings.Contains(err.Error(), "has not signed the pod") {
			t.Errorf("a pod that is declined late gave %v; the guest was called at once: %t", err, called)
		}
		wantCalled("after a late refusal", true)
		wantCalled("after that and an unread signature", true)
		_, status, _ := sign(declined)
		wantStatus(t, "the next refusal", status, "Unschedulable: by SignPod")
	})
}

func TestTheFrameworkSeesALateRefusal(t *testing.T) {
	profile, registry := guestProfile(map[string]plugin.Args{"Guest": argsFor(probeGuest(), "")}, "Guest")
	profile.Plugins.MultiPoint.Enabled = append(profile.Plugins.MultiPoint.Enabled,
		configv1.Plugin{Name: "InterPodAffinity"}, configv1.Plugin{Name: "PrioritySort"}, configv1.Plugin{Name: "DefaultBinder"})
	profile.Plugins.MultiPoint.Disabled = []configv1.Plugin{{Name: "*"}}
	c := startCluster(t, profile, registry, labelledNodes(1, noLabels)...)
	scheduling := c.scheduler.Profiles[v1.DefaultSchedulerName]

	// InterPodAffinity, which is asked after the guest, declines this one.
	unsignable := newPod("affine")
	unsignable.Spec.Affinity = &v1.Affinity{PodAffinity: &v1.PodAffinity{}}
	afterUnread := func(pod *v1.Pod) string {
		if scheduling.SignPod(t.Context(), unsignable) != nil {
			t.Fatal("a pod with affinity was signed")
		}
		return string(scheduling.SignPod(t.Context(), pod))
	}
	atOnce := string(scheduling.SignPod(t.Context(), newPod("p")))
	if late := afterUnread(newPod("p")); late != atOnce || !strings.Contains(late, `"wasm/Guest":{"probe":"p"}`) {
		t.Errorf("put off, the signature is %s, and at once %s", late, atOnce)
	}
	if signature := afterUnread(newPod("q", "SignPod", fmt.Sprint(int(fwk.Unschedulable)))); signature != "" {
		t.Errorf("a pod that the guest declines has the signature %s", signature)
	}
}
