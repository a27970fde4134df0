package service_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

const madeUp = "pw-3fa9c01b2d4e"

var viaGit = document("Cluster", "git", `tenants: [default], artifactURL: "https://stackbridge.example.com",
  git: {url: "https://git.example.com/state", branch: main, sourceRef: {name: state}}`)

// withLogin is a stack whose harmless parameter x is used as a password.
func withLogin(values, further string) string {
	return document("Stack", "shop", `
  parameters: {x: {type: string, default: "", x-promote: true}, tag: {type: string, default: a}},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}},
  components: {api: {helm: {source: charts, chart: api, version: 1.0.0, values: {
    tag: "${{ params.tag }}", auth: {password: "${{ params.x }}"},
    `+values+`}}}}, `+further)
}

func (f fixture) setText(name, parameter, value string) error {
	_, err := f.Set(f.Context(), "default", name,
		v1alpha1.SetRequest{Parameters: map[string]v1alpha1.Value{parameter: []byte(`"` + value + `"`)}})
	return err
}

// runs makes the newest request one that is Ready and Healthy.
func (f fixture) runs(name string) {
	f.Helper()
	f.activate(name)
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		f.must(tx.SetStatus(f.Context(), e, store.Status{Revision: e.Latest, Report: engine.Report{Health: v1alpha1.HealthHealthy}}))
		return tx.SetState(f.Context(), e, e.Latest, engine.State{Phase: v1alpha1.PhaseReady, ReadyAt: time.Now(), FinishedAt: time.Now()})
	}))
}

func (f fixture) refusesSecret(err error, wants ...string) {
	f.Helper()
	if err == nil || strings.Contains(err.Error(), madeUp) {
		f.Fatalf("got %v, want a refusal that quotes no secret", err)
	}
	f.contains(err.Error(), append(wants, "would commit to Git", "secret component", "spec.notSecret")...)
}

func TestNoRequestPutsASecretOnABranch(t *testing.T) {
	f := setUp(t)
	_, err := f.try(withLogin("env: [{name: API_TOKEN, value: "+madeUp+"}]", "")+viaGit+env("prod", "cluster: git"), false)
	f.refusesSecret(err, "all.yaml:9:", "Stack/shop: spec.components.api.helm.values.env[0].value", `"env.API_TOKEN"`)

	f.apply(withLogin("", "")+viaGit+env("prod", "cluster: git")+env("dev", "parameters: {x: "+madeUp+"}"), "prod:1+ dev:1+")
	lease, err := f.store.Acquire(f.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	f.must(err)
	f.must(f.store.View(f.Context(), func(tx *store.Tx) error {
		cluster, err := tx.Cluster(f.Context(), v1alpha1.LocalCluster)
		f.must(err)
		return lease.Report(f.Context(), store.Connectivity{Reachable: true, Via: cluster.Route()})
	}))
	f.runs("dev")
	f.runs("prod")

	_, err = f.try(env("prod", "cluster: git, parameters: {x: "+madeUp+"}"), false)
	f.refusesSecret(err, "all.yaml:4:", "Environment/prod: spec.parameters.x")
	_, err = f.try(withLogin("db: 'pg://me:"+madeUp+"@db'", ""), false)
	f.refusesSecret(err, "values.db: holds a password in a URL", "environment prod")
	_, err = f.try(withLogin(`db: "${{ 'pg://me:pw-' + '3fa9c01b2d4e@db' }}"`, ""), false)
	f.refusesSecret(err, "HelmRelease/api: spec.values.db")
	f.refusesSecret(f.setText("prod", "x", madeUp), "spec.parameters.x")
	_, err = f.Promote(f.Context(), "default", "prod", v1alpha1.PromoteRequest{From: "dev"})
	f.refusesSecret(err)
	_, err = f.StartRollout(f.Context(), "default", v1alpha1.RolloutRequest{
		From: "dev", Selection: v1alpha1.Selection{Environments: []string{"prod"}},
	})
	f.refusesSecret(err)
	_, err = f.Clone(f.Context(), "default", "copy", v1alpha1.CloneRequest{
		From: "prod", Parameters: map[string]v1alpha1.Value{"x": []byte(`"` + madeUp + `"`)},
	})
	f.refusesSecret(err)
	_, err = f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Environments: []string{"prod"}}})
	f.must(err)
	f.refusesSecret(f.setText("prod", "x", madeUp))

	// Nothing was stored.
	f.apply(withLogin("", "")+env("prod", "cluster: git"), "prod:1 dev:1")
	if status, err := f.Status(f.Context(), service.StatusRequest{Tenant: "default", Name: "prod"}); err != nil ||
		len(status.Overrides) > 0 {
		t.Errorf("the status is %+v, %v", status, err)
	}
}

func TestAParameterThatTellsIsFollowedToAHarmlessKey(t *testing.T) {
	f := setUp(t)
	stack := strings.Replace(withLogin(`args: [-p, "${{ params.dbPassword }}"]`, ""), "parameters: {",
		"parameters: {dbPassword: {type: string}, ", 1)
	given := "cluster: git, parameters: {dbPassword: " + madeUp + "}"
	_, err := f.try(stack+viaGit+env("prod", given), false)
	f.refusesSecret(err, "Environment/prod: spec.parameters.dbPassword")

	f.apply(stack+viaGit+env("prod", given+", notSecret: [dbPassword]"), "prod:1+")
	f.runs("prod")
	f.apply(env("prod", given), "prod:2+")
	f.refusesSecret(f.setText("prod", "dbPassword", "rotated-7c1d"))
}

func TestAFalseAlarmIsMarkedInEitherDocument(t *testing.T) {
	f := setUp(t)
	const values = "csrf: {token: header-name}, page: {token: next}"
	f.refuse(withLogin(values, "notSecret: [csrf.token]")+viaGit+env("prod", "cluster: git"), "values.page.token")
	f.apply(withLogin(values, "notSecret: [csrf.token]")+viaGit+env("prod", "cluster: git, notSecret: [page.token]"), "prod:1+")
	f.refusesSecret(f.setText("prod", "x", madeUp))
	f.refuse(env("prod", "cluster: git, notSecret: ['a,b']"), "spec.notSecret[0]")
}

func TestASecretThatIsOnTheBranchAlreadyHoldsNothingUp(t *testing.T) {
	f := setUp(t)
	// The mark stands in for a server that did not look.
	f.apply(withLogin("", "")+viaGit+env("prod", "cluster: git, notSecret: [password], parameters: {x: "+madeUp+"}"), "prod:1+")
	f.runs("prod")
	f.apply(env("prod", "cluster: git, parameters: {x: "+madeUp+"}"), "prod:2+")
	f.must(f.setText("prod", "tag", "b"))
	f.runs("prod")
	f.refusesSecret(f.setText("prod", "x", "rotated-7c1d"))

	f.apply(env("prod", "cluster: git"), "prod:4+")
	f.runs("prod")
	_, err := f.Rollback(f.Context(), "default", "prod", v1alpha1.RollbackRequest{To: 3})
	f.must(err)
}

func TestTheMaskIsNoValue(t *testing.T) {
	f := setUp(t)
	f.apply(withLogin("", "")+env("dev", "parameters: {x: "+madeUp+"}"), "dev:1+")
	f.refuse(env("dev", "parameters: {x: "+sensitive.Mask+"}"), "all.yaml:4:", "spec.parameters.x: is the mask")
	if err := f.setText("dev", "x", sensitive.Mask); err == nil || !strings.Contains(err.Error(), "is the mask") {
		t.Errorf("set gives %v", err)
	}
}
