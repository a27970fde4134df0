package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// notice is how long before its end a lifetime's expiry is announced.
func notice(lifetime time.Duration) time.Duration { return min(lifetime/4, time.Hour) }

// Extend leaves an environment at least the given time, or its ttl. Like a suspension, it is open to either manager's environments.
func (s *Session) Extend(ctx context.Context, tenant, name string, request v1alpha1.ExtendRequest) (none v1alpha1.ExtendResult, err error) {
	if err := s.needFor(ctx, v1alpha1.RoleDeployer, tenant, name); err != nil {
		return none, err
	}
	var left time.Duration
	if request.Duration != "" {
		if left, err = model.ParseTTL(string(request.Duration)); err != nil {
			return none, fail(ErrInvalid, "duration: %v", err)
		}
	}
	return edit(ctx, s, tenant, func(tx *store.Tx) (v1alpha1.ExtendResult, error) {
		before, err := undeleted(ctx, tx, tenant, name)
		if err != nil {
			return none, err
		}
		e, err := resolve.Environment(before.Document)
		switch {
		case err != nil:
			return none, err
		case e.TTL == 0:
			return none, fail(ErrConflict, "environment %s does not expire; to make it, apply it with spec.ttl", name)
		case left == 0:
			left = e.TTL
		}
		if err := tx.ExtendExpiry(ctx, before, left, notice(left)); err != nil {
			return none, err
		}
		env, err := tx.Environment(ctx, tenant, name)
		result := v1alpha1.ExtendResult{ExpiresAt: env.ExpiresAt, Extended: env.ExpiresAt.After(before.ExpiresAt)}
		if err != nil || !result.Extended {
			return result, err
		}
		return result, tx.Record(ctx, env.Event(s.caller.Name, "extend", "until "+env.ExpiresAt.Format(time.RFC3339)))
	})
}

// renew starts env's time anew, for an apply of e over the document was, which is nil for a new environment.
func (a *applier) renew(ctx context.Context, env store.Environment, action v1alpha1.Action, was, e *model.Environment) error {
	if a.session.manager == v1alpha1.ManagerKubernetes {
		// A resource is also applied along with its Stack, which is no sign that anybody wants it.
		if action == v1alpha1.ActionNone {
			return nil
		}
		if err := a.revive(ctx, was, e); err != nil {
			return err
		}
	}
	switch {
	case e.TTL == 0 && env.ExpiresAt.IsZero():
		return nil
	case e.TTL == 0:
		return a.tx.EndExpiry(ctx, env)
	case was != nil && was.TTL == e.TTL:
		// Only another ttl takes back what extend has given.
		return a.tx.ExtendExpiry(ctx, env, e.TTL, notice(e.TTL))
	}
	return a.tx.SetExpiry(ctx, env, e.TTL, notice(e.TTL))
}

// revive lets a resource's environment come back only with another spec. Its controller may have looked before the expiry.
func (a *applier) revive(ctx context.Context, was, e *model.Environment) error {
	expired, err := a.tx.ExpiredResource(ctx, e.Tenant, e.Name)
	if err != nil || expired.Document == nil {
		return err
	}
	if was == nil && Expiry(expired).Covers(e.JSON()) {
		return fail(ErrConflict, "environment %s has expired; change its spec to bring it back", e.Name)
	}
	return a.tx.DeleteExpiredResource(ctx, e.Tenant, e.Name)
}

// Expiry is that of a custom resource's environment, and zero if there has been none.
type Expiry store.ExpiredResource

// Covers reports whether a document in the stored form has the spec that expired.
func (x Expiry) Covers(document []byte) bool {
	var was, is struct{ Spec json.RawMessage }
	return json.Unmarshal(x.Document, &was) == nil && json.Unmarshal(document, &is) == nil && bytes.Equal(was.Spec, is.Spec)
}

// ForgetExpiry is for a custom resource that has gone, so that the next of its name starts afresh.
func (s *Session) ForgetExpiry(ctx context.Context, ref Ref) error {
	if err := s.mayChange(ref); err != nil {
		return err
	}
	return public(s.edit(ctx, ref.Tenant, func(tx *store.Tx) error { return tx.DeleteExpiredResource(ctx, ref.Tenant, ref.Name) }))
}

// expiryWaitsFor names the environments that env's expiry waits for.
func expiryWaitsFor(ctx context.Context, tx *store.Tx, env store.Environment) ([]string, error) {
	if env.ExpiresAt.IsZero() || env.Deleting() {
		return nil, nil
	}
	dependents, err := tx.Dependents(ctx, env)
	return mapped(dependents, func(e store.Environment) string { return e.Name }), err
}

// Expire announces an environment's expiry or starts its teardown, if either is due.
// It decides within the edit, and so never overtakes a renewal.
func (s *Session) Expire(ctx context.Context, tenant, name string) error {
	if err := s.need(v1alpha1.RoleDeployer, tenant); err != nil {
		return err
	}
	d, err := s.prepareDeletion(ctx, DeleteRequest{Tenant: tenant, Name: name})
	if err != nil {
		return err
	}
	return s.edit(ctx, tenant, func(tx *store.Tx) error { return s.stepExpiry(ctx, tx, d) })
}

func (s *Session) stepExpiry(ctx context.Context, tx *store.Tx, d deletion) error {
	tenant, name := d.Tenant, d.Name
	if err := checkConfirmed(ctx, tx, ErrConflict, "nothing expires"); err != nil {
		return err
	}
	step, err := tx.ExpiryStep(ctx, tenant, name)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	if err != nil || step.In > 0 {
		return err
	}
	env, err := tx.Environment(ctx, tenant, name)
	if err != nil {
		return err
	}
	at := env.ExpiresAt.Format(time.RFC3339)
	if !step.Expire {
		if err := tx.ExpiryAnnounced(ctx, env); err != nil {
			return err
		}
		return s.announceExpiry(ctx, tx, env, v1alpha1.NotificationExpiring, "expiring",
			fmt.Sprintf("expires at %s; to keep it, run: stackbridge extend %s -n %s", at, name, tenant))
	}
	if env.Manager == v1alpha1.ManagerKubernetes {
		if err := tx.PutExpiredResource(ctx, env); err != nil {
			return err
		}
	}
	words := "expired at " + at + ", and is being deleted"
	if err := s.announceExpiry(ctx, tx, env, v1alpha1.NotificationExpired, "expire", words); err != nil {
		return err
	}
	return s.beginDeletion(ctx, tx, d)
}

// announceExpiry records an event, and puts the same words in the outbox.
func (s *Session) announceExpiry(
	ctx context.Context, tx *store.Tx, env store.Environment, kind v1alpha1.NotificationType, action, words string,
) error {
	if err := tx.Record(ctx, env.Event(s.caller.Name, action, words)); err != nil {
		return err
	}
	rev, err := tx.Revision(ctx, env, env.Requested)
	if err != nil {
		return err
	}
	n := env.Notification(rev, kind, words)
	n.ExpiresAt = env.ExpiresAt
	return tx.Enqueue(ctx, n, s.options.Targets)
}
