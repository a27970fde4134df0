package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// granted gives the session of someone with the given roles in the default tenant.
func (f fixture) granted(roles ...string) fixture {
	caller := access.Caller{Name: "limited"}
	for _, role := range roles {
		grant, err := access.ParseGrant("default:" + role)
		f.must(err)
		caller.Grants = append(caller.Grants, grant)
	}
	f.Session = f.svc.As(caller)
	return f
}

func labelledEnv(name, labels, spec string) string {
	return strings.Replace(env(name, spec), "name: "+name, "name: "+name+", labels: {"+labels+"}", 1)
}

func (f fixture) forbids(text string, wants ...string) {
	f.Helper()
	f.fails(second(f.try(text, false)), service.ErrForbidden, wants...)
}

// twoStages has dev, and a prod that is pinned. It also returns a deployer for dev alone.
func twoStages(t *testing.T) (admin, limited fixture) {
	admin = setUp(t)
	admin.apply(document("Cluster", "local", "tenants: [default], privilegedTenants: [default]")+shop(v1)+
		labelledEnv("dev", "stage: dev", "")+labelledEnv("prod", "stage: prod", "stackVersion: 1"), "dev:1+ prod:1+")
	return admin, admin.granted("deployer[stage=dev]")
}

func TestNoDocumentWidensAReach(t *testing.T) {
	admin, f := twoStages(t)
	admin.apply(labelledEnv("operators", "stage: dev", "access: cluster"), "operators:1+")
	for text, want := range map[string]string{
		labelledEnv("dev", "stage: prod", ""):                                       "does not reach an environment with these",
		labelledEnv("prod", "stage: dev", ""):                                       "is taken beyond the reach",
		labelledEnv("dev", "stage: dev, team: other", ""):                           "changing metadata.labels",
		labelledEnv("dev", "stage: dev, stackbridge.dev/cloned-from: prod", ""):     "changing metadata.labels",
		labelledEnv("new", "stage: dev, stackbridge.dev/cloned-from: prod", ""):     "make the clone with",
		labelledEnv("dev", "stage: dev", "access: cluster"):                         "access: cluster needs",
		labelledEnv("operators", "stage: dev", ""):                                  "is taken beyond the reach",
		labelledEnv("new", "stage: dev", "targetNamespace: live"):                   "spec.targetNamespace",
		labelledEnv("dev", "stage: dev", "requires: [prod]"):                        `reaches no environment "prod"`,
		labelledEnv("dev", "stage: dev", "requires: [prud]"):                        `reaches no environment "prud"`,
		labelledEnv("new", "stage: dev", "borrow: {from: prod}"):                    "spec.borrow",
		labelledEnv("new", "stage: dev", "requires: [other]") + env("other", ""):    "Environment/other",
		shop("version: 2.0.0") + labelledEnv("dev", "stage: dev", "timeout: 10m0s"): "can be promoted to it",
	} {
		f.forbids(text, want)
	}
	f.fails(second(f.Set(t.Context(), "default", "operators", setRequest("a=1"))), service.ErrForbidden)
	admin.granted("viewer", "deployer[stage=dev]").forbids(labelledEnv("new", "stage: dev", "borrow: {from: prod}"), "does not reach")

	// The folder that a team applies holds the shared Stack too.
	f.apply(shop(v1)+labelledEnv("dev", "stage: dev", "parameters: {a: 1}"), "dev:2+")
	f.apply(labelledEnv("one", "stage: dev", "requires: [two], borrow: {from: dev}")+labelledEnv("two", "stage: dev", ""), "two:1+ one:1+")
	admin.apply(labelledEnv("dev", "stage: dev", "requires: [prod]"), "dev:3+")
	f.apply(labelledEnv("dev", "stage: dev", "requires: [prod], parameters: {a: 2}"), "dev:4+")
}

func TestALimitedDeployerChangesAStackThatIsAllTheirs(t *testing.T) {
	admin := setUp(t)
	f := admin.granted("deployer[stage=dev]")
	f.apply(shop(v1)+labelledEnv("dev", "stage: dev", ""), "dev:1+")
	f.apply(shop("version: 2.0.0"), "dev:2+")
	admin.apply(env("prod", ""), "prod:1+")
	f.forbids(shop("version: 3.0.0"))
	f.apply(shop("version: 2.0.0"), "dev:2")
}

