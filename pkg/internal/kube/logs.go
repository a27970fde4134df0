package kube

import (
	"context"
	"io"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
)

// Log opens a container's log as the environment in a namespace. Only ctx limits its time. Tenants may read the error.
func (a *Accounts) Log(ctx context.Context, namespace string, pod *corev1.Pod, options *corev1.PodLogOptions) (io.ReadCloser, error) {
	config := rest.CopyConfig(a.config)
	config.Timeout = 0
	config.Impersonate = rest.ImpersonationConfig{UserName: accountIn(namespace)}
	// Over HTTP/2, each log with a slow reader would pile up megabytes, on the connection that the watches use.
	config.NextProtos = []string{"http/1.1"}
	core, err := typed.NewForConfig(config)
	if err != nil {
		return nil, discreet{log: a.log}.withhold(ctx, err)
	}
	stream, err := core.Pods(pod.Namespace).GetLogs(pod.Name, options).Stream(ctx)
	if err == nil || aboutTheObject(err) && (apierrors.IsBadRequest(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
		return stream, err
	}
	// The API server names the kubelet's address in an error that has no reason.
	if ctx.Err() == nil {
		a.log.Warn("cannot read a container's log", "namespace", pod.Namespace, "pod", pod.Name, "error", err)
	}
	return nil, withheld.Errorf(err, "the kubelet of its node cannot be reached; the server's log says why")
}
