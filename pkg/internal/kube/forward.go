package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	typed "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// FluxRules lists all that the server does in Flux's namespace alone: it downloads artifacts from source-controller for rendered diffs.
// SPDY needs create, and WebSocket also get.
func FluxRules() []rbacv1.PolicyRule {
	return []rbacv1.PolicyRule{allow("", "pods/portforward", "get", "create")}
}

// Forward connects to a Pod's port through the API server. The connection lasts until ctx ends, which the caller must see to.
func Forward(ctx context.Context, config *rest.Config, pod *corev1.Pod, port int32) (io.ReadWriter, error) {
	dialer, err := forwarder(tuned(config), pod)
	if err != nil {
		return nil, err
	}
	var stream io.ReadWriter
	opened := make(chan error, 1)
	// The library takes no context.
	go func() {
		connection, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
		if err == nil {
			context.AfterFunc(ctx, func() { _ = connection.Close() })
			stream, err = openPort(connection, port)
		}
		opened <- err
	}()
	select {
	case err := <-opened:
		// The cause is the API server's answer.
		if failure, ok := errors.AsType[*httpstream.UpgradeFailureError](err); ok {
			return nil, failure.Cause
		}
		return stream, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// forwarder falls back on WebSocket, because some proxies in front of an API server do not pass SPDY on.
func forwarder(config *rest.Config, pod *corev1.Pod) (httpstream.Dialer, error) {
	core, err := typed.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	address := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(config)
	if err != nil {
		return nil, err
	}
	direct := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, address)
	tunnelled, err := portforward.NewSPDYOverWebsocketDialerForStreaming(address, config)
	if err != nil {
		return nil, err
	}
	return portforward.NewFallbackDialerForStreaming(direct, tunnelled, func(error) bool { return true }), nil
}

// openPort opens the pair of streams that the kubelet waits for, and returns the one for data.
func openPort(connection httpstream.Connection, port int32) (io.ReadWriter, error) {
	headers := http.Header{}
	headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
	headers.Set(corev1.PortForwardRequestIDHeader, "0")
	headers.Set(corev1.StreamType, corev1.StreamTypeError)
	faults, err := connection.CreateStream(headers)
	if err != nil {
		return nil, err
	}
	go func() {
		// The kubelet writes here only if it cannot reach the port, and may leave the other stream open then.
		if written, _ := io.Copy(io.Discard, faults); written > 0 {
			_ = connection.Close()
		}
	}()
	headers.Set(corev1.StreamType, corev1.StreamTypeData)
	return connection.CreateStream(headers)
}
