package drive_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/klog/v2"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

// scripted is a plugin and its meter. It gives the statuses that it is told to,
// rejects node b, and logs its calls, with brackets where the meter ran.
type scripted struct {
	statuses map[string]*fwk.Status
	names    sets.Set[string]
	log      []string
	// given is what PostFilter was told of the nodes.
	given fwk.NodeToStatusReader
}

func (s *scripted) call(name string) *fwk.Status {
	s.log = append(s.log, name)
	return s.statuses[name]
}

func (s *scripted) Start()              { s.call("[") }
func (s *scripted) Stop(at point.Point) { s.call("]" + at.String()) }
func (*scripted) Name() string          { return "Scripted" }

func (s *scripted) SignPod(_ context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	return []fwk.SignFragment{{Key: "name", Value: pod.Name}}, s.call("sign")
}

func (s *scripted) EventsToRegister(context.Context) ([]fwk.ClusterEventWithHint, error) {
	uncordoned := func(_ klog.Logger, _ *v1.Pod, _, changed any) (fwk.QueueingHint, error) {
		if err := s.call("hint").AsError(); err != nil || changed.(*v1.Node).Spec.Unschedulable {
			return fwk.QueueSkip, err
		}
		return fwk.Queue, nil
	}
	return []fwk.ClusterEventWithHint{
		{Event: fwk.ClusterEvent{Resource: fwk.Node, ActionType: fwk.Add | fwk.UpdateNodeTaint}, QueueingHintFn: uncordoned},
		{Event: fwk.ClusterEvent{Resource: fwk.AssignedPod, ActionType: fwk.Delete}},
	}, s.call("events").AsError()
}

func (s *scripted) PreFilter(context.Context, fwk.CycleState, *v1.Pod, []fwk.NodeInfo) (*fwk.PreFilterResult, *fwk.Status) {
	return &fwk.PreFilterResult{NodeNames: s.names}, s.call("prefilter")
}

func (s *scripted) PreFilterExtensions() fwk.PreFilterExtensions { return s }

func (s *scripted) AddPod(context.Context, fwk.CycleState, *v1.Pod, fwk.PodInfo, fwk.NodeInfo) *fwk.Status {
	return s.call("add")
}

func (s *scripted) RemovePod(context.Context, fwk.CycleState, *v1.Pod, fwk.PodInfo, fwk.NodeInfo) *fwk.Status {
	return s.call("remove")
}

func (s *scripted) Filter(_ context.Context, _ fwk.CycleState, _ *v1.Pod, node fwk.NodeInfo) *fwk.Status {
	if status := s.call("filter"); node.Node().Name != "b" && len(node.GetPods()) == 0 {
		return status
	}
	return fwk.NewStatus(fwk.UnschedulableAndUnresolvable, "no")
}

func (s *scripted) PostFilter(_ context.Context, _ fwk.CycleState, _ *v1.Pod, given fwk.NodeToStatusReader) (*fwk.PostFilterResult, *fwk.Status) {
	s.given = given
	return framework.NewPostFilterResultWithNominatedNode("a"), s.call("postfilter")
}

func (s *scripted) Score(context.Context, fwk.CycleState, *v1.Pod, fwk.NodeInfo) (int64, *fwk.Status) {
	return 7, s.call("score")
}

func (*scripted) ScoreExtensions() fwk.ScoreExtensions { return nil }

func (s *scripted) Reserve(context.Context, fwk.CycleState, *v1.Pod, string) *fwk.Status {
	return s.call("reserve")
}

func (s *scripted) Unreserve(context.Context, fwk.CycleState, *v1.Pod, string) { s.call("unreserve") }

func (s *scripted) Permit(context.Context, fwk.CycleState, *v1.Pod, string) (*fwk.Status, time.Duration) {
	return s.call("permit"), time.Minute
}

func (s *scripted) PostBind(context.Context, fwk.CycleState, *v1.Pod, string) { s.call("postbind") }

func node(name string, cordoned bool) *v1.Node {
	return &v1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1.NodeSpec{Unschedulable: cordoned}}
}

// begin starts a cycle of pod p on the nodes a and b.
func (s *scripted) begin(t *testing.T) *drive.Cycle {
	d := drive.New()
	d.Meter = s
	d.Add(s, nil)
	nodes := []fwk.NodeInfo{framework.NewNodeInfo(), framework.NewNodeInfo()}
	nodes[0].SetNode(node("a", false))
	nodes[1].SetNode(node("b", false))
	c := d.Begin(t.Context(), &v1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "p", UID: "p"}}, nodes)
	t.Cleanup(c.End)
	return c
}

// wantLog checks the calls since it was last called.
func (s *scripted) wantLog(t *testing.T, want string) {
	t.Helper()
	if got := strings.Join(s.log, " "); got != want {
		t.Errorf("the calls were\n%s\nwant\n%s", got, want)
	}
	s.log = nil
}

func errOf[T any](_ T, err error) error { return err }

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func TestEachPointIsMeteredOnce(t *testing.T) {
	s := &scripted{}
	c := s.begin(t)
	signature, err := c.SignPod()
	must(t, err, c.Filter(c.Nodes), c.Score(), errOf(c.Permit("a")), errOf(c.Finish("a")))
	s.wantLog(t, "[ sign ]SignPod [ prefilter ]PreFilter [ filter filter ]Filter [ score ]Score [ reserve ]Reserve [ permit ]Permit [ postbind ]PostBind")
	if signature != `{"name":"p"}` || !slices.Equal(c.Totals(), []int64{7}) || c.Timeout != 0 {
		t.Errorf("got the signature %s, the scores %v and the timeout %v", signature, c.Totals(), c.Timeout)
	}
}

