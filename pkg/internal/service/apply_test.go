package service_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
)

const v1, v2 = "version: 1.0.0", "version: 2.0.0"

func TestOnlyAChangeMakesARevision(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.apply("# A comment changes nothing.\n"+shop(v1)+env("dev", ""), "dev:1")
	f.apply(shop(v1), "dev:1")
	f.apply(env("dev", "parameters: {a: 1}"), "dev:2+")
	f.apply(env("dev", ""), "dev:3+")
}

func TestANewVersionRevisesFollowersAlone(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "timeout: 5")+env("prod", "stackVersion: 1"), "dev:1+ prod:1+")
	f.apply(shop(v2), "dev:2+")

	history, err := f.History(t.Context(), "default", "dev", v1alpha1.HistoryOptions{})
	f.must(err)
	if r := history.Items[0]; r.Cause != v1alpha1.CauseStack || r.StackVersion != 2 || r.RequestedBy != "tester" ||
		r.Deadline.Sub(r.RequestedAt) != 5*time.Minute || r.Phase != v1alpha1.PhaseProgressing {
		t.Errorf("got %+v", r)
	}
}

func TestAFollowerThatCannotRenderDoesNotStopTheStack(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "parameters: {a: 1}"), "dev:1+")
	without := document("Stack", "shop", `sources: {charts: {oci: {url: "oci://registry.example.com/api"}}},
  components: {api: {helm: {source: charts, version: 1.0.0}}}`)
	f.refuse(without+env("dev", "parameters: {a: 1}"), "spec.parameters.a")
	f.apply(without, "dev:2+")
}

func TestAClusterRevisesOnlyWhatItChanges(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.apply(document("Cluster", "local", "tenants: [default, other]"), "")
	f.apply(document("Cluster", "local", "tenants: [default], namespace: {labels: {a: b}}"), "dev:2+")
}

func TestARefusedApplyListsEveryFaultAndStoresNothing(t *testing.T) {
	f := setUp(t)
	f.refuse(shop(v1)+env("good", "")+env("lost", "cluster: locl, stackVersion: 7")+env("twin", "targetNamespace: good"),
		`there is no cluster "locl"; did you mean "local"?`, `spec.stackVersion: stack "shop" has no version 7`, "all.yaml:",
		"belongs to environment good")
	_, err := f.Document(t.Context(), service.Ref{Kind: v1alpha1.KindStack, Tenant: "default", Name: "shop"}, 0)
	f.fails(err, service.ErrNotFound)
}

func TestFaultsOfFormAndOfMeaningAreListedTogether(t *testing.T) {
	f := setUp(t)
	f.refuse(shop(v1)+env("one", "timeot: 5m")+env("two", "parameters: {c: 1}"), "spec.timeot", "spec.parameters.c")
}

func TestAFaultyStackIsNotAlsoReportedMissing(t *testing.T) {
	f := setUp(t)
	_, err := f.try(shop(v1+", chrt: x")+env("dev", ""), false)
	if want := `all.yaml:7:`; err == nil || len(lines(err)) != 1 || lines(err)[0][:len(want)] != want {
		t.Errorf("got %v", err)
	}
}

func TestAnEnvironmentCannotMove(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.refuse(env("dev", "targetNamespace: elsewhere"), `spec.targetNamespace: cannot change from "dev" to "elsewhere"`)
}

func TestAnUninstallNeedsConsent(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.activate("dev")
	renamed := shop(v1 + ", releaseName: other")
	f.refuse(renamed, "Environment/dev", "would be uninstalled", "--allow-replace")
	_, err := f.try(renamed, true)
	f.must(err)
	_, err = f.Retry(t.Context(), "default", "dev", service.RetryRequest{})
	f.must(err)
}

func TestProtectionCannotBeLiftedAndUsedInOneChange(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("prod", "stackVersion: 1, protected: true"), "prod:1+")
	f.activate("prod")
	f.refuse(env("prod", "protected: false, components: {api: {enabled: false}}"), "api would be removed from a protected environment")
}

func TestConcurrentAppliesAllLand(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1), "")
	var group errgroup.Group
	for _, a := range "12345678" {
		group.Go(func() error {
			_, err := f.try(env("dev", "parameters: {a: "+string(a)+"}"), false)
			return err
		})
	}
	f.must(group.Wait())
	if got := f.status(0).RequestedRevision; got != 8 {
		t.Errorf("the newest revision is %d", got)
	}
}

