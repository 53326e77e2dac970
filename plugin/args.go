package plugin

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/schedbench/schedbench/plugin/internal/watch"
)

// The limits that apply where [Args] has 0.
const (
	defaultMaxModuleMiB    = 128
	defaultMaxMemoryMiB    = 512
	defaultMaxTotalMiB     = 2048
	defaultMaxInstances    = 2048
	defaultDownloadTimeout = time.Minute
	defaultCallTimeout     = 3 * time.Second
)

// NoCallTimeout, as [Args.CallTimeout], turns the time limit and its cost off, as
// "0s" does in a configuration. It is the longest duration, so it can be written
// to a configuration and read back like any other.
const NoCallTimeout time.Duration = math.MaxInt64

const (
	// maxMiB is the most that a 32-bit length can count.
	maxMiB        = 4095
	severityFatal = 3
)

// Args are the plugin's arguments in a scheduler profile's pluginConfig.
type Args struct {
	// GuestURL is a file://, http:// or https:// URL, or a path. A file can be relative.
	GuestURL string `json:"guestURL"`
	// GuestSHA256, if set, is the hash in hex that the guest must have. Plain http needs it.
	GuestSHA256 string `json:"guestSHA256,omitempty"`
	// GuestConfig is handed to the guest as it is.
	GuestConfig string `json:"guestConfig,omitempty"`
	// LogSeverity is the lowest that is logged: 0 info, 1 warning, 2 error, 3 fatal.
	LogSeverity int32 `json:"logSeverity,omitempty"`
	// Args is the guest's whole argv.
	Args []string `json:"args,omitempty"`
	// ExtensionPoints, if set, limits the guest to these of [ExtensionPoints].
	ExtensionPoints []string `json:"extensionPoints,omitempty"`
	// Watch names the resources that the guest may read besides pods, nodes and namespaces, each
	// as PLURAL.VERSION.GROUP or, in the core group, as its plural. The scheduler must be allowed to list and watch them.
	Watch []string `json:"watch,omitempty"`
	// CompilationCacheDir, if set, keeps the guest's machine code for the next start.
	CompilationCacheDir string `json:"compilationCacheDir,omitempty"`
	// Ignorable lets a pod go on without the plugin after a fault of the guest, where it would get an Error status.
	Ignorable bool `json:"ignorable,omitempty"`

	// CallTimeout ends a call into the guest that takes longer. The default is 3
	// seconds. With [NoCallTimeout] a guest that loops stalls the whole process.
	CallTimeout metav1.Duration `json:"callTimeout,omitzero"`
	// DownloadTimeout limits the download of the guest, with all its tries. The default is a minute.
	DownloadTimeout metav1.Duration `json:"downloadTimeout,omitzero"`
	// MaxModuleMiB limits the guest's file. The default is 128.
	MaxModuleMiB int32 `json:"maxModuleMiB,omitempty"`
	// MaxMemoryMiB limits the memory of each instance. The default is 512.
	MaxMemoryMiB int32 `json:"maxMemoryMiB,omitempty"`
	// MaxTotalMemoryMiB limits the memory of all instances together. The default is 2048, or MaxMemoryMiB if that is more.
	MaxTotalMemoryMiB int32 `json:"maxTotalMemoryMiB,omitempty"`
	// MaxInstances limits the instances of a guest on the upstream interface. The default is 2048.
	MaxInstances int32 `json:"maxInstances,omitempty"`
}

// Decode sets the arguments that text has, which is YAML or JSON as in a profile's
// pluginConfig, and leaves the others. There a callTimeout of "0s" is [NoCallTimeout].
// An unknown key is an error, since a misspelt limit would otherwise go unnoticed.
func (a *Args) Decode(text []byte) error {
	decoded := struct {
		metav1.TypeMeta `json:",inline"`
		*Args           `json:",inline"`
		// This hides the field of Args, to tell a zero from a missing key.
		CallTimeout *metav1.Duration `json:"callTimeout"`
	}{Args: a}
	if err := yaml.UnmarshalStrict(text, &decoded); err != nil {
		return err
	}
	if decoded.CallTimeout != nil {
		a.CallTimeout.Duration = cmp.Or(decoded.CallTimeout.Duration, NoCallTimeout)
	}
	return nil
}

