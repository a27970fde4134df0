package rest

import (
	"encoding/base64"
	"net/http"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/internal/document/artifact"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/plan/render"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// serving makes an environment whose inventory has the artifact "a" and a login with the receipt.
func (f *fixture) serving(tenant, name, receipt string) {
	f.t.Helper()
	ctx, path := f.t.Context(), "PUT /api/v1/tenants/"+tenant
	f.send(path+"/stacks/shop", strings.NewReader(shop))
	f.must(http.StatusOK, path+"/environments/"+name, strings.ReplaceAll(preprod, "preprod", name))
	err := f.store.Edit(ctx, func(tx *store.Tx) error {
		env, err := tx.Environment(ctx, tenant, name)
		if err != nil {
			return err
		}
		return tx.SetInventory(ctx, env, nil, engine.Inventory{
			render.LoginID: {Receipt: engine.Receipt(receipt)},
			"Artifact/a":   {Node: engine.Node{Spec: []byte(`{"spec":{"objects":{"Service/a":{"kind":"Service"}}}}`)}},
		})
	})
	if err != nil {
		f.t.Fatal(err)
	}
}

func TestOnlyAnEnvironmentPullsItsArtifacts(t *testing.T) {
	f := newFixture(t)
	f.must(http.StatusOK, "PUT /api/v1/clusters/local",
		"{apiVersion: stackbridge.dev/v1alpha1, kind: Cluster, metadata: {name: local}, spec: {tenants: [default, other]}}")
	f.serving("default", "dev", artifact.Proof("own-password"))
	f.serving("default", "prod", artifact.Proof("neighbour"))
	f.serving("other", "dev", artifact.Proof("stranger"))
	f.serving("default", "new", "")

	const repository = "/v2/default/dev/a"
	packed, own := artifact.Set{"Service/a": []byte(`{"kind":"Service"}`)}.Pack(), basic("default/dev", "own-password")
	paths := map[string][]byte{"/v2/": nil, repository + "/manifests/" + packed.Digest: packed.Manifest}
	for digest, blob := range packed.Blobs {
		paths[repository+"/blobs/"+digest] = blob
	}
	for path, want := range paths {
		if got := f.must(http.StatusOK, "GET "+path, "", "Authorization", own).Body.String(); got != string(want) {
			t.Errorf("%s gave %q", path, got)
		}
		f.must(http.StatusOK, "HEAD "+path, "", "Authorization", own)
	}
	f.must(http.StatusNotFound, "GET "+repository+"/manifests/latest", "", "Authorization", own)
	f.must(http.StatusNotFound, "GET /v2/default/dev/%00/manifests/"+packed.Digest, "", "Authorization", own)
	f.must(http.StatusMethodNotAllowed, "PUT "+repository+"/manifests/"+packed.Digest, "", "Authorization", own)

	refusal := f.must(http.StatusUnauthorized, "GET /v2/", "", "Authorization", "")
	if got := refusal.Header().Get("WWW-Authenticate"); !strings.HasPrefix(got, "Basic ") {
		t.Errorf("the challenge is %q", got)
	}
	for _, login := range []string{
		"", "Bearer " + token, basic("default/dev", token), basic("default/dev", artifact.Proof("own-password")), basic("default/new", ""),
		basic("\x00/\xff", ""),
		basic("default/dev", "neighbour"), basic("default/prod", "neighbour"), basic("default/dev", "stranger"),
		basic("other/dev", "stranger"),
	} {
		for _, name := range []string{"dev/a", "dev/none", "new/a", "none/a"} {
			reply := f.must(http.StatusUnauthorized, "GET /v2/default/"+name+"/manifests/"+packed.Digest, "", "Authorization", login)
			if reply.Body.String() != refusal.Body.String() {
				t.Errorf("the refusal of %s stands out: %s", name, reply.Body)
			}
		}
	}
	for _, login := range []string{own, "Bearer own-password"} {
		f.must(http.StatusUnauthorized, "GET "+shopPath, "", "Authorization", login)
	}
	if log := f.logged.String(); strings.Contains(log, "own-password") || strings.Contains(log, strings.TrimPrefix(own, "Basic ")) {
		t.Error("the password is in the log")
	}
}
