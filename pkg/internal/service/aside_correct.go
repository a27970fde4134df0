package service

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/stackbridge/stackbridge/pkg/internal/feature/aside"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// corrections lists the undone changes without which a parameter that has just been edited would have no effect.
// mix gives the stored documents without as many of some fields as can stay aside.
func (r *reviser) corrections(ctx context.Context, env store.Environment, stored *inputs, fields aside.Fields,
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
		var trouble error
		matters := func(parameter aside.Field, d aside.Documents) bool {
			matters, err := r.matters(ctx, parameter, d, others)
			trouble = errors.Join(trouble, err)
			return matters
		}
		with := mix(fields.Besides(number))
		if slices.ContainsFunc(edited, func(p aside.Field) bool { return !matters(p, mixed) && matters(p, with) }) {
			corrected = append(corrected, number)
		}
		if trouble != nil {
			return nil, trouble
		}
	}
	return corrected, nil
}

// matters reports whether d would be rendered otherwise with the value that one of others has for a parameter.
func (r *reviser) matters(ctx context.Context, parameter aside.Field, d aside.Documents, others []aside.Documents) (bool, error) {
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
func (r *reviser) spec(ctx context.Context, d aside.Documents) (string, error) {
	var rendered rendering
	in, err := r.inputsFrom(ctx, d)
	if err == nil {
		rendered, err = in.Render()
	}
	switch {
	case isRefusal(err):
		return "", nil
	case err != nil:
		return "", err
	}
	spec, err := json.Marshal(rendered.Model)
	return string(spec), err
}
