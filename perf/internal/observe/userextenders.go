package observe

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	v1 "k8s.io/api/core/v1"
	extenderv1 "k8s.io/kube-scheduler/extender/v1"
	fwk "k8s.io/kube-scheduler/framework"
	"k8s.io/kubernetes/pkg/scheduler"

	"github.com/schedbench/schedbench/internal/hook"
	"github.com/schedbench/schedbench/internal/redact"
	"github.com/schedbench/schedbench/perf/internal/job"
	"github.com/schedbench/schedbench/perf/internal/schedconfig"
)

// ConnectExtenders puts a client of each of the user's extenders in the place of its placeholder,
// in a scheduler that has had no pod yet. A request that fails ends the sample through fail.
// The connections last as long as ctx.
func ConnectExtenders(ctx context.Context, sched *scheduler.Scheduler, extenders []schedconfig.Extender, fail func(error)) error {
	for _, extender := range extenders {
		client, err := scheduler.NewHTTPExtender(&extender.Config)
		if err != nil {
			return &job.Failure{Cause: fmt.Sprintf("the extender %s: %s", extender.Name, redact.URLs(err.Error()))}
		}
		httpClient, err := hook.HTTPClientOf(client)
		if err != nil {
			return err
		}
		// A redirect could lead to another machine.
		httpClient.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
		context.AfterFunc(ctx, httpClient.CloseIdleConnections)
		err = hook.ReplaceExtender(sched.Extenders, extender.Name, func(fwk.Extender) fwk.Extender {
			return &userExtender{Extender: client, name: extender.Name, fail: fail}
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// userExtender keeps the credentials in an extender's URL out of the scheduler's log.
type userExtender struct {
	fwk.Extender
	name string
	fail func(error)
}

func (u *userExtender) Name() string { return u.name }

// check ends the sample. The scheduler itself might go on without the extender, and be faster for it.
func (u *userExtender) check(err error) error {
	if err == nil {
		return nil
	}
	cause := redact.URLs(err.Error())
	u.fail(&job.Failure{Cause: fmt.Sprintf("a request to an extender of the scheduler configuration failed: %s; start or mend it, or take it out of the file", cause)})
	return errors.New(cause)
}

func (u *userExtender) Filter(pod *v1.Pod, nodes []fwk.NodeInfo) ([]fwk.NodeInfo, extenderv1.FailedNodesMap, extenderv1.FailedNodesMap, error) {
	passed, failed, unresolvable, err := u.Extender.Filter(pod, nodes)
	return passed, failed, unresolvable, u.check(err)
}

func (u *userExtender) Prioritize(pod *v1.Pod, nodes []fwk.NodeInfo) (*extenderv1.HostPriorityList, int64, error) {
	priorities, weight, err := u.Extender.Prioritize(pod, nodes)
	return priorities, weight, u.check(err)
}
