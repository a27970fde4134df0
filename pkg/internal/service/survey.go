package service

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Standing is a stored document, and what has become of it. That of a missing document is zero, but for Expiry.
type Standing struct {
	Document []byte
	Manager  v1alpha1.Manager

	// Version and Environments are a Stack's.
	Version      int
	Environments []EnvironmentStanding
	// Environment is an Environment's.
	Environment EnvironmentStanding
	// Expiry is an Environment's too, and outlasts its document.
	Expiry Expiry
	// FluxVersion and Blindness are a Cluster's. The latter says why it cannot be seen, if so.
	FluxVersion, Blindness string
}

// EnvironmentStanding is the status of an environment's newest revision.
type EnvironmentStanding struct {
	v1alpha1.EnvironmentStatus
	// Follows is set unless the environment pins a version of its Stack.
	Follows bool
	// DeletesVolumes is set once its teardown has consent for that.
	DeletesVolumes bool
}

// Survey reads where documents of any tenant stand, all at one moment.
func (s *Session) Survey(ctx context.Context, refs []Ref) (map[Ref]Standing, error) {
	if err := s.need(v1alpha1.RoleViewer, v1alpha1.AllTenants); err != nil {
		return nil, err
	}
	return show(ctx, s, Ref{}, func(tx *store.Tx) (map[Ref]Standing, error) {
		clusters, err := tx.Clusters(ctx)
		if err != nil {
			return nil, err
		}
		look := surveyor{tx, map[string]store.Cluster{}}
		for _, c := range clusters {
			look.clusters[c.Name] = c
		}
		standings := map[Ref]Standing{}
		for _, ref := range refs {
			if standings[ref], err = look.standing(ctx, ref); err != nil && !errors.Is(err, store.ErrNotFound) {
				return nil, err
			}
		}
		return standings, nil
	})
}

type surveyor struct {
	tx       *store.Tx
	clusters map[string]store.Cluster
}

func (s surveyor) standing(ctx context.Context, ref Ref) (Standing, error) {
	switch ref.Kind {
	case v1alpha1.KindStack:
		return s.stack(ctx, ref)
	case v1alpha1.KindEnvironment:
		expired, err := s.tx.ExpiredResource(ctx, ref.Tenant, ref.Name)
		if err != nil {
			return Standing{}, err
		}
		env, err := s.tx.Environment(ctx, ref.Tenant, ref.Name)
		if err != nil {
			return Standing{Expiry: Expiry(expired)}, err
		}
		standing, err := s.environment(ctx, env)
		return Standing{Document: env.Document, Manager: env.Manager, Environment: standing, Expiry: Expiry(expired)}, err
	}
	c, ok := s.clusters[ref.Name]
	if !ok {
		return Standing{}, nil
	}
	return Standing{Document: c.Document, Manager: c.Manager, FluxVersion: c.FluxVersion, Blindness: blindness(c)}, nil
}

func (s surveyor) stack(ctx context.Context, ref Ref) (Standing, error) {
	stack, err := s.tx.Stack(ctx, ref.Tenant, ref.Name, 0)
	if err != nil {
		return Standing{}, err
	}
	envs, err := s.tx.EnvironmentsOf(ctx, ref.Tenant, ref.Name)
	if err != nil {
		return Standing{}, err
	}
	standing := Standing{Document: stack.Document, Version: stack.Version, Environments: make([]EnvironmentStanding, len(envs))}
	for i, env := range envs {
		if standing.Environments[i], err = s.environment(ctx, env); err != nil {
			return Standing{}, err
		}
	}
	standing.Manager, err = managerOf(ctx, s.tx, ref)
	return standing, err
}

func (s surveyor) environment(ctx context.Context, env store.Environment) (EnvironmentStanding, error) {
	revision, err := s.tx.Revision(ctx, env, env.Requested)
	if err != nil {
		return EnvironmentStanding{}, err
	}
	// Parsing would compile every expression, for one number.
	var document struct{ Spec struct{ StackVersion int } }
	if err := json.Unmarshal(env.Document, &document); err != nil {
		return EnvironmentStanding{}, err
	}
	status, err := statusOf(ctx, s.tx, env, revision, s.clusters[env.Cluster], true)
	return EnvironmentStanding{status, model.Overrides(env.Overrides).StackVersion(document.Spec.StackVersion) == 0, env.Deletion != store.KeepVolumes}, err
}
