package sdk

import "github.com/schedbench/schedbench/guests/abi"

// host is the [Handle] of a running guest.
type host struct{ lowest Severity }

func (host) FeatureEnabled(name string) bool { return askWhether(abi.FeatureEnabled, name) }

func (h host) Log(severity Severity, message string, keysAndValues ...string) {
	if severity < h.lowest {
		return
	}
	query.Uint(uint64(severity))
	query.Text(message)
	query.Texts(keysAndValues)
	send(abi.Log)
}

func (host) Event(pod *Pod, eventType, reason, action, note string) {
	query.Uint(pod.id)
	query.Text(eventType, reason, action, note)
	send(abi.Event)
}

func (host) Nodes() Nodes { return snapshotNodes{} }

func (host) Node(name string) *NodeInfo {
	query.Text(name)
	if nodes := askForNodes(abi.SnapshotNode); len(nodes) > 0 {
		return nodes[0]
	}
	return nil
}

func (host) WaitingPods() []*Pod {
	d := ask(abi.WaitingPods)
	return readPods(&d, nil)
}

func (host) AllowWaitingPod(uid string) bool { return askWhether(abi.AllowWaitingPod, uid) }

func (host) RejectWaitingPod(uid, message string) bool {
	return askWhether(abi.RejectWaitingPod, uid, message)
}

func (host) RunFilterPlugins(candidate Candidate) *Status {
	d := askToRun(abi.RunFilterPlugins, candidate)
	return readStatus(&d)
}

func (host) RunPreScorePlugins(candidates []Candidate) *Status {
	d := askToRun(abi.RunPreScorePlugins, candidates...)
	return readStatus(&d)
}

func (host) RunScorePlugins(candidates []Candidate) ([]NodeScore, *Status) {
	d := askToRun(abi.RunScorePlugins, candidates...)
	status := readStatus(&d)
	return readScores(&d), status
}

func (host) WatchSelectors() { send(abi.WatchSelectors) }

func (host) ServiceSelectors(namespace string) []*Selector {
	query.Text(namespace)
	d := ask(abi.ServiceSelectors)
	return readList(&d, readSelector)
}

func (host) ControllerSelector(pod *Pod) *Selector {
	query.Uint(pod.id)
	d := ask(abi.ControllerSelector)
	return readSelector(&d)
}

func (host) HasDeviceClass(resource string) bool { return askWhether(abi.HasDeviceClass, resource) }

func askWhether(request abi.Request, arguments ...string) bool {
	query.Text(arguments...)
	d := ask(request)
	return d.Bool()
}

func askToRun(request abi.Request, candidates ...Candidate) abi.Decoder {
	writeCandidates(candidates)
	return ask(request)
}

func writeCandidates(candidates []Candidate) {
	query.Len(len(candidates))
	for _, c := range candidates {
		writeCandidate(c)
	}
}

func writeCandidate(c Candidate) {
	query.Uint(uint64(c.Node.slot))
	writePods(c.Without)
}

func writePods(pods []*Pod) {
	query.Len(len(pods))
	for _, pod := range pods {
		query.Uint(pod.id)
	}
}

func askForNodes(request abi.Request) []*NodeInfo {
	runs, rest := splitRuns(send(request))
	d := abi.NewDecoder(rest)
	applyUpdates(&d)
	return appendNodes(nil, runs)
}

// snapshotNodes are all the scheduler's nodes.
type snapshotNodes struct{}

// snapshotSize is 0 until the running call has asked for it. The snapshot does not change during a call.
var snapshotSize int

func (snapshotNodes) Len() int {
	if snapshotSize == 0 {
		d := ask(abi.SnapshotSize)
		snapshotSize = int(d.Uint())
	}
	return snapshotSize
}

func (snapshotNodes) List() []*NodeInfo { return askForNodes(abi.SnapshotNodes) }

// callNodes are the nodes, this many, that PreFilter or PreScore was given.
type callNodes int

func (n callNodes) Len() int        { return int(n) }
func (callNodes) List() []*NodeInfo { return askForNodes(abi.CallNodes) }

// latestNodes keeps the latest [callNodes] of one extension point, since making an interface of a number allocates.
type latestNodes struct {
	count int
	nodes Nodes
}

var preFilterNodes, preScoreNodes latestNodes

func (l *latestNodes) of(count int) Nodes {
	if l.nodes == nil || l.count != count {
		*l = latestNodes{count, callNodes(count)}
	}
	return l.nodes
}
