package service_test

import (
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/contents"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// holds does the controller's part: it finds that the component api has the claims.
func (f fixture) holds(name string, claims ...string) {
	f.Helper()
	api := contents.Node{Component: "api"}
	for _, claim := range claims {
		api.Claims = append(api.Claims, v1alpha1.VolumeClaim{Namespace: name, Name: claim, Component: "api"})
	}
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.SetContents(f.Context(), e, contents.Contents{Nodes: map[engine.ID]contents.Node{"HelmRelease/api": api}})
	}))
}

func TestEachRevisionKeepsItsContents(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.holds("dev", "first")
	f.apply(shop("version: 2.0.0"), "dev:2+")
	f.end(v1alpha1.PhaseReady)
	claimOf := func(revision int) (claim string) {
		f.must(f.store.View(t.Context(), func(tx *store.Tx) error {
			e, err := tx.Environment(t.Context(), "default", "dev")
			f.must(err)
			stored, err := resolve.Contents(t.Context(), tx, e, revision)
			claim = stored.Of("api").Claims[0].Name
			return err
		}))
		return claim
	}
	f.contains(claimOf(2), "first")
	f.holds("dev", "second")
	f.contains(claimOf(1)+" "+claimOf(2), "first second")
}

func TestARetryHasConsentOnlyForTheClaimsThatWereShown(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", ""), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.holds("dev", "shown")
	without := env("dev", "components: {api: {helm: {releaseName: other}}}")
	f.refuse(without, "dev/shown deleted")
	f.must(second(f.try(without, true)))
	f.must(second(f.Retry(t.Context(), "default", "dev", service.RetryRequest{})))

	f.holds("dev", "shown", "later")
	err := second(f.Retry(t.Context(), "default", "dev", service.RetryRequest{}))
	if err == nil || len(lines(err)) != 1 {
		t.Fatalf("got %v, want one problem", err)
	}
	f.contains(err.Error(), "dev/later deleted")
}

func TestARolloutHasConsentOnlyForTheClaimsAtItsStart(t *testing.T) {
	f := setSilos(t, 2)
	f.put(promotable(`web: {kustomize: {source: deploy}}`))
	for _, silo := range []string{"s1", "s2"} {
		f.activate(silo)
		f.holds(silo, "data")
	}
	request := v1alpha1.RolloutRequest{StackVersion: 3, Waves: "1,100%"}
	f.fails(failure(f.start(request)), service.ErrConflict, "s1/data deleted")
	request.AllowReplace = true
	f.ok(f.start(request))
	f.advance("Running: Releasing Pending")

	f.holds("s2", "data", "later")
	f.ready("s1")
	f.contains(f.advance("Halted: Done Failed").Targets[1].Message, "s2/later deleted")
}

func TestAnApplySaysWhenATTLAloneGivesUpTheVolumes(t *testing.T) {
	f := setUp(t)
	f.must(second(f.try(shop(v1), false)))
	for i, step := range []struct {
		spec string
		says bool
	}{
		{"ttl: 1h", false}, {"", false}, {"ttl: 1h", true}, {"ttl: 2h", false},
		{"ttl: 1h, volumes: keep", false}, {"ttl: 1h", true}, {"", false}, {"ttl: 1h, volumes: delete", false},
	} {
		result, err := f.try(env("dev", step.spec), false)
		f.must(err)
		if got := result.Documents[0].VolumesExpire; got != step.says {
			t.Errorf("step %d, %q: got %t", i, step.spec, got)
		}
	}
}

func TestAFreezeHoldsDeletionAndExpiryAndARollbackDoesNot(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "ttl: 1h"), "dev:1+")
	f.end(v1alpha1.PhaseReady)
	f.apply(shop("version: 2.0.0"), "dev:2+")
	f.must(f.rollBack(1))
	try := func() error {
		return second(f.DeleteEnvironment(t.Context(), service.DeleteRequest{Tenant: "default", Name: "dev", DryRun: true}))
	}
	f.must(try())

	f.must(second(f.Suspend(t.Context(), "default", v1alpha1.SuspendRequest{Selection: onlyDev})))
	f.must(f.rollBack(1))
	f.fails(try(), service.ErrConflict, "suspended by tester", "resume dev")
	f.leave("dev", 0)
	if f.expires() {
		t.Fatal("it has expired during a freeze")
	}
	f.must(second(f.Resume(t.Context(), "default", v1alpha1.ResumeRequest{Selection: onlyDev})))
	f.must(f.rollBack(1))
	if !f.expires() {
		t.Error("a rollback has held its expiry")
	}
}

func TestOnlyAnAdminDeletesAClaimOfAProtectedEnvironment(t *testing.T) {
	f := setUp(t)
	f.apply(shop(v1)+env("dev", "protected: true, stackVersion: 1"), "dev:1+")
	deployer := f.svc.As(access.With("deployer", v1alpha1.RoleDeployer, "default"))
	f.fails(deployer.DeleteClaim(t.Context(), "default", "dev", "data"), service.ErrForbidden, "only an admin")
	f.fails(f.DeleteClaim(t.Context(), "default", "dev", "data"), service.ErrNotFound, "no unused volume claim")
}
