package web_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/hosts"
	"github.com/stackbridge/stackbridge/pkg/internal/feature/versions"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

var (
	pages = []string{
		"/ui/", "/ui/stacks", "/ui/rollouts", "/ui/clusters", "/ui/clusters/local", "/ui/tenants/default/stacks/shop",
		dev, dev + "/history", dev + "/events", dev + "/components/api",
	}
	forms = []string{
		create, dev + "/retry", dev + "/rollback", dev + "/promote", dev + "/resume", dev + "/extend", dev + "/delete",
		"/ui/tenants/default/rollouts/1/pause", "/ui/tenants/default/rollouts/1/resume",
	}
)

// populate gives a tenant the stack, the named environment with two revisions, another, and a rollout.
func (f *fixture) populate(tenant, name string) {
	f.Helper()
	f.apply(tenant, shop+environment(name, "ttl: 1h")+environment(name+"-two", "stackVersion: 1"))
	f.settle(tenant, name, v1alpha1.PhaseReady, "")
	f.settle(tenant, name+"-two", v1alpha1.PhaseReady, "")
	f.apply(tenant, environment(name, "ttl: 1h, parameters: {tag: '2.0'}"))
	f.settle(tenant, name, v1alpha1.PhaseReady, "")
	_, err := f.StartRollout(f.Context(), tenant, v1alpha1.RolloutRequest{
		From: name, Selection: v1alpha1.Selection{Environments: []string{name + "-two"}},
	})
	f.must(err)
}

func (f *fixture) events() int {
	f.Helper()
	page, err := f.Events(f.Context(), service.EventFilter{Tenant: v1alpha1.AllTenants, Limit: 1000})
	f.must(err)
	return len(page.Items)
}

func TestAViewerChangesNothingAndSeesNoOtherTenant(t *testing.T) {
	f := setUp(t)
	f.watchCluster()
	f.populate("default", "dev")
	f.populate("rival", "covert")
	viewer, admin := f.signIn(f.token("viewer", v1alpha1.RoleViewer)), f.signIn(adminToken)
	admin.get("/ui/").has("rival", "covert")

	for _, path := range pages {
		viewer.get(path).is(http.StatusOK).lacks("rival", "covert-two", "/retry", "/rollback", "/delete", "/new", "/pause")
		f.stranger().get(path).at("/ui/sign-in")
		if other := strings.NewReplacer("default", "rival", "/dev", "/covert").Replace(path); other != path {
			admin.get(other).is(http.StatusOK)
			viewer.get(other).is(http.StatusForbidden).lacks("2.0")
		}
	}
	before, csrf := f.events(), viewer.get("/ui/").values().Get("csrf")
	for _, path := range forms {
		viewer.get(path).is(http.StatusForbidden)
		// All that a deployer's form has, with the viewer's own token.
		viewer.post(path, admin.get(path).values("csrf", csrf, "confirm", "yes", "name", "mine")).is(http.StatusForbidden)
	}
	if after := f.events(); after != before {
		t.Errorf("%d things were done", after-before)
	}

	fleet := viewer.watch("/ui/")
	f.apply("rival", environment("covert-three", ""))
	f.settle("rival", "covert", v1alpha1.PhaseFailed, "the rival's fault")
	f.apply("default", environment("visible", ""))
	fleet.until("visible").lacks("rival", "covert")
	viewer.get("/ui/tenants/rival/environments/covert?live=").has("event: end").lacks("fault")
}