func TestARollbackGivesALimitedDeployerNoClusterAccess(t *testing.T) {
	admin, f := twoStages(t)
	for i, spec := range []string{"access: cluster", "parameters: {a: 1}"} {
		admin.apply(labelledEnv("dev", "stage: dev", spec), fmt.Sprintf("dev:%d+", i+2))
		admin.succeed(10)
	}
	f.fails(second(f.Rollback(t.Context(), "default", "dev", v1alpha1.RollbackRequest{To: 2})), service.ErrForbidden, "access: cluster")
}

func TestARollbackGivesALimitedDeployerNoTieBack(t *testing.T) {
	stack := strings.Replace(shop(v1), "components: {", "components: {key: {secret: {generate: {password: {}}}}, ", 1)
	for tie, field := range map[string]string{
		"borrow: {from: prod, except: [api], secrets: [key]}": "spec.borrow", "requires: [prod]": "spec.requires",
	} {
		t.Run(field, func(t *testing.T) {
			admin := setUp(t)
			admin.apply(stack+labelledEnv("prod", "stage: prod", "")+labelledEnv("dev", "stage: dev", tie), "prod:1+ dev:1+")
			admin.succeed(10)
			admin.must(second(admin.try(labelledEnv("dev", "stage: dev", ""), true)))
			admin.succeed(10)
			back := func(roles ...string) error {
				request := v1alpha1.RollbackRequest{To: 1, ChangeOptions: v1alpha1.ChangeOptions{AllowReplace: true}}
				return second(admin.granted(roles...).Rollback(t.Context(), "default", "dev", request))
			}
			admin.fails(back("deployer[stage=dev]"), service.ErrForbidden, field)
			admin.must(back("deployer[stage=dev]", "deployer[stage=prod]"))
		})
	}
}

func TestWhatStillRunsWithClusterAccessShowsALimitedDeployerNothing(t *testing.T) {
	admin, f := twoStages(t)
	const password = "components: {api: {helm: {values: {password: theirs-0815-x}}}}"
	admin.apply(labelledEnv("dev", "stage: dev", "access: cluster, "+password), "dev:2+")
	admin.activate("dev")
	admin.apply(labelledEnv("dev", "stage: dev", password), "dev:3+")
	shown := func() bool {
		d, err := f.Document(t.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: "dev"}, 0)
		f.must(err)
		return strings.Contains(string(d.JSON), "theirs-0815-x")
	}
	if shown() {
		t.Error("the password shows")
	}
	f.fails(second(f.RefreshConfig(t.Context(), service.ConfigRefreshRequest{Tenant: "default", Stack: "shop"})), service.ErrForbidden)
	admin.activate("dev")
	if !shown() {
		t.Error("the password stays masked")
	}
}

func TestALimitedDeployerDoesNotReachWhatStillRunsWithClusterAccess(t *testing.T) {
	admin, f := twoStages(t)
	admin.apply(labelledEnv("dev", "stage: dev", "access: cluster"), "dev:2+")
	admin.activate("dev")
	admin.apply(labelledEnv("dev", "stage: dev", ""), "dev:3+")
	f.fails(second(f.Set(t.Context(), "default", "dev", setRequest("a=1"))), service.ErrForbidden)
	f.forbids(labelledEnv("dev", "stage: dev", "parameters: {a: 1}"))
	admin.activate("dev")
	f.apply(labelledEnv("dev", "stage: dev", "parameters: {a: 1}"), "dev:4+")
}

