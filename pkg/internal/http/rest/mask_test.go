package rest

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/document/sensitive"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
)

// Each made-up secret starts with s3cr3t.
const (
	careless = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  notSecret: [csrfToken]
  parameters:
    x: {type: string, default: s3cr3t-default, x-promote: true, pattern: "^s"}
    tag: {type: string, default: a}
  sources: {charts: {oci: {url: "oci://registry.example.com/charts"}}}
  components:
    plain: {manifests: {objects: {app: {apiVersion: v1, kind: ConfigMap, data: {app.properties: "db.password=s3cr3t-embedded"}}}}}
    api:
      helm:
        source: charts
        chart: api
        version: 1.0.0
        values:
          csrfToken: false-alarm
          auth: {password: "${{ params.x }}"}
          args: [-p, "${{ params.x }}", "${{ params.tag }}"]
          env: [{name: API_TOKEN, value: s3cr3t-first}]
          db: "postgres://me:${{ cluster.params.y }}@db"
`
	carelessCluster = `---
apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec: {tenants: ["*"], artifactURL: "https://stackbridge.example.com", parameters: {"y": s3cr3t-cluster}}
`
	carelessEnvironment = `---
apiVersion: stackbridge.dev/v1alpha1
kind: Environment
metadata: {name: %s}
spec: {stack: shop, stackVersion: %d, parameters: {x: s3cr3t-given}}
`
)

// conclude does the controller's part for the newest request, with a message wherever Flux's would be.
func (f *fixture) conclude(name string, phase v1alpha1.Phase, message string) {
	ctx := f.t.Context()
	check := func(err error) {
		if err != nil {
			f.t.Fatal(err)
		}
	}
	check(f.store.Edit(ctx, func(tx *store.Tx) error {
		e, err := tx.Environment(ctx, "pay", name)
		check(err)
		revision, err := tx.Revision(ctx, e, e.Latest)
		check(err)
		in, err := tx.Inputs(ctx, e, e.Latest)
		check(err)
		plan, err := resolve.Plan(revision, in)
		check(err)
		check(tx.Activate(ctx, e, e.Latest, plan, time.Now()))
		check(tx.SetState(ctx, e, e.Latest, engine.State{Phase: phase, Message: message}))
		check(tx.SetFindings(ctx, e, e.Latest, []v1alpha1.Diagnosis{{Summary: message, Evidence: []v1alpha1.Evidence{{Message: message}}}}))
		check(tx.Record(ctx, e.Event("controller", "note", message)))
		return tx.SetStatus(ctx, e, store.Status{Revision: e.Latest, Report: engine.Report{
			Health: v1alpha1.HealthHealthy, Components: []v1alpha1.ComponentStatus{{Name: "api", Message: message}},
		}})
	}))
}

// withSecrets gives preprod three revisions, each with other secrets, and starts a rollout from it.
func withSecrets(t *testing.T) *fixture {
	f := newFixture(t)
	const apply = "POST /api/v1/apply?tenant=pay"
	f.must(200, apply, careless+carelessCluster+fmt.Sprintf(carelessEnvironment, "preprod", 1)+fmt.Sprintf(carelessEnvironment, "prod", 1))
	f.conclude("preprod", v1alpha1.PhaseFailed, `invalid value "s3cr3t-first"`)
	f.must(200, apply, strings.Replace(careless, "s3cr3t-first", "s3cr3t-second", 1)+fmt.Sprintf(carelessEnvironment, "preprod", 2))
	f.conclude("preprod", v1alpha1.PhaseFailed, "cannot log in with s3cr3t-given or s3cr3t-cluster")
	f.as(token, "POST "+ours+"/environments/preprod/set", `{"parameters": {"x": "s3cr3t-set"}}`)
	f.conclude("preprod", v1alpha1.PhaseReady, "logged in with s3cr3t-set")

	lease, err := f.store.Acquire(t.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	if err == nil {
		err = f.store.View(t.Context(), func(tx *store.Tx) error {
			cluster, _ := tx.Cluster(t.Context(), v1alpha1.LocalCluster)
			return lease.Report(t.Context(), store.Connectivity{Reachable: true, Via: cluster.Route()})
		})
	}
	if reply := f.as(token, "POST "+ours+"/rollouts", `{"environments": ["prod"], "from": "preprod"}`); err != nil || reply.Code != 200 {
		t.Fatal(err, reply.Body)
	}
	return f
}

func TestNoRouteShowsAViewerASecret(t *testing.T) {
	f := withSecrets(t)
	const preprod = "GET " + ours + "/environments/preprod"
	reads := []string{
		"GET " + ours + "/stacks/shop?version=1", "GET /api/v1/clusters/local", "GET /api/v1/tenants/*/export",
		"GET /api/v1/tenants/*/events",
		preprod + "/diff?from=1&to=3", preprod + "/status?revision=1", preprod + "/why?revision=2",
	}
	for route, e := range expectations {
		if strings.HasPrefix(route, "GET ") && slices.Contains(e.allowed, "*:viewer") {
			reads = append(reads, strings.NewReplacer(" ", " "+prefix, "{tenant}", "pay", "{name}", e.name).Replace(route))
		}
	}
	viewer := f.mint(token, "*", "viewer", v1alpha1.RoleViewer, 0).Secret
	deployer := f.mint(token, "*", "deployer", v1alpha1.RoleDeployer, 0).Secret
	telling := 0
	for _, route := range reads {
		whole, shown := f.as(deployer, route, ""), f.as(viewer, route, "")
		has := strings.Contains(whole.Body.String(), "s3cr3t")
		switch text := shown.Body.String(); {
		case strings.Contains(text, "s3cr3t"), has && !strings.Contains(text, sensitive.Mask), shown.Code != whole.Code:
			t.Errorf("%s gives a viewer %d: %s", route, shown.Code, text)
		// An event's values are stored masked.
		case strings.Contains(whole.Body.String(), sensitive.Mask) && !strings.HasSuffix(route, "/events"):
			t.Errorf("%s gives a deployer the mask: %s", route, whole.Body)
		case strings.Count(text, "false-alarm") != strings.Count(whole.Body.String(), "false-alarm"):
			t.Errorf("%s masks a false alarm: %s", route, text)
		case has:
			telling++
		}
	}
	if telling < 18 {
		t.Errorf("only %d of the replies have a secret to hide", telling)
	}
}

func TestAViewerGetsNothingToTryGuessesAgainst(t *testing.T) {
	f := withSecrets(t)
	viewer := f.mint(token, "pay", "viewer", v1alpha1.RoleViewer, 0).Secret
	const stack, status = "GET " + ours + "/stacks/shop", "GET " + ours + "/environments/preprod/status"
	whole, shown := f.as(token, stack, ""), f.as(viewer, stack, "")
	etag := strings.Trim(whole.Header().Get("ETag"), `"`)
	if got := shown.Header().Get("ETag"); got != fmt.Sprintf(`"%x"`, sha256.Sum256(shown.Body.Bytes())) {
		t.Errorf("the ETag %s is not that of what is shown", got)
	}
	if text := fmt.Sprint(shown.Header(), shown.Body, f.as(viewer, "GET "+ours+"/export", "").Body); strings.Contains(text, etag[:16]) {
		t.Errorf("the digest of the real Stack is in %s", text)
	}
	cursor := func(bearer string) string {
		return decode[v1alpha1.EnvironmentStatus](t, f.as(bearer, status, "")).Cursor
	}
	if first := cursor(viewer); first == cursor(token) || first != cursor(viewer) {
		t.Errorf("a viewer's cursor is %s and then %s, and the real one %s", first, cursor(viewer), cursor(token))
	}
	if reply := f.as(token, "PUT "+ours+"/stacks/shop", shown.Body.String()); reply.Code != 422 ||
		!strings.Contains(reply.Body.String(), "is the mask") {
		t.Errorf("applying the masked copy gives %d: %s", reply.Code, reply.Body)
	}
}

