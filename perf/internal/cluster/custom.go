package cluster

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensions "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/kubernetes/pkg/scheduler"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/internal/hook"
)

// definitionTime is how long the API server may take to serve a custom resource once it has the definition.
const definitionTime = 30 * time.Second

// establishDefinitions creates the workload's CustomResourceDefinitions, and waits until they are served.
// It comes before any plugin's factory, which may list its resource at once, as it could in a real cluster.
func (c *cluster) establishDefinitions(ctx context.Context, config *rest.Config) error {
	definitions, err := c.content.Definitions()
	if err != nil || len(definitions) == 0 {
		return err
	}
	client, err := apiextensions.NewForConfig(config)
	if err != nil {
		return err
	}
	api := client.ApiextensionsV1().CustomResourceDefinitions()
	err = createAll(ctx, "CustomResourceDefinition", definitions, func(definition *apiextensionsv1.CustomResourceDefinition) error {
		_, err := api.Create(ctx, definition, metav1.CreateOptions{})
		return err
	})
	if err != nil {
		return err
	}
	for _, definition := range definitions {
		err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, definitionTime, true, func(ctx context.Context) (bool, error) {
			stored, err := api.Get(ctx, definition.Name, metav1.GetOptions{})
			if err != nil || !apihelpers.IsCRDConditionTrue(stored, apiextensionsv1.Established) {
				return false, err
			}
			for _, version := range stored.Spec.Versions {
				resource := schema.GroupVersionResource{Group: stored.Spec.Group, Version: version.Name, Resource: stored.Spec.Names.Plural}
				if version.Served && !serves(client.Discovery(), resource) {
					return false, nil
				}
			}
			return true, nil
		})
		if err != nil {
			return fmt.Errorf("the API server does not serve the CustomResourceDefinition %s: %w; check that no other has its names", definition.Name, err)
		}
	}
	return nil
}

// serves reports whether a client that discovers the server's resources finds this one.
func serves(server discovery.DiscoveryInterface, resource schema.GroupVersionResource) bool {
	groups, err := restmapper.GetAPIGroupResources(server)
	if err != nil {
		return false
	}
	_, err = restmapper.NewDiscoveryRESTMapper(groups).KindFor(resource)
	return err == nil
}

// watchCustomResources has changes to custom resources wake the pods that wait for them, as in kube-scheduler.
func watchCustomResources(tCtx ktesting.TContext, sched *scheduler.Scheduler) error {
	factory := dynamicinformer.NewDynamicSharedInformerFactory(tCtx.Dynamic(), 0)
	watched, err := hook.WatchCustomResources(tCtx, sched, factory)
	if err != nil {
		return err
	}
	for _, resource := range watched {
		// kube-scheduler would wait for it for ever.
		if !serves(tCtx.Client().Discovery(), resource) {
			return fmt.Errorf("a plugin has registered events of %s.%s.%s, which the cluster lacks; "+
				"give a --workload that creates its CustomResourceDefinition with createAny", resource.Resource, resource.Version, resource.Group)
		}
	}
	factory.Start(tCtx.Done())
	factory.WaitForCacheSync(tCtx.Done())
	return nil
}
