package web

import (
	"context"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

type comparison struct {
	environment
	Options v1alpha1.CompareOptions
	Result  v1alpha1.Comparison
}

// comparePage renders two revisions, or two environments. That has Flux fetch, so it is done once, and not kept up to date.
func comparePage(ctx context.Context, v *visit) (page, error) {
	e, err := readEnvironment(ctx, v, "history")
	if err != nil {
		return page{}, err
	}
	c := comparison{environment: e, Options: v1alpha1.CompareOptions{Other: v.field("other"), Rendered: true}}
	c.Options.Waiting = v.field("waiting") != ""
	// Without a number, it is the newest.
	c.Options.From, _ = strconv.Atoi(v.field("from"))
	c.Options.To, _ = strconv.Atoi(v.field("to"))
	c.Result, err = v.Compare(ctx, e.Tenant, e.Name, c.Options)
	return page{Title: "Compare " + e.Name, Section: "fleet", template: "compare", Data: c}, err
}
