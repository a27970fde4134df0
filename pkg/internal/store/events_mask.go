package store

import (
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/edits"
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

// SealEvents masks the stored events of a document that is about to go. A value may have become a secret
// after its event was stored, and nothing will be left to tell that by.
func (t *Tx) SealEvents(ctx context.Context, kind, tenant, name string) error {
	_, err := t.sealEvents(ctx, Event{Kind: kind, Tenant: tenant, Name: name}, sensitive.Known{})
	return err
}

// sealEvents also masks the further secrets, and returns what it has masked with.
func (t *Tx) sealEvents(ctx context.Context, subject Event, further sensitive.Known) (masker sensitive.Masker, err error) {
	known, marks, err := t.secretsAround(ctx, subject)
	if err != nil {
		return masker, err
	}
	events, err := all(ctx, t, scanEvent, selectEvents+`WHERE (tenant, kind, name) = ($1, $2, $3)
		AND (changes::text <> '[]' OR strpos(origin::text, '"reason"') > 0)`, subject.Tenant, subject.Kind, subject.Name)
	if err != nil {
		return masker, err
	}
	var values []any
	for _, e := range events {
		values = append(values, edits.Placed(e.Changes)...)
	}
	masker = sensitive.Join(known, further).Learn(values...).Except(marks).Masker()
	for _, was := range events {
		e := was
		e.Detail = masker.Message(e.Detail)
		e.Reason = masker.Message(e.Reason)
		e.Changes = edits.Masked(e.Changes, masker)
		if reflect.DeepEqual(e, was) {
			continue
		}
		err := t.exec(ctx, `UPDATE events SET detail = $2, origin = $3, changes = $4 WHERE id = $1`, e.ID, e.Detail, e.Origin, e.Changes)
		if err != nil {
			return masker, err
		}
	}
	return masker, nil
}
