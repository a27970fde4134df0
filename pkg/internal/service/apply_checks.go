package service

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// checkProtection lets only an admin weaken the protection of was, and only on purpose.
func (a *applier) checkProtection(was, e *model.Environment) error {
	var weakens string
	switch {
	case !was.Protected:
		return nil
	case e.Unprotects():
		weakens = "lifts its protection"
	case !e.Protected:
		a.refuse(&e.Document, "spec.protected", "is missing, and environment %s is protected; write protected: true to keep that, "+
			"or have an admin apply it with protected: false, after which it can be deleted", e.Name)
		return nil
	case e.Lends() && !was.Lends():
		weakens = "lets others borrow its components and their data"
	default:
		return nil
	}
	// A deployer's diff foretells their own apply. A viewer has none, and looks at what someone else may do.
	if a.request.restricted && !a.session.caller.Has(v1alpha1.RoleDeployer, e.Tenant) {
		return nil
	}
	if err := a.session.need(v1alpha1.RoleAdmin, e.Tenant); err != nil {
		return fmt.Errorf("environment %s is protected, and this change %s: %w", e.Name, weakens, err)
	}
	return nil
}

// checkChange holds e to the rules that depend on the stored document, was, which is nil for a new environment.
func (a *applier) checkChange(ctx context.Context, was, e *model.Environment) error {
	a.problems = a.problems.With(e.CheckTTL(was)...).With(e.CheckCloneAccess(was)...).With(e.CheckWindows(was, time.Now())...)
	if was == nil {
		return a.checkNamespace(ctx, e)
	}
	a.checkImmutable(was, e)
	return a.checkProtection(was, e)
}

func (a *applier) checkNamespace(ctx context.Context, e *model.Environment) error {
	// The cluster's own problem is reported later, and its namespaces are none of an outsider's business.
	if cluster, _ := a.Cluster(ctx, e.Cluster); cluster == nil || !cluster.Admits(e.Tenant) {
		return nil
	}
	first, err := a.tx.NamespaceOwner(ctx, e.Cluster, e.Namespace)
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	a.refuse(&e.Document, "spec.targetNamespace", "namespace %s on cluster %s belongs to %s; choose another",
		e.Namespace, e.Cluster, revision.OwnerFor(e.Tenant, first.Tenant, first.Name))
	return err
}

func (a *applier) checkImmutable(old, e *model.Environment) {
	for _, f := range []struct{ field, was, is string }{
		{"spec.stack", old.Stack, e.Stack},
		{"spec.cluster", old.Cluster, e.Cluster},
		{"spec.targetNamespace", old.Namespace, e.Namespace},
	} {
		if f.was != f.is {
			a.refuse(&e.Document, f.field, "cannot change from %q to %q; make a new environment, or delete this one first", f.was, f.is)
		}
	}
}

// checkStackDigest keeps an exported Environment from getting other content under the number that it names.
func (a *applier) checkStackDigest(ctx context.Context, e *model.Environment) {
	want, bound := e.StackDigest()
	if !bound {
		return
	}
	// Storing the Environment reports a version that cannot be read.
	if stack, err := a.Stack(ctx, e.Tenant, e.Stack, e.StackVersion); err == nil && stack.Digest() != want {
		a.refuse(&e.Document, "spec.stackVersion", "version %d of stack %s is not the one that this was exported with; "+
			"apply every file of the export in order where that stack does not exist yet, or remove the annotation %s",
			e.StackVersion, e.Stack, v1alpha1.AnnotationStackDigest)
	}
}

// checkLending refuses a loan from an environment that does not lend, unless the stored document, was, has it already.
func (a *applier) checkLending(ctx context.Context, was *model.Environment, in revision.Inputs) error {
	lender, err := resolve.StoredLenders(ctx, a.tx, in.Env.Tenant).Unwilling(in.Env, was, in.Loan)
	if lender != nil {
		a.refuse(&in.Env.Document, "spec.borrow.from", "%s", lender.NotLending())
	}
	return err
}

// Caps holds the most environments that each tenant may have. That of [v1alpha1.AllTenants] is for those not named, and 0 is no cap.
type Caps map[string]int

func (c Caps) of(tenant string) int {
	if most, named := c[tenant]; named {
		return most
	}
	return c[v1alpha1.AllTenants]
}

// checkCaps refuses an apply whose new environments take a tenant over its cap.
// They are stored by now, and no other edit of the tenant runs, so the count is what a commit would leave.
func (a *applier) checkCaps(ctx context.Context) error {
	var tenants []string
	created := map[string]int{}
	for _, d := range a.result.Documents {
		if d.Kind == v1alpha1.KindEnvironment && d.Action == v1alpha1.ActionCreate && a.session.options.Caps.of(d.Tenant) > 0 {
			created[d.Tenant]++
			if created[d.Tenant] == 1 {
				tenants = append(tenants, d.Tenant)
			}
		}
	}
	for _, tenant := range tenants {
		count, err := a.tx.CountEnvironments(ctx, tenant)
		if err != nil {
			return err
		}
		if most := a.session.options.Caps.of(tenant); count > most {
			return fail(ErrFull, "tenant %s has %d of at most %d environments, so there is no room for %d more; "+
				"delete some, or ask an administrator to raise the server's --max-environments",
				tenant, count-created[tenant], most, created[tenant])
		}
	}
	return nil
}

// putUses checks and stores which environments use which. It follows the documents, so their order does not matter.
func (a *applier) putUses(ctx context.Context, envs []*model.Environment) (err error) {
	given, stored := map[Ref]bool{}, map[string]map[string][]string{}
	for _, e := range envs {
		given[refOf(&e.Document)] = true
		if stored[e.Tenant] == nil {
			if stored[e.Tenant], err = a.tx.Dependencies(ctx, e.Tenant); err != nil {
				return err
			}
		}
	}
	a.problems = a.problems.With(model.Cycles(envs, stored)...)
	for _, e := range envs {
		var names []string
		for _, use := range e.Uses() {
			names = append(names, use.Name)
			if given[environmentRef(e.Tenant, use.Name)] {
				continue
			}
			if err := a.checkUse(ctx, e.Tenant, use); err != nil {
				return err
			}
		}
		if len(names) > 0 || len(stored[e.Tenant][e.Name]) > 0 {
			if err := a.tx.SetDependencies(ctx, e.Tenant, e.Name, names); err != nil {
				return err
			}
		}
	}
	return nil
}

func (a *applier) checkUse(ctx context.Context, tenant string, use model.Use) error {
	used, err := a.tx.Environment(ctx, tenant, use.Name)
	switch {
	case errors.Is(err, store.ErrNotFound):
		message, err := revision.MissingUse(ctx, a.tx, tenant, use.Name)
		// A lender has been missed before.
		if problem := use.Problem(message); !slices.Contains(a.problems, revision.Problem{Problem: problem}) {
			a.problems = a.problems.With(problem)
		}
		return err
	case err == nil && used.Deleting():
		a.problems = a.problems.With(use.Problem(fmt.Sprintf("environment %s is being deleted; apply it again once it has gone", use.Name)))
	}
	return err
}
