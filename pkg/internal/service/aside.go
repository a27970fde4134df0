package service

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// withoutAside gives the inputs of the stored documents, without what is still set aside.
func (r *reviser) withoutAside(ctx context.Context, env store.Environment, stored *inputs) (*inputs, error) {
	running, err := resolve.Documents(ctx, r.tx, env, stored.Undone.Revision)
	if err != nil {
		return nil, err
	}
	without := func(fields aside.Fields) (*inputs, error) {
		if len(fields) == 0 {
			return stored, nil
		}
		in, err := r.inputsFrom(ctx, stored.documents().Without(fields, running))
		if err != nil {
			return nil, err
		}
		in.stored = stored
		in.Last = stored.Last
		in.protected = stored.protected
		in.Undone = stored.Undone
		in.Aside = stored.Undone.Keeping(fields)
		return in, nil
	}
	// The caller may yet change the pins, so what it gets is not what is rendered here.
	var trouble error
	fits := func(fields aside.Fields) bool {
		in, err := without(fields)
		if err == nil {
			_, err = in.Render()
		}
		if !isRefusal(err) {
			trouble = errors.Join(trouble, err)
		}
		return err == nil
	}

	mix := func(fields aside.Fields) aside.Documents {
		return stored.documents().Without(fields.Fitting(fits), running)
	}

	stored.unedited = stored.Undone.Fields.Outlasting(stored.documents(), running)
	if stored.corrected, err = r.corrections(ctx, env, stored, stored.unedited, mix); err != nil {
		return nil, err
	}
	fields := stored.unedited.Besides(stored.corrected...)
	switch {
	case len(fields) == 0, fits(fields):
	case fits(nil):
		fields = fields.Fitting(fits)
	default:
		// The problems of the stored documents have their lines.
		if in, err := without(fields); err == nil {
			in.Render = stored.Render
			return in, trouble
		}
		stored.Aside = stored.Undone.Keeping(fields)
		return stored, trouble
	}
	if trouble != nil {
		return nil, trouble
	}
	return without(fields)
}

func (in *inputs) documents() aside.Documents {
	return aside.Documents{
		Environment: in.Env.JSON(), Stack: in.Stack.JSON(), StackVersion: in.Stack.Version, OwnStack: in.Stack.Own, Pins: in.Pins,
	}
}

// whole gives the inputs with all that is set aside in them.
func (in *inputs) whole() *inputs {
	if in.stored != nil {
		return in.stored
	}
	return in
}

// changed reports whether in asks for anything that the last revision has not got.
func (in *inputs) changed() bool {
	return in.Last.Digest != in.Digest() || in.Aside.Returning || in.taken
}

// spares names the components that an automatic rollback has left, and that in would uninstall for what it leaves out.
func (in *inputs) spares(plan engine.Plan, inventory engine.Inventory) []string {
	if in.stored == nil {
		return nil
	}
	whole, err := in.stored.Render()
	if err != nil {
		return nil
	}
	return plan.Costs(inventory, whole.Plan)
}

// asideNotice tells what stays set aside. It is empty if nothing does.
func asideNotice(env store.Environment, fields aside.Fields) string {
	if len(fields) == 0 {
		return ""
	}
	run := func(command string) string { return "run: " + phrase.Command(env.Tenant, command, env.Name) }
	way := run("retry")
	switch byHand := len(env.Holds.Of(v1alpha1.HoldRollback)) > 0; {
	case byHand && len(fields.Pins()) > 0:
		way = run("resume") + ", and for a pin then " + run("refresh")
	case byHand:
		way = run("resume")
	case len(env.Holds) > 0:
		way = "once the freeze has ended " + way
	}
	return fmt.Sprintf("set aside since a rollback: %s; to bring that back, edit it or %s", asideNames(fields), way)
}

func asideNames(fields aside.Fields) string {
	const most = 5
	var names []string
	for _, s := range fields.Status() {
		names = append(names, s.String())
	}
	if len(names) > most {
		names = append(names[:most], fmt.Sprintf("%d more", len(names)-most))
	}
	return strings.Join(names, ", ")
}

// Promoted gives env, which has the overrides of a promotion, with its inputs. It refuses
// a cargo of which env would not run all, because some of it is set aside there.
func (r *reviser) Promoted(ctx context.Context, env store.Environment, promoted v1alpha1.Cargo) (store.Environment, *inputs, error) {
	in, err := r.Inputs(ctx, env)
	if err != nil || len(in.whole().unedited) == 0 {
		return env, in, err
	}
	last, err := resolve.Documents(ctx, r.tx, env, env.Latest)
	if err != nil {
		return env, nil, err
	}
	running, err := r.inputsFrom(ctx, last)
	if err != nil {
		return env, nil, err
	}
	after, lacking, doubtful := in.Undone.Promoted(aside.Promotion{
		Cargo: promoted, Unedited: in.whole().unedited, Corrected: in.whole().corrected, Running: running.Stack.Promoted(running.Env),
	})
	aside.Stored.Set(&env.Features, after)
	if len(lacking) > 0 {
		return env, nil, fail(ErrConflict, "%s would not get all that was tested, because some of it is %s", env.Name, asideNotice(env, lacking))
	}
	if len(doubtful) > 0 {
		return env, nil, fail(ErrConflict, "%s would get a value again that was rolled back there, in %s; if that is meant, first run: %s",
			env.Name, asideNames(doubtful), phrase.Command(env.Tenant, "set", env.Name, "PARAMETER=VALUE"))
	}
	in, err = r.Inputs(ctx, env)
	return env, in, err
}

// orLatest is for a request that wants nothing of what is set aside. If it has changed nothing, it waits for
// what runs, which may be a rollback, and not for the revision that this has undone.
func orLatest(env store.Environment, ref v1alpha1.RevisionRef) v1alpha1.RevisionRef {
	if !ref.New && !ref.Suspended {
		ref.Revision = env.Latest
	}
	return ref
}

// afterPartialRollback gives the revision that went on with mine's change after failed was rolled back in part, or else failed.
func afterPartialRollback(ctx context.Context, tx *store.Tx, env store.Environment, mine, failed store.Revision) (store.Revision, error) {
	if mine.UndoneBy != 0 && mine.UndoneBy <= failed.Number+1 || failed.Number >= env.Latest || !failed.ReadyAt.IsZero() {
		return failed, nil
	}
	next, err := tx.Revision(ctx, env, failed.Number+1)
	switch {
	case err != nil && !errors.Is(err, store.ErrNotFound):
		return failed, err
	case next.Cause != v1alpha1.CauseRollback || next.Restores != 0:
		return failed, nil
	}
	if next.Phase == v1alpha1.PhaseSuperseded {
		if next, err = successor(ctx, tx, env, next); err != nil {
			return next, err
		}
	}
	return afterPartialRollback(ctx, tx, env, mine, next)
}
