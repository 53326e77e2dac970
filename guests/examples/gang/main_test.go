package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/schedbench/schedbench/guests/sdk"
)

// scheduler is a handle with the two stores, which notes what the plugin does to pods.
type scheduler struct {
	sdk.Handle
	sdk.Cluster
	t           *testing.T
	plugin      *ExampleGang
	gangs, pods sdk.Store
	actions     []string
}

func newScheduler(t *testing.T) *scheduler {
	s := &scheduler{t: t}
	var err error
	if s.plugin, err = New([]byte(`{"pauseSeconds": 2}`), s); err != nil {
		t.Fatal(err)
	}
	return s
}

func (s *scheduler) Watch(resource string) *sdk.Store {
	if resource == "pods" {
		return &s.pods
	}
	return &s.gangs
}

func (s *scheduler) Activate(pods ...*sdk.Pod) {
	for _, pod := range pods {
		s.actions = append(s.actions, "activate "+pod.UID())
	}
}

func (s *scheduler) AllowWaitingPod(uid string) bool {
	s.actions = append(s.actions, "allow "+uid)
	return true
}

func (s *scheduler) RejectWaitingPod(uid, _ string) bool {
	s.actions = append(s.actions, "reject "+uid)
	return true
}

// wantActions checks those since it was last called.
func (s *scheduler) wantActions(want string) {
	s.t.Helper()
	slices.Sort(s.actions)
	if got := strings.Join(s.actions, ", "); got != want {
		s.t.Errorf("the plugin did %q, want %q", got, want)
	}
	s.actions = nil
}

func (s *scheduler) wantPreFilter(pod *sdk.Pod, want string) {
	s.t.Helper()
	_, status := s.plugin.PreFilter(nil, pod, nil)
	if got := strings.Join(status.Reasons(), ", "); got != want {
		s.t.Errorf("PreFilter says %q, want %q", got, want)
	}
}

func (s *scheduler) wantPermit(pod *sdk.Pod, want sdk.Code) {
	s.t.Helper()
	status, timeout := s.plugin.Permit(nil, pod, "node")
	if status.Code() != want || want == sdk.Wait && timeout != time.Minute {
		s.t.Errorf("Permit gives the code %d for %v, want %d", status.Code(), timeout, want)
	}
}

func (s *scheduler) addPod(name, gang string) *sdk.Pod {
	pod := sdk.NewPod(sdk.PodData{Namespace: "default", Name: name, UID: name, Labels: map[string]string{gangLabel: gang}}, nil)
	s.pods.Put(sdk.NewPodItem(pod))
	return pod
}

// newGang returns one that was created 100 s into 1970.
func newGang(name string, size int) *sdk.Item {
	return sdk.NewItem(sdk.ValueOf(map[string]any{
		"metadata": map[string]any{"namespace": "default", "name": name, "creationTimestamp": "1970-01-01T00:01:40Z"},
		"spec":     map[string]any{"size": size, "timeoutSeconds": 60},
	}))
}

// startGang returns the members of a gang of three, of which the first two wait at Permit.
func startGang(t *testing.T) (s *scheduler, a, b, c *sdk.Pod) {
	s = newScheduler(t)
	a = s.addPod("a", "g")
	s.wantPreFilter(a, "gang g does not exist")
	s.gangs.Put(newGang("g", 3))
	b = s.addPod("b", "g")
	s.wantPreFilter(b, "gang g has 2 of its 3 pods")
	s.wantActions("")
	c = s.addPod("c", "g")
	s.wantActions("activate a, activate b, activate c")
	s.wantPreFilter(a, "")
	s.wantPermit(a, sdk.Wait)
	s.wantPermit(b, sdk.Wait)
	s.wantActions("activate b, activate c")
	return s, a, b, c
}

func TestTheLastMemberReleasesTheOthers(t *testing.T) {
	s, _, _, c := startGang(t)
	s.wantPermit(s.addPod("loner", ""), sdk.Success)
	s.wantActions("")
	s.wantPermit(c, sdk.Success)
	s.wantActions("allow a, allow b")
}

func TestAFailedGangPausesAndIsTriedAgain(t *testing.T) {
	s, a, _, c := startGang(t)
	s.plugin.Unreserve(nil, a, "node")
	s.wantActions("reject b")
	s.plugin.Tick()
	s.wantPreFilter(c, "gang g pauses after a failed attempt")
	s.wantActions("")
	s.plugin.Tick()
	s.wantActions("activate a, activate b, activate c")
	s.wantPermit(c, sdk.Wait)
}

func TestWaitingMembersFollowTheirGang(t *testing.T) {
	s, _, _, _ := startGang(t)
	s.gangs.Put(newGang("g", 2))
	s.wantActions("activate c, allow a, allow b")

	s, _, _, _ = startGang(t)
	s.gangs.Delete("default", "g")
	s.wantActions("reject a, reject b")
	for _, name := range []string{"a", "b", "c"} {
		s.pods.Delete("default", name)
	}
	if len(s.plugin.members)+len(s.plugin.stages) > 0 {
		t.Errorf("deleted pods are still known: %v, %v", s.plugin.members, s.plugin.stages)
	}
}

func TestOnlyAPodsOwnGangRequeuesIt(t *testing.T) {
	pod := newScheduler(t).addPod("a", "g")
	for name, test := range map[string]struct {
		change sdk.Change
		want   bool
	}{
		"created":   {sdk.Change{New: newGang("g", 2).Object}, true},
		"resized":   {sdk.Change{Old: newGang("g", 3).Object, New: newGang("g", 2).Object}, true},
		"unchanged": {sdk.Change{Old: newGang("g", 2).Object, New: newGang("g", 2).Object}, false},
		"another":   {sdk.Change{New: newGang("h", 2).Object}, false},
	} {
		if got, err := isOwnGangChanged(pod, test.change); got != test.want || err != nil {
			t.Errorf("%s: got %t, %v", name, got, err)
		}
	}
}

func TestTheQueueKeepsAGangTogether(t *testing.T) {
	s := newScheduler(t)
	s.gangs.Put(newGang("g", 2))
	s.gangs.Put(newGang("h", 2))
	queued := func(name, gang string, priority int32, second int64) *sdk.QueuedPod {
		return &sdk.QueuedPod{Pod: s.addPod(name, gang), Priority: priority, QueuedUnixNano: second * int64(time.Second)}
	}
	inOrder := []*sdk.QueuedPod{
		queued("urgent", "", 1, 200), queued("early", "", 0, 99),
		queued("g1", "g", 0, 102), queued("g2", "g", 0, 105), queued("h1", "h", 0, 101), queued("h2", "h", 0, 104),
		queued("late", "", 0, 103),
	}
	for i, a := range inOrder {
		for j, b := range inOrder {
			if got := s.plugin.Less(a, b); got != (i < j) {
				t.Errorf("Less(%s, %s) is %t", a.Pod.Name(), b.Pod.Name(), got)
			}
		}
	}
}
