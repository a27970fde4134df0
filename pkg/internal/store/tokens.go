package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// Token is a stored API token. The database's clock says whether it has expired, so all servers agree.
type Token struct {
	v1alpha1.Token
	ID string
	// Parent is the ID of the token that created this one, if any.
	Parent string
}

// NewToken is a token to store.
type NewToken struct {
	v1alpha1.Grant
	Name, CreatedBy string
	Limit           v1alpha1.TokenLimit
	Hash            []byte
	Lifetime        time.Duration
	// Parent is the ID of the token that asks for this one, if any.
	Parent string
}

const tokenColumns = `id, coalesce(parent::text, '') AS parent, tenant, name, role, selector, clones_of, limited_to AS limit,
	created_by, created_at, expires_at, expires_at <= now() AS expired`

// AddToken stores a token, which expires no later than its parent. It gives ErrNotFound if the parent is gone.
func (t *Tx) AddToken(ctx context.Context, n NewToken) (Token, error) {
	return one(ctx, t, byName[Token], `
		WITH parent AS (SELECT id, expires_at FROM tokens WHERE id = nullif(@parent, '')::uuid)
		INSERT INTO tokens (tenant, name, role, selector, clones_of, limited_to, hash, created_by, parent, expires_at)
		SELECT @tenant, @name, @role, @selector, @clonesOf, @limit, @hash, @createdBy,
			(SELECT id FROM parent), least(now() + @lifetime::interval, (SELECT expires_at FROM parent))
		WHERE @parent = '' OR EXISTS (SELECT FROM parent)
		RETURNING `+tokenColumns, named{
		"tenant": n.Tenant, "name": n.Name, "role": n.Role, "limit": n.Limit, "hash": n.Hash,
		"createdBy": n.CreatedBy, "parent": n.Parent, "lifetime": n.Lifetime, "selector": n.Selector, "clonesOf": n.ClonesOf,
	})
}

// Token reads a token by its name.
func (t *Tx) Token(ctx context.Context, tenant, name string) (Token, error) {
	return one(ctx, t, byName[Token], `SELECT `+tokenColumns+` FROM tokens WHERE tenant = $1 AND name = $2`, tenant, name)
}

// TokenByHash reads a token by the hash of its secret.
func (t *Tx) TokenByHash(ctx context.Context, hash []byte) (Token, error) {
	return one(ctx, t, byName[Token], `SELECT `+tokenColumns+` FROM tokens WHERE hash = $1`, hash)
}

// TokenMakers names whoever made a token, then whoever made theirs, and so on. No token outlasts its parent, so none is missing.
func (t *Tx) TokenMakers(ctx context.Context, id string) ([]string, error) {
	return all(ctx, t, pgx.RowTo[string], `
		WITH RECURSIVE line AS (
			SELECT parent, created_by, 0 AS depth FROM tokens WHERE id = $1
			UNION ALL
			SELECT maker.parent, maker.created_by, depth + 1 FROM tokens maker JOIN line ON maker.id = line.parent
		)
		SELECT created_by FROM line ORDER BY depth`, id)
}

// Tokens lists a tenant's tokens, or all for [v1alpha1.AllTenants].
func (t *Tx) Tokens(ctx context.Context, tenant string) ([]Token, error) {
	return all(ctx, t, byName[Token], `SELECT `+tokenColumns+` FROM tokens WHERE $1 IN ('*', tenant) ORDER BY tenant, name`, tenant)
}

// DeleteToken deletes a token and all its descendants, and returns them, oldest first.
func (t *Tx) DeleteToken(ctx context.Context, tenant, name string) ([]Token, error) {
	if err := t.notify(ctx, accessChange); err != nil {
		return nil, err
	}
	return all(ctx, t, byName[Token], `
		WITH RECURSIVE family AS (
			SELECT id FROM tokens WHERE tenant = $1 AND name = $2
			UNION ALL
			SELECT child.id FROM tokens child JOIN family ON child.parent = family.id
		), deleted AS (DELETE FROM tokens WHERE id IN (SELECT id FROM family) RETURNING *)
		SELECT `+tokenColumns+` FROM deleted ORDER BY created_at`, tenant, name)
}
