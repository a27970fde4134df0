package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Clusters lists the clusters that the caller's tenants may use, and counts only the environments that the caller may see.
func (s *Session) Clusters(ctx context.Context) ([]v1alpha1.ClusterStatus, error) {
	if err := s.needSome(v1alpha1.RoleViewer); err != nil {
		return nil, err
	}
	return view(ctx, s, func(tx *store.Tx) (statuses []v1alpha1.ClusterStatus, _ error) {
		clusters, err := tx.Clusters(ctx)
		if err != nil {
			return nil, err
		}
		for _, c := range clusters {
			doc, err := resolve.Cluster(c.Document)
			if err != nil {
				return nil, err
			}
			if !s.sees(s.effective(doc)) {
				continue
			}
			count, err := s.countVisible(ctx, tx, c.Name)
			if err != nil {
				return nil, err
			}
			status := v1alpha1.ClusterStatus{
				Name: c.Name, Manager: c.Manager, Delivery: "direct", Reachable: whyUnreachable(c) == "", FluxVersion: c.FluxVersion,
				Message: s.clusterMessage(c), Environments: count,
			}
			if doc.Spec.Git != nil {
				status.Delivery = "git"
			}
			statuses = append(statuses, status)
		}
		return statuses, nil
	})
}

func (s *Session) countVisible(ctx context.Context, tx *store.Tx, cluster string) (int, error) {
	if slices.ContainsFunc(s.caller.Grants, v1alpha1.Grant.Limited) {
		envs, err := tx.EnvironmentsOn(ctx, cluster)
		return len(s.reached(envs)), err
	}
	// This reads no documents.
	tenancies, err := tx.Tenancies(ctx, cluster)
	return len(slices.DeleteFunc(tenancies, func(t store.Tenancy) bool { return !s.caller.Has(v1alpha1.RoleViewer, t.Tenant) })), err
}

func (s *Session) sees(c *model.Cluster) bool {
	return s.caller.Has(v1alpha1.RoleViewer, v1alpha1.AllTenants) ||
		slices.ContainsFunc(s.caller.Grants, func(g v1alpha1.Grant) bool { return c.Admits(g.Tenant) })
}

// clusterMessage says what is wrong with a cluster, as far as the caller may know.
func (s *Session) clusterMessage(c store.Cluster) string {
	unreachable := whyUnreachable(c)
	switch {
	case s.readsCauses() && (unreachable == "" || connectionFailed(c)):
		return c.Message
	case unreachable == "" && c.Message != "":
		// While a cluster is watched, its message is the writer's last error.
		return "cannot write its branch; " + withheld.Advice(c.Name)
	}
	return unreachable
}

// whyUnreachable says why nothing current is known of a cluster, in words for tenants. It is empty while the cluster is watched.
func whyUnreachable(c store.Cluster) string {
	switch {
	case c.Holder == "":
		return "no server is watching it yet"
	case connectionFailed(c):
		return "the server cannot connect to it; " + withheld.Advice(c.Name)
	case c.Via != c.Route() || !c.Reachable:
		return "the server is connecting to it"
	}
	return ""
}

// connectionFailed reports whether c's message says why it cannot be seen now.
func connectionFailed(c store.Cluster) bool {
	return c.Holder != "" && c.Via == c.Route() && !c.Reachable && c.Message != ""
}

// readsCauses reports whether the caller may learn why a cluster or its Git remote fails. The reason names
// addresses and the server's Secrets, so a status is made without it, and only gains it on its way to such a caller.
func (s *Session) readsCauses() bool { return s.caller.Has(v1alpha1.RoleAdmin, v1alpha1.AllTenants) }

// warningFor gives an environment's warning as the caller may read it.
func (s *Session) warningFor(env store.Environment, cluster store.Cluster, warning string) string {
	switch {
	case !s.readsCauses():
	case connectionFailed(cluster):
		return fmt.Sprintf("cluster %s cannot be seen: %s", cluster.Name, cluster.Message)
	case warning == env.Status.Warning && env.Status.Cause != "":
		return env.Status.Cause
	}
	return warning
}

// withCause gives a status the warning that the caller may read, and a cursor that moves with that.
func (s *Session) withCause(env store.Environment, cluster store.Cluster, status v1alpha1.EnvironmentStatus) v1alpha1.EnvironmentStatus {
	if warning := s.warningFor(env, cluster, status.Warning); warning != status.Warning {
		status.Warning = warning
		return withCursor(status)
	}
	return status
}

// databaseLimit keeps a database that hangs from holding up its own check.
const databaseLimit = 5 * time.Second

// Checker looks at what the server needs of clusters, without changing them.
type Checker interface {
	Check(ctx context.Context, clusters []store.Cluster) []v1alpha1.Finding
}

// Check checks the server and the named cluster, or all of them. A database that is away is a finding, and no error.
func (s *Session) Check(ctx context.Context, cluster string) (v1alpha1.CheckReport, error) {
	if err := s.need(v1alpha1.RoleAdmin, v1alpha1.AllTenants); err != nil {
		return v1alpha1.CheckReport{}, err
	}
	database := v1alpha1.Finding{Check: "database", Result: v1alpha1.CheckPassed, Message: "it answers"}
	clusters, err := s.clustersToCheck(ctx, cluster)
	switch {
	case errors.Is(err, ErrNotFound), errors.Is(err, ErrInvalid):
		return v1alpha1.CheckReport{}, err
	case err != nil:
		database.Result = v1alpha1.CheckFailed
		database.Message = "it cannot be read, so no cluster is checked"
		database.Remedy = "check that PostgreSQL is up, and the server's STACKBRIDGE_DATABASE_URL; the server's log has the cause"
	}

	report := v1alpha1.CheckReport{Result: v1alpha1.CheckPassed, Findings: []v1alpha1.Finding{database}}
	report.Findings = append(report.Findings, s.checkRestore(ctx)...)
	if s.options.Checker != nil {
		report.Findings = append(report.Findings, s.options.Checker.Check(ctx, clusters)...)
	}
	for _, finding := range report.Findings {
		if finding.Result != v1alpha1.CheckPassed && report.Result != v1alpha1.CheckFailed {
			report.Result = finding.Result
		}
	}
	return report, nil
}

func (s *Session) clustersToCheck(ctx context.Context, name string) ([]store.Cluster, error) {
	ctx, cancel := context.WithTimeout(ctx, databaseLimit)
	defer cancel()
	return view(ctx, s, func(tx *store.Tx) ([]store.Cluster, error) {
		if name == "" {
			return tx.Clusters(ctx)
		}
		if _, err := document(ctx, tx, Ref{Kind: v1alpha1.KindCluster, Name: name}, 0); err != nil {
			return nil, err
		}
		cluster, err := tx.Cluster(ctx, name)
		return []store.Cluster{cluster}, err
	})
}
