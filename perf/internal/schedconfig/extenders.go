package schedconfig

import (
	"fmt"
	"net/netip"
	"net/url"

	configv1 "k8s.io/kube-scheduler/config/v1"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	internalv1 "k8s.io/kubernetes/pkg/scheduler/apis/config/v1"

	"github.com/schedbench/schedbench/internal/redact"
)

// Extenders are what a benchmark makes of the extenders in a user's configuration.
type Extenders struct {
	// Called are those that it may ask to filter and to score.
	Called []Extender
	// Remote is set if one of those is on another machine.
	Remote bool
	// Notes say where the benchmark differs from the configuration.
	Notes []string
}

// Extender is a user's extender, without its verbs for binding and preempting.
type Extender struct {
	// Name is that of its placeholder in the scheduler. It has no credentials, as Config may.
	Name   string
	Config config.Extender
}

// Disarm replaces each extender of cfg by a placeholder without verbs, to which a
// scheduler sends nothing. Like the extender, that keeps the scheduler from batching
// pods and from checking the resources that it manages.
//
// The tiers put a client in the place of each that may be called. The scheduler
// itself never learns their credentials, so it cannot log them.
func Disarm(cfg *configv1.KubeSchedulerConfiguration, allowRemote bool) (Extenders, error) {
	var all Extenders
	for i, given := range cfg.Extenders {
		address := redact.URLs(given.URLPrefix)
		extender := Extender{Name: fmt.Sprintf("%s#%d", address, i+1)}
		cfg.Extenders[i] = configv1.Extender{URLPrefix: extender.Name, ManagedResources: given.ManagedResources, Ignorable: given.Ignorable}
		local := IsLoopback(given.URLPrefix)
		if !local && !allowRemote {
			all.Notes = append(all.Notes, fmt.Sprintf("the extender at %s is left out, since that is not a loopback address; --allow-remote sends it the workload's pods and nodes to filter and score", address))
			continue
		}
		if given.BindVerb != "" || given.PreemptVerb != "" {
			all.Notes = append(all.Notes, fmt.Sprintf("the extender at %s is never asked to bind or preempt", address))
		}
		given.BindVerb = ""
		given.PreemptVerb = ""
		if err := internalv1.Convert_v1_Extender_To_config_Extender(&given, &extender.Config, nil); err != nil {
			return all, err
		}
		all.Called = append(all.Called, extender)
		all.Remote = all.Remote || !local
	}
	return all, nil
}

// IsLoopback reports whether a URL surely leads to this machine. It looks up no name, since that is a request too.
func IsLoopback(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, err := netip.ParseAddr(parsed.Hostname())
	// Go sends a request for any other spelling of localhost to HTTP_PROXY.
	return err == nil && ip.IsLoopback() || parsed.Hostname() == "localhost"
}
