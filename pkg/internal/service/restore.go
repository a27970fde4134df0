package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	untilConfirmed = "until an admin runs: stackbridge restore confirm"
	// everything stands for all names in a list of a confirmation.
	everything = "*"
)

// Restored reports whether the database is a restored backup that waits for its confirmation.
func (s *Service) Restored(ctx context.Context) (bool, error) {
	restore, err := within(ctx, s.store.View, func(tx *store.Tx) (store.Restore, error) { return tx.Restore(ctx) })
	return restore.Unconfirmed, err
}

// checkConfirmed gives an error of the given kind while a restore waits, which says what is held.
func checkConfirmed(ctx context.Context, tx *store.Tx, kind error, held string) error {
	restore, err := tx.Restore(ctx)
	if err == nil && restore.Unconfirmed {
		return fail(kind, "the database is a restored backup, so %s %s", held, untilConfirmed)
	}
	return err
}

// MayAct reports whether the server may act by itself on what is stored.
func (s *Service) MayAct(ctx context.Context) (bool, error) {
	restored, err := s.Restored(ctx)
	return err == nil && !restored && !s.store.Unverified(), err
}

// restoreImpact is all that a restore has brought back, and that could have been undone since the backup.
type restoreImpact struct {
	store.Restore
	tokens            []store.Token
	rollouts          []store.Rollout
	expiring, doubted []store.Environment
	// waiting have a revision at their gate that may have been rejected since.
	waiting []store.Environment
}

func readRestoreImpact(ctx context.Context, tx *store.Tx) (a restoreImpact, err error) {
	if a.Restore, err = tx.Restore(ctx); err != nil {
		return a, err
	}
	if a.doubted, err = tx.Doubted(ctx); err != nil || !a.Unconfirmed {
		return a, err
	}
	if a.tokens, err = tx.Tokens(ctx, v1alpha1.AllTenants); err != nil {
		return a, err
	}
	if a.expiring, err = tx.Expiring(ctx); err != nil {
		return a, err
	}
	if a.waiting, err = tx.HeldEnvironments(ctx); err != nil {
		return a, err
	}
	a.rollouts, err = tx.LiveRollouts(ctx, v1alpha1.AllTenants)
	// Its rollout holds a target until somebody resumes that.
	a.waiting = slices.DeleteFunc(a.waiting, func(env store.Environment) bool {
		return slices.ContainsFunc(a.rollouts, func(ro store.Rollout) bool {
			return ro.Tenant == env.Tenant && slices.Contains(ro.In(v1alpha1.TargetWaiting), env.Name)
		})
	})
	a.rollouts = slices.DeleteFunc(a.rollouts, func(ro store.Rollout) bool { return ro.Phase != v1alpha1.RolloutRunning })
	return a, err
}

func tokenName(t store.Token) string             { return t.Tenant + "/" + t.Name }
func rolloutName(ro store.Rollout) string        { return ro.Tenant + "/" + ro.Ref() }
func environmentName(e store.Environment) string { return e.Tenant + "/" + e.Name }

func (a restoreImpact) describe() v1alpha1.Restore {
	r := v1alpha1.Restore{
		NoticedAt: a.NoticedAt, Evidence: a.Evidence, Unconfirmed: a.Unconfirmed, Tokens: mapped(a.tokens, tokenName),
		Rollouts: mapped(a.rollouts, rolloutName), Expiries: mapped(a.expiring, environmentName),
		Waiting: mapped(a.waiting, environmentName),
	}
	if a.Unconfirmed {
		r.Digest = digestOf(r)[:24]
	}
	// These come to light one by one, and confirming does nothing to them.
	for _, env := range a.doubted {
		if env.Status.Conflict != "" {
			reason := cmp.Or(env.Status.ConflictReason, env.Status.Conflict)
			r.Environments = append(r.Environments, v1alpha1.HeldEnvironment{Name: environmentName(env), Reason: reason})
		}
	}
	return r
}

// Restore reports the last restore, and what confirming it would do.
func (s *Session) Restore(ctx context.Context) (v1alpha1.Restore, error) {
	if err := s.need(v1alpha1.RoleAdmin, v1alpha1.AllTenants); err != nil {
		return v1alpha1.Restore{}, err
	}
	// A restore that has only just shown has no lasting digest until it is stored.
	a, err := within(ctx, s.store.WriteAttested, func(tx *store.Tx) (restoreImpact, error) { return readRestoreImpact(ctx, tx) })
	return a.describe(), err
}

// ConfirmRestore ends the hold after a restore, and reports what it did. Nothing that may have been undone since the
// backup goes on unless the request names it. No API token or earlier sign-in can get here, because none is honoured.
func (s *Session) ConfirmRestore(ctx context.Context, request v1alpha1.ConfirmRestoreRequest) (v1alpha1.Restore, error) {
	if err := s.need(v1alpha1.RoleAdmin, v1alpha1.AllTenants); err != nil {
		return v1alpha1.Restore{}, err
	}
	return edit(ctx, s, v1alpha1.AllTenants, func(tx *store.Tx) (none v1alpha1.Restore, err error) {
		a, err := readRestoreImpact(ctx, tx)
		switch {
		case err != nil:
			return none, err
		case !a.Unconfirmed:
			return none, fail(ErrConflict, "there is no restore to confirm; stackbridge restore show tells of the last one")
		}
		if err := asShown(request.Digest, "confirmed").Check(a.describe().Digest); err != nil {
			return none, err
		}
		redeployed, err := a.exempt(request)
		if err != nil {
			return none, err
		}
		for _, env := range redeployed {
			if err := tx.Trust(ctx, env); err != nil {
				return none, err
			}
		}
		if err := s.undoRestored(ctx, tx, a); err != nil {
			return none, err
		}
		a.Unconfirmed = false
		detail := fmt.Sprintf("revoked %s, paused %s, and lifted the expiry of %s", phrase.Count(len(a.tokens), "token"),
			phrase.Count(len(a.rollouts), "rollout"), phrase.Count(len(a.expiring), "environment"))
		return a.describe(), tx.ConfirmRestore(ctx, s.caller.Name, detail)
	})
}

