package service

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/inspect/logs"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const (
	// logReaders is how many requests for logs a tenant may have under way on one server. As many again are for why.
	logReaders = 10
	// Of the first findingsWithLog findings, why shows the lastLines that it can read within lastLinesTime.
	findingsWithLog = 5
	lastLines       = 10
	lastLinesTime   = 3 * time.Second
)

// seats limits what each tenant does at once, so that none takes from another.
type seats struct{ byTenant sync.Map }

// take returns nil if the tenant has no seat left.
func (s *seats) take(tenant string) (leave func()) {
	stored, _ := s.byTenant.LoadOrStore(tenant, semaphore.NewWeighted(logReaders))
	free := stored.(*semaphore.Weighted)
	if !free.TryAcquire(1) {
		return nil
	}
	return func() { free.Release(1) }
}

// logSeats keeps the two apart, so that people who follow logs do not take the lines out of why.
type logSeats struct{ logs, why seats }

// Logs gives emit the lines of a component's containers, one at a time. None is stored.
func (s *Session) Logs(ctx context.Context, ref ComponentRef, options v1alpha1.LogOptions, emit func(v1alpha1.LogEntry) error) error {
	env, err := s.running(ctx, ref)
	switch {
	case err != nil:
		return err
	case options.Follow && options.Previous:
		return fail(ErrInvalid, "a previous run has ended, so it cannot be followed; ask for one of the two")
	case options.Since < 0, options.Tail != nil && *options.Tail < 0:
		return fail(ErrInvalid, "since and tail cannot be negative")
	}
	leave := s.seats.logs.take(env.Tenant)
	if leave == nil {
		return fail(ErrBusy, "tenant %s has %d requests for logs under way, which is the limit; end one, or try again",
			env.Tenant, logReaders)
	}
	defer leave()
	known, err := s.knownSecrets(ctx, env)
	if err != nil {
		return err
	}
	request := logs.Request{LogOptions: options, Limits: logs.DefaultLimits, Known: known, Emit: emit}
	switch err := s.options.Components.Logs(ctx, env, ref.Component, request); {
	case err == nil, ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, logs.ErrNoMatch):
		return fail(ErrNotFound, "%v", err)
	default:
		return fail(ErrUnavailable, "%v", err)
	}
}

// knownSecrets are those that viewers do not see. Logs mask them for deployers too, because logs get passed around.
func (s *Session) knownSecrets(ctx context.Context, env store.Environment) (sensitive.Known, error) {
	return view(ctx, s, func(tx *store.Tx) (sensitive.Known, error) {
		return s.censor(tx).document(ctx, environmentRef(env.Tenant, env.Name))
	})
}

// addLastLines gives a deployer the end of each finding's log, as far as that can be read at once.
func (s *Session) addLastLines(ctx context.Context, env store.Environment, findings []v1alpha1.Diagnosis) {
	var wanted []*v1alpha1.Diagnosis
	for i, d := range findings {
		// The Pod of a stored finding is gone, or has run again since, unless it is a check's.
		if d.Container != nil && (!d.Stored || d.Reason == v1alpha1.ReasonFailedCheck) && len(wanted) < findingsWithLog {
			wanted = append(wanted, &findings[i])
		}
	}
	if len(wanted) == 0 || s.options.Components == nil || !s.readsLogs(ctx, env) {
		return
	}
	leave := s.seats.why.take(env.Tenant)
	if leave == nil {
		return
	}
	defer leave()
	ctx, cancel := context.WithTimeout(ctx, lastLinesTime)
	defer cancel()
	known, err := s.knownSecrets(ctx, env)
	if err != nil {
		return
	}
	var reads sync.WaitGroup
	for _, d := range wanted {
		request := logs.Request{Limits: logs.DefaultLimits, Known: known}
		request.LogOptions = v1alpha1.LogOptions{
			Pod: d.Container.Pod, Container: d.Container.Name, Previous: d.Container.Previous, Tail: new(lastLines),
		}
		request.Emit = func(e v1alpha1.LogEntry) error {
			if e.Notice == "" {
				d.Log = append(d.Log, e.Text)
			}
			return nil
		}
		// The finding stands without its lines, and logs says why there are none.
		reads.Go(func() { _ = s.options.Components.PodLogs(ctx, env, d.Container.Namespace, request) })
	}
	reads.Wait()
}

func (s *Session) readsLogs(ctx context.Context, env store.Environment) bool {
	return s.manager != v1alpha1.ManagerKubernetes && s.needFor(ctx, v1alpha1.RoleDeployer, env.Tenant, env.Name) == nil
}