func TestARoleForClonesChangesNothingElse(t *testing.T) {
	admin, _ := twoStages(t)
	f := admin.granted("deployer[clones-of:dev]")
	clone := func(name, from string) error {
		return second(f.Clone(t.Context(), "default", name, v1alpha1.CloneRequest{From: from}))
	}
	f.must(clone("pr", "dev"))
	f.must(clone("pr", "dev"))
	f.must(second(f.Set(t.Context(), "default", "pr", setRequest("a=1"))))
	f.status(0)

	f.fails(second(f.Set(t.Context(), "default", "dev", setRequest("a=1"))), service.ErrForbidden)
	f.fails(clone("prod", "dev"), service.ErrForbidden, "is taken")
	f.fails(clone("other", "prod"), service.ErrOutOfReach)
	f.fails(clone("dev", "pr"), service.ErrForbidden)
	f.forbids(labelledEnv("forged", "stackbridge.dev/cloned-from: dev", ""), "only stackbridge clone writes")
	// A second grant must not lend its right to write documents.
	admin.granted("deployer[clones-of:dev]", "deployer[team=a]").forbids(
		labelledEnv("pr", "stage: dev, stackbridge.dev/cloned-from: dev", "timeout: 5m"), "does not reach")

	admin.apply(labelledEnv("dev", "stage: dev", "protected: true, lend: true, stackVersion: 1"), "dev:2+")
	f.fails(clone("next", "dev"), service.ErrForbidden, "is protected")
}

func TestALimitedCloneCopiesNoSecretFromFurtherUp(t *testing.T) {
	admin := setUp(t)
	stack := strings.Replace(shop(v1), "components: {", "components: {key: {secret: {generate: {password: {}}}}, ", 1)
	admin.apply(stack+env("shared", "")+env("develop", "borrow: {from: shared, except: [api]}"), "shared:1+ develop:1+")
	clone := func(f fixture, only ...string) error {
		request := v1alpha1.CloneRequest{From: "develop", Only: only, CopySecrets: []string{"key"}, DryRun: true}
		return second(f.Clone(t.Context(), "default", "pr", request))
	}
	f := admin.granted("deployer[clones-of:develop]")
	f.fails(clone(f, "api"), service.ErrForbidden, `"shared"`)
	f.fails(clone(f), service.ErrForbidden, `"shared"`)

	admin.apply(env("develop", "borrow: {from: shared, except: [api], secrets: [key]}"), "develop:2+")
	f.must(clone(f, "api"))
	f.must(clone(f))
}

func TestSelectionsKeepToAReach(t *testing.T) {
	admin, f := twoStages(t)
	all := v1alpha1.Selection{Selector: "stage"}
	names, err := f.Suspend(t.Context(), "default", v1alpha1.SuspendRequest{Selection: all})
	f.must(err)
	if fmt.Sprint(names) != "[dev]" {
		t.Errorf("%s were suspended", names)
	}
	f.must(second(f.Resume(t.Context(), "default", v1alpha1.ResumeRequest{Selection: all})))
	_, err = admin.granted("viewer", "deployer[stage=dev]").Suspend(t.Context(), "default", v1alpha1.SuspendRequest{Selection: all})
	f.fails(err, service.ErrForbidden, "does not reach environment prod")

	start := func(f fixture, name, from string, version int) error {
		selection := v1alpha1.Selection{Environments: []string{name}}
		request := v1alpha1.RolloutRequest{Selection: selection, From: from, StackVersion: version}
		return second(f.StartRollout(t.Context(), "default", request))
	}
	f.fails(start(f, "dev", "prod", 0), service.ErrOutOfReach)
	f.fails(second(f.Promote(t.Context(), "default", "dev", v1alpha1.PromoteRequest{From: "prod"})), service.ErrOutOfReach)
	f.fails(second(f.Compare(t.Context(), "default", "dev", v1alpha1.CompareOptions{Other: "prod"})), service.ErrOutOfReach)
	f.must(start(f, "dev", "", 1))
	f.must(start(admin, "prod", "", 1))
	listed, err := f.Rollouts(t.Context(), "default")
	f.must(err)
	paused, err := f.PauseRollout(t.Context(), "default", v1alpha1.CurrentRollout)
	f.must(err)
	if len(listed) != 1 || listed[0].Number != 1 || paused.Number != 1 {
		t.Errorf("rollout %d was paused, and the list is %+v", paused.Number, listed)
	}
	f.fails(second(admin.granted("viewer", "deployer[stage=dev]").AbortRollout(t.Context(), "default", "2")), service.ErrForbidden)
	approver := admin.granted("viewer", "approver[stage=prod]")
	f.fails(second(approver.ApproveRollout(t.Context(), "default", "1")), service.ErrForbidden, "every target")
	f.must(second(approver.ApproveRollout(t.Context(), "default", "2")))
}

