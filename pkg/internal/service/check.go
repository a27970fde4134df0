package service

import (
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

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