func TestMarkupShowsAsText(t *testing.T) {
	const markup = `<img src=x onerror="alert(1)">`
	f := setUp(t)
	f.watchCluster()
	f.populate("default", "dev")
	quoted := strconv.Quote(markup)
	f.apply("default", strings.Replace(shop, "parameters:",
		"parameters:\n    odd: {title: "+quoted+", description: "+quoted+", default: "+quoted+", enum: ["+quoted+"]}", 1)+
		environment("dev", "ttl: 1h, parameters: {tag: "+quoted+"}, components: {api: {helm: {values: {"+quoted+": 1}}}}"))
	f.settle("default", "dev", v1alpha1.PhaseFailed, markup, func(s *store.Status) {
		hosts.Status.Set(&s.Features, hosts.Addresses{{Host: markup, URL: "javascript:alert(1)//" + markup}})
	})
	f.runs("dev", versions.Ran{Images: []string{markup}, Unseen: []string{markup}})
	_, err := f.Suspend(t.Context(), "default", v1alpha1.SuspendRequest{
		Selection: v1alpha1.Selection{Environments: []string{"dev"}}, Reason: markup,
	})
	f.must(err)
	p := f.signIn(f.issuer.Token(authtest.Claims{"sub": markup, "roles": []string{"stackbridge:*:admin"}}))

	for _, path := range append(append(pages, forms...), "/ui/?stack="+url.QueryEscape(markup), dev+"/components/"+url.PathEscape(markup),
		dev+"/rollback?reason="+url.QueryEscape(markup)) {
		reply := p.get(path).lacks("<img src=x", `href="javascript`)
		if reply.status >= http.StatusInternalServerError ||
			!strings.Contains(reply.header.Get("Content-Security-Policy"), "default-src 'none'") {
			t.Errorf("%s gave %d, with the policy %q", path, reply.status, reply.header.Get("Content-Security-Policy"))
		}
	}
	for _, path := range []string{"/ui/", "/ui/tenants/default/stacks/shop", dev, dev + "/history", dev + "/events",
		dev + "/components/api", create} {
		if _, main, _ := strings.Cut(p.get(path).text, "<main"); !strings.Contains(main, "&lt;img src=x") {
			t.Errorf("%s does not show the text:\n%s", path, main)
		}
	}
}

func TestAFormNeedsItsOwnPage(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	p := f.signIn(adminToken)
	form := p.get(dev + "/retry")
	form.submit("confirm", "yes", "csrf",
		f.signIn(adminToken).get("/ui/").values().Get("csrf")).is(http.StatusForbidden).has("Nothing was done yet")
	f.stranger().post(form.path, form.values("confirm", "yes")).is(http.StatusUnauthorized).has("reload this one")
	p.post("/ui/sign-out", nil).is(http.StatusForbidden)
	p.send(http.MethodPost, form.path, form.values("confirm", "yes"), "Sec-Fetch-Site", "cross-site").is(http.StatusForbidden)
	p.get(form.path + "?" + form.values("confirm", "yes").Encode()).at(form.path)
	if got := f.lastRevision("dev"); got != 2 {
		t.Fatalf("the newest revision is %d", got)
	}
	form.confirm().at(dev).has("Revision 3 is rolling out")
}

func (f *fixture) populateSeen() {
	f.Helper()
	f.watchCluster()
	f.populate("default", "dev")
}

func TestAStreamEndsWithAccess(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	revoked, leaving := f.signIn(f.token("short", v1alpha1.RoleViewer)), f.signIn(adminToken)
	expiring := f.signIn(f.issuer.Token(authtest.Claims{
		"exp": time.Now().Add(15 * time.Second).Unix(), "roles": []string{"stackbridge:default:viewer"},
	}))
	streams := []stream{expiring.watch(dev), revoked.watch(dev), leaving.watch("/ui/")}

	_, err := f.RevokeToken(t.Context(), "default", "short")
	f.must(err)
	stolen := f.stranger()
	address, _ := url.Parse(f.url)
	stolen.client.Jar.SetCookies(address, leaving.client.Jar.Cookies(address))
	leaving.post("/ui/sign-out", leaving.get("/ui/").values()).at("/ui/sign-in")

	for _, s := range streams {
		s.until("event: end")
		s.get(dev).at("/ui/sign-in")
	}
	stolen.get(dev).at("/ui/sign-in")
}

