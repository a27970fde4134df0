// Package revision makes revisions. It reads an environment's [Inputs], reviews what they would do, and stores a [Request].
//
// Inputs and requests are values: nothing changes them, and each variant is a copy.
package revision

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Options are the server's settings that bear on a revision.
type Options struct {
	// Timeout is that of environments that have none.
	Timeout  time.Duration
	Settings model.Settings
	// AWS is set if the server uses it. Otherwise aws components are refused.
	AWS bool
	// Targets name those that get the notifications.
	Targets []string
}

// Reviser works within one transaction, in one author's name. It does not check the author's role.
type Reviser struct {
	tx      *store.Tx
	author  access.Caller
	options Options
	// lenders holds the UIDs of the environments whose loans are being worked out, so that a cycle ends.
	lenders []string

	// Each Stack and Cluster is read once, and batch bounds the work that faulty documents can cause.
	stacks   map[stackKey]StackVersion
	clusters map[string]*model.Cluster
	batch    *model.Batch
}

// New returns a Reviser for as long as tx lasts.
func New(tx *store.Tx, author access.Caller, options Options) Reviser {
	return Reviser{
		tx: tx, author: author, options: options,
		stacks: map[stackKey]StackVersion{}, clusters: map[string]*model.Cluster{}, batch: &model.Batch{},
	}
}

// Keeper keeps the gates in the same transaction.
func (r Reviser) Keeper() Keeper { return Keeper{Tx: r.tx, Targets: r.options.Targets} }

// ShouldStop reports whether documents with these problems should be looked at no further.
func (r Reviser) ShouldStop(found Problems) bool { return r.batch.ShouldStop(found.In(nil)) }

// stackKey has version 0 for the newest.
type stackKey struct {
	tenant, name string
	version      int
}

// StackVersion is one version of a Stack.
type StackVersion struct {
	*model.Stack
	Version int
	// Own is set if some fields of that version are set aside.
	Own bool
}

// UseStack has s read as the newest version in place of its stored form, so that problems have the lines of the user's file.
func (r Reviser) UseStack(s *model.Stack, version int) {
	r.stacks[stackKey{s.Tenant, s.Name, 0}] = StackVersion{Stack: s, Version: version}
	r.stacks[stackKey{s.Tenant, s.Name, version}] = StackVersion{Stack: s, Version: version}
}

// UseCluster is UseStack for a Cluster.
func (r Reviser) UseCluster(c *model.Cluster) { r.clusters[c.Name] = c.With(r.options.Settings) }

// Stack reads a version of a Stack, and for 0 the newest.
func (r Reviser) Stack(ctx context.Context, tenant, name string, version int) (StackVersion, error) {
	key := stackKey{tenant, name, version}
	if s, ok := r.stacks[key]; ok {
		return s, nil
	}
	stored, err := r.tx.Stack(ctx, tenant, name, version)
	if errors.Is(err, store.ErrNotFound) {
		err = NotFound(ctx, r.tx, v1alpha1.KindStack, tenant, name, version)
	}
	if err != nil {
		return StackVersion{}, err
	}
	s, err := resolve.Stack(stored.Document)
	if err == nil {
		r.stacks[key] = StackVersion{Stack: s, Version: stored.Version}
	}
	return r.stacks[key], err
}

// Cluster reads a Cluster, with what the server's settings add to it.
func (r Reviser) Cluster(ctx context.Context, name string) (*model.Cluster, error) {
	if c, ok := r.clusters[name]; ok {
		return c, nil
	}
	if err := model.CheckName(name); err != nil {
		return nil, Refuse(ErrInvalid, "%v", err)
	}
	stored, err := r.tx.Cluster(ctx, name)
	switch missing := errors.Is(err, store.ErrNotFound); {
	case missing && r.author.Has(v1alpha1.RoleViewer, v1alpha1.AllTenants):
		return nil, NotFound(ctx, r.tx, v1alpha1.KindCluster, "", name, 0)
	case missing:
		// A suggestion could name a cluster of other tenants.
		return nil, Refuse(ErrNotFound, "there is no cluster %q; stackbridge get clusters lists those that you may use", name)
	case err != nil:
		return nil, err
	}
	c, err := resolve.Cluster(stored.Document)
	if err == nil {
		r.UseCluster(c)
	}
	return r.clusters[name], err
}

// loan is what e would borrow now. It is nil if e borrows nothing. A lender that is missing is a problem of e.
func (r Reviser) loan(ctx context.Context, e *model.Environment) (*model.Loan, error) {
	if e.Lender() == "" {
		return nil, nil
	}
	lender, err := r.tx.Environment(ctx, e.Tenant, e.Lender())
	if errors.Is(err, store.ErrNotFound) {
		message, err := MissingUse(ctx, r.tx, e.Tenant, e.Lender())
		if err != nil {
			return nil, err
		}
		return nil, model.Problems{e.Problem("spec.borrow.from", "%s", message)}
	} else if err != nil {
		return nil, err
	}
	lendable, err := r.lendable(ctx, lender)
	if errors.Is(err, store.ErrNotFound) {
		return nil, model.Problems{e.Problem("spec.borrow.from", "%s cannot be rendered, so it has nothing to lend; correct it first",
			lender.Name)}
	}
	return e.Loan(lendable), err
}

// lendable is what the lender's documents lend, where this transaction may yet give it a revision of those. So the
// order in which one change reaches lender and borrower does not matter. The reconciler follows later changes.
func (r Reviser) lendable(ctx context.Context, lender store.Environment) (model.Lendable, error) {
	// A cycle is refused later.
	if !lender.Suspended() && !lender.Gating.Rules.Any() && !slices.Contains(r.lenders, lender.UID) {
		inner := r
		inner.lenders = append(slices.Clip(r.lenders), lender.UID)
		if in, err := inner.Inputs(ctx, lender); err == nil && in.Changed() {
			if rendered, err := in.Render(); err == nil {
				return rendered.Model.Lendable, nil
			}
		}
	}
	return r.tx.Lendable(ctx, lender.Tenant, lender.Name)
}
