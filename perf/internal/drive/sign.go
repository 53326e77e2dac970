package drive

import (
	"encoding/json"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/internal/point"
)

// SignPod returns the pod's signature as the framework would put it together,
// or "" if no plugin signs or one declines to. It may come at any time in a
// cycle; the scheduler calls it when the pod enters the queue.
func (c *Cycle) SignPod() (string, error) {
	signed := make([][]fwk.SignFragment, 0, len(c.d.sign))
	_, err := callEach(c, point.SignPod, c.d.sign, func(p fwk.SignPlugin) *fwk.Status {
		fragments, status := p.SignPod(c.ctx, c.Pod)
		signed = append(signed, fragments)
		return status
	})
	if declined, called := c.Status(point.SignPod); err != nil || declined != nil || !called {
		return "", err
	}
	values := map[string]any{}
	for _, fragments := range signed {
		for _, fragment := range fragments {
			values[fragment.Key] = fragment.Value
		}
	}
	signature, err := json.Marshal(values)
	if err != nil {
		return "", nil // As in the framework. A guest that has put off signing declines like this.
	}
	return string(signature), nil
}
