package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
)

// Answers reads those that an environment's pins name, by digest.
func (t *Tx) Answers(ctx context.Context, tenant, name string, pins []v1alpha1.Pin) (map[string]artifact.Answer, error) {
	var digests []string
	for _, pin := range pins {
		if pin.IsConfig() {
			digests = append(digests, pin.Resolved)
		}
	}
	if digests == nil {
		return map[string]artifact.Answer{}, nil
	}
	return mapOf[string, artifact.Answer](ctx, t, `
		SELECT digest AS key, content AS value FROM answers JOIN environments ON uid = environment
		WHERE tenant = $1 AND name = $2 AND digest = ANY ($3)`, tenant, name, digests)
}

// PutAnswer stores one for the environment with the given UID. It needs no lease, for a digest has only one content.
func (s *Store) PutAnswer(ctx context.Context, uid string, answer artifact.Answer) error {
	_, err := s.affected(ctx, `
		INSERT INTO answers VALUES ($1, $2, $3) ON CONFLICT (environment, digest) DO UPDATE SET fetched_at = now()`,
		uid, answer.Digest(), answer)
	return err
}

// unnamedAnswers are those that no revision and no head names. A new one gets an hour to be named.
// OFFSET has the pins read once, and not once for each answer.
var unnamedAnswers = ` FROM answers a JOIN environments e ON e.uid = a.environment
	WHERE fetched_at < now() - interval '1 hour' AND strpos(e.standing::text, a.digest) = 0
		AND NOT EXISTS (
			SELECT FROM (
				SELECT environment, pin->>'resolved' AS digest FROM revisions, json_array_elements(` + searchable("pins") + `) pin
				WHERE environment IN (SELECT environment FROM answers) OFFSET 0
			) named WHERE (named.environment, named.digest) = (a.environment, a.digest)) `

// PruneAnswers deletes those that nothing names, at most the given number in each tenant, and counts them.
func (s *Store) PruneAnswers(ctx context.Context, most int) (pruned int, err error) {
	tenants, err := Read(ctx, s, func(t *Tx) ([]string, error) {
		return all(ctx, t, pgx.RowTo[string], `SELECT DISTINCT tenant`+unnamedAnswers)
	})
	for _, tenant := range tenants {
		// As an edit, it cannot come between the reading of a head and the request that pins it.
		err = errors.Join(err, s.EditTenant(ctx, tenant, func(t *Tx) error {
			count, err := t.affected(ctx, `DELETE FROM answers WHERE (environment, digest) IN (
				SELECT environment, digest`+unnamedAnswers+`AND tenant = $1 LIMIT $2 FOR UPDATE OF a SKIP LOCKED)`, tenant, most)
			pruned += count
			return err
		}))
	}
	return pruned, err
}

// LatestAnswers reads those that were last fetched for the environment with the given UID.
func (t *Tx) LatestAnswers(ctx context.Context, uid string, most int) ([]artifact.Answer, error) {
	return all(ctx, t, pgx.RowTo[artifact.Answer],
		`SELECT content FROM answers WHERE environment = $1 ORDER BY fetched_at DESC LIMIT $2`, uid, most)
}
