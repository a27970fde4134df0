package service_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

// stackOf is a stack of the given components, which can read the sources charts and deploy.
func stackOf(components ...string) string {
	return document("Stack", "shop", `parameters: {a: {type: integer, default: 0}}, components: {`+strings.Join(components, ", ")+`},
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}},
    deploy: {git: {url: "https://git.example.com/deploy", ref: {branch: main}}}}`)
}

func chartOf(name, version string, dependsOn ...string) string {
	return fmt.Sprintf(`%s: {dependsOn: [%s], helm: {source: charts, chart: %[1]s, version: %[3]s, values: {a: "${{ params.a }}"}}}`,
		name, strings.Join(dependsOn, ", "), version)
}

func folderOf(name string, dependsOn ...string) string {
	return fmt.Sprintf("%s: {dependsOn: [%s], kustomize: {source: deploy, path: ./%[1]s}}", name, strings.Join(dependsOn, ", "))
}

// release applies text, and delivers it to the environment dev.
func (f fixture) release(text string) {
	f.Helper()
	_, err := f.try(text, true)
	f.must(err)
	f.deliver("dev", false)
}

// shows checks the components of a diff, with the fields of those that are updated.
func (f fixture) shows(d v1alpha1.Diff, want ...string) {
	f.Helper()
	var got []string
	for _, c := range d.Components {
		words := []string{c.Name, string(c.Action)}
		if c.Retained {
			words = append(words, "retained")
		}
		for _, field := range c.Fields {
			if c.Action == v1alpha1.ActionUpdate {
				words = append(words, fmt.Sprintf("%s:%s>%s", field.Path, field.From, field.To))
			}
		}
		got = append(got, strings.Join(words, " "))
	}
	if got, want := strings.Join(got, "\n"), strings.Join(want, "\n"); got != want {
		f.Errorf("the diff shows\n%s\nwant\n%s", got, want)
	}
}

func TestDiffExplainsEachComponent(t *testing.T) {
	f := setUp(t)
	with := func(values string) string {
		return "web: {helm: {source: charts, chart: web, version: 1.0.0, values: {" + values + "}}}"
	}
	kept := strings.Replace(chartOf("db", "1.0.0"), "{", "{deletionPolicy: retain, ", 1)
	f.release(stackOf(chartOf("api", "1.0.0"), chartOf("job", "1.0.0"), chartOf("same", "1.0.0"), kept,
		with(`num: 1, gone: null, "a.b": x`)) + env("dev", ""))

	d := f.preview(stackOf(chartOf("api", "2.0.0"), folderOf("job"), chartOf("same", "1.0.0"), chartOf("new", "1.0.0"),
		with(`num: "1", "a.b": z`))).Diffs[0]
	f.shows(d, `api update OCIRepository.spec.ref.tag:"1.0.0">"2.0.0"`, "db delete retained", "job replace", "new create",
		`web update HelmRelease.spec.values["a.b"]:"x">"z" HelmRelease.spec.values.gone:null> HelmRelease.spec.values.num:1>"1"`)
	f.contains(fmt.Sprint(d.Losses, d.Unresolved), "job (Helm release job of chart job) would be uninstalled", "branch main of")
	if status := f.status(0); status.RequestedRevision != 1 {
		t.Errorf("the diff has made revision %d", status.RequestedRevision)
	}
}

func TestDiffNamesTheEnvironmentThatWouldFailOrWait(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", "") + env("own", "parameters: {a: 1}"))
	_, err := f.Suspend(f.Context(), "default", v1alpha1.SuspendRequest{Selection: v1alpha1.Selection{Environments: []string{"own"}}})
	f.must(err)
	diffs := f.preview(strings.Replace(stackOf(chartOf("api", "1.0.0")), ", default: 0", "", 1)).Diffs
	if len(diffs) != 2 || diffs[0].Problem == "" || len(diffs[0].Objects) > 0 || diffs[0].Suspended || !diffs[1].Suspended {
		t.Errorf("got %+v", diffs)
	}
}

func TestADeployerCanDiffWhatKubernetesManages(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", ""))
	f.must(f.store.Edit(f.Context(), func(tx *store.Tx) error {
		return tx.SetManager(f.Context(), v1alpha1.KindStack, "default", "shop", v1alpha1.ManagerKubernetes)
	}))
	f.Session = f.svc.As(access.With("pipeline", v1alpha1.RoleDeployer, "default"))

	text := stackOf(chartOf("api", "2.0.0")) + env("dev", "")
	preview := f.preview(text)
	f.shows(preview.Diffs[0], `api update OCIRepository.spec.ref.tag:"1.0.0">"2.0.0"`)
	if preview.Documents[0].ManagedBy != v1alpha1.ManagerKubernetes || preview.Documents[1].ManagedBy != "" {
		t.Errorf("got %+v", preview.Documents)
	}
	_, err := f.Apply(f.Context(), service.ApplyRequest{Files: []model.File{{Data: []byte(text)}}, DryRun: true})
	f.fails(err, service.ErrManaged)
}

func (f fixture) between(from, to int) v1alpha1.Diff {
	f.Helper()
	d, err := f.DiffRevisions(f.Context(), "default", "dev", from, to)
	f.must(err)
	return d
}

func TestWhatARollbackLeavesIsNeitherRemovedNorAdded(t *testing.T) {
	t.Parallel()
	url, schema := storetest.Database(t)
	f := installation(t, url, schema)
	good := stackOf(chartOf("api", "1.0.0"))
	f.release(good + env("dev", ""))
	f.release(stackOf(chartOf("api", "2.0.0"), chartOf("new", "1.0.0")))
	f.apply(good, "dev:3+")
	f.deliver("dev", true)
	f.release(stackOf(chartOf("api", "1.0.0"), chartOf("new", "1.1.0")))

	f.shows(f.between(2, 3), `api update OCIRepository.spec.ref.tag:"2.0.0">"1.0.0"`)
	f.shows(f.between(1, 3), "new create")
	f.shows(f.between(3, 1), "new delete")
	f.shows(f.between(3, 0), `new update OCIRepository.spec.ref.tag:"1.0.0">"1.1.0"`)

	db, err := pgx.Connect(t.Context(), url)
	f.must(err)
	defer db.Close(t.Context())
	_, err = db.Exec(t.Context(), "DELETE FROM "+schema+".revisions WHERE number = 2")
	f.must(err)
	f.shows(f.between(3, 4), `new update OCIRepository.spec.ref.tag:"1.0.0">"1.1.0"`)
	_, err = f.DiffRevisions(f.Context(), "default", "dev", 2, 3)
	f.fails(err, service.ErrNotFound, "revision 2 of dev has been pruned")
}

func TestARevisionWithoutObjectsSaysWhy(t *testing.T) {
	f := setUp(t)
	f.release(stackOf(chartOf("api", "1.0.0")) + env("dev", ""))
	f.release(strings.Replace(stackOf(chartOf("api", "1.0.0")), ", default: 0", "", 1))
	f.apply(stackOf(chartOf("api", "2.0.0")), "dev:3+")

	_, err := f.DiffRevisions(f.Context(), "default", "dev", 1, 2)
	f.fails(err, service.ErrConflict, "revision 2 of dev was never rendered", "parameters")
	_, err = f.DiffRevisions(f.Context(), "default", "dev", 1, 3)
	f.fails(err, service.ErrConflict, "revision 3 of dev has not been rendered yet")
	_, err = f.DiffRevisions(f.Context(), "default", "dev", 4, 1)
	f.fails(err, service.ErrNotFound, "has no revision 4; its newest is 3")
}
