package web

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const (
	eventRows   = 50
	historyRows = 10
)

type history struct {
	environment
	Revisions []v1alpha1.Revision
	Paging    paging
	// Diff is what revision Chosen changed since Before. NoDiff says why there is none.
	Chosen, Before int
	Diff           v1alpha1.Diff
	NoDiff         string
}

func historyPage(ctx context.Context, v *visit) (page, error) {
	e, err := readEnvironment(ctx, v, "history")
	if errors.Is(err, service.ErrNotFound) {
		return deletedPage(ctx, v)
	} else if err != nil {
		return page{}, err
	}
	all, err := v.History(ctx, e.Tenant, e.Name, v1alpha1.HistoryOptions{})
	if err != nil || len(all.Items) == 0 {
		return page{}, cmp.Or(err, service.ErrNotFound)
	}
	h := history{environment: e}
	h.Revisions, h.Paging = paged(all.Items, historyRows, v.request.URL.Query())
	asked, _ := strconv.Atoi(v.field("revision")) // Without one, the newest that is shown is chosen.
	i := slices.IndexFunc(all.Items, func(r v1alpha1.Revision) bool { return r.Number == asked })
	if i < 0 {
		i = h.Paging.First - 1
	}
	h.Chosen = all.Items[i].Number
	h.NoDiff = "There is no earlier revision to compare it with."
	// What has not passed the gate has never run.
	earlier := slices.DeleteFunc(slices.Clone(all.Items[i+1:]), func(r v1alpha1.Revision) bool { return r.Deadline.IsZero() })
	// A revision that could not be rendered has no objects, so the comparison is with one before that.
	for _, before := range earlier[:min(historyRows, len(earlier))] {
		if h.Diff, err = v.DiffRevisions(ctx, e.Tenant, e.Name, before.Number, h.Chosen); err == nil {
			h.Before = before.Number
			h.NoDiff = ""
			break
		} else if !errors.Is(err, service.ErrConflict) {
			return page{}, err
		}
		h.NoDiff = sentence(err.Error())
	}
	return e.page("history", h), nil
}

func eventsPage(ctx context.Context, v *visit) (page, error) {
	e, err := readEnvironment(ctx, v, "events")
	if err != nil {
		return page{}, err
	}
	before, _ := strconv.ParseInt(v.field("before"), 10, 64) // Without one, the newest are shown.
	events, err := v.Events(ctx, service.EventFilter{
		Tenant: e.Tenant, Kind: v1alpha1.KindEnvironment, Name: e.Name, Before: before, Limit: eventRows,
	})
	return e.page("events", struct {
		environment
		Events v1alpha1.EventPage
	}{e, events}), err
}
