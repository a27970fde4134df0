package service

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// DocumentStatus is a stored document, and what has become of it. That of a missing document is zero, but for Expiry.
type DocumentStatus struct {
	Document []byte
	Manager  v1alpha1.Manager

	// Version and Environments are a Stack's.
	Version      int
	Environments []SurveyedEnvironment
	// Environment is an Environment's.
	Environment SurveyedEnvironment
	// Expiry is an Environment's too, and outlasts its document.
	Expiry Expiry
	// FluxVersion and Unreachable are a Cluster's. The latter says why it cannot be seen, if so.
	FluxVersion, Unreachable string
}

// SurveyedEnvironment is the status of an environment's newest revision.
type SurveyedEnvironment struct {
	v1alpha1.EnvironmentStatus
	// Follows is set unless the environment pins a version of its Stack.
	Follows bool
	// DeletesVolumes is set once its teardown has consent for that.
	DeletesVolumes bool
}

// Survey reads the statuses of documents of any tenant, all at one moment.
func (s *Session) Survey(ctx context.Context, refs []Ref) (map[Ref]DocumentStatus, error) {
	return showTenant(ctx, s, v1alpha1.AllTenants, func(tx *store.Tx) (map[Ref]DocumentStatus, error) {
		clusters, err := tx.Clusters(ctx)
		if err != nil {
			return nil, err
		}
		look := surveyor{tx, map[string]store.Cluster{}}
		for _, c := range clusters {
			look.clusters[c.Name] = c
		}
		statuses := map[Ref]DocumentStatus{}
		for _, ref := range refs {
			if statuses[ref], err = look.document(ctx, ref); err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		return statuses, nil
	})
}

type surveyor struct {
	tx       *store.Tx
	clusters map[string]store.Cluster
}

func (s surveyor) document(ctx context.Context, ref Ref) (DocumentStatus, error) {
	switch ref.Kind {
	case v1alpha1.KindStack:
		return s.stack(ctx, ref)
	case v1alpha1.KindEnvironment:
		expired, err := s.tx.ExpiredResource(ctx, ref.Tenant, ref.Name)
		if err != nil {
			return DocumentStatus{}, err
		}
		env, err := s.tx.Environment(ctx, ref.Tenant, ref.Name)
		if err != nil {
			return DocumentStatus{Expiry: Expiry(expired)}, err
		}
		summary, err := s.environment(ctx, env)
		return DocumentStatus{Document: env.Document, Manager: env.Manager, Environment: summary, Expiry: Expiry(expired)}, err
	}
	c, ok := s.clusters[ref.Name]
	if !ok {
		return DocumentStatus{}, nil
	}
	return DocumentStatus{Document: c.Document, Manager: c.Manager, FluxVersion: c.FluxVersion, Unreachable: whyUnreachable(c)}, nil
}

func (s surveyor) stack(ctx context.Context, ref Ref) (DocumentStatus, error) {
	stack, err := s.tx.Stack(ctx, ref.Tenant, ref.Name, 0)
	if err != nil {
		return DocumentStatus{}, err
	}
	envs, err := s.tx.EnvironmentsOf(ctx, ref.Tenant, ref.Name)
	if err != nil {
		return DocumentStatus{}, err
	}
	surveyed, err := tryMapped(envs, func(env store.Environment) (SurveyedEnvironment, error) { return s.environment(ctx, env) })
	if err != nil {
		return DocumentStatus{}, err
	}
	manager, err := s.tx.Manager(ctx, ref.Kind, ref.Tenant, ref.Name)
	return DocumentStatus{Document: stack.Document, Manager: manager, Version: stack.Version, Environments: surveyed}, err
}

func (s surveyor) environment(ctx context.Context, env store.Environment) (SurveyedEnvironment, error) {
	rev, err := s.tx.Revision(ctx, env, env.Requested)
	if err != nil {
		return SurveyedEnvironment{}, err
	}
	// Parsing would compile every expression, for one number.
	var document struct{ Spec struct{ StackVersion int } }
	_ = json.Unmarshal(env.Document, &document) // It was checked when it was stored.
	status, err := statusOf(ctx, s.tx, env, rev, s.clusters[env.Cluster], ofDocuments)
	follows := model.Overrides(env.Overrides).StackVersion(document.Spec.StackVersion) == 0
	return SurveyedEnvironment{EnvironmentStatus: status, Follows: follows, DeletesVolumes: env.Deletion != store.KeepVolumes}, err
}