func TestAMarkCanBeTakenBack(t *testing.T) {
	f := withSecrets(t)
	viewer := f.mint(token, "pay", "viewer", v1alpha1.RoleViewer, 0).Secret
	const apply, preprod = "POST /api/v1/apply?tenant=pay", "GET " + ours + "/environments/preprod"
	shows := func(want bool, value string, routes ...string) {
		t.Helper()
		for _, route := range routes {
			if reply := f.as(viewer, route, ""); reply.Code != 200 || strings.Contains(reply.Body.String(), value) != want {
				t.Errorf("that %s shows %s should be %v: %s", route, value, want, reply.Body)
			}
		}
	}
	// The environments stay on versions that have the mark.
	routes := []string{"GET " + ours + "/stacks/shop?version=1", "GET " + ours + "/stacks/shop", "GET " + ours + "/export"}
	shows(true, "false-alarm", routes...)
	f.must(200, apply, strings.Replace(careless, "  notSecret: [csrfToken]\n", "", 1))
	shows(false, "false-alarm", routes...)

	unmarked := fmt.Sprintf(carelessEnvironment, "preprod", 1)
	f.must(200, apply, strings.Replace(unmarked, "spec: {", "spec: {notSecret: [env.API_TOKEN], ", 1))
	f.conclude("preprod", v1alpha1.PhaseFailed, "cannot use s3cr3t-first")
	shows(true, "s3cr3t-first", preprod+"/revisions", preprod+"/status?revision=4")
	f.must(200, apply, unmarked)
	shows(false, "s3cr3t-first", preprod+"/revisions", preprod+"/status?revision=4")
}

