package kube

import (
	"context"
	"fmt"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	deployer = "stackbridge-deployer"
	// labelAggregate adds a ClusterRole's rules to the deployer's.
	labelAggregate = "stackbridge.dev/aggregate-to-deployer"
)

// deployerRules cover what application charts create. Flux's kinds, quotas and
// the Namespace are left out, and so are the verbs bind, escalate and impersonate.
func deployerRules() []rbacv1.PolicyRule {
	rule := func(verbs []string, group string, resources ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{Verbs: verbs, APIGroups: []string{group}, Resources: resources}
	}
	read := []string{"get", "list", "watch"}
	write := []string{"get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"}
	return []rbacv1.PolicyRule{
		rule(write, "", "configmaps", "secrets", "services", "serviceaccounts", "pods", "persistentvolumeclaims", "events"),
		rule(read, "", "endpoints", "pods/log"),
		rule(write, "apps", "deployments", "statefulsets", "daemonsets", "replicasets"),
		rule(write, "batch", "jobs", "cronjobs"),
		rule(write, "autoscaling", "horizontalpodautoscalers"),
		rule(write, "policy", "poddisruptionbudgets"),
		rule(write, "networking.k8s.io", "ingresses", "networkpolicies"),
		rule(write, "rbac.authorization.k8s.io", "roles", "rolebindings"),
		rule(write, "coordination.k8s.io", "leases"),
		rule(read, "discovery.k8s.io", "endpointslices"),
		rule(write, "gateway.networking.k8s.io", "httproutes", "grpcroutes"),
		rule(write, "monitoring.coreos.com", "servicemonitors", "podmonitors", "prometheusrules"),
		rule(write, "cert-manager.io", "certificates", "issuers"),
	}
}

// DeployerRoles returns the ClusterRole that Flux gets in each namespace, and the one that gives it its rules.
func DeployerRoles() (aggregate, base *rbacv1.ClusterRole) {
	labels := map[string]string{labelAggregate: "true"}
	aggregate = &rbacv1.ClusterRole{
		ObjectMeta:      metav1.ObjectMeta{Name: deployer},
		AggregationRule: &rbacv1.AggregationRule{ClusterRoleSelectors: []metav1.LabelSelector{{MatchLabels: labels}}},
	}
	return aggregate, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: deployer + "-base", Labels: labels}, Rules: deployerRules()}
}

// EnsureDeployer creates [DeployerRoles], unless the first exists.
func EnsureDeployer(ctx context.Context, c client.Client) error {
	err := c.Get(ctx, client.ObjectKey{Name: deployer}, &rbacv1.ClusterRole{})
	if !apierrors.IsNotFound(err) {
		return err
	}
	aggregate, base := DeployerRoles()
	// Holds until Kubernetes has aggregated.
	aggregate.Rules = deployerRules()
	for _, role := range []*rbacv1.ClusterRole{base, aggregate} {
		if err := c.Create(ctx, role); client.IgnoreAlreadyExists(err) != nil {
			return fmt.Errorf("creating ClusterRole %s: %w", role.Name, err)
		}
	}
	return nil
}

// LacksDeployer reports whether [EnsureDeployer] is known to have work to do.
func LacksDeployer(ctx context.Context, c client.Reader) bool {
	return apierrors.IsNotFound(c.Get(ctx, client.ObjectKey{Name: deployer}, &rbacv1.ClusterRole{}))
}
