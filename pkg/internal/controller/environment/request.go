package environment

import (
	"context"
	"errors"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// errOvertaken ends a pass that was about to request a revision when a user made a change. The next one knows more.
var errOvertaken = errors.New("the environment has changed meanwhile")

// request is a revision with its documents.
type request struct {
	store.Revision
	inputs store.Inputs
	// aside is what it leaves out.
	aside aside.State
	// undoes is the revision after which a rollback undoes all but the kept ones.
	undoes int
	kept   []int
}

func (p *pass) read(ctx context.Context, number int) (r request, err error) {
	err = p.store.View(ctx, func(tx *store.Tx) (err error) {
		r, err = readRequest(ctx, tx, p.env, number)
		return err
	})
	return r, err
}

func readRequest(ctx context.Context, tx *store.Tx, env store.Environment, number int) (r request, err error) {
	if r.Revision, err = tx.Revision(ctx, env, number); err == nil {
		r.inputs, err = tx.Inputs(ctx, env, number)
	}
	return r, err
}

// readPresent reads what the controller's own requests build on: the requested revision, without what a rollback has undone.
func readPresent(ctx context.Context, tx *store.Tx, env store.Environment) (request, error) {
	r, err := readRequest(ctx, tx, env, env.Requested)
	if err != nil {
		return r, err
	}
	if r.aside, err = resolve.Aside(ctx, tx, env); err != nil || env.Latest == env.Requested {
		return r, err
	}
	rollback, err := readRequest(ctx, tx, env, env.Latest)
	r.inputs, r.Pins, r.Sparing, r.Spares = rollback.inputs, rollback.Pins, rollback.Sparing, rollback.Spares
	r.StackVersion, r.OwnStack = rollback.StackVersion, rollback.OwnStack
	return r, err
}

func (p *pass) present(ctx context.Context) (r request, err error) {
	err = p.store.View(ctx, func(tx *store.Tx) (err error) {
		r, err = readPresent(ctx, tx, p.env)
		return err
	})
	return r, err
}

// again returns r as a new request, which has as much time as r had. It has none of r's consent.
func (r request) again(cause v1alpha1.Cause, by string) *request {
	now := time.Now()
	r.Cause, r.RequestedBy, r.RequestedAt, r.Deadline = cause, by, now, now.Add(r.Deadline.Sub(r.RequestedAt))
	r.AllowReplace, r.Consent = false, nil
	return &r
}

// commit runs f under the lease, and in the same transaction stores r, if there is one.
func (p *pass) commit(ctx context.Context, r *request, f func(*store.Tx) error) error {
	if r == nil {
		return p.lease.Do(ctx, f)
	}
	return p.lease.TryEditTenant(ctx, p.env.Tenant, func(tx *store.Tx) error {
		env, err := tx.EnvironmentIn(ctx, p.env.Cluster, p.env.Namespace)
		if err != nil {
			return err
		}
		if env.Latest != p.env.Latest || env.Deleting() || !env.Gate(r.Cause).Open() {
			return errOvertaken
		}
		if err := f(tx); err != nil {
			return err
		}
		return r.store(ctx, tx, env)
	})
}

func (r request) store(ctx context.Context, tx *store.Tx, env store.Environment) error {
	if r.undoes == 0 {
		r.aside = r.aside.After(r.Pins)
	} else if err := tx.SetUndone(ctx, env, r.undoes, r.kept); err != nil {
		return err
	}
	if err := tx.SetAside(ctx, env, r.aside); err != nil {
		return err
	}
	_, err := tx.Request(ctx, env, r.Revision, r.inputs)
	return err
}
