package service

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// selected reads the environments of a selection, by name. One that matches none is refused.
func selected(ctx context.Context, tx *store.Tx, tenant string, selection v1alpha1.Selection) ([]store.Environment, error) {
	selector, err := parseSelector(selection.Selector)
	switch {
	case err != nil:
		return nil, err
	case selector.Empty() == (len(selection.Environments) == 0):
		return nil, fail(ErrInvalid, "give either the names of environments or a selector, such as stage=prod")
	case !selector.Empty():
		return matching(ctx, tx, tenant, selector)
	}
	var envs []store.Environment
	for _, name := range slices.Compact(slices.Sorted(slices.Values(selection.Environments))) {
		env, err := undeleted(ctx, tx, tenant, name)
		if err != nil {
			return nil, err
		}
		envs = append(envs, env)
	}
	return envs, nil
}

// matching passes over clones, which have the labels of their originals, unless the selector asks about them.
func matching(ctx context.Context, tx *store.Tx, tenant string, selector labels.Selector) ([]store.Environment, error) {
	requirements, _ := selector.Requirements()
	clones := slices.ContainsFunc(requirements, func(r labels.Requirement) bool { return r.Key() == v1alpha1.LabelClonedFrom })
	envs, err := tx.Environments(ctx, tenant)
	envs = slices.DeleteFunc(envs, func(env store.Environment) bool {
		own := labelsOf(env)
		return env.Deleting() || !selector.Matches(own) || !clones && own.Has(v1alpha1.LabelClonedFrom)
	})
	if err == nil && len(envs) == 0 {
		err = fail(ErrNotFound, "no environment of tenant %s has the labels %.200s", tenant, selector)
	}
	return envs, err
}

func parseSelector(text string) (labels.Selector, error) {
	selector, err := labels.Parse(text)
	if err != nil {
		return nil, fail(ErrInvalid, "the selector is not valid: %.200v", err)
	}
	return selector, nil
}

// labelsOf reads an environment's labels. Parsing the document would compile every expression.
func labelsOf(env store.Environment) labels.Set {
	var document struct{ Metadata struct{ Labels labels.Set } }
	_ = json.Unmarshal(env.Document, &document) // It was checked when it was stored.
	return document.Metadata.Labels
}
