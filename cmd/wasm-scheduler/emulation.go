package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/spf13/cobra"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/version"
	apiversion "k8s.io/apimachinery/pkg/version"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/component-base/version/verflag"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/cmd/kube-scheduler/app/options"
)

const (
	emulationFlag = "emulated-version"
	// emulatedReleases is how many minor releases before its own Kubernetes can emulate.
	emulatedReleases = 3
	// serverPatience is how long the start waits for the API server's version.
	serverPatience = 3 * time.Second
)

// emulation has the scheduler behave as an older API server's own would. Without
// that it watches resources that the server lacks, and waits for them for ever.
type emulation struct {
	server *discovery.DiscoveryClient
	// emulated is the version that was chosen, or nil for the scheduler's own.
	emulated *version.Version
	// unanswered is why the server's version is not known, if it was asked for.
	unanswered error
}

// choose sets --emulated-version if the API server needs it. It must run before
// kube-scheduler applies its flags, which is also before logging is set up.
func (e *emulation) choose(command *cobra.Command) error {
	if !willSchedule(command) || command.Flag(emulationFlag).Changed {
		return nil
	}
	var err error
	if e.server, err = newServerClient(command); err != nil {
		return nil // kube-scheduler reads the same files next, and reports what is wrong with them.
	}
	ctx, cancel := context.WithTimeout(context.Background(), serverPatience)
	defer cancel()
	server, err := awaitServerVersion(ctx, e.server)
	if err != nil {
		e.unanswered = err
		return nil
	}
	if e.emulated, err = versionToEmulate(server); err != nil || e.emulated == nil {
		return err
	}
	return command.Flags().Set(emulationFlag, e.emulated.String())
}

// announce logs the choice. If the server has not answered, it goes on asking in the background.
func (e *emulation) announce() {
	switch {
	case e.emulated != nil:
		klog.InfoS("Emulating the API server's older version", "version", e.emulated.String())
	case e.unanswered != nil:
		klog.ErrorS(e.unanswered, "Could not read the API server's version; starting without --"+emulationFlag)
		go e.exitIfServerIsOlder()
	}
}

// exitIfServerIsOlder ends the process, since it is too late to change the feature gates.
func (e *emulation) exitIfServerIsOlder() {
	server, err := awaitServerVersion(context.Background(), e.server)
	if err != nil {
		return // It may not ask, and announce has said so.
	}
	emulated, err := versionToEmulate(server)
	if emulated != nil {
		err = fmt.Errorf("the API server is Kubernetes %s, but did not answer in time to be emulated; start the scheduler again, or give --%s=%[1]s", server, emulationFlag)
	}
	if err != nil {
		klog.ErrorS(err, "Cannot schedule for this API server")
		klog.FlushAndExit(klog.ExitFlushTimeout, 1)
	}
}

// willSchedule is false if the flags have the command print or write something and exit.
func willSchedule(command *cobra.Command) bool {
	asked := command.Flag("version").Value.String()
	return asked != string(verflag.VersionTrue) && asked != string(verflag.VersionRaw) && !writesConfig(command)
}

// supportedVersions returns the oldest version that the scheduler can emulate, and its own.
func supportedVersions() (oldest, own *version.Version) {
	binary := compatibility.DefaultBuildEffectiveVersion().BinaryVersion()
	own = version.MajorMinor(binary.Major(), binary.Minor())
	return version.MajorMinor(own.Major(), own.Minor()-emulatedReleases), own
}

// versionToEmulate returns nil if the server is at least as new as the scheduler.
func versionToEmulate(server *version.Version) (*version.Version, error) {
	oldest, own := supportedVersions()
	switch {
	case server.AtLeast(own):
		return nil, nil
	case server.AtLeast(oldest):
		return server, nil
	}
	return nil, fmt.Errorf("the API server is Kubernetes %s, but this scheduler is %s and emulates nothing before %s; upgrade the cluster, or give --%s=%[3]s to try all the same",
		server, own, oldest, emulationFlag)
}

// newServerClient finds the API server by the same flags and files as kube-scheduler.
func newServerClient(command *cobra.Command) (*discovery.DiscoveryClient, error) {
	master := command.Flag("master").Value.String()
	kubeconfig := command.Flag("kubeconfig").Value.String()
	if path := command.Flag("config").Value.String(); path != "" {
		cfg, err := options.LoadConfigFromFile(klog.Background(), path)
		if err != nil {
			return nil, err
		}
		kubeconfig = cfg.ClientConnection.Kubeconfig
	}
	var config *rest.Config
	var err error
	if master == "" && kubeconfig == "" {
		// BuildConfigFromFlags does the same, but with a warning that is not in the chosen log format.
		config, err = rest.InClusterConfig()
	} else {
		config, err = clientcmd.BuildConfigFromFlags(master, kubeconfig)
	}
	if err != nil {
		return nil, err
	}
	return discovery.NewDiscoveryClientForConfig(config)
}

// awaitServerVersion asks until the server answers, forbids the question, or ctx ends. It
// returns the major and minor version that the server emulates, or else its own.
func awaitServerVersion(ctx context.Context, server *discovery.DiscoveryClient) (*version.Version, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval = 100 * time.Millisecond
	pauses.MaxInterval = 5 * time.Second
	var lastFailure error
	info, err := backoff.Retry(ctx, func() (*apiversion.Info, error) {
		info, err := server.ServerVersionWithContext(ctx)
		if apierrors.IsForbidden(err) {
			err = backoff.Permanent(err)
		}
		lastFailure = err
		return info, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
	if err != nil {
		return nil, lastFailure
	}
	// Some providers' minor versions end in a plus sign, which this drops.
	parsed, err := version.ParseGeneric(cmp.Or(info.EmulationMajor, info.Major) + "." + cmp.Or(info.EmulationMinor, info.Minor))
	if err != nil {
		parsed, err = version.ParseGeneric(info.GitVersion)
	}
	if err != nil {
		return nil, err
	}
	return version.MajorMinor(parsed.Major(), parsed.Minor()), nil
}