func TestANameBringsNothingOfItsEarlierHolder(t *testing.T) {
	admin, f := twoStages(t)
	admin.must(second(admin.Set(t.Context(), "default", "prod", setRequest("a=1"))))
	admin.vanish("prod")
	f.apply(labelledEnv("prod", "stage: dev", ""), "prod:1+")

	f.fails(second(f.History(t.Context(), "default", "prod", v1alpha1.HistoryOptions{Deleted: true})), service.ErrForbidden)
	page, err := f.Events(t.Context(), service.EventFilter{Tenant: "default", Name: "prod", Limit: 100})
	f.must(err)
	if len(page.Items) == 0 {
		t.Error("their own events are missing")
	}
	for _, e := range page.Items {
		if e.Actor != "limited" {
			t.Errorf("they read %+v", e)
		}
	}
}

func TestALimitedDeployerSeesOnlyTheirOwnSecrets(t *testing.T) {
	admin, _ := twoStages(t)
	withPassword := func(stage, password string) string {
		return labelledEnv(stage, "stage: "+stage, "components: {api: {helm: {values: {password: "+password+"}}}}")
	}
	admin.apply(withPassword("dev", "ours-4711-x")+withPassword("prod", "theirs-0815-x"), "dev:2+ prod:2+")
	f := admin.granted("viewer", "deployer[stage=dev]")
	export, err := f.Export(t.Context(), "default")
	f.must(err)
	if text := fmt.Sprintf("%s", export.Steps); !strings.Contains(text, "ours-4711-x") || strings.Contains(text, "theirs-0815-x") {
		t.Errorf("the export is %s", text)
	}
	diff := func(text string) error {
		return second(f.Diff(t.Context(), service.DiffRequest{Files: []model.File{{Data: []byte(text)}}}))
	}
	f.must(diff(withPassword("dev", "guess")))
	f.fails(diff(withPassword("prod", "guess")), service.ErrForbidden, "masked")
}

func TestNewLabelsDoNotChooseTheApprover(t *testing.T) {
	admin, _ := twoStages(t)
	admin.activate("dev")
	admin.activate("prod")
	admin.must(second(admin.try(labelledEnv("prod", "stage: dev", "stackVersion: 1, parameters: {a: 1}"), false)))
	for name, want := range map[string]bool{"dev": true, "prod": false} {
		got, err := admin.granted("approver[stage=dev]").May(t.Context(), v1alpha1.RoleApprover, "default", name)
		if err != nil || got != want {
			t.Errorf("for %s it is %t, %v", name, got, err)
		}
	}
}

func TestPromoteFromWidensNoReach(t *testing.T) {
	admin, f := twoStages(t)
	follower := labelledEnv("qa", "stage: dev", "stackVersion: 1, promoteFrom: {environment: prod}")
	f.forbids(follower, "spec.promoteFrom", `reaches no environment "prod"`)
	// Whoever joins a pipeline can stop its versions, by a rollback of their own stage.
	admin.granted("viewer", "deployer[stage=dev]").forbids(follower, "spec.promoteFrom", "does not reach environment prod")
	admin.granted("deployer[stage=prod]", "deployer[stage=dev]").apply(follower, "qa:1+")
	f.apply(strings.Replace(follower, "stackVersion: 1", "stackVersion: 1, parameters: {a: 1}", 1), "qa:2+")

	_, err := f.try(strings.Replace(follower, "environment: prod", "environment: prud", 1), false)
	if err == nil || strings.Contains(err.Error(), "prod") {
		t.Errorf("a misspelt source gives %v", err)
	}

	admin.must(second(admin.try(labelledEnv("prod", "stage: prod", "stackVersion: 1, promoteFrom: {environment: dev}"), false)))
	admin.vanish("dev")
	f.forbids(labelledEnv("dev", "stage: dev", ""), "is taken beyond the reach")
}

// vanish deletes an environment at once.
func (f fixture) vanish(name string) {
	f.Helper()
	f.must(f.Delete(f.Context(), service.Ref{Kind: v1alpha1.KindEnvironment, Tenant: "default", Name: name}, ""))
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		e, err := tx.Environment(f.Context(), "default", name)
		f.must(err)
		return tx.DeleteEnvironment(f.Context(), e)
	}))
}