func TestWhatIsInUseCannotBeDeleted(t *testing.T) {
	f := setUp(t)
	f.apply(document("Cluster", "edge", "tenants: [default]")+shop(v1)+
		env("dev", "cluster: edge")+env("prod", "stackVersion: 1, protected: true"), "dev:1+ prod:1+")
	remove := func(kind, tenant, name string) error {
		return f.Delete(t.Context(), service.Ref{Kind: kind, Tenant: tenant, Name: name}, "")
	}
	f.fails(remove("Stack", "default", "shop"), service.ErrConflict, "environments dev, prod")
	f.fails(remove("Cluster", "", "edge"), service.ErrConflict, "environment dev")
	f.fails(remove("Environment", "default", "prod"), service.ErrConflict, "protected")
	f.fails(remove("Environment", "other", "dev"), service.ErrNotFound)

	f.must(remove("Environment", "default", "dev"))
	if got := f.status(0).Phase; got != v1alpha1.PhaseDeleting {
		t.Errorf("dev is %s", got)
	}
	_, err := f.try(env("dev", "cluster: edge"), false)
	f.fails(err, service.ErrConflict, "being deleted")
	f.apply(shop(v2), "")
}

func TestARightThatIsInUseCannotBeTakenAway(t *testing.T) {
	f := setUp(t)
	f.apply(document("Cluster", "local", "tenants: [default], privilegedTenants: ['*']")+shop(v1)+
		env("admin", "access: cluster")+env("dev", ""), "admin:1+ dev:1+")
	plain := document("Cluster", "local", "tenants: [default]")
	f.refuse(plain, "environment admin of tenant default needs a right")
	f.apply(plain+env("admin", ""), "admin:2+ dev:2+")
	f.refuse(document("Cluster", "local", ""), "environment dev of tenant default needs a right")
}

func TestABranchFolderHasOneWriterForAsLongAsItIsUsed(t *testing.T) {
	f := setUp(t)
	edge := func(git string) string {
		return document("Cluster", "edge", `tenants: [default], git: {url: "https://git.example.com/state", `+git+`}`)
	}
	f.apply(edge("")+shop(v1)+env("dev", "cluster: edge"), "dev:1+")
	f.refuse(document("Cluster", "twin", `git: {url: "https://git.example.com/state.git", branch: cluster-edge, path: stackbridge/twin}`),
		"cluster edge already writes ./stackbridge on branch cluster-edge")
	f.refuse(edge("path: moved"), "delete environment dev first")
	f.refuse(document("Cluster", "edge", "tenants: [default]"), "delete environment dev first")
	f.apply(edge("branch: corrected"), "")
}

func TestAGrantThatIsInUseCannotBeTakenAway(t *testing.T) {
	f := setUp(t)
	granting := func(namespaces string) string {
		return document("Cluster", "local", "tenants: [default], secrets: [{tenants: [default], namespaces: ["+namespaces+"]}]")
	}
	f.apply(granting("shared, spare")+shop("version: 1.0.0")+
		env("dev", "components: {login: {secret: {copyFrom: {namespace: shared, name: x}}}}"), "dev:1+")
	f.refuse(granting("spare"), "environment dev of tenant default needs a right")
	_, err := f.try(granting("shared"), false)
	f.must(err)
}

func TestAHopelessInputIsNotReadToItsEnd(t *testing.T) {
	f := setUp(t)
	var envs strings.Builder
	for i := range 300 {
		envs.WriteString(env(fmt.Sprint("e", i), ""))
	}
	for _, c := range []struct {
		expression, last string
		problems         int
	}{
		{"1 / 0", "more problems than these 100", 101},
		{"lists.range(10000).map(a, lists.range(10000)).size()", "more than 250000 units", 8},
	} {
		_, err := f.try(shop(`version: "${{ string(`+c.expression+`) }}"`)+envs.String(), false)
		if err == nil {
			t.Fatalf("%s is accepted", c.expression)
		}
		if got := lines(err); len(got) != c.problems || !strings.Contains(got[len(got)-1], c.last) {
			t.Errorf("%s gives %d problems, want %d; the last is %q", c.expression, len(got), c.problems, got[len(got)-1])
		}
	}
}
