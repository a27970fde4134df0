package web

import (
	"context"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

// deleted is what is left of an environment after its teardown.
type deleted struct {
	v1alpha1.History
	Tenant, Name string
	Paging       paging
}

func deletedPage(ctx context.Context, v *visit) (page, error) {
	history, err := v.History(ctx, v.tenant(), v.name(), v1alpha1.HistoryOptions{})
	if err != nil {
		return page{}, err
	}
	d := deleted{History: history, Tenant: v.tenant(), Name: v.name()}
	d.Items, d.Paging = paged(history.Items, historyRows, v.request.URL.Query())
	return page{Title: d.Name + " · Deleted", Section: "fleet", template: "deleted", Data: d}, nil
}
