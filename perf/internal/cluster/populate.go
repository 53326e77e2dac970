package cluster

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	v1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/kubernetes/test/utils/client-go/ktesting"

	"github.com/schedbench/schedbench/perf/internal/apiobjects"
	"github.com/schedbench/schedbench/perf/internal/clusterplan"
)

// clients is how many requests are under way at once, as when scheduler_perf creates pods.
const clients = 30

// populate creates the namespaces, nodes, other objects and running pods, and waits until the scheduler has them.
func (d *direct) populate(c *cluster, tCtx ktesting.TContext) error {
	api := tCtx.Client().CoreV1()
	others, err := newOthers(tCtx.RESTConfig())
	if err != nil {
		return err
	}
	err = createAll(tCtx, "namespace", d.set.Namespaces, func(namespace *v1.Namespace) error {
		_, err := api.Namespaces().Create(tCtx, namespace, metav1.CreateOptions{})
		if apierrors.IsAlreadyExists(err) {
			_, err = api.Namespaces().Update(tCtx, namespace, metav1.UpdateOptions{})
		}
		return err
	})
	if err == nil {
		err = createAll(tCtx, "node", d.set.Nodes, func(node *v1.Node) error {
			_, err := api.Nodes().Create(tCtx, node, metav1.CreateOptions{})
			return err
		})
	}
	if err == nil {
		err = others.create(tCtx, d.set.Others)
	}
	others.adopt(d.set.WarmupPods)
	others.adopt(d.set.Pods)
	terminating := slices.DeleteFunc(slices.Clone(d.set.WarmupPods), func(pod *v1.Pod) bool { return pod.DeletionTimestamp == nil })
	if err == nil {
		err = createAll(tCtx, "pod", d.set.WarmupPods, func(pod *v1.Pod) error {
			_, err := api.Pods(pod.Namespace).Create(tCtx, pod, metav1.CreateOptions{})
			if err == nil && pod.DeletionTimestamp != nil {
				// A new pod is never terminating. With no kubelet to end it, one that is deleted stays so.
				err = api.Pods(pod.Namespace).Delete(tCtx, pod.Name, *metav1.NewDeleteOptions(int64(clusterplan.LongestRun.Seconds())))
			}
			return err
		})
	}
	if err != nil {
		return err
	}
	nodes := len(d.set.Nodes)
	pods := len(d.set.WarmupPods)
	// They would weigh on the heap that is measured.
	d.set.Nodes = nil
	d.set.WarmupPods = nil
	d.set.Others = nil
	factory := c.arms.handle().SharedInformerFactory()
	lister := factory.Core().V1().Pods().Lister()
	return wait.PollUntilContextCancel(tCtx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		terminating = slices.DeleteFunc(terminating, func(pod *v1.Pod) bool {
			seen, err := lister.Pods(pod.Namespace).Get(pod.Name)
			return err == nil && seen.DeletionTimestamp != nil
		})
		cached, err := c.arms.scheduler.Cache.PodCount()
		return len(terminating) == 0 && cached >= pods && c.arms.scheduler.Cache.NodeCount() >= nodes && others.listedBy(factory), err
	})
}

func createAll[T apiobjects.Object](ctx context.Context, kind string, all []T, create func(T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(clients)
	for _, o := range all {
		if ctx.Err() != nil {
			break
		}
		group.Go(func() error {
			// Only the API server may set these.
			o.SetUID("")
			o.SetResourceVersion("")
			if err := create(o); err != nil {
				return fmt.Errorf("the API server refused the %s %s: %w", kind, o.GetName(), err)
			}
			return nil
		})
	}
	return group.Wait()
}
