package web_test

import (
	"bufio"
	"context"
	"fmt"
	"html"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/engine"
	"github.com/stackbridge/stackbridge/pkg/internal/http/rest"
	"github.com/stackbridge/stackbridge/pkg/internal/revision/resolve"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

const (
	adminToken = "the-admin-token"
	dev        = "/ui/tenants/default/environments/dev"
	create     = "/ui/tenants/default/stacks/shop/new"

	shop = `apiVersion: stackbridge.dev/v1alpha1
kind: Stack
metadata: {name: shop}
spec:
  parameters:
    tag: {type: string, default: "1.0", x-promote: true}
    replicas: {type: integer, minimum: 1, default: 1}
  sources:
    charts: {oci: {url: "oci://registry.example.com/charts"}}
  components:
    db: {helm: {source: charts, chart: db, version: 1.0.0}}
    api: {dependsOn: [db], helm: {source: charts, chart: api, version: 1.0.0,
      values: {tag: "${{ params.tag }}", replicas: "${{ params.replicas }}"}}}
`
)

func environment(name, spec string) string {
	return fmt.Sprintf("---\napiVersion: stackbridge.dev/v1alpha1\nkind: Environment\nmetadata: {name: %s}\nspec: {stack: shop, %s}\n",
		name, spec)
}

// fixture is a server on a real database. It has no controller: settle does that one's part.
type fixture struct {
	testing.TB
	*service.Session
	store  *store.Store
	issuer *authtest.Issuer
	url    string
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	return serve(t, storetest.Open(t))
}

func serve(tb testing.TB, st *store.Store) *fixture { return serveWith(tb, st, service.Options{}) }

func serveWith(tb testing.TB, st *store.Store, options service.Options) *fixture {
	options.Timeout = time.Hour
	options.Tenants = []string{"rival"}
	svc := service.New(st, options)
	f := &fixture{
		TB: tb, Session: svc.As(access.With("tester", v1alpha1.RoleAdmin, v1alpha1.AllTenants)), store: st,
		issuer: authtest.Start(tb),
	}
	log := slog.New(slog.NewTextHandler(tb.Output(), &slog.HandlerOptions{Level: slog.LevelWarn}))
	verifier, err := auth.New(tb.Context(), auth.Config{
		SignIn:  v1alpha1.SignIn{Issuer: f.issuer.URL, Audience: authtest.Audience},
		Mapping: auth.Mapping{NameClaim: "sub", RolesClaims: []string{"roles"}, RolePrefix: "stackbridge:"},
	}, log)
	f.must(err)
	running := httptest.NewServer(rest.New(svc, rest.Options{Token: adminToken, JWT: verifier, Log: log}))
	tb.Cleanup(running.Close)
	f.url = running.URL
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) apply(tenant, documents string) {
	f.Helper()
	_, err := f.Apply(f.Context(), service.ApplyRequest{Tenant: tenant, Files: []model.File{{Name: "all.yaml", Data: []byte(documents)}}})
	f.must(err)
}

// settle delivers an environment's newest request, and gives it and each component the phase and the message.
func (f *fixture) settle(tenant, name string, phase v1alpha1.Phase, message string, edits ...func(*store.Status)) {
	f.Helper()
	ctx, now := f.Context(), time.Now()
	f.must(f.store.Edit(ctx, func(tx *store.Tx) error {
		e, err := tx.Environment(ctx, tenant, name)
		f.must(err)
		revision, err := tx.Revision(ctx, e, e.Latest)
		f.must(err)
		in, err := tx.Inputs(ctx, e, e.Latest)
		f.must(err)
		plan, err := resolve.Plan(revision, in)
		f.must(err)
		before, err := tx.Inventory(ctx, e)
		f.must(err)

		state, inventory := engine.State{Phase: phase, Message: message, FinishedAt: now}, engine.Inventory{}
		if phase == v1alpha1.PhaseReady {
			state.ReadyAt = now
		}
		standing := store.Status{Revision: e.Latest, Report: engine.Report{Health: v1alpha1.HealthHealthy}}
		for _, n := range plan.Nodes {
			inventory[n.ID] = (engine.Entry{Node: n})
			if n.Component != "" {
				standing.Report.Components = append(standing.Report.Components, v1alpha1.ComponentStatus{
					Name: n.Component, Phase: phase, Health: v1alpha1.HealthHealthy, StartedAt: revision.RequestedAt,
					ReadyAt: state.ReadyAt,
					Message: message + "Helm install succeeded for release " + name + "/" + n.Component +
						".v1 with chart service@1.0.0+0123456789ab",
				})
			}
		}
		for _, edit := range edits {
			edit(&standing)
		}
		f.must(tx.Activate(ctx, e, e.Latest, plan, now))
		f.must(tx.SetProcessed(ctx, e, e.Latest))
		f.must(tx.SetInventory(ctx, e, before, inventory))
		f.must(tx.SetState(ctx, e, e.Latest, state))
		if phase == v1alpha1.PhaseFailed {
			f.must(tx.SetFindings(ctx, e, e.Latest, []v1alpha1.Diagnosis{{
				Reason: v1alpha1.ReasonRejected, Summary: message, Next: message,
				Evidence: []v1alpha1.Evidence{{Object: message, Message: message}},
			}}))
		}
		return tx.SetStatus(ctx, e, standing)
	}))
}

// watchCluster does as a controller that can see the cluster local.
func (f *fixture) watchCluster() {
	f.Helper()
	lease, err := f.store.Acquire(f.Context(), v1alpha1.LocalCluster, "test", time.Hour)
	f.must(err)
	var cluster store.Cluster
	f.must(f.store.View(f.Context(), func(tx *store.Tx) (err error) {
		cluster, err = tx.Cluster(f.Context(), v1alpha1.LocalCluster)
		return err
	}))
	f.must(lease.Report(f.Context(), store.Connectivity{Reachable: true, Via: cluster.Route()}))
}

func (f *fixture) token(name string, role v1alpha1.Role) string {
	f.Helper()
	created, err := f.CreateToken(f.Context(), "default", v1alpha1.TokenRequest{Name: name, Role: role})
	f.must(err)
	return created.Secret
}

func (f *fixture) lastRevision(name string) int {
	f.Helper()
	history, err := f.History(f.Context(), "default", name, v1alpha1.HistoryOptions{})
	f.must(err)
	return history.Items[0].Number
}

// person keeps cookies and follows redirects, as a browser does.
type person struct {
	*fixture
	client *http.Client
}

func (f *fixture) stranger() person {
	jar, err := cookiejar.New(nil)
	f.must(err)
	return person{f, &http.Client{Jar: jar}}
}

func (f *fixture) signIn(token string) person {
	f.Helper()
	p := f.stranger()
	p.post("/ui/sign-in", url.Values{"token": {token}}).is(http.StatusOK).has("Sign out")
	return p
}

type reply struct {
	person
	status     int
	path, text string
	header     http.Header
}

func (p person) open(ctx context.Context, method, path string, form url.Values, headers ...string) *http.Response {
	p.Helper()
	r, err := http.NewRequestWithContext(ctx, method, p.url+path, strings.NewReader(form.Encode()))
	p.must(err)
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := p.client.Do(r)
	p.must(err)
	return response
}

func (p person) send(method, path string, form url.Values, headers ...string) reply {
	p.Helper()
	response := p.open(p.Context(), method, path, form, headers...)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	p.must(err)
	return reply{p, response.StatusCode, response.Request.URL.Path, string(text), response.Header}
}

func (p person) get(path string) reply { p.Helper(); return p.send(http.MethodGet, path, nil) }

func (p person) post(path string, form url.Values) reply {
	p.Helper()
	return p.send(http.MethodPost, path, form)
}

func (r reply) is(status int) reply {
	r.Helper()
	if r.status != status {
		r.Fatalf("%s gave %d, want %d:\n%s", r.path, r.status, status, r.text)
	}
	return r
}

func (r reply) at(path string) reply {
	r.Helper()
	if r.path != path {
		r.Fatalf("arrived at %s, want %s:\n%s", r.path, path, r.text)
	}
	return r
}

func (r reply) has(phrases ...string) reply {
	r.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(r.text, phrase) {
			r.Errorf("%s lacks %q:\n%s", r.path, phrase, r.text)
		}
	}
	return r
}

