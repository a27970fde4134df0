package rest

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/wake"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/pins"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const configured = `apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec: {tenants: ["*"], artifactURL: "https://stackbridge.example.com",
  configServers: [{tenants: ["*"], urls: ["https://config.example.com"]}]}
---
apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  components:
    apps:
      springConfig: {server: "https://config.example.com", profiles: [qua], label: feature/x, appList: services}
---
` + preprod

func TestAConfigRefreshIsRefusedBeforeAnythingIsAsked(t *testing.T) {
	f := newFixture(t)
	f.must(200, "POST /api/v1/apply", configured)
	for _, test := range []struct {
		path, body string
		status     int
		detail     string
	}{
		{"shoq", "", 404, `did you mean "shop"?`},
		{"shop/env/dev", "", 404, "environments: preprod; profiles: qua"},
		{"shop/label/main", "", 404, "labels: feature/x"},
		{"shop/app/alpha", `{"app": ["beta"]}`, 404, "no application is both"},
		{"shop?environment=qua", "", 404, `there is no environment "qua"`},
		{"shop?tenant=pay", "", 404, "in tenant pay"},
		{"shop?app=alpha", "", 422, "unknown query parameter"},
		{"shop/app/a,b", "", 422, "app: "},
		{"shop/env/%00", "", 422, "env: "},
		{"shop", `{"app": []}`, 422, "app takes 1 to 1000 names"},
		{"shop", `{"env": [""]}`, 422, "env: "},
		{"shop", `{"label": ""}`, 422, "label is empty"},
		{"shop", `{"app": null}`, 422, "app is empty"},
		{"shop", `null`, 422, "the body is null"},
		{"shop?environment=", ``, 422, "environment is empty"},
		{"shop", `{"apps": ["alpha"]}`, 400, `unknown field "apps"`},
		{"shop", `{"app": "alpha"}`, 400, "unexpected string"},
		{"shop", `{} {"app": ["alpha"]}`, 400, "text follows"},
		{"shop", strings.Repeat(" ", 9<<20), 413, "larger than"},
	} {
		expectError(t, f.send("POST /config/"+test.path, strings.NewReader(test.body)), test.status, test.detail)
	}
	if asked := f.preprod().Refresh; !asked.Until.IsZero() {
		t.Errorf("a refused request has asked for %+v", asked)
	}
}

func TestAConfigRefreshSkipsASuspendedEnvironmentOfTheCallersTenant(t *testing.T) {
	f := newFixture(t)
	f.must(200, "POST /api/v1/apply?tenant=pay", configured)
	f.as(token, "POST "+ours+"/suspend", `{"environments": ["preprod"], "reason": "freeze"}`)
	bearer := "Bearer " + f.mint(token, "pay", "ci", v1alpha1.RoleDeployer, 0).Secret
	for _, label := range []string{"feature(_)x", "feature%2Fx"} {
		reply := f.must(200, "POST /config/shop/label/"+label, `{"env": ["qua"]}`, "Authorization", bearer, "Content-Type",
			"application/x-www-form-urlencoded")
		want := `{"revisions":[],"unchanged":[],"skipped":[{"tenant":"pay","environment":"preprod","reason":"it is suspended by admin ` +
			`(freeze)"}],"failed":[]}`
		if got := strings.TrimSpace(reply.Body.String()); got != want {
			t.Errorf("got %s", got)
		}
	}
	if metrics := f.scrape(); !strings.Contains(metrics, `{code="200",route="POST /config/{name}/label/{label}"} 2`) {
		t.Errorf("the route is not counted:\n%s", metrics)
	}
}

func (f *fixture) preprod() (env store.Environment) {
	f.t.Helper()
	if err := f.store.View(f.t.Context(), func(tx *store.Tx) (err error) {
		env, err = tx.Environment(f.t.Context(), "default", "preprod")
		return err
	}); err != nil {
		f.t.Fatal(err)
	}
	return env
}

// The test stands in for the controller, so each refresh is under way until it says otherwise.
func TestARefreshCoversThoseThatAreUnderWay(t *testing.T) {
	f := newFixture(t)
	f.must(200, "POST /api/v1/apply", configured)
	changed := wake.NewSignal()
	defer f.store.Subscribe(func(store.Change) { changed.Send() })()
	replies := make(chan *httptest.ResponseRecorder, 5)
	ask := func(path, want string) pins.Scopes {
		t.Helper()
		ctx, cancel := context.WithTimeout(t.Context(), readTimeout)
		defer cancel()
		before := f.preprod().Refresh.Until
		go func() { replies <- f.send("POST "+path, nil) }()
		for f.preprod().Refresh.Until.Equal(before) && changed.Wait(ctx, readyTimeout) {
			continue
		}
		scopes, got := f.preprod().Refresh.Scopes, "everything"
		if len(scopes) > 0 {
			got = fmt.Sprint(len(scopes), scopes[0].Applications)
		}
		if got != want {
			t.Fatalf("after %s the refresh covers %s, want %s", path, got, want)
		}
		return scopes
	}
	finish := func(head pins.Head) {
		env := f.preprod()
		pins.RefreshedStatus.Set(&env.Status.Features, env.Refresh.Until)
		pins.HeadsStatus.Set(&env.Status.Features, []pins.Head{head})
		if err := f.store.Edit(t.Context(), func(tx *store.Tx) error { return tx.SetStatus(t.Context(), env, env.Status) }); err != nil {
			t.Fatal(err)
		}
	}

	ask("/config/shop/app/alpha", "1 [alpha]")
	ref := ask("/config/shop/app/beta", "1 [alpha beta]")[0].Ref
	finish(pins.Head{Pin: v1alpha1.Pin{FloatingRef: ref}, Problem: "application beta: 404"})
	for range 2 {
		reply := <-replies
		if refusal := decode[replyError](t, reply); reply.Code != http.StatusFailedDependency ||
			!strings.HasSuffix(refusal.Refresh.Failed[0].Reason, "application beta: 404") {
			t.Errorf("a failed fetch gave %d: %s", reply.Code, reply.Body)
		}
	}

	ask("/config/shop/app/gamma", "1 [gamma]")
	ask(preprodPath+"/refresh", "everything")
	ask("/config/shop/app/gamma", "everything")
	finish(pins.Head{Pin: v1alpha1.Pin{FloatingRef: ref, Resolved: "sha256:0"}})
	codes := map[int]int{}
	for range 3 {
		codes[(<-replies).Code]++
	}
	// No answer has gamma.
	if codes[http.StatusOK] != 1 || codes[http.StatusNotFound] != 2 {
		t.Errorf("the replies were %v", codes)
	}
}
