package service

import (
	"context"
	"encoding/json"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/components"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// ComponentRelease is a version of a component as a plan shows it, before anything runs.
type ComponentRelease struct {
	Tenant, Stack, Component string
	Source                   components.Source
	// Images are those that a change brings. Without any, the source alone makes the version.
	Images []string
}

// TrackRecord says how a version of a component has fared in its stack's environments, those that are gone included.
func (s *Session) TrackRecord(ctx context.Context, release ComponentRelease) (none v1alpha1.TrackRecord, err error) {
	if err := s.need(v1alpha1.RoleViewer, release.Tenant); err != nil {
		return none, err
	}
	if release.Source.Version == "" && len(release.Images) == 0 {
		// Nothing tells such a version from another.
		return none, nil
	}
	rows, err := view(ctx, s, func(tx *store.Tx) ([]store.Verdict, error) {
		return tx.Verdicts(ctx, release.Tenant, release.Stack, release.Component, release.Source.Origin, release.Source.Version)
	})
	if err != nil {
		return none, err
	}
	verdicts, err := tryMapped(rows, func(row store.Verdict) (versions.Verdict, error) {
		verdict := versions.Verdict{Environment: row.UID, Took: row.Took}
		err := json.Unmarshal(row.Ran, &verdict.Ran)
		return verdict, err
	})
	return versions.TrackRecord(verdicts, release.Images), err
}
