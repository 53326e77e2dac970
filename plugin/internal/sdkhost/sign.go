package sdkhost

import (
	"context"
	"fmt"
	"sync/atomic"

	v1 "k8s.io/api/core/v1"
	fwk "k8s.io/kube-scheduler/framework"

	"github.com/schedbench/schedbench/guests/abi"
)

// The framework asks each plugin in turn to sign a pod, and encodes the fragments only if none declines.
// Under the default configuration PodTopologySpread always does. So while the guest's signatures are being
// thrown away, the host hands out a fragment that calls the guest only if it is encoded.
//
// If the guest declines then, the encoding fails. That leaves the pod unsigned, as it should be,
// but the framework logs an error. So from then on the guest is always asked at once.

// signing is what has become of the guest's signatures.
type signing struct {
	// unread is set if the latest one has not been encoded.
	unread atomic.Bool
	// declinedLate is set once the guest has declined while a fragment was being encoded.
	declinedLate atomic.Bool
}

// signature is the value of the guest's one fragment. It encodes as an object with the guest's own fragments.
type signature struct {
	guest *Guest
	ctx   context.Context
	pod   *v1.Pod
	// encoded is nil until the guest has signed.
	encoded []byte
}

// SignPod returns one fragment under a key of the plugin's own. Under one of the
// guest's keys, another plugin's fragment could replace it, and a refusal would go unseen.
func (g *Guest) SignPod(ctx context.Context, pod *v1.Pod) ([]fwk.SignFragment, *fwk.Status) {
	s := &signature{guest: g, ctx: ctx, pod: pod}
	if !g.signing.unread.Load() || g.signing.declinedLate.Load() {
		if status := s.sign(); !status.IsSuccess() {
			return nil, status
		}
	}
	g.signing.unread.Store(true)
	return []fwk.SignFragment{{Key: string(g.key), Value: s}}, nil
}

func (s *signature) sign() *fwk.Status {
	var encoded []byte
	status := s.guest.callFromQueue(&call{ctx: s.ctx, op: abi.SignPod, pod: s.pod}, nil, func(d *abi.Decoder) { encoded = readFragments(d) })
	if status.IsSuccess() {
		s.encoded = encoded
	}
	return status
}

// MarshalJSON implements [json.Marshaler].
func (s *signature) MarshalJSON() ([]byte, error) {
	g := s.guest
	g.signing.unread.Store(false)
	if s.encoded != nil {
		return s.encoded, nil
	}
	if status := s.sign(); !status.IsSuccess() {
		g.signing.declinedLate.Store(true)
		return nil, fmt.Errorf("guest %q has not signed the pod, which is scheduled without batching: %s", g.module.Name(), status.Message())
	}
	return s.encoded, nil
}
