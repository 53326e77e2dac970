package drive

import (
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// Bind makes the calls that follow the choice of a node, from Reserve to
// PostBind, or to Unreserve if one of them turns the pod away. No Bind plugin
// runs, and a pod that is told to wait goes straight on. It returns the status
// that turned the pod away, if any.
func (c *Cycle) Bind(node string) (*fwk.Status, error) {
	refusal, err := untilRefused(node, c.reserve, c.permit, c.preBind)
	if err != nil {
		return nil, err
	}
	if refusal != nil {
		return refusal, c.unreserve(node)
	}
	_, err = callEach(c, point.PostBind, c.d.postBind, func(p fwk.PostBindPlugin) *fwk.Status {
		p.PostBind(c.ctx, c.state, c.Pod, node)
		return nil
	})
	return nil, err
}

// Abandon is [Cycle.Bind] for a pod that another plugin turns away after
// Permit: it always ends with Unreserve.
func (c *Cycle) Abandon(node string) (*fwk.Status, error) {
	refusal, err := untilRefused(node, c.reserve, c.permit)
	if err != nil {
		return nil, err
	}
	return refusal, c.unreserve(node)
}

// untilRefused runs steps until one turns the pod away, and returns that status.
func untilRefused(node string, steps ...func(string) ([]*fwk.Status, error)) (*fwk.Status, error) {
	for _, step := range steps {
		statuses, err := step(node)
		if refusal := rejection(statuses); refusal != nil || err != nil {
			return refusal, err
		}
	}
	return nil, nil
}

func (c *Cycle) unreserve(node string) error {
	_, err := callEach(c, point.Unreserve, c.d.reserve, func(p fwk.ReservePlugin) *fwk.Status {
		p.Unreserve(c.ctx, c.state, c.Pod, node)
		return nil
	})
	return err
}

func (c *Cycle) reserve(node string) ([]*fwk.Status, error) {
	return callEach(c, point.Reserve, c.d.reserve, func(p fwk.ReservePlugin) *fwk.Status {
		return p.Reserve(c.ctx, c.state, c.Pod, node)
	})
}

func (c *Cycle) permit(node string) ([]*fwk.Status, error) {
	return callEach(c, point.Permit, c.d.permit, func(p fwk.PermitPlugin) *fwk.Status {
		status, timeout := p.Permit(c.ctx, c.state, c.Pod, node)
		if status.IsWait() {
			c.Timeout = max(c.Timeout, timeout)
		}
		return status
	})
}

func (c *Cycle) preBind(node string) ([]*fwk.Status, error) {
	statuses, err := callEach(c, point.PreBindPreFlight, c.d.preBind, func(p fwk.PreBindPlugin) *fwk.Status {
		_, status := p.PreBindPreFlight(c.ctx, c.state, c.Pod, node)
		return status
	})
	if err != nil {
		return nil, err
	}
	return callEach(c, point.PreBind, notSkipped(c.d.preBind, c.d.preBind, statuses), func(p fwk.PreBindPlugin) *fwk.Status {
		return p.PreBind(c.ctx, c.state, c.Pod, node)
	})
}
