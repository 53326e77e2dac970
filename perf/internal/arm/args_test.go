package arm

import (
	"context"
	"fmt"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/conversion"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler/apis/config"
	"k8s.io/kubernetes/pkg/scheduler/apis/config/scheme"
	conversionv1 "k8s.io/kubernetes/pkg/scheduler/apis/config/v1"

	"github.com/schedbench/schedbench/perf/internal/schedconfig"
	"github.com/schedbench/schedbench/plugin"
)

// typedArgs and typedArgsV1 are the arguments of the plugin Typed, as a scheduler's fork declares them.
type typedArgs struct {
	metav1.TypeMeta
	Low, High int
}

type typedArgsV1 struct {
	metav1.TypeMeta `json:",inline"`
	Low             int `json:"low"`
	High            int `json:"high"`
}

func (a *typedArgs) DeepCopyObject() runtime.Object   { return new(*a) }
func (a *typedArgsV1) DeepCopyObject() runtime.Object { return new(*a) }

func init() {
	for _, s := range []*runtime.Scheme{scheme.Scheme, conversionv1.GetPluginArgConversionScheme()} {
		s.AddKnownTypeWithName(config.SchemeGroupVersion.WithKind("TypedArgs"), &typedArgs{})
		s.AddKnownTypeWithName(argsKind("Typed"), &typedArgsV1{})
		s.AddTypeDefaultingFunc(&typedArgsV1{}, func(object any) {
			if args := object.(*typedArgsV1); args.High == 0 {
				args.High = 9
			}
		})
		utilruntime.Must(s.AddConversionFunc((*typedArgsV1)(nil), (*typedArgs)(nil), func(from, to any, _ conversion.Scope) error {
			*to.(*typedArgs) = typedArgs(*from.(*typedArgsV1))
			return nil
		}))
		utilruntime.Must(s.AddConversionFunc((*typedArgs)(nil), (*typedArgsV1)(nil), func(from, to any, _ conversion.Scope) error {
			*to.(*typedArgsV1) = typedArgsV1(*from.(*typedArgs))
			return nil
		}))
	}
}

func decoded(t *testing.T, profiles string) *config.KubeSchedulerConfiguration {
	t.Helper()
	cfg, err := schedconfig.Decode([]byte(header + "profiles: " + profiles))
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}

func describeArgs(args runtime.Object) string {
	switch args := args.(type) {
	case *typedArgs:
		return fmt.Sprintf("%d to %d", args.Low, args.High)
	case *runtime.Unknown:
		return string(args.Raw)
	}
	return fmt.Sprint(args)
}

func TestAFactoryAndItsGuestGetTheSameArguments(t *testing.T) {
	const configured = "[{pluginConfig: [{name: Typed, args: {low: 2}}, {name: Untyped, args: {low: 2}}]}]"
	for _, c := range []struct{ plugin, profiles, text, native, guest string }{
		{"Typed", "[]", "", "0 to 9", `{"low":0,"high":9}`},
		{"Typed", configured, "", "2 to 9", `{"low":2,"high":9}`},
		{"Typed", configured, "low: 3", "3 to 9", `{"low":3,"high":9}`},
		{"Untyped", "[]", "", "<nil>", ""},
		{"Untyped", configured, "", `{"low":2}`, `{"low":2}`},
		{"Untyped", configured, "low: 3", "low: 3", "low: 3"},
	} {
		cfg := decoded(t, c.profiles)
		var native string
		catalog := Catalog{Added: []Native{{Name: c.plugin, New: func(_ context.Context, args runtime.Object, _ fwk.Handle) (fwk.Plugin, error) {
			native = describeArgs(args)
			return standIn(c.plugin), nil
		}}}}
		factory := catalog.OutOfTree(Part{Native: c.plugin, Config: c.text})
		if _, err := factory(t.Context(), configuredArgs(cfg, c.plugin), nil); err != nil {
			t.Fatal(err)
		}
		guest := Part{Plugin: c.plugin, Kind: Wasm, Guest: &Guest{Args: plugin.Args{GuestConfig: c.text}}}
		args, err := guest.ArgsUnder(cfg, "")
		if err != nil || native != c.native || args.GuestConfig != c.guest {
			t.Errorf("%+v: the factory got %q and the guest %q: %v", c, native, args.GuestConfig, err)
		}
	}
}

func TestAGuestsOwnConfigurationStaysAsItWasWritten(t *testing.T) {
	guest := &Guest{Args: plugin.Args{GuestConfig: "mine"}, Given: map[string]string{"guestConfig": "mine"}}
	args, err := Part{Plugin: "Typed", Kind: Wasm, Guest: guest}.ArgsUnder(decoded(t, "[]"), "")
	if err != nil || args.GuestConfig != "mine" {
		t.Errorf("it got %q: %v", args.GuestConfig, err)
	}
}

func TestAUsersPortOfAnInTreePluginGetsItsChangedArguments(t *testing.T) {
	port := Part{Plugin: "InterPodAffinity", Kind: Wasm, Guest: &Guest{}}
	for profiles, want := range map[string]string{
		"[]": "",
		"[{pluginConfig: [{name: InterPodAffinity, args: {hardPodAffinityWeight: 7}}]}]": `{"hardPodAffinityWeight":7,"ignorePreferredTermsOfExistingPods":false}`,
	} {
		if args, err := port.ArgsUnder(decoded(t, profiles), ""); err != nil || args.GuestConfig != want {
			t.Errorf("under %s it got %q: %v", profiles, args.GuestConfig, err)
		}
	}
}

func TestTypedArgumentsAreChecked(t *testing.T) {
	for text, want := range map[string]string{
		"lwo: 1": `unknown field "lwo"`,
		"{apiVersion: kubescheduler.config.k8s.io/v1, kind: NodeAffinityArgs}": "are a NodeAffinityArgs, not a TypedArgs",
	} {
		if err := CheckArgs("Typed", text); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s gives the error %v", text, err)
		}
	}
}

func TestAGuestsCopyOfTheArgumentsIsShippedWithoutCredentials(t *testing.T) {
	got := deployable(t, header+`profiles: [{pluginConfig: [{name: Load, args: {metrics: {token: 'SECRET"S', url: there}}}]}]`, 0, guestFor("Load"))
	if strings.Contains(got, "SECRET") || !strings.Contains(got, `"token":"REDACTED","url":"there"`) {
		t.Errorf("the file is\n%s", got)
	}
}
