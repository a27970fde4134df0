package revision

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// withoutAside gives the inputs of the stored documents, without what is still set aside.
func (r Reviser) withoutAside(ctx context.Context, env store.Environment, stored Inputs) (Inputs, error) {
	running, err := resolve.Documents(ctx, r.tx, env, stored.Undone.Revision)
	if err != nil {
		return Inputs{}, err
	}
	unedited := stored.Undone.Fields.Unedited(stored.documents(), running)
	without := func(fields aside.Fields) (Inputs, error) {
		if len(fields) == 0 {
			return stored, nil
		}
		in, err := r.inputsFrom(ctx, stored.documents().Without(fields, running))
		in.stored = &stored
		in.Last = stored.Last
		in.protected = stored.protected
		in.gated = stored.gated
		in.Undone = stored.Undone
		return in.WithAside(stored.Undone.Keeping(fields)), err
	}
	var failure error
	fits := func(fields aside.Fields) bool {
		_, _, err := Rendered(without(fields))
		if !IsRefusal(err) {
			failure = errors.Join(failure, err)
		}
		return err == nil
	}
	corrected, err := r.corrections(ctx, env, stored, unedited, func(fields aside.Fields) aside.Documents {
		return stored.documents().Without(fields.Compatible(fits), running)
	})
	if err != nil {
		return Inputs{}, err
	}

	fields := unedited.NotFrom(corrected...)
	stuck := len(fields) > 0 && !fits(fields)
	if stuck && fits(nil) {
		fields = fields.Compatible(fits)
		stuck = false
	}
	in, err := without(fields)
	if stuck {
		// Neither form can be rendered. The problems of the stored documents are the ones that have lines.
		if err != nil {
			in = stored.WithAside(stored.Undone.Keeping(fields))
		}
		in.render = func(Inputs) (Rendering, error) { return stored.Render() }
		in = in.unrendered()
		err = nil
	}
	in.unedited = unedited
	in.corrected = corrected
	return in, cmp.Or(failure, err)
}

func (in Inputs) documents() aside.Documents {
	return aside.Documents{
		Environment: in.Env.JSON(), Stack: in.Stack.JSON(), StackVersion: in.Stack.Version, OwnStack: in.Stack.Own, Pins: in.Pins,
	}
}

// whole gives the inputs with all that is set aside in them.
func (in Inputs) whole() Inputs {
	if in.stored != nil {
		return *in.stored
	}
	return in
}

// corrections lists the undone changes without which a parameter that has just been edited would have no effect.
// mix gives the stored documents without as many of some fields as can stay aside.
func (r Reviser) corrections(ctx context.Context, env store.Environment, stored Inputs, fields aside.Fields,
	mix func(aside.Fields) aside.Documents,
) (corrected []int, err error) {
	last, err := resolve.Documents(ctx, r.tx, env, env.Latest)
	if err != nil {
		return nil, err
	}
	edited := stored.documents().Parameters(last, fields)
	if len(edited) == 0 {
		return nil, nil
	}
	mixed := mix(fields)
	for _, number := range fields.Revisions() {
		// The value that runs may be none that the change can be rendered with, and its own may be the edited one.
		others := []aside.Documents{last}
		if undone, err := resolve.Documents(ctx, r.tx, env, number); err == nil {
			others = append(others, undone)
		} else if !errors.Is(err, store.ErrNotFound) {
			return nil, err
		}
		var failure error
		matters := func(parameter aside.Field, d aside.Documents) bool {
			matters, err := r.matters(ctx, parameter, d, others)
			failure = errors.Join(failure, err)
			return matters
		}
		with := mix(fields.NotFrom(number))
		if slices.ContainsFunc(edited, func(p aside.Field) bool { return !matters(p, mixed) && matters(p, with) }) {
			corrected = append(corrected, number)
		}
		if failure != nil {
			return nil, failure
		}
	}
	return corrected, nil
}

// matters reports whether d would be rendered otherwise with the value that one of others has for a parameter.
func (r Reviser) matters(ctx context.Context, parameter aside.Field, d aside.Documents, others []aside.Documents) (bool, error) {
	is, err := r.spec(ctx, d)
	if is == "" {
		return false, err
	}
	for _, other := range others {
		was, err := r.spec(ctx, d.Without(aside.Fields{parameter}, other))
		if err != nil || was != "" && was != is {
			return err == nil, err
		}
	}
	return false, nil
}

// spec stands for all that d asks for. It is empty if d cannot be rendered.
func (r Reviser) spec(ctx context.Context, d aside.Documents) (string, error) {
	_, rendered, err := Rendered(r.inputsFrom(ctx, d))
	switch {
	case IsRefusal(err):
		return "", nil
	case err != nil:
		return "", err
	}
	spec, err := json.Marshal(rendered.Model)
	return string(spec), err
}

// spares names the components that an automatic rollback has left, and that in would uninstall for what it leaves out.
func (in Inputs) spares(plan engine.Plan, inventory engine.Inventory) []string {
	if in.stored == nil {
		return nil
	}
	whole, err := in.stored.Render()
	if err != nil {
		return nil
	}
	return plan.Costs(inventory, whole.Plan)
}

// AsideNotice tells what stays set aside. It is empty if nothing does.
func AsideNotice(env store.Environment, fields aside.Fields) string {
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
	since := "a rollback"
	if len(fields.Rejected()) == len(fields) {
		since = "a rejection"
	}
	return fmt.Sprintf("set aside since %s: %s; to bring that back, edit it or %s", since, asideNames(fields), way)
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

// ErrDoubtful is the conflict over a promotion that corrects an undone change, and repeats a part of it that may have been the fault.
var ErrDoubtful = fmt.Errorf("%w with a rollback", ErrConflict)

// Promoted gives env, which has the overrides of a promotion, with its inputs. It refuses
// a promotion of which env would not run all, because some of it is set aside there.
func (r Reviser) Promoted(ctx context.Context, env store.Environment, promoted v1alpha1.Cargo) (store.Environment, Inputs, error) {
	in, err := r.Inputs(ctx, env)
	if err != nil || len(in.unedited) == 0 {
		return env, in, err
	}
	running, err := r.InputsOf(ctx, env, env.Passed().Latest)
	if err != nil {
		return env, Inputs{}, err
	}
	after, lacking, doubtful := in.Undone.Promoted(aside.Promotion{
		Cargo: promoted, Unedited: in.unedited, Corrected: in.corrected, Running: running.Stack.Promoted(running.Env),
	})
	aside.Stored.Set(&env.Features, after)
	if len(lacking) > 0 {
		return env, Inputs{}, Refuse(ErrConflict, "%s would not get all that was tested, because some of it is %s",
			env.Name, AsideNotice(env, lacking))
	}
	if len(doubtful) > 0 {
		return env, Inputs{}, Refuse(ErrDoubtful,
			"%s would get a value again that was rolled back there, in %s; if that is meant, first run: %s",
			env.Name, asideNames(doubtful), phrase.Command(env.Tenant, "set", env.Name, "PARAMETER=VALUE"))
	}
	in, err = r.Inputs(ctx, env)
	return env, in, err
}