// exempt takes out what the request keeps, and returns the environments that it redeploys.
func (a *restoreImpact) exempt(request v1alpha1.ConfirmRestoreRequest) (redeployed []store.Environment, err error) {
	var kept []store.Token
	if kept, a.tokens, err = split(a.tokens, tokenName, request.KeepTokens, "token"); err != nil {
		return nil, err
	}
	for _, token := range kept {
		if i := slices.IndexFunc(a.tokens, func(t store.Token) bool { return t.ID == token.Parent }); i >= 0 {
			return nil, fail(ErrInvalid, "token %s was created with token %s, and cannot outlast it; keep both, or neither",
				tokenName(token), tokenName(a.tokens[i]))
		}
	}
	if _, a.expiring, err = split(a.expiring, environmentName, request.KeepExpiries, "expiring environment"); err != nil {
		return nil, err
	}
	// Trusting one that is being deleted would finish the deletion.
	living := slices.DeleteFunc(slices.Clone(a.doubted), store.Environment.Deleting)
	if redeployed, _, err = split(living, environmentName, request.Redeploy, "environment to redeploy"); err != nil {
		return nil, err
	}
	a.doubted = slices.DeleteFunc(a.doubted, func(env store.Environment) bool {
		return slices.ContainsFunc(redeployed, func(other store.Environment) bool { return other.UID == env.UID })
	})
	return redeployed, nil
}

// split parts the items that are named from the rest. A name that matches none is refused.
func split[T any](items []T, name func(T) string, names []string, what string) (named, rest []T, err error) {
	known := mapped(items, name)
	for _, wanted := range names {
		if wanted != everything && !slices.Contains(known, wanted) {
			return nil, nil, fail(ErrInvalid, "the backup has no %s %.130q, so nothing was confirmed; name one as TENANT/NAME",
				what, wanted)
		}
	}
	for i, item := range items {
		if slices.Contains(names, everything) || slices.Contains(names, known[i]) {
			named = append(named, item)
		} else {
			rest = append(rest, item)
		}
	}
	return named, rest, nil
}

// undoRestored revokes the tokens, pauses the rollouts, withdraws the revisions that wait, and lifts the expiries.
func (s *Session) undoRestored(ctx context.Context, tx *store.Tx, a restoreImpact) error {
	const why = "after a restore"
	for _, token := range a.tokens {
		if _, err := tx.DeleteToken(ctx, token.Tenant, token.Name); err != nil {
			return err
		}
		if err := s.recordToken(ctx, tx, token, "revoke", why); err != nil {
			return err
		}
	}
	for _, ro := range a.rollouts {
		ro.Phase = v1alpha1.RolloutPaused
		ro.Message = "by " + s.caller.Name + " " + why
		if err := s.saveRollout(ctx, tx, ro, "pause", why); err != nil {
			return err
		}
	}
	for _, env := range a.waiting {
		if err := s.operation(tx).Withdraw(ctx, env, "withdrawn "+why); err != nil {
			return err
		}
	}
	for _, env := range a.expiring {
		if err := tx.EndExpiry(ctx, env); err != nil {
			return err
		}
		if err := tx.Record(ctx, env.Event(s.caller.Name, "extend", "until the next apply or extend, "+why)); err != nil {
			return err
		}
	}
	return nil
}

// checkRestore has a finding only if something is wrong.
func (s *Session) checkRestore(ctx context.Context) []v1alpha1.Finding {
	ctx, cancel := context.WithTimeout(ctx, databaseLimit)
	defer cancel()
	// A database that cannot be read has a finding of its own.
	restore, _ := store.Read(ctx, s.store, func(tx *store.Tx) (store.Restore, error) { return tx.Restore(ctx) })
	switch witnessErr := s.store.WitnessFault(); {
	case restore.Unconfirmed:
		return []v1alpha1.Finding{{
			Check: "restore", Result: v1alpha1.CheckFailed, Remedy: "run: stackbridge restore confirm",
			Message: fmt.Sprintf("the database is a restored backup, as noticed at %s: %s",
				restore.NoticedAt.Format(time.RFC3339), restore.Evidence),
		}}
	case witnessErr != nil:
		return []v1alpha1.Finding{{
			Check: "restore", Result: v1alpha1.CheckWarning,
			Message: fmt.Sprintf("a restored snapshot could go unnoticed: %v", witnessErr),
			Remedy: "check that the server's own cluster is up, and that a Role in its namespace lets it " +
				"get, create and update leases.coordination.k8s.io",
		}}
	}
	return nil
}