func TestAnErrorStatusIsAnErrorThatNamesThePoint(t *testing.T) {
	for call, want := range map[string]string{
		"sign": "SignPod", "events": "EventsToRegister", "hint": "QueueingHint", "prefilter": "PreFilter", "filter": "Filter",
		"postfilter": "PostFilter", "score": "Score", "reserve": "Reserve", "permit": "Permit",
	} {
		c := (&scripted{statuses: map[string]*fwk.Status{call: fwk.NewStatus(fwk.Error, "broken")}}).begin(t)
		err := errors.Join(errOf(c.SignPod()), errOf(c.Hint(drive.NodeEvent(nil, node("c", false)))),
			c.Filter(c.Nodes), errOf(c.PostFilter()), c.Score(), errOf(c.Permit("a")), errOf(c.Finish("a")))
		if err == nil || !strings.HasPrefix(err.Error(), want+" ") || !strings.Contains(err.Error(), "broken") {
			t.Errorf("an error from %s gave %v", call, err)
		}
	}
}

func TestADeclinedSignatureIsNone(t *testing.T) {
	c := (&scripted{statuses: map[string]*fwk.Status{"sign": fwk.NewStatus(fwk.Unschedulable)}}).begin(t)
	if signature, err := c.SignPod(); signature != "" || err != nil {
		t.Errorf("got %q, %v", signature, err)
	}
}

func TestOnlyMatchingHintsAreCalled(t *testing.T) {
	s := &scripted{}
	c := s.begin(t)
	labelled := node("a", false)
	labelled.Labels = map[string]string{"new": ""}
	for _, tc := range []struct {
		event drive.Event
		queue bool
		log   string
	}{
		{drive.NodeEvent(nil, node("a", true)), false, "events [ hint ]QueueingHint"},
		{drive.NodeEvent(node("a", true), node("a", false)), true, "[ hint ]QueueingHint"},
		{drive.NodeEvent(node("a", false), labelled), false, ""},
		{drive.NodeEvent(labelled, nil), false, ""},
		{drive.PodEvent(nil, c.Pod), false, ""},
		{drive.PodEvent(c.Pod, nil), true, ""},
	} {
		if queue, err := c.Hint(tc.event); queue != tc.queue || err != nil {
			t.Errorf("%v: got %v, %v", tc.event.Kinds, queue, err)
		}
		s.wantLog(t, tc.log)
	}
}

func TestPostFilterSeesEveryNodeRejected(t *testing.T) {
	s := &scripted{}
	c := s.begin(t)
	must(t, c.Filter(c.Nodes))
	s.log = nil
	nominated, err := c.PostFilter()
	s.wantLog(t, "[ postfilter ]PostFilter")
	if nominated != "a" || err != nil || s.given.Get("a").Code() != fwk.Unschedulable || s.given.Get("b").Message() != "no" {
		t.Errorf("got %q, %v, given %v", nominated, err, s.given)
	}
}

func TestPreFilterSparesFilter(t *testing.T) {
	skipping := &scripted{statuses: map[string]*fwk.Status{"prefilter": fwk.NewStatus(fwk.Skip)}}
	c := skipping.begin(t)
	must(t, c.Filter(c.Nodes))
	skipping.wantLog(t, "[ prefilter ]PreFilter")
	if status, called := c.Status(point.PreFilter); !called || !status.IsSkip() || len(c.Feasible) != 2 {
		t.Errorf("got %v and %d nodes", status, len(c.Feasible))
	}
	narrowing := &scripted{names: sets.New("b")}
	c = narrowing.begin(t)
	must(t, c.Filter(c.Nodes))
	narrowing.wantLog(t, "[ prefilter ]PreFilter [ filter ]Filter")
	if c.Statuses[0] != drive.LeftOut || !c.Narrowed.NodeNames.Equal(narrowing.names) {
		t.Errorf("got %v and %v", c.Statuses, c.Narrowed)
	}
}

func TestFilterChangedWorksOnACopy(t *testing.T) {
	s := &scripted{}
	c := s.begin(t)
	other, err := framework.NewPodInfo(c.Pod)
	must(t, err, c.Filter(c.Nodes))
	s.log = nil
	if status, err := c.FilterChanged(c.Nodes[0], nil, []fwk.PodInfo{other}); !status.IsRejected() || err != nil || len(c.Nodes[0].GetPods()) > 0 {
		t.Errorf("with a pod added: %v, %v", status, err)
	}
	c.Nodes[0].AddPodInfo(other)
	if status, err := c.FilterChanged(c.Nodes[0], []fwk.PodInfo{other}, nil); status != nil || err != nil || len(c.Nodes[0].GetPods()) == 0 {
		t.Errorf("with a pod removed: %v, %v", status, err)
	}
	s.wantLog(t, "add filter remove filter")
}

func TestABindingThatFailsIsUnreserved(t *testing.T) {
	const calls = "[ reserve ]Reserve [ permit ]Permit [ unreserve ]Unreserve"
	s := &scripted{statuses: map[string]*fwk.Status{"permit": fwk.NewStatus(fwk.Unschedulable)}}
	if refusal, err := s.begin(t).Permit("a"); !refusal.IsRejected() || err != nil {
		t.Errorf("got %v, %v", refusal, err)
	}
	s.wantLog(t, calls)
	s.statuses["permit"] = fwk.NewStatus(fwk.Wait)
	c := s.begin(t)
	if refusal, err := c.Permit("a"); refusal != nil || err != nil || c.Timeout != time.Minute || len(c.WaitsFor) != 1 {
		t.Errorf("got %v, %v and a wait of %v for %q", refusal, err, c.Timeout, c.WaitsFor)
	}
	must(t, c.Unreserve("a"))
	s.wantLog(t, calls)
}
