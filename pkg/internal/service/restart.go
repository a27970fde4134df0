package service

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/reload"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// restartTimeout bounds a restart that has been recorded, which goes on if its caller leaves.
const restartTimeout = time.Minute

// Workloads lists a component's Deployments, StatefulSets and DaemonSets as they are now.
func (s *Session) Workloads(ctx context.Context, ref ComponentRef) ([]v1alpha1.Workload, error) {
	env, err := s.running(ctx, ref)
	if err != nil {
		return nil, err
	}
	return s.workloads(ctx, env, ref.Component)
}

func (s *Session) workloads(ctx context.Context, env store.Environment, component string) ([]v1alpha1.Workload, error) {
	workloads, err := s.options.Components.Workloads(ctx, env, component)
	if err != nil {
		return nil, fail(ErrUnavailable, "%v", err)
	}
	return workloads, nil
}

// Restart has Kubernetes replace a component's Pods. It changes no document, so neither a hold nor protection keeps it back.
func (s *Session) Restart(ctx context.Context, ref ComponentRef, request v1alpha1.RestartRequest) (none v1alpha1.Restart, err error) {
	env, err := s.running(ctx, ref)
	if err := cmp.Or(err, checkReason(request.Reason)); err != nil {
		return none, err
	}
	if env.Deleting() {
		return none, errDeleting(env)
	}
	workloads, err := s.workloads(ctx, env, ref.Component)
	if err != nil {
		return none, err
	}
	result, err := restartOf(ref.Component, workloads)
	if err != nil || request.DryRun {
		return result, err
	}

	// It is stored first, so that no restart lacks its author, and health has its grace before a Pod goes.
	now := time.Now().UTC()
	detail := phrase.Clause(ref.Component, phrase.List(mapped(result.Restarted, v1alpha1.Object.String)))
	var origin v1alpha1.Origin
	err = s.Because(request.Reason).edit(ctx, env.Tenant, func(tx *store.Tx) error {
		env, err := undeleted(ctx, tx, env.Tenant, env.Name)
		if err != nil {
			return err
		}
		if err := tx.SetRestarts(ctx, env, reload.Requested.Get(env.Features).With(ref.Component, now)); err != nil {
			return err
		}
		origin = tx.Origin()
		return tx.Record(ctx, env.Event(s.caller.Name, "restart", phrase.Clause(detail, origin.Reason)))
	})
	if err != nil {
		return none, public(err)
	}
	return result, s.stampAll(ctx, env, ref.Component, result.Restarted, v1alpha1.Author{At: now, Origin: origin})
}

// restartOf refuses a restart that would do nothing.
func restartOf(component string, workloads []v1alpha1.Workload) (result v1alpha1.Restart, err error) {
	for _, w := range workloads {
		if w.NoRestart == "" {
			result.Restarted = append(result.Restarted, w.Object)
		} else {
			result.Skipped = append(result.Skipped, w)
		}
	}
	if len(result.Restarted) > 0 {
		return result, nil
	}
	reasons := mapped(result.Skipped, func(w v1alpha1.Workload) string { return w.String() + " " + w.NoRestart })
	return result, fail(ErrConflict, "component %s has nothing to restart: %s", component,
		cmp.Or(strings.Join(reasons, "; "), "it has no Deployment, StatefulSet or DaemonSet, and a Job cannot be restarted"))
}

// stampAll stops at the first refusal, and corrects the event.
func (s *Session) stampAll(
	ctx context.Context, env store.Environment, component string, workloads []v1alpha1.Object, by v1alpha1.Author,
) error {
	ctx = context.WithoutCancel(ctx)
	timed, cancel := context.WithTimeout(ctx, restartTimeout)
	defer cancel()
	names := mapped(workloads, v1alpha1.Object.String)
	for i, w := range workloads {
		refusal := s.options.Components.Restart(timed, env, w, by.At)
		if refusal == nil {
			continue
		}
		outcome := fmt.Sprintf("failed for %s", phrase.List(names[i:]))
		if i > 0 {
			outcome += ", and succeeded for " + phrase.List(names[:i])
		}
		// A guarded session's edit would refuse, because the restart itself has changed the stamp.
		err := s.store.EditTenant(ctx, env.Tenant, func(tx *store.Tx) error {
			tx.SetOrigin(by.Origin)
			if i == 0 {
				if err := withdrawRestart(ctx, tx, env, component, by.At); err != nil {
					return err
				}
			}
			return tx.Record(ctx, env.Event(s.caller.Name, "restart", component+": "+outcome))
		})
		return cmp.Or(public(err), fail(ErrUnavailable, "the restart %s: %v", outcome, refusal))
	}
	return nil
}

// withdrawRestart ends the grace of a restart that has replaced no Pod. before is the environment as it was without that restart.
func withdrawRestart(ctx context.Context, tx *store.Tx, before store.Environment, component string, at time.Time) error {
	env, err := tx.Environment(ctx, before.Tenant, before.Name)
	if err != nil {
		return err
	}
	return tx.SetRestarts(ctx, env, reload.Requested.Get(env.Features).Without(component, at, reload.Requested.Get(before.Features)))
}
