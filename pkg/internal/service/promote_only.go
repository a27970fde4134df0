package service

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/document/plain"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/phrase"
	"github.com/stackbridge/stackbridge/pkg/internal/revision"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// namespacePart stands for the namespace and its policy in an outcome. No component can have this name.
const namespacePart = "the namespace"

// outcome is what an environment comes to with some cargo. It is zero if that cannot be rendered.
type outcome struct {
	// parts has the settings and the pin of each component, as text.
	parts map[string]string
	// pins has the one that each component reads.
	pins map[string]v1alpha1.Pin
}

func outcomeOf(in revision.Inputs) (outcome, error) {
	rendered, err := in.Render()
	if err != nil {
		return outcome{}, err
	}
	o := outcome{map[string]string{namespacePart: string(plain.Encode(rendered.Model.Namespace))}, map[string]v1alpha1.Pin{}}
	for _, c := range rendered.Model.Components {
		pin, _ := c.Pin(rendered.Pins)
		o.pins[c.Name] = pin
		o.parts[c.Name] = string(plain.Encode([]any{c, pin.Resolved}))
	}
	return o, nil
}

// differing names the parts that o and other have otherwise: those of only, and the rest.
func (o outcome) differing(other outcome, only []string) (named, rest []string) {
	names := slices.Concat(slices.Collect(maps.Keys(o.parts)), slices.Collect(maps.Keys(other.parts)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		switch {
		case o.parts[name] == other.parts[name]:
		case slices.Contains(only, name):
			named = append(named, name)
		default:
			rest = append(rest, name)
		}
	}
	return named, rest
}

// narrower finds what reaches some components by trying, since an expression can read a parameter in many ways.
type narrower struct {
	operation
	env  store.Environment
	only []string
	// now is the environment without a promotion, and whole with all of it.
	now, whole outcome
}

// narrowed gives the least of cargo with which the named components end as they would with all of it.
// It refuses if that changes anything else.
func (op operation) narrowed(
	ctx context.Context, env store.Environment, cargo v1alpha1.Cargo, only []string,
) (none v1alpha1.Cargo, err error) {
	n := narrower{operation: op, env: env, only: slices.Compact(slices.Sorted(slices.Values(mapped(only, strings.TrimSpace))))}
	if n.whole, err = n.with(ctx, cargo); err != nil {
		return none, err
	}
	in, err := op.Inputs(ctx, env)
	if err == nil {
		n.now, err = outcomeOf(in)
	}
	if err != nil {
		return none, err
	}
	known := slices.Sorted(maps.Keys(n.whole.pins))
	for _, name := range n.only {
		// One that the promotion removes is known only now.
		if _, runs := n.now.pins[name]; !runs && !slices.Contains(known, name) {
			return none, fail(ErrInvalid, "%s has no component %.80q%s",
				env.Name, name, cmp.Or(model.Suggest(name, known), "; it has "+phrase.ListOf(known, 20)))
		}
	}
	if cargo, err = n.least(ctx, n.ofComponents(cargo)); err != nil {
		return none, err
	}
	return cargo, n.checkProposed(ctx, cargo)
}

// with tries a cargo. It does not ask whether what is set aside may come back, since that may be no part of the least.
func (n narrower) with(ctx context.Context, cargo v1alpha1.Cargo) (outcome, error) {
	p, err := n.preparePromotion(ctx, n.env, cargo, v1alpha1.CausePromote)
	if err != nil {
		return outcome{}, err
	}
	env := n.env
	env.Overrides, _ = p.overrides()
	in, err := n.carrying(cargo)(ctx, env)
	if err != nil {
		return outcome{}, err
	}
	in, _ = in.Taking(cargo.Pins)
	return outcomeOf(in)
}

// ofComponents leaves out the versions, pins and images of the other components.
func (n narrower) ofComponents(cargo v1alpha1.Cargo) v1alpha1.Cargo {
	other := func(name string) bool { return !slices.Contains(n.only, name) }
	cargo.Only = n.only
	cargo.Components = maps.Clone(cargo.Components)
	maps.DeleteFunc(cargo.Components, func(name string, _ v1alpha1.ComponentVersion) bool { return other(name) })
	cargo.Images = slices.DeleteFunc(slices.Clone(cargo.Images), func(i v1alpha1.TestedImage) bool { return other(i.Component) })
	cargo.Pins = slices.DeleteFunc(slices.Clone(cargo.Pins), func(pin v1alpha1.Pin) bool {
		return !slices.ContainsFunc(n.only, func(name string) bool { return n.whole.pins[name].FloatingRef == pin.FloatingRef })
	})
	return cargo
}

// piece is a part of a cargo that any component may read.
type piece struct {
	name string
	drop func(v1alpha1.Cargo) v1alpha1.Cargo
}

// pieces has the parameters first, because a version may not do without one that it adds.
func pieces(cargo v1alpha1.Cargo) (all []piece) {
	for _, name := range slices.Sorted(maps.Keys(cargo.Parameters)) {
		all = append(all, piece{"parameter " + name, func(c v1alpha1.Cargo) v1alpha1.Cargo {
			c.Parameters = maps.Clone(c.Parameters)
			delete(c.Parameters, name)
			return c
		}})
	}
	if cargo.StackVersion == 0 {
		return all
	}
	return append(all, piece{fmt.Sprintf("version %d of the stack", cargo.StackVersion), func(c v1alpha1.Cargo) v1alpha1.Cargo {
		c.StackVersion = 0
		return c
	}})
}

// least drops each piece that the named components can do without. Once the version has gone, so can what only that needed.
func (n narrower) least(ctx context.Context, cargo v1alpha1.Cargo) (v1alpha1.Cargo, error) {
	for range 2 {
		for _, p := range pieces(cargo) {
			without, err := n.with(ctx, p.drop(cargo))
			if unlessRefusal(err) != nil {
				return cargo, err
			}
			if named, _ := without.differing(n.whole, n.only); err == nil && len(named) == 0 {
				cargo = p.drop(cargo)
			}
		}
	}
	return cargo, nil
}

// checkProposed looks at the revision that cargo would really request.
func (n narrower) checkProposed(ctx context.Context, cargo v1alpha1.Cargo) error {
	p, err := n.preparePromotion(ctx, n.env, cargo, v1alpha1.CausePromote)
	if err != nil {
		return err
	}
	_, in, err := n.proposed(ctx, n.env, p)
	if err != nil {
		return err
	}
	after, err := outcomeOf(in)
	if err != nil {
		return err
	}
	if named, _ := after.differing(n.whole, n.only); len(named) > 0 {
		return fail(ErrConflict, "%s in %s would not end as after the whole promotion; promote all components",
			phrase.List(named), n.env.Name)
	}
	return n.checkRest(ctx, cargo, after)
}

// checkRest refuses a cargo whose outcome changes more than the named components, and says which piece does.
func (n narrower) checkRest(ctx context.Context, cargo v1alpha1.Cargo, after outcome) error {
	_, changed := after.differing(n.now, n.only)
	if len(changed) == 0 {
		return nil
	}
	var shared []string
	for _, p := range pieces(cargo) {
		without, err := n.with(ctx, p.drop(cargo))
		if unlessRefusal(err) != nil {
			return err
		}
		if _, rest := without.differing(after, n.only); len(rest) > 0 {
			shared = append(shared, p.name)
		}
	}
	if len(shared) == 0 {
		shared = []string{"the content of a tag, or a change that is set aside"}
	}
	way := "promote all components"
	if !slices.Contains(changed, namespacePart) {
		way = "promote them together, as " + strings.Join(slices.Concat(n.only, changed), ",")
	}
	return fail(ErrConflict, "promoting only %s takes %s, which would also change %s in %s; %s",
		phrase.List(n.only), strings.Join(shared, " and "), phrase.List(changed), n.env.Name, way)
}
