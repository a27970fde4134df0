package environment

import (
	"context"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine/gate"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// request is a revision with its documents.
type request struct {
	store.Revision
	inputs store.Inputs
	// aside is what it leaves out.
	aside aside.State
	// A rollback undoes the revisions after undoesAfter, except for the kept ones.
	undoesAfter int
	kept        []int
	// origin and makers are those of a refresh. They are read along with who asked, because another may have asked since.
	origin v1alpha1.Origin
	makers []string
}

// mayRequest reports whether a revision that nobody has written is wanted now. It would take a hotfix that waits out of its lane.
func (r *reconcile) mayRequest(cause v1alpha1.Cause) bool {
	return r.Env.Gate(cause).Open() && !r.Env.Gating.HotfixWaits() && (!r.Env.Rejected() || r.Env.Activated())
}

func (r *reconcile) readRequest(ctx context.Context, number int) (request, error) {
	return store.Read(ctx, r.Store, func(tx *store.Tx) (request, error) { return readRequest(ctx, tx, r.Env, number) })
}

func readRequest(ctx context.Context, tx *store.Tx, env store.Environment, number int) (req request, err error) {
	if req.Revision, err = tx.Revision(ctx, env, number); err == nil {
		req.inputs, err = tx.Inputs(ctx, env, number)
	}
	return req, err
}

// readBase reads what the reconciler's own requests build on: the requested revision, without what a rollback has undone.
// Nothing builds on one that has ended at the gate.
func readBase(ctx context.Context, tx *store.Tx, env store.Environment) (request, error) {
	req, err := readRequest(ctx, tx, env, env.Requested)
	if err != nil {
		return req, err
	}
	if req.aside, err = resolve.Aside(ctx, tx, env); err != nil || !env.RolledBack() && !env.Rejected() {
		return req, err
	}
	base := env.Latest
	if env.Rejected() {
		base = env.Running()
	}
	rollback, err := readRequest(ctx, tx, env, base)
	req.inputs = rollback.inputs
	req.Pins = rollback.Pins
	req.Sparing = rollback.Sparing
	req.Spares = rollback.Spares
	req.StackVersion = rollback.StackVersion
	req.OwnStack = rollback.OwnStack
	return req, err
}

// again returns req as a new request, which has as much time as req had, and none of its consent or approvals.
func (req request) again(cause v1alpha1.Cause, by string) *request {
	timeout := req.Timeout()
	req.PassedAt = time.Time{}
	req.Authors = nil
	req.Given = nil
	req.Rules = nil
	req.Cause = cause
	req.RequestedBy = by
	req.RequestedAt = time.Now()
	req.Deadline = req.RequestedAt.Add(timeout)
	req.AllowReplace = false
	req.Consent = nil
	return &req
}

func (req request) store(ctx context.Context, keeper revision.Keeper, env store.Environment) error {
	tx := keeper.Tx
	if req.undoesAfter == 0 {
		req.aside = req.aside.After(req.Pins)
	} else if err := tx.SetUndone(ctx, env, req.undoesAfter, req.kept); err != nil {
		return err
	}
	if err := resolve.SetAside(ctx, tx, env, req.aside); err != nil {
		return err
	}
	if req.Cause == v1alpha1.CauseRefresh {
		defer tx.SetOrigin(tx.Origin())
		tx.SetOrigin(req.origin)
		req.Authors = gate.Authors{append(gate.Person{req.RequestedBy}, req.makers...)}
	}
	_, err := keeper.Enter(ctx, env, revision.Entry{Revision: req.Revision, Documents: req.inputs})
	return err
}
