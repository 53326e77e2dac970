package hook

import (
	"strings"

	fwk "k8s.io/kube-scheduler/framework"
)

// deviceRace is the text of an error that Kubernetes does not export.
const deviceRace = "conflicting concurrent modification"

// LostDeviceRace reports whether an attempt failed only because another pod's devices were
// being bound while a plugin counted those in use. The next attempt is as good as any.
func LostDeviceRace(status *fwk.Status) bool { return strings.HasSuffix(status.Message(), deviceRace) }
