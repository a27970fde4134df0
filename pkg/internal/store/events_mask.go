package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
)

// secretsAround gives the secrets in the documents that an event's subject has a part in, and the marks that hold for it.
func (t *Tx) secretsAround(ctx context.Context, e Event) (known sensitive.Known, marks sensitive.Marks, err error) {
	envs, documents, err := t.subjectOf(ctx, e)
	if err != nil {
		return known, nil, err
	}
	var values []any
	for _, document := range slices.Concat(documents, e.Documents) {
		values = append(values, plain.Decode(document))
	}
	stacks := map[[2]string]bool{}
	if e.Kind == v1alpha1.KindStack {
		stacks[[2]string{e.Tenant, e.Name}] = true
	}
	for _, env := range envs {
		stacks[[2]string{env.Tenant, env.Stack}] = true
		values = append(values, plain.Decode(env.Document))
		for _, o := range env.Overrides {
			values = append(values, plain.With(nil, o.Path, plain.Decode(o.Value)))
		}
	}
	marks = sensitive.Marks{}
	for stack := range stacks {
		secrets, err := t.secretsOfVersion(ctx, stack[0], stack[1], 0)
		if err != nil {
			return known, nil, err
		}
		known = sensitive.Join(known, secrets.Known)
		if e.Kind != v1alpha1.KindCluster {
			maps.Copy(marks, secrets.Marks)
		}
	}
	if e.Kind == v1alpha1.KindEnvironment && len(envs) == 1 {
		maps.Copy(marks, sensitive.MarksOf(envs[0].Document))
	}
	return known.Learn(values...), marks, nil
}

// subjectOf reads the environments that an event bears on, and a Cluster's own document.
func (t *Tx) subjectOf(ctx context.Context, e Event) (envs []Environment, documents [][]byte, err error) {
	switch e.Kind {
	case v1alpha1.KindEnvironment:
		envs, err = all(ctx, t, scanEnvironment, selectEnvironments+`WHERE tenant = $1 AND name = $2`, e.Tenant, e.Name)
	case v1alpha1.KindStack:
		envs, err = t.EnvironmentsOf(ctx, e.Tenant, e.Name)
	case v1alpha1.KindCluster:
		cluster, err := t.Cluster(ctx, e.Name)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, nil, err
		}
		envs, err = t.EnvironmentsOn(ctx, e.Name)
		return envs, [][]byte{cluster.Document}, err
	}
	return envs, nil, err
}

// secretsOfVersion is [Tx.SecretsOfStack] up to a version, and for 0 the newest. A stack that is gone has none.
func (t *Tx) secretsOfVersion(ctx context.Context, tenant, name string, version int) (StackSecrets, error) {
	newest, err := one(ctx, t, byName[struct {
		Version   int
		CreatedAt time.Time
	}], `SELECT version, created_at FROM stack_versions WHERE tenant = $1 AND stack = $2 AND $3::bigint IN (0, version)
		ORDER BY version DESC LIMIT 1`, tenant, name, version)
	if errors.Is(err, ErrNotFound) {
		return StackSecrets{}, nil
	} else if err != nil {
		return StackSecrets{}, err
	}
	return t.SecretsOfStack(ctx, v1alpha1.StackStatus{Tenant: tenant, Name: name, Version: newest.Version, UpdatedAt: newest.CreatedAt})
}
