package scheduler

import (
	"context"
	"fmt"
	"runtime"
	"time"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	resourceclient "k8s.io/client-go/kubernetes/typed/resource/v1"
	"k8s.io/klog/v2"
	"k8s.io/kubernetes/pkg/controller/resourceclaim"

	"github.com/schedbench/schedbench/internal/apistore"
)

// claimWorkers is how many the controller has under scheduler_perf.
const claimWorkers = 5

// startClaimController runs the controller that makes resource claims from templates, and frees their
// devices when their pods are gone. As under scheduler_perf, it shares the scheduler's informers, which have not started.
func (s *server) startClaimController(ctx context.Context, factory informers.SharedInformerFactory) error {
	resources := factory.Resource().V1()
	controller, err := resourceclaim.NewController(klog.FromContext(ctx), s.cluster.store.Client(),
		factory.Core().V1().Pods(), factory.Scheduling().V1beta1().PodGroups(), resources.ResourceClaims(), resources.ResourceClaimTemplates())
	if err != nil {
		return fmt.Errorf("starting the controller of resource claims: %w", err)
	}
	// A pod that waits for its claim is not stuck while the controller is at work.
	s.cluster.store.OnWrite(func(apistore.Write) { s.monitor.noteWork() })
	go controller.Run(ctx, claimWorkers)
	return nil
}

// awaitClaim returns once the scheduler's cache has a new claim, or after [patience].
func (s *server) awaitClaim(claim *resourcev1.ResourceClaim) {
	claims := s.monitor.profile.SharedDRAManager().ResourceClaims()
	for began := time.Now(); time.Since(began) < patience; runtime.Gosched() {
		if _, err := claims.Get(claim.Namespace, claim.Name); err == nil {
			return
		}
	}
}

// claimingClient is a client that calls created before it answers the creation of a resource claim.
//
// The scheduler makes a claim for a pod's extended resources, and sleeps for a second if its informer does
// not have that two requests later. An API server gives the informer the time. Objects in memory answer too fast.
type claimingClient struct {
	kubernetes.Interface
	created func(*resourcev1.ResourceClaim)
}

func (c claimingClient) ResourceV1() resourceclient.ResourceV1Interface {
	return claimingGroup{c.Interface.ResourceV1(), c.created}
}

type claimingGroup struct {
	resourceclient.ResourceV1Interface
	created func(*resourcev1.ResourceClaim)
}

func (g claimingGroup) ResourceClaims(namespace string) resourceclient.ResourceClaimInterface {
	return claimCreator{g.ResourceV1Interface.ResourceClaims(namespace), g.created}
}

type claimCreator struct {
	resourceclient.ResourceClaimInterface
	created func(*resourcev1.ResourceClaim)
}

func (c claimCreator) Create(ctx context.Context, claim *resourcev1.ResourceClaim, options metav1.CreateOptions) (*resourcev1.ResourceClaim, error) {
	stored, err := c.ResourceClaimInterface.Create(ctx, claim, options)
	if err == nil {
		c.created(stored)
	}
	return stored, err
}
