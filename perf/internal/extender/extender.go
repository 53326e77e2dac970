// Package extender serves a native plugin's logic as an HTTP scheduler extender.
//
// It is the extender at its best: it keeps its own cache of nodes, so requests
// carry only their names, and it is reached over loopback without TLS.
package extender

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"

	"github.com/schedbench/schedbench/perf/internal/clusterstate"
	"github.com/schedbench/schedbench/perf/internal/drive"
)

const (
	filterVerb     = "filter"
	prioritizeVerb = "prioritize"
	// timeout is far above any request's time, so that a busy machine does not fail a sample.
	timeout = 30 * time.Second
)

// Server is an extender for the plugins that were added to it, each under a URL of its own.
type Server struct {
	ctx    context.Context
	url    string
	mux    *http.ServeMux
	server *http.Server

	// mu guards the cluster state's snapshot: the scheduler calls extenders in parallel.
	mu    sync.Mutex
	state *clusterstate.State
}

// Start listens on a free loopback port and answers about the nodes of w.
func Start(ctx context.Context, w *clusterstate.State) (*Server, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("starting the extender: %w", err)
	}
	s := &Server{ctx: ctx, url: "http://" + listener.Addr().String(), mux: http.NewServeMux(), state: w}
	s.server = &http.Server{Handler: s.mux, ReadHeaderTimeout: timeout}
	// If serving ends early, the scheduler's requests fail, and the sample with them.
	go func() { _ = s.server.Serve(listener) }()
	return s, nil
}

// Close stops the server and its connections.
func (s *Server) Close() error { return s.server.Close() }

// Add serves p, which was made with the cluster state's handle, and returns the
// scheduler's configuration for it.
func (s *Server) Add(p fwk.Plugin) config.Extender {
	driver := drive.New()
	driver.Add(p, nil)
	cfg := config.Extender{
		URLPrefix:        s.url + "/" + p.Name(),
		NodeCacheCapable: true,
		HTTPTimeout:      metav1.Duration{Duration: timeout},
	}
	if driver.Filters() {
		cfg.FilterVerb = filterVerb
		s.mux.Handle("POST /"+p.Name()+"/"+filterVerb, handler(s, driver, filter))
	}
	if driver.Scores() {
		cfg.PrioritizeVerb = prioritizeVerb
		cfg.Weight = 1
		s.mux.Handle("POST /"+p.Name()+"/"+prioritizeVerb, handler(s, driver, prioritize))
	}
	return cfg
}

// request is a call's cycle on the nodes that the extender knows.
type request struct {
	cycle *drive.Cycle
	all   []fwk.NodeInfo
	// unknown are nodes that the scheduler has heard of before the extender.
	unknown []string
}

func handler[Reply any](s *Server, driver *drive.Driver, answer func(request) (Reply, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var args extenderv1.ExtenderArgs
		err := json.NewDecoder(r.Body).Decode(&args)
		if err == nil && (args.Pod == nil || args.NodeNames == nil) {
			err = errors.New("the request needs a pod and node names")
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		var reply Reply
		req, err := s.begin(driver, args)
		if err == nil {
			defer req.cycle.End()
			reply, err = answer(req)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		// A reply that does not arrive is the client's failure to report.
		_ = json.NewEncoder(w).Encode(reply)
	}
}

func (s *Server) begin(driver *drive.Driver, args extenderv1.ExtenderArgs) (request, error) {
	all, err := s.state.Update()
	if err != nil {
		return request{}, err
	}
	req := request{all: all}
	lister := s.state.Handle.SnapshotSharedLister().NodeInfos()
	nodes := make([]fwk.NodeInfo, 0, len(*args.NodeNames))
	for _, name := range *args.NodeNames {
		if node, err := lister.Get(name); err == nil {
			nodes = append(nodes, node)
		} else {
			req.unknown = append(req.unknown, name)
		}
	}
	req.cycle = driver.Begin(s.ctx, args.Pod, nodes)
	return req, nil
}

func filter(req request) (*extenderv1.ExtenderFilterResult, error) {
	if err := req.cycle.Filter(req.all); err != nil {
		return nil, err
	}
	passed := make([]string, 0, len(req.cycle.Feasible))
	reply := &extenderv1.ExtenderFilterResult{
		NodeNames:                  &passed,
		FailedNodes:                extenderv1.FailedNodesMap{},
		FailedAndUnresolvableNodes: extenderv1.FailedNodesMap{},
	}
	for i, status := range req.cycle.Statuses {
		switch name := req.cycle.Nodes[i].Node().Name; status.Code() {
		case fwk.Success:
			passed = append(passed, name)
		case fwk.UnschedulableAndUnresolvable:
			reply.FailedAndUnresolvableNodes[name] = status.Message()
		default:
			reply.FailedNodes[name] = status.Message()
		}
	}
	for _, name := range req.unknown {
		reply.FailedNodes[name] = "node(s) were not yet known to the extender"
	}
	return reply, nil
}

// prioritize rounds scores down to the protocol's scale of 0 to 10.
func prioritize(req request) (extenderv1.HostPriorityList, error) {
	if err := req.cycle.Score(); err != nil {
		return nil, err
	}
	reply := make(extenderv1.HostPriorityList, len(req.cycle.Feasible))
	for i, total := range req.cycle.Totals() {
		reply[i] = extenderv1.HostPriority{Host: req.cycle.Feasible[i].Node().Name, Score: total / drive.ExtenderStep}
	}
	return reply, nil
}
