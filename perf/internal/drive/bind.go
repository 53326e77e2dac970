package drive

import (
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// Permit runs Reserve and Permit, and Unreserve if one of them turns the pod
// away. It returns the status that did, if any, and sets c.WaitsFor.
func (c *Cycle) Permit(node string) (*fwk.Status, error) {
	refusal, err := untilRefused(node, c.reserve, c.permit)
	if refusal != nil && err == nil {
		err = c.Unreserve(node)
	}
	return refusal, err
}

// Finish follows [Cycle.Permit]. It runs PreBind and PostBind, or Unreserve if PreBind turns
// the pod away. No Bind plugin runs. It returns the status that turned the pod away, if any.
func (c *Cycle) Finish(node string) (*fwk.Status, error) {
	refusal, err := untilRefused(node, c.preBind)
	if err != nil {
		return nil, err
	}
	if refusal != nil {
		return refusal, c.Unreserve(node)
	}
	_, err = callEach(c, point.PostBind, c.d.postBind, func(p fwk.PostBindPlugin) *fwk.Status {
		p.PostBind(c.ctx, c.state, c.Pod, node)
		return nil
	})
	return nil, err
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

// Unreserve undoes [Cycle.Permit].
func (c *Cycle) Unreserve(node string) error {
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
	statuses, err := callEach(c, point.Permit, c.d.permit, func(p fwk.PermitPlugin) *fwk.Status {
		status, timeout := p.Permit(c.ctx, c.state, c.Pod, node)
		if status.IsWait() {
			c.Timeout = max(c.Timeout, timeout)
		}
		return status
	})
	for i, status := range statuses {
		if status.IsWait() {
			c.WaitsFor = append(c.WaitsFor, c.d.permit[i].Name())
		}
	}
	return statuses, err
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
