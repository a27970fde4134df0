package rest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
)

// expectEvents checks a page, and returns its Next.
func expectEvents(t *testing.T, c *client.Client, tenant string, options client.EventOptions, want ...string) int64 {
	t.Helper()
	page, err := c.Events(t.Context(), tenant, options)
	var got []string
	for _, e := range page.Items {
		got = append(got, strings.TrimSpace(fmt.Sprintf("%s %s %s/%s %s", e.Actor, e.Action, e.Kind, e.Name, e.Detail)))
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("%+v gives %q, %v; want %q", options, got, err, want)
	}
	return page.Next
}

func TestEventsSayWhoDidWhat(t *testing.T) {
	f := newFixture(t)
	impostor := f.trust(func(*authtest.State) {}).Token(authtest.Claims{"sub": "admin", "roles": "stackbridge:pay:deployer"})
	f.must(200, "POST /api/v1/apply?tenant=pay", edge+"---\n"+shop)
	f.must(200, "POST /api/v1/apply?tenant=search", shop)
	f.must(204, "DELETE "+ours+"/stacks/shop", "", "Authorization", "Bearer "+impostor)
	const cluster, created, deleted = "admin create Cluster/edge", "admin create Stack/shop version 1", "user:admin delete Stack/shop"

	c := f.client()
	expectEvents(t, c, "pay", client.EventOptions{}, deleted, created)
	expectEvents(t, c, "pay", client.EventOptions{Actor: "admin", Name: "shop"}, created)
	expectEvents(t, c, "pay", client.EventOptions{Kind: v1alpha1.KindCluster})
	expectEvents(t, c, "pay", client.EventOptions{Name: "a\x00\xff"})
	expectEvents(t, c, v1alpha1.AllTenants, client.EventOptions{Kind: v1alpha1.KindCluster}, cluster)

	next := expectEvents(t, c, v1alpha1.AllTenants, client.EventOptions{Limit: 2}, deleted, created)
	next = expectEvents(t, c, v1alpha1.AllTenants, client.EventOptions{Limit: 2, Before: next}, created, cluster)
	if next != 0 {
		t.Errorf("the last page points to %d", next)
	}
	if body := f.must(200, "GET /api/v1/tenants/none/events", "").Body.String(); body != `{"items":[]}`+"\n" {
		t.Errorf("got %s", body)
	}
	expectError(t, f.send("GET "+ours+"/events?limit=1001", nil), 422, "query.limit")
}

func TestAReasonSurvivesItsHeaderOrIsRefused(t *testing.T) {
	f := newFixture(t)
	const apply, reason = "POST /api/v1/apply?tenant=pay", "100% größer\nund 速い + \"so\""
	for _, bad := range []string{"100%", "%ff", strings.Repeat("x", v1alpha1.MaxReasonBytes+1)} {
		f.must(400, apply, shop, v1alpha1.HeaderReason, bad)
	}
	f.must(200, apply, shop, v1alpha1.HeaderReason, url.PathEscape(reason))
	f.must(204, "DELETE "+ours+"/stacks/shop", "", v1alpha1.HeaderReason, "as it is, ä%00")

	page, err := f.client().Events(t.Context(), "pay", client.EventOptions{})
	if err != nil || len(page.Items) != 2 {
		t.Fatal(page, err)
	}
	for i, want := range []string{"as it is, ä\x00", reason} {
		if got := page.Items[i].Origin; got != (v1alpha1.Origin{Route: v1alpha1.RouteAPI, Reason: want}) {
			t.Errorf("got %+v, want the reason %q", got, want)
		}
	}
}

func TestEventsAreFilteredByTime(t *testing.T) {
	f := newFixture(t)
	f.must(200, "POST /api/v1/apply?tenant=pay", shop)
	f.must(204, "DELETE "+ours+"/stacks/shop", "")
	const created, deleted = "admin create Stack/shop version 1", "admin delete Stack/shop"
	c := f.client()
	page, err := c.Events(t.Context(), "pay", client.EventOptions{})
	if err != nil {
		t.Fatal(err)
	}
	first, second := page.Items[1].At, page.Items[0].At
	expectEvents(t, c, "pay", client.EventOptions{Since: second}, deleted)
	expectEvents(t, c, "pay", client.EventOptions{Until: first.In(time.FixedZone("", 3600))}, created)
	expectEvents(t, c, "pay", client.EventOptions{Since: first, Until: second}, deleted, created)
	f.must(422, "GET "+ours+"/events?since=2027-01-02T00:00:00Z&until=2027-01-01T00:00:00Z", "")
	f.must(422, "GET "+ours+"/events?since=yesterday", "")
}
