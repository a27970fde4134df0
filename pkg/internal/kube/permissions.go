package kube

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	authorization "k8s.io/client-go/kubernetes/typed/authorization/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"

	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
)

const reviewsAtOnce = 8

// Needs is what the server's permissions on a cluster depend on.
type Needs struct {
	NamespaceRole string
	// Privileged is set if any tenant may use access: cluster.
	Privileged bool
	// Deployer is set if the server has yet to create the deployer ClusterRole.
	Deployer bool
}

// Rules lists all that the server does on a cluster that it deploys to. They apply in every namespace.
func (n Needs) Rules() []rbacv1.PolicyRule {
	var rules, optional []rbacv1.PolicyRule
	for _, k := range kinds {
		if k.watched == permitted {
			optional = append(optional, allow(k.Group, resourceOf(k.GroupVersionKind), "list", "watch"))
		}
		if k.watched == none || k.watched == permitted {
			continue
		}
		verbs := []string{"get", "list", "watch"}
		if k.Group != appsv1.GroupName && (k.Kind != "ClusterRoleBinding" || n.Privileged) {
			verbs = append(verbs, "create", "patch", "delete")
		}
		rules = append(rules, allow(k.Group, resourceOf(k.GroupVersionKind), verbs...))
	}
	rules = slices.Concat(rules, routeRules(), optional, mirrorRules(), []rbacv1.PolicyRule{impersonationRule()})
	// These explain a failure. Pods also tell a fault from a scale-up and sum usage, and events how a removed Job ended.
	rules = append(rules, allow("", "pods", "list"), allow("", "events", "list"), allow(appsv1.GroupName, "replicasets", "list"))

	roles := allow(rbacv1.GroupName, "clusterroles", "get")
	if n.Deployer {
		// A role that aggregates needs escalate, and Kubernetes cannot limit either verb to a new object's name.
		roles.Verbs = append(roles.Verbs, "create", "escalate")
	}
	bind := allow(rbacv1.GroupName, "clusterroles", "bind")
	bind.ResourceNames = []string{n.NamespaceRole}
	if n.Privileged {
		bind.ResourceNames = slices.Compact(append(bind.ResourceNames, "cluster-admin"))
	}
	return append(rules, allow(definition.Group, resourceOf(definition), "get"), roles, bind)
}

// Unwatchable names the resources that the cluster does not let the server watch, of those that it can do without.
// It tries each, because an access review would show as a write in the audit log.
func Unwatchable(ctx context.Context, config *rest.Config) (resources []string, err error) {
	names, err := Metadata(config)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	for _, k := range kinds {
		if k.watched != permitted {
			continue
		}
		resource := k.GroupVersion().WithResource(resourceOf(k.GroupVersionKind))
		if err := tryWatch(ctx, names.Resource(resource)); apierrors.IsForbidden(err) {
			resources = append(resources, resource.Resource)
		} else if err != nil {
			return nil, err
		}
	}
	return resources, nil
}

func tryWatch(ctx context.Context, resource metadata.ResourceInterface) error {
	list, err := resource.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return err
	}
	watch, err := resource.Watch(ctx, metav1.ListOptions{ResourceVersion: list.ResourceVersion})
	if err == nil {
		watch.Stop()
	}
	return err
}

// SecretRules lists what secret components need beyond [Needs.Rules].
func SecretRules() []rbacv1.PolicyRule {
	verbs := []string{"get", "list", "watch", "create", "update", "delete"}
	return []rbacv1.PolicyRule{
		allow("", "secrets", verbs...), allow(render.ExternalSecret.Group, resourceOf(render.ExternalSecret), verbs...),
		// These restart the workloads that read a secret which has changed.
		allow(appsv1.GroupName, "deployments", "patch"),
		allow(appsv1.GroupName, "statefulsets", "patch"),
		allow(appsv1.GroupName, "daemonsets", "patch"),
	}
}

// HomeRules lists all that the server does in its own namespace.
func HomeRules() []rbacv1.PolicyRule { return []rbacv1.PolicyRule{allow("", "secrets", "get")} }

func allow(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{group}, Resources: []string{resource}}
}

func resourceOf(kind schema.GroupVersionKind) string {
	plural, _ := meta.UnsafeGuessKindToResource(kind)
	return plural.Resource
}

// Denied asks a cluster which parts of the rules it would refuse in a namespace, or in all if that is
// empty. Each rule has one group and one resource. Whoever is signed in may ask, and nothing is stored.
func Denied(ctx context.Context, config *rest.Config, namespace string, rules []rbacv1.PolicyRule) ([]rbacv1.PolicyRule, error) {
	c, err := authorization.NewForConfig(timed(config))
	if err != nil {
		return nil, err
	}
	var denied []rbacv1.PolicyRule
	for _, rule := range rules {
		if len(rule.ResourceNames) == 0 {
			denied = append(denied, rule)
		}
		for _, name := range rule.ResourceNames {
			rule.ResourceNames = []string{name}
			denied = append(denied, rule)
		}
	}

	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(reviewsAtOnce)
	for i, rule := range denied {
		tasks.Go(func() (err error) {
			denied[i].Verbs, err = deniedVerbs(ctx, c.SelfSubjectAccessReviews(), namespace, rule)
			return err
		})
	}
	if err := tasks.Wait(); err != nil {
		return nil, err
	}
	return slices.DeleteFunc(denied, func(rule rbacv1.PolicyRule) bool { return len(rule.Verbs) == 0 }), nil
}

func deniedVerbs(
	ctx context.Context, reviews authorization.SelfSubjectAccessReviewInterface, namespace string, rule rbacv1.PolicyRule,
) ([]string, error) {
	var denied []string
	for _, verb := range rule.Verbs {
		asked := &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: verb, Group: rule.APIGroups[0]}
		asked.Resource, asked.Subresource, _ = strings.Cut(rule.Resources[0], "/")
		if len(rule.ResourceNames) > 0 {
			asked.Name = rule.ResourceNames[0]
		}
		review, err := reviews.Create(ctx, &authorizationv1.SelfSubjectAccessReview{
			Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: asked},
		}, metav1.CreateOptions{})
		if err != nil {
			return nil, err
		}
		if !review.Status.Allowed {
			denied = append(denied, verb)
		}
	}
	return denied, nil
}
