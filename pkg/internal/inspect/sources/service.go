package sources

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/kube"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// serviceOf reads a host of the form NAME.NAMESPACE.svc, with or without the cluster's domain.
func serviceOf(address *url.URL) (client.ObjectKey, bool) {
	parts := strings.Split(address.Hostname(), ".")
	if len(parts) < 3 || parts[2] != "svc" {
		return client.ObjectKey{}, false
	}
	return client.ObjectKey{Name: parts[0], Namespace: parts[1]}, true
}

// forward sends a request to a Service through the API server. Flux's NetworkPolicy keeps
// other namespaces from source-controller, and a remote cluster's Services have no route.
func (f *Fetcher) forward(request *http.Request) (*http.Response, error) {
	pod, port, err := f.backend(request.Context(), request.URL)
	if err != nil {
		return nil, err
	}
	stream, err := kube.Forward(request.Context(), f.config, pod, port)
	if apierrors.IsForbidden(err) {
		return nil, fault.New("the server may not download artifacts from source-controller").
			Fix("an administrator lets it get and create pods/portforward in the namespace %s, as stackbridge check shows", pod.Namespace)
	}
	if err != nil {
		return nil, fmt.Errorf("forwarding to Pod %s/%s: %w", pod.Namespace, pod.Name, err)
	}
	if err := request.Write(stream); err != nil {
		return nil, err
	}
	return http.ReadResponse(bufio.NewReader(stream), request)
}

// backend finds where a Service would send a request. Of source-controller's replicas, only the one that has the artifacts is ready.
func (f *Fetcher) backend(ctx context.Context, address *url.URL) (*corev1.Pod, int32, error) {
	key, _ := serviceOf(address)
	var service corev1.Service
	if err := f.live.Get(ctx, key, &service); err != nil {
		return nil, 0, err
	}
	wanted := cmp.Or(address.Port(), "80")
	i := slices.IndexFunc(service.Spec.Ports, func(p corev1.ServicePort) bool { return strconv.Itoa(int(p.Port)) == wanted })
	if i < 0 || len(service.Spec.Selector) == 0 {
		return nil, 0, fmt.Errorf("the Service %s selects no Pods for port %s", key, wanted)
	}
	var pods corev1.PodList
	if err := f.live.List(ctx, &pods, client.InNamespace(key.Namespace), client.MatchingLabels(service.Spec.Selector)); err != nil {
		return nil, 0, err
	}
	for _, pod := range pods.Items {
		if port := portOf(&pod, service.Spec.Ports[i].TargetPort); port != 0 && isReady(&pod) {
			return &pod, port, nil
		}
	}
	return nil, 0, fault.New("no Pod of source-controller is ready").Fix("an administrator learns more from: stackbridge check")
}

func portOf(pod *corev1.Pod, target intstr.IntOrString) int32 {
	if target.Type == intstr.Int {
		return target.IntVal
	}
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if port.Name == target.StrVal {
				return port.ContainerPort
			}
		}
	}
	return 0
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