func TestSigningInWithTheIssuer(t *testing.T) {
	f := setUp(t)
	f.populateSeen()
	// The tokens hold for an hour, but are said to last a second, so they are renewed that often.
	f.issuer.With(func(s *authtest.State) {
		s.Roles = []string{"stackbridge:default:viewer"}
		s.Lifetime = time.Second
	})
	p := f.stranger()
	p.get(dev).at("/ui/sign-in").has("/ui/sign-in/issuer?next=")
	p.get("/ui/sign-in/issuer?next=" + dev).at(dev).has(authtest.Person).lacks("/retry")

	// An open page renews its token, and follows the roles that the new one has.
	page := p.watch(dev)
	f.issuer.With(func(s *authtest.State) { s.Roles = []string{"stackbridge:default:deployer"} })
	page.until("/retry")
	f.issuer.With(func(s *authtest.State) { s.Roles = nil })
	page.until("event: end")
	p.get("/ui/").has("You have no role yet")

	f.stranger().get("/ui/callback?code=any&state=").is(http.StatusUnauthorized).has("not the answer to a sign-in")
}

func TestARefusedRenewalIsNotRepeated(t *testing.T) {
	f := setUp(t)
	f.issuer.With(func(s *authtest.State) {
		s.Roles = []string{"stackbridge:default:viewer"}
		s.Lifetime = time.Second
	})
	p := f.stranger()
	p.get("/ui/sign-in/issuer").at("/ui/")
	var before int
	f.issuer.With(func(s *authtest.State) { clear(s.Grants); before = s.Requests })
	requests := func() (n int) {
		p.get("/ui/").is(http.StatusOK).at("/ui/")
		f.issuer.With(func(s *authtest.State) { n = s.Requests - before })
		return n
	}
	for requests() == 0 && t.Context().Err() == nil {
		continue
	}
	if n := requests(); n != 1 {
		t.Errorf("the issuer was asked %d times", n)
	}
}

func TestSignInLeadsOnlyToOurPages(t *testing.T) {
	f := setUp(t)
	for _, next := range []string{"https://example.com/ui/", "//example.com/ui/", "/ui/../api/v1/whoami", `/ui/..\..\example.com`,
		"/ui/%2e%2e/metrics"} {
		f.stranger().post("/ui/sign-in", url.Values{"token": {adminToken}, "next": {next}}).at("/ui/")
	}
	f.stranger().post("/ui/sign-in", url.Values{"token": {"not-this"}}).is(http.StatusUnauthorized).has("not valid").lacks("not-this")
}

func TestTheCookieIsSecureAndTheTokenIsNotStored(t *testing.T) {
	t.Parallel()
	var config store.Config
	config.URL, config.Schema = storetest.Database(t)
	st, err := storetest.Prepare(t, config)
	if err != nil {
		t.Fatal(err)
	}
	f := serve(t, st)
	r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, f.url+"/ui/sign-in", strings.NewReader("token="+adminToken))
	r.RequestURI = ""
	r.Host = "stackbridge.example.com"
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := http.DefaultTransport.RoundTrip(r)
	f.must(err)
	defer response.Body.Close()
	c := response.Cookies()[0]
	if !strings.HasPrefix(c.Name, "__Host-") || !c.Secure || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode ||
		strings.Contains(c.Value, adminToken) {
		t.Errorf("the cookie is %s", c)
	}

	conn, err := pgx.Connect(t.Context(), config.URL)
	f.must(err)
	defer conn.Close(t.Context())
	var stored []byte
	f.must(conn.QueryRow(t.Context(), "SELECT id || sealed FROM "+config.Schema+".browsers").Scan(&stored))
	if bytes.Contains(stored, []byte(adminToken)) || bytes.Contains(stored, []byte(c.Value)) {
		t.Errorf("the database has %q", stored)
	}
}
