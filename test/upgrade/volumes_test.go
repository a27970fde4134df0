package upgrade_test

import (
	"encoding/json"
	"fmt"
	"maps"

	"github.com/stackbridge/stackbridge/test/harness"
)

// claimOf names the claim of each of shop's components that has one.
var claimOf = map[string]string{"cache": "cache", "db": "db", "files": "uploads"}

// claimUIDs gives those of the claims that exist, and are not being deleted, by component.
func claimUIDs(shop *harness.Env) map[string]string {
	uids := map[string]string{}
	for component, claim := range claimOf {
		uids[component] = shop.Kubectl("get", "pvc", claim, "--ignore-not-found",
			"-o", "jsonpath={.metadata.uid}{.metadata.deletionTimestamp}")
	}
	return uids
}

// checkClaimsAreKnown looks at environments that have had no revision since the upgrade, and gives them none.
func (in *installation) checkClaimsAreKnown() {
	in.Helper()
	for _, s := range in.sites {
		var status struct {
			Components []struct {
				Name     string
				Contents struct{ Claims []struct{ Name, UID string } }
			}
		}
		output := s.shop.Stackbridge("status", s.shop.Name, "-o", "json").Exits(harness.Done).Stdout()
		harness.Check(in, json.Unmarshal([]byte(output), &status))
		shown := map[string]string{}
		for _, component := range status.Components {
			for _, claim := range component.Contents.Claims {
				shown[component.Name] += claim.UID
			}
		}
		if want := claimUIDs(s.shop); !maps.Equal(shown, want) {
			in.Errorf("the status of %s shows the claims %v, want %v", s.shop.Name, shown, want)
		}

		for _, component := range []string{"cache", "files"} {
			s.shop.Spec["components"] = fmt.Sprintf("{%s: {enabled: false}}", component)
			in.released("apply", "-f", s.shop.File()).Exits(harness.BadInput).
				Says("volume claim "+s.shop.Name+"/"+claimOf[component], "--allow-replace")
		}
		delete(s.shop.Spec, "components")
	}
}

// dropClaims has a chart and manifests drop their claims, in the first revision since the upgrade.
func (in *installation) dropClaims() {
	in.Helper()
	var before []map[string]string
	var applies []*harness.Command
	for _, s := range in.sites {
		s.shop.Spec["components"] = "{db: {helm: {values: {volume: false}}}, files: {manifests: {objects: {uploads: null}}}}"
		before = append(before, claimUIDs(s.shop))
		applies = append(applies, s.shop.Apply("--wait"))
	}
	succeed(applies)
	for i, s := range in.sites {
		if after := claimUIDs(s.shop); !maps.Equal(after, before[i]) {
			in.Errorf("the claims of %s were %v, and are %v", s.shop.Name, before[i], after)
		}
	}
}