func decodeArgs(object runtime.Object) (args Args, err error) {
	if object == nil {
		return Args{}, nil
	}
	unknown, ok := object.(*runtime.Unknown)
	if !ok {
		return Args{}, fmt.Errorf("the args are a %T; leave out their kind, or give the plugin a name of its own", object)
	}
	err = args.Decode(unknown.Raw)
	return args, err
}

// withDefaults checks the arguments and fills in the limits.
func (a Args) withDefaults() (Args, error) {
	var problems []error
	check := func(ok bool, format string, values ...any) {
		if !ok {
			problems = append(problems, fmt.Errorf(format, values...))
		}
	}
	hash, err := hex.DecodeString(a.GuestSHA256)
	check(a.GuestURL != "", "guestURL is missing; set it to a URL such as file://mine.wasm")
	check(err == nil && (len(hash) == 0 || len(hash) == sha256.Size), "guestSHA256 is %q; it must be 64 hex digits", a.GuestSHA256)
	check(0 <= a.LogSeverity && a.LogSeverity <= severityFatal, "logSeverity is %d; it must be from 0 (info) to 3 (fatal)", a.LogSeverity)
	check(a.CallTimeout.Duration >= 0, "callTimeout is %s; it must not be negative", a.CallTimeout.Duration)
	check(a.DownloadTimeout.Duration >= 0, "downloadTimeout is %s; it must not be negative", a.DownloadTimeout.Duration)
	check(0 <= a.MaxModuleMiB && a.MaxModuleMiB <= maxMiB, "maxModuleMiB is %d; it must be from 1 to %d", a.MaxModuleMiB, maxMiB)
	check(0 <= a.MaxMemoryMiB && a.MaxMemoryMiB <= maxMiB, "maxMemoryMiB is %d; it must be from 1 to %d", a.MaxMemoryMiB, maxMiB)
	check(a.MaxInstances >= 0, "maxInstances is %d; it must be at least 1", a.MaxInstances)
	for _, name := range a.ExtensionPoints {
		check(slices.Contains(ExtensionPoints(), name), "%q is not an extension point; there are %s", name, strings.Join(ExtensionPoints(), ", "))
	}
	_, err = a.watchedResources()
	check(err == nil, "watch: %w", err)
	a.CallTimeout.Duration = cmp.Or(a.CallTimeout.Duration, defaultCallTimeout)
	a.DownloadTimeout.Duration = cmp.Or(a.DownloadTimeout.Duration, defaultDownloadTimeout)
	a.MaxModuleMiB = cmp.Or(a.MaxModuleMiB, defaultMaxModuleMiB)
	a.MaxMemoryMiB = cmp.Or(a.MaxMemoryMiB, defaultMaxMemoryMiB)
	a.MaxTotalMemoryMiB = cmp.Or(a.MaxTotalMemoryMiB, max(defaultMaxTotalMiB, a.MaxMemoryMiB))
	check(a.MaxTotalMemoryMiB >= a.MaxMemoryMiB, "maxTotalMemoryMiB is %d; it must be at least maxMemoryMiB, %d", a.MaxTotalMemoryMiB, a.MaxMemoryMiB)
	a.MaxInstances = cmp.Or(a.MaxInstances, defaultMaxInstances)
	return a, errors.Join(problems...)
}

func (a Args) watchedResources() (resources []schema.GroupVersionResource, err error) {
	for _, name := range a.Watch {
		resource, err := watch.ParseResource(name)
		if err != nil {
			return nil, err
		}
		resources = append(resources, resource)
	}
	return resources, nil
}