func (r reply) lacks(phrases ...string) reply {
	r.Helper()
	for _, phrase := range phrases {
		if strings.Contains(r.text, phrase) {
			r.Errorf("%s has %q:\n%s", r.path, phrase, r.text)
		}
	}
	return r
}

var (
	input      = regexp.MustCompile(`<input (?:type="hidden"|id="field-[^"]*") name="([^"]*)"[^>]*? value="([^"]*)"`)
	chosen     = regexp.MustCompile(`<select id="[^"]*" name="([^"]*)".*?<option value="([^"]*)" selected`)
	pageDigest = regexp.MustCompile(`data-digest="([^"]*)"`)
)

// values are those that the page's form would send, with name and value pairs laid over them.
func (r reply) values(typed ...string) url.Values {
	form, more := url.Values{}, url.Values{}
	for _, match := range append(input.FindAllStringSubmatch(r.text, -1), chosen.FindAllStringSubmatch(r.text, -1)...) {
		form.Set(html.UnescapeString(match[1]), html.UnescapeString(match[2]))
	}
	for i := 0; i < len(typed); i += 2 {
		more.Set(typed[i], typed[i+1])
	}
	maps.Copy(form, more)
	return form
}

func (r reply) submit(typed ...string) reply { r.Helper(); return r.post(r.path, r.values(typed...)) }

func (r reply) confirm() reply { r.Helper(); return r.submit("confirm", "yes") }

// stream is an open page's updates.
type stream struct {
	person
	lines *bufio.Reader
}

// watch returns once the stream has found the page up to date.
func (p person) watch(path string) stream {
	p.Helper()
	shown := pageDigest.FindStringSubmatch(p.get(path).is(http.StatusOK).text)
	ctx, cancel := context.WithTimeout(p.Context(), 2*time.Minute)
	response := p.open(ctx, http.MethodGet, path+"?live="+shown[1], nil)
	p.Cleanup(func() { cancel(); _ = response.Body.Close() })
	s := stream{p, bufio.NewReader(response.Body)}
	if event := s.event(); !strings.HasPrefix(event, "event: beat") {
		p.Fatalf("the stream of an unchanged page begins with %s", event)
	}
	return s
}

// event is empty once the stream has ended.
func (s stream) event() string {
	var text strings.Builder
	for {
		line, err := s.lines.ReadString('\n')
		if err != nil || line == "\n" {
			return text.String()
		}
		text.WriteString(line)
	}
}

// until returns all that is sent up to the first event with the phrase.
func (s stream) until(phrase string) reply {
	s.Helper()
	var all strings.Builder
	for !strings.Contains(all.String(), phrase) {
		event := s.event()
		if event == "" {
			s.Fatalf("the stream ended without %q:\n%s", phrase, &all)
		}
		all.WriteString(event)
	}
	return reply{person: s.person, path: "the stream", text: all.String()}
}
