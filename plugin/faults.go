package plugin

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/plugin/internal/sandbox"
)

// ignores reports whether a status stands for a fault, and the plugin is then to count as absent. A cycle
// keeps its fault, so that holds for all its later calls. An Error that the guest returns is no fault.
func (p *Plugin) ignores(status *fwk.Status) bool {
	return p.ignorable && status.Code() == fwk.Error && sandbox.IsFault(status.AsError())
}

// orAbsent returns status, or the answer that changes nothing if the plugin ignores it.
func (p *Plugin) orAbsent(status *fwk.Status, absent fwk.Code) *fwk.Status {
	switch {
	case !p.ignores(status):
		return status
	case absent == fwk.Success:
		return nil
	}
	return fwk.NewStatus(absent)
}

// CheckHealth returns an error, with a line for each, if any open plugin's guest keeps failing and
// is being restarted with a back-off. It is for a health check: it never waits for a call
// into a guest, and leaves out the faults themselves, which can quote a pod.
func CheckHealth() error {
	var problems []error
	for p, profile := range openPlugins().list() {
		if delay := p.guest.Backoff().Delay(); delay > 0 {
			problems = append(problems, fmt.Errorf("the plugin %s of the profile %s keeps failing, and is restarted after %s; the log has its faults", p.name, profile, delay))
		}
	}
	slices.SortFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	return errors.Join(problems...)
}
