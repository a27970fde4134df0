package service

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/secrets"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/withheld"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Vaults finds where an environment's stored secrets are kept.
type Vaults interface {
	Vault(ctx context.Context, env store.Environment, cluster *model.Cluster) (secrets.Vault, error)
}

// vault is that of one environment, and what its components read of it.
type vault struct {
	secrets.Vault
	env store.Environment
	// readers maps each secret to components, of the stored documents or of what runs.
	readers map[string][]string
	// readsCauses is set for a caller who may read what an error withholds.
	readsCauses bool
}

func (s *Session) vault(ctx context.Context, tenant, name string) (v vault, err error) {
	v.readers = map[string][]string{}
	v.readsCauses = s.readsCauses()
	cluster, err := view(ctx, s, func(tx *store.Tx) (*model.Cluster, error) {
		if v.env, err = undeleted(ctx, tx, tenant, name); err != nil {
			return nil, err
		}
		in, err := s.operation(tx).Inputs(ctx, v.env)
		if err != nil {
			return nil, err
		}
		inventory, err := tx.Inventory(ctx, v.env)
		rendered, _ := in.Render() // Documents that cannot be rendered read nothing.
		nodes := slices.Clone(rendered.Plan.Nodes)
		for _, e := range inventory.Entries() {
			nodes = append(nodes, e.Node)
		}
		for _, n := range nodes {
			for _, secret := range render.Reads(n) {
				v.readers[secret] = slices.Compact(slices.Sorted(slices.Values(append(v.readers[secret], n.Component))))
			}
		}
		return in.Cluster, err
	})
	if err != nil {
		return v, err
	}
	if s.options.Vaults == nil {
		return v, fail(ErrUnavailable, "this server reaches no cluster")
	}
	v.Vault, err = s.options.Vaults.Vault(ctx, v.env, cluster)
	return v, v.unavailable(err)
}

func (v vault) unavailable(err error) error {
	if err == nil {
		return nil
	}
	reason := public(err).Error()
	if v.readsCauses && !errors.Is(err, store.ErrUnavailable) {
		reason = cmp.Or(withheld.Cause(err), reason)
	}
	return fail(ErrUnavailable, "cannot reach the secrets of %s: %s", v.env.Name, reason)
}

// checkSecretName does not repeat a bad name, which may be a value in the wrong place.
func checkSecretName(name string) error {
	if model.CheckSecretName(name) != nil {
		return fail(ErrInvalid, "a secret's name has up to 128 letters, digits, _, . and -, and does not start with . or -")
	}
	return nil
}

// SetSecret stores a value for an environment.
func (s *Session) SetSecret(ctx context.Context, tenant, name, secret string, value []byte) error {
	if err := cmp.Or(s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name), checkSecretName(secret)); err != nil {
		return err
	}
	if len(value) == 0 || len(value) > v1alpha1.MaxSecretBytes {
		return fail(ErrInvalid, "a secret's value has from 1 to %d bytes; take a larger one from a store, with external or copyFrom",
			v1alpha1.MaxSecretBytes)
	}
	v, err := s.vault(ctx, tenant, name)
	if err != nil {
		return err
	}
	if err := v.Check(value); err != nil {
		return fail(ErrInvalid, "%v", err)
	}
	if err := v.Put(ctx, secret, value); err != nil {
		return v.unavailable(err)
	}
	return s.noteSecret(ctx, v.env, "set-secret", secret)
}

// DeleteSecret deletes a stored secret that no component reads.
func (s *Session) DeleteSecret(ctx context.Context, tenant, name, secret string) error {
	if err := cmp.Or(s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name), checkSecretName(secret)); err != nil {
		return err
	}
	v, err := s.vault(ctx, tenant, name)
	if err != nil {
		return err
	}
	if readers := v.readers[secret]; len(readers) > 0 {
		return fail(ErrConflict, "secret %s is in use; take it out of %s first", secret, strings.Join(readers, ", "))
	}
	found, err := v.Delete(ctx, secret)
	switch {
	case err != nil:
		return v.unavailable(err)
	case !found:
		return fail(ErrNotFound, "environment %s has no secret %s; %s shows those that it has",
			name, secret, phrase.Command(tenant, "secret list", name))
	}
	return s.noteSecret(ctx, v.env, "delete-secret", secret)
}

// noteSecret follows the vault's write, so whoever it wakes finds the new value. A caller who has gone does not stop it.
func (s *Session) noteSecret(ctx context.Context, env store.Environment, action, secret string) error {
	ctx = context.WithoutCancel(ctx)
	return public(s.edit(ctx, env.Tenant, func(tx *store.Tx) error {
		if err := tx.Record(ctx, env.Event(s.caller.Name, action, secret)); err != nil {
			return err
		}
		return tx.TouchSecrets(ctx, env)
	}))
}

// Secrets lists an environment's stored secrets, and those that a component reads and that are not set.
func (s *Session) Secrets(ctx context.Context, tenant, name string) ([]v1alpha1.StoredSecret, error) {
	if err := s.needFor(ctx, v1alpha1.RoleViewer, tenant, name); err != nil {
		return nil, err
	}
	v, err := s.vault(ctx, tenant, name)
	if err != nil {
		return nil, err
	}
	stored, err := v.List(ctx)
	if err != nil {
		return nil, v.unavailable(err)
	}
	for i, secret := range stored {
		stored[i].ReadBy = v.readers[secret.Name]
		delete(v.readers, secret.Name)
	}
	for secret, readers := range v.readers {
		stored = append(stored, v1alpha1.StoredSecret{Name: secret, ReadBy: readers})
	}
	slices.SortFunc(stored, func(a, b v1alpha1.StoredSecret) int { return strings.Compare(a.Name, b.Name) })
	return stored, nil
}
