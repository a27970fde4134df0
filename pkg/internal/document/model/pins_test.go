package model

import (
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
)

func TestWhatFloatsIsFixedByItsPin(t *testing.T) {
	commit, digest := strings.Repeat("a", 40), "sha256:"+strings.Repeat("a", 64)
	for _, test := range []struct{ fields, ref, pin string }{
		{"helm: {" + chart + "}", "tag 1.0.0 of oci://registry.example.com/charts/app", digest},
		{"helm: {source: oci, chart: app, version: 1.0.0+b7}", "tag 1.0.0_b7 of oci://registry.example.com/charts/app", digest},
		{"helm: {source: repo, chart: app, version: v1.0.0}", "version v1.0.0 of https://charts.example.com/app", digest},
		{"kustomize: {source: git, ref: {tag: stable}}", "tag stable of https://git.example.com/shop", commit},
		{"kustomize: {source: git, ref: {branch: main, commit: " + commit + "}}", "", ""},
		{"kustomize: {source: oci, ref: {digest: '" + digest + "'}}", "", ""},
		{"helm: {source: oci, chart: app, version: 1.x}", "range 1.x of oci://registry.example.com/charts/app", "1.2.0"},
		{"helm: {source: repo, chart: app, version: '1.4'}", "range 1.4 of https://charts.example.com/app", "1.4.2"},
		{"helm: {source: git, chart: ., ref: {branch: main}}", "branch main of https://git.example.com/shop", commit},
		{"kustomize: {source: git, ref: {semver: '>1'}}", "range >1 of https://git.example.com/shop", "v2.0.0"},
		{"kustomize: {source: oci, ref: {tag: latest}}", "tag latest of oci://registry.example.com/charts", digest},
	} {
		c := component(test.fields).resolve(t).Components[0]
		ref, floats := c.Floating()
		if floats != (test.ref != "") || floats && ref.String() != test.ref {
			t.Errorf("%s: got %s, %v", test.fields, ref, floats)
		}
		if left, floats := c.Pinned([]v1alpha1.Pin{{FloatingRef: ref, Resolved: test.pin}}).Floating(); floats && !left.Exact {
			t.Errorf("%s floats with its pin", test.fields)
		}
		if again, _ := c.Floating(); again != ref {
			t.Errorf("%s: pinning has changed the model", test.fields)
		}
	}
}

func TestAProtectedEnvironmentFollowsNoRefByItself(t *testing.T) {
	const protected = "stack: shop\nprotected: true\nstackVersion: 1"
	if got := parse(t, document("Environment", "name: dev", protected)).Environments[0].Updates; got != v1alpha1.UpdatesManual {
		t.Errorf("updates are %s", got)
	}
	_, problems := Parse("", File{"in.yaml", []byte(document("Environment", "name: dev", protected+"\nupdates: auto"))})
	wantOne(t, problems, "is always manual")
}
