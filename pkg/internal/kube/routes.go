package kube

import (
	"context"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
)

// routeKinds are kept apart from kinds: a cluster may lack them, or refuse them, and serve all the same.
var routeKinds = []hosts.Kind{hosts.Ingress, hosts.HTTPRoute, hosts.Gateway}

func routeResource(kind hosts.Kind) schema.GroupVersionResource {
	resource := map[hosts.Kind]string{hosts.Ingress: "ingresses", hosts.HTTPRoute: "httproutes", hosts.Gateway: "gateways"}[kind]
	return schema.GroupVersionResource{Group: kind.Group(), Version: "v1", Resource: resource}
}

func routeRules() (rules []rbacv1.PolicyRule) {
	for _, kind := range routeKinds {
		rules = append(rules, allow(kind.Group(), routeResource(kind).Resource, "get", "list", "watch"))
	}
	return rules
}

// lacking reports whether err is as good as an empty answer. Routes can be read without their Gateways.
func lacking(kind hosts.Kind, err error) bool {
	return apierrors.IsNotFound(err) || kind == hosts.Gateway && apierrors.IsForbidden(err)
}

// liveRoutes reads from the API server.
type liveRoutes struct {
	client dynamic.Interface
	// served is called when a kind turns out to be there.
	served func(hosts.Kind)
}

func (l liveRoutes) List(ctx context.Context, kind hosts.Kind, namespace string) ([]hosts.Route, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	list, err := l.client.Resource(routeResource(kind)).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	l.served(kind)
	routes := make([]hosts.Route, len(list.Items))
	for i := range list.Items {
		routes[i] = hosts.Read(kind, &list.Items[i])
	}
	return routes, nil
}

func (l liveRoutes) Get(ctx context.Context, kind hosts.Kind, key hosts.Key) (hosts.Route, bool, error) {
	// A route's author chooses the name of its parent, which need not be one that a request can carry.
	if len(rest.IsValidPathSegmentName(key.Name)) > 0 {
		return hosts.Route{}, false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	obj, err := l.client.Resource(routeResource(kind)).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if lacking(kind, err) {
		return hosts.Route{}, false, nil
	} else if err != nil {
		return hosts.Route{}, false, err
	}
	l.served(kind)
	return hosts.Read(kind, obj), true, nil
}