func TestARolloutsMessagesOutlastTheValuesThatTheyQuote(t *testing.T) {
	f := withSecrets(t)
	const message = "cannot log in with s3cr3t-old"
	edit := func(change func(*store.Tx) error) {
		if err := f.store.Edit(t.Context(), change); err != nil {
			t.Fatal(err)
		}
	}
	for _, value := range []string{"s3cr3t-old", "s3cr3t-new", "s3cr3t-newer", "s3cr3t-newest"} {
		f.must(200, "POST /api/v1/apply?tenant=pay", strings.Replace(fmt.Sprintf(carelessEnvironment, "prod", 1), "s3cr3t-given", value, 1))
		f.conclude("prod", v1alpha1.PhaseReady, "")
	}
	edit(func(tx *store.Tx) error {
		ro, err := tx.FindRollout(t.Context(), "pay", "1")
		ro.Targets[0].Message = message
		ro.Targets[0].Phase = v1alpha1.TargetFailed
		ro.Targets[0].Revision = 2
		return errors.Join(err, tx.PutRollout(t.Context(), ro))
	})
	viewer := f.mint(token, "pay", "viewer", v1alpha1.RoleViewer, 0).Secret
	shows := func(want string) {
		t.Helper()
		for _, route := range []string{"/rollouts", "/rollouts/1"} {
			if text := f.as(viewer, "GET "+ours+route, "").Body.String(); strings.Contains(text, "s3cr3t") ||
				!strings.Contains(text, want) {
				t.Errorf("%s gives %s", route, text)
			}
		}
	}
	shows("cannot log in with " + sensitive.Mask)
	edit(func(tx *store.Tx) error {
		e, err := tx.Environment(t.Context(), "pay", "prod")
		return errors.Join(err, tx.DeleteEnvironment(t.Context(), e))
	})
	shows(sensitive.Mask)
}

func TestAViewerGetsNoDigestOfAMaskedObject(t *testing.T) {
	f := withSecrets(t)
	svc, ctx := service.New(f.store, service.Options{}), t.Context()
	var digests []string
	err := f.store.Edit(ctx, func(tx *store.Tx) error {
		e, _ := tx.Environment(ctx, "pay", "preprod")
		plan, err := tx.Plan(ctx, e, e.Active)
		inventory := engine.Inventory{}
		for _, n := range plan.Nodes {
			if text := string(n.Spec); strings.Contains(text, "plain-") {
				digests = append(digests, regexp.MustCompile(`[0-9a-f]{10,}`).FindAllString(text, -1)...)
			} else if strings.Contains(text, "s3cr3t") {
				digests = append(digests, strings.TrimPrefix(n.Digest, "sha256:"))
			}
			inventory[n.ID] = engine.Entry{Node: n}
		}
		return errors.Join(err, tx.SetInventory(ctx, e, nil, inventory))
	})
	if err != nil || len(digests) < 5 {
		t.Fatal(digests, err)
	}
	read := func(role v1alpha1.Role) string {
		session := svc.As(access.With("reader", role, "pay"))
		deployment, err := session.Deployment(ctx, "pay", "preprod")
		export, unread := session.ExportFlux(ctx, "pay", "preprod")
		text, unwritten := json.Marshal([]any{deployment.Parts, deployment.EnvironmentStatus, export})
		if err := errors.Join(err, unread, unwritten); err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	whole, shown, telling := read(v1alpha1.RoleDeployer), read(v1alpha1.RoleViewer), 0
	for _, digest := range digests {
		if strings.Contains(shown, digest[:7]) {
			t.Errorf("a viewer gets %s in %s", digest, shown)
		}
		telling += min(1, strings.Count(whole, digest))
	}
	if telling < 5 {
		t.Errorf("a deployer gets only %d of the digests", telling)
	}
}

func TestLimitedTokensResourcesAndDeletedHistoriesAreMasked(t *testing.T) {
	f := withSecrets(t)
	svc, ctx := service.New(f.store, service.Options{}), t.Context()
	hides := func(reply any, err error) {
		t.Helper()
		if text := fmt.Sprintf("%+v %s", reply, reply); err != nil || strings.Contains(text, "s3cr3t") ||
			!strings.Contains(text, sensitive.Mask) {
			t.Errorf("got %s, %v", text, err)
		}
	}
	limited := svc.As(access.Caller{
		Name: "ci", Limit: &access.Limit{Tenant: "pay", TokenLimit: v1alpha1.TokenLimit{Environments: []string{"preprod"}}},
	})
	hides(limited.Status(ctx, service.StatusRequest{Tenant: "pay", Name: "preprod"}))
	hides(limited.History(ctx, "pay", "preprod", v1alpha1.HistoryOptions{}))

	standings, err := svc.AsKubernetes(access.With("kubernetes", v1alpha1.RoleAdmin, v1alpha1.AllTenants), nil).Survey(ctx, []service.Ref{
		{Kind: v1alpha1.KindStack, Tenant: "pay", Name: "shop"}, {Kind: v1alpha1.KindEnvironment, Tenant: "pay", Name: "preprod"},
	})
	for _, standing := range standings {
		hides(append(standing.Environments, standing.Environment), err)
	}

	err = f.store.Edit(ctx, func(tx *store.Tx) error {
		e, _ := tx.Environment(ctx, "pay", "preprod")
		return tx.DeleteEnvironment(ctx, e)
	})
	if err != nil {
		t.Fatal(err)
	}
	hides(limited.History(ctx, "pay", "preprod", v1alpha1.HistoryOptions{}))
}
