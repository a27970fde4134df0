package web

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

const blameRows = 100

type blame struct {
	environment
	Fields []v1alpha1.BlamedField
	Paging paging
}

func blamePage(ctx context.Context, v *visit) (page, error) {
	e, err := readEnvironment(ctx, v, "blame")
	if err != nil {
		return page{}, err
	}
	all, err := v.Blame(ctx, e.Tenant, e.Name, "")
	if err != nil {
		return page{}, err
	}
	b := blame{environment: e}
	b.Fields, b.Paging = paged(all.Items, blameRows, v.request.URL.Query())
	return e.page("blame", b), nil
}
