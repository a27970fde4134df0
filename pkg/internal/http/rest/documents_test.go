package rest

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
)

func TestTheClientAndTheServerAgree(t *testing.T) {
	c, ctx := newFixture(t).client(), t.Context()
	files := []client.File{{Name: "shop.yaml", Data: []byte(shop)}, {Name: "preprod.yaml", Data: []byte(preprod)}}
	result, err := c.Apply(ctx, files, client.ApplyOptions{})
	if err != nil {
		t.Fatal(err)
	}
	applied, err := c.Status(ctx, "", "preprod")
	want := []v1alpha1.RevisionRef{{Tenant: "default", Environment: "preprod", UID: applied.UID, Revision: 1, New: true}}
	if err != nil || applied.UID == "" || !slices.Equal(result.Revisions, want) {
		t.Fatalf("applied %+v, %v", result, err)
	}
	if stacks, err := c.Stacks(ctx, ""); err != nil || len(stacks) != 1 || stacks[0].Environments != 1 {
		t.Errorf("stacks are %+v, %v", stacks, err)
	}
	if others, err := c.Environments(ctx, "payments"); err != nil || len(others) != 0 {
		t.Errorf("another tenant has %+v, %v", others, err)
	}
	if clusters, err := c.Clusters(ctx); err != nil || len(clusters) != 1 || clusters[0].Name != "local" {
		t.Errorf("clusters are %+v, %v", clusters, err)
	}
	if ref, err := c.Retry(ctx, "", "preprod", client.RetryOptions{AllowReplace: true}); err != nil || ref.Revision != 2 {
		t.Errorf("retried as %+v, %v", ref, err)
	}
	if history, err := c.History(ctx, "", "preprod", v1alpha1.HistoryOptions{}); err != nil || len(history.Items) != 2 ||
		history.Items[0].Number != 2 || history.Items[0].RequestedBy != "admin" {
		t.Errorf("the history is %+v, %v", history, err)
	}

	if err := c.Delete(ctx, client.Ref{Kind: v1alpha1.KindStack, Name: "shop"}, client.DeleteOptions{}); client.StatusCode(err) != 409 {
		t.Errorf("deleting a stack in use gave %v", err)
	}
	if err := c.Delete(ctx, client.Ref{Kind: v1alpha1.KindEnvironment, Name: "preprod"}, client.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	if status, err := c.Status(ctx, "", "preprod"); err != nil || status.Phase != v1alpha1.PhaseDeleting {
		t.Errorf("the status is %+v, %v", status, err)
	}
}

func TestProblemsNameTheirFileInFull(t *testing.T) {
	const name = `teams/café "a"/stack.yaml`
	files := []client.File{{Name: name, Data: []byte(strings.Replace(shop, "chart:", "chrat:", 1))}}
	_, err := newFixture(t).client().Apply(t.Context(), files, client.ApplyOptions{})
	reply, ok := errors.AsType[*client.Error](err)
	if !ok || reply.Status != 422 || len(reply.Problems) == 0 {
		t.Fatalf("got %v", err)
	}
	if got := reply.Problems[0]; got.File != name || got.Line != 9 || got.Field != "spec.components.api.helm.chrat" {
		t.Errorf("got %+v", got)
	}
}

func TestIfMatchGuardsWrites(t *testing.T) {
	f := newFixture(t)
	changed := strings.Replace(shop, "1.0.0", "2.0.0", 1)
	f.must(412, "PUT "+shopPath, shop, "If-Match", "*")
	f.must(200, "PUT "+shopPath, shop)
	first := f.must(200, "GET "+shopPath, "")
	stale := first.Header().Get("ETag")
	if !strings.HasPrefix(stale, `"`) || !strings.Contains(first.Body.String(), `"memory":null`) {
		t.Fatalf("got %s with ETag %s", first.Body, stale)
	}

	f.must(200, "PUT "+shopPath, changed, "If-Match", "W/"+stale)
	f.must(412, "PUT "+shopPath, shop, "If-Match", stale)
	f.must(412, "DELETE "+shopPath, "", "If-Match", stale)
	f.must(400, "DELETE "+shopPath, "", "If-Match", `""`)
	f.must(400, "DELETE "+shopPath, "", "If-Match", `"a", "b"`)
	if old := f.must(200, "GET "+shopPath+"?version=1", ""); old.Body.String() != first.Body.String() {
		t.Errorf("version 1 is %s, was %s", old.Body, first.Body)
	}
	f.must(204, "DELETE "+shopPath, "", "If-Match", f.must(200, "GET "+shopPath, "").Header().Get("ETag"))
	f.must(404, "GET "+shopPath, "")
}

func TestALongPollReturnsTheNextChange(t *testing.T) {
	f := newFixture(t)
	f.must(200, "POST /api/v1/apply", shop+"---\n"+preprod)
	cursor := decode[v1alpha1.EnvironmentStatus](t, f.must(200, "GET "+preprodPath+"/status", "")).Cursor

	retried := make(chan int)
	go func() { retried <- f.send("POST "+preprodPath+"/retry", nil).Code }()
	next := f.send("GET "+preprodPath+"/status?wait=60&after="+cursor, nil)
	if code, status := <-retried, decode[v1alpha1.EnvironmentStatus](t, next); code != 200 || status.RequestedRevision != 2 {
		t.Errorf("the retry gave %d, and the poll %s", code, next.Body)
	}
}
