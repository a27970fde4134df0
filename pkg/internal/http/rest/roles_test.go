package rest

import (
	"log/slog"
	"maps"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
)

const (
	ours = "/api/v1/tenants/pay"
	edge = `apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: edge}
spec: {tenants: [pay], kubeconfigSecretRef: {name: edge}}
`
	sharedLocal = `apiVersion: stackbridge.dev/v1alpha1
kind: Cluster
metadata: {name: local}
spec: {tenants: ["*"]}
`
)

// trust makes the server accept the JWTs of a new issuer.
func (f *fixture) trust(prepare func(*authtest.State)) *authtest.Issuer {
	issuer := authtest.Start(f.t)
	issuer.With(prepare)
	var err error
	f.jwt, err = auth.New(f.t.Context(), auth.Config{
		SignIn:  v1alpha1.SignIn{Issuer: issuer.URL, Audience: authtest.Audience},
		Mapping: auth.Mapping{RolesClaims: []string{"roles"}, RolePrefix: "stackbridge:"},
	}, slog.New(slog.DiscardHandler))
	if err != nil {
		f.t.Fatal(err)
	}
	return issuer
}

// populate gives tenant pay one of everything, and a stack that nothing uses.
func (f *fixture) populate() {
	f.must(200, "POST /api/v1/apply?tenant=pay", strings.Join([]string{
		sharedLocal, edge, shop, preprod, strings.Replace(shop, "shop", "spare", 1),
	}, "---\n"))
	f.mint(token, "pay", "ci", v1alpha1.RoleViewer, 0)
}

func (f *fixture) as(bearer, route, body string) *httptest.ResponseRecorder {
	return f.send(route, strings.NewReader(body), "Authorization", "Bearer "+bearer, "Content-Type", "application/json")
}

// The callers of the walk, and sets of them. One with a colon is the grant of a JWT, and of an API token.
var (
	globalAdmins  = []string{"*:admin"}
	globalViewers = []string{"*:viewer", "*:deployer", "*:approver", "*:admin"}
	admins        = []string{"pay:admin", "*:admin"}
	deployers     = append([]string{"pay:deployer", "*:deployer"}, admins...)
	approvers     = append([]string{"pay:approver", "*:approver"}, admins...)
	viewers       = append([]string{"pay:viewer", "*:viewer", "pay:approver", "*:approver"}, deployers...)
	members       = append([]string{"search:admin"}, viewers...)
	signedIn      = append([]string{"no role"}, members...)
	everybody     = append([]string{"no token", "bad token"}, signedIn...)
)

// expectation says who may use a route on tenant pay, and what they get. All others get 401 or 403.
// reach_test.go derives from it what a limited role gets.
type expectation struct {
	allowed    []string
	status     int
	name, body string
}

var expectations = map[string]expectation{
	"GET /sign-in": {everybody, 200, "", ""},
	"GET /whoami":  {signedIn, 200, "", ""},
	"GET /check":   {globalAdmins, 200, "", ""},
	"POST /apply":  {deployers, 200, "", strings.Replace(shop, "name: shop", "name: shop, namespace: pay", 1)},

	"GET /restore": {globalAdmins, 200, "", ""},
	// There has been none.
	"POST /restore/confirm": {globalAdmins, 409, "", `{"digest": "d"}`},

	"GET /clusters":           {members, 200, "", ""},
	"GET /clusters/{name}":    {globalViewers, 200, "edge", ""},
	"PUT /clusters/{name}":    {globalAdmins, 200, "edge", edge},
	"DELETE /clusters/{name}": {globalAdmins, 204, "edge", ""},

	"GET /tenants/{tenant}/stacks":           {viewers, 200, "", ""},
	"GET /tenants/{tenant}/stacks/{name}":    {viewers, 200, "shop", ""},
	"PUT /tenants/{tenant}/stacks/{name}":    {deployers, 200, "shop", shop},
	"DELETE /tenants/{tenant}/stacks/{name}": {deployers, 204, "spare", ""},

	"GET /tenants/{tenant}/environments":                  {viewers, 200, "", ""},
	"GET /tenants/{tenant}/environments/{name}":           {viewers, 200, "preprod", ""},
	"PUT /tenants/{tenant}/environments/{name}":           {deployers, 200, "preprod", preprod},
	"DELETE /tenants/{tenant}/environments/{name}":        {deployers, 202, "preprod", ""},
	"GET /tenants/{tenant}/environments/{name}/status":    {viewers, 200, "preprod", ""},
	"GET /tenants/{tenant}/environments/{name}/revisions": {viewers, 200, "preprod", ""},
	"POST /tenants/{tenant}/environments/{name}/retry":    {deployers, 200, "preprod", ""},
	"GET /tenants/{tenant}/environments/{name}/deletion":  {deployers, 200, "preprod", ""},
	// The walk has no controller, so whoever may do these learns that there is nothing to act on.
	"POST /tenants/{tenant}/environments/{name}/rollback":         {deployers, 409, "preprod", `{}`},
	"POST /tenants/{tenant}/environments/{name}/refresh":          {deployers, 404, "absent", ""},
	"POST /tenants/{tenant}/environments/{name}/set":              {deployers, 422, "preprod", `{"parameters": {"absent": 1}}`},
	"POST /tenants/{tenant}/environments/{name}/unset":            {deployers, 200, "preprod", `{"all": true}`},
	"POST /tenants/{tenant}/environments/{name}/extend":           {deployers, 409, "preprod", `{}`},
	"DELETE /tenants/{tenant}/environments/{name}/claims/{claim}": {deployers, 404, "preprod", ""},
	"POST /tenants/{tenant}/suspend":                              {deployers, 200, "", `{"environments": ["preprod"]}`},
	"POST /tenants/{tenant}/resume":                               {deployers, 200, "", `{"environments": ["preprod"]}`},
	"GET /tenants/{tenant}/environments/{name}/why":               {viewers, 200, "preprod", ""},
	// Whoever may do these learns that nothing runs yet.
	"GET /tenants/{tenant}/environments/{name}/components/{component}/logs":        {deployers, 409, "preprod", ""},
	"GET /tenants/{tenant}/environments/{name}/components/{component}/workloads":   {deployers, 409, "preprod", ""},
	"POST /tenants/{tenant}/environments/{name}/components/{component}/skip-hooks": {deployers, 409, "preprod", `{}`},
	"POST /tenants/{tenant}/environments/{name}/components/{component}/restart":    {deployers, 409, "preprod", `{}`},
	// Whoever may do these learns that this server has no cluster to look at.
	"GET /tenants/{tenant}/environments/{name}/secrets":             {viewers, 503, "preprod", ""},
	"PUT /tenants/{tenant}/environments/{name}/secrets/{secret}":    {deployers, 503, "preprod", "value"},
	"DELETE /tenants/{tenant}/environments/{name}/secrets/{secret}": {deployers, 503, "preprod", ""},
	"GET /tenants/{tenant}/environments/{name}/adoption":            {globalAdmins, 503, "preprod", ""},
	"POST /tenants/{tenant}/environments/{name}/adoption":           {globalAdmins, 503, "preprod", `{"mark": "m"}`},

	// Whoever may do these learns that the stack has no springConfig component.
	"POST /config/{name}":                     {deployers, 404, "shop", ""},
	"POST /config/{name}/env/{env}":           {deployers, 404, "shop", ""},
	"POST /config/{name}/label/{label}":       {deployers, 404, "shop", ""},
	"POST /config/{name}/app/{app}":           {deployers, 404, "shop", ""},
	"POST /config/{name}/env/{env}/app/{app}": {deployers, 404, "shop", ""},

	"GET /tenants/{tenant}/stacks/{name}/versions":    {viewers, 200, "shop", ""},
	"GET /tenants/{tenant}/environments/{name}/blame": {viewers, 200, "preprod", ""},

	"POST /diff":                   {viewers, 200, "", strings.Replace(shop, "name: shop", "name: shop, namespace: pay", 1)},
	"GET /tenants/{tenant}/export": {viewers, 200, "", ""},
	// No revision has been rendered.
	"GET /tenants/{tenant}/environments/{name}/diff": {viewers, 409, "preprod", ""},
	"GET /tenants/{tenant}/environments/{name}/flux": {viewers, 409, "preprod", ""},

	"POST /tenants/{tenant}/environments/{name}/clone":   {deployers, 200, "copy", `{"from": "preprod", "dryRun": true}`},
	"POST /tenants/{tenant}/environments/{name}/promote": {deployers, 422, "preprod", `{"from": "preprod"}`},
	"GET /tenants/{tenant}/rollouts":                     {viewers, 200, "", ""},
	"POST /tenants/{tenant}/rollouts": {
		deployers, 200, "", `{"environments": ["preprod"], "stackVersion": 1, "dryRun": true}`,
	},
	"GET /tenants/{tenant}/rollouts/{name}":         {viewers, 404, "1", ""},
	"POST /tenants/{tenant}/rollouts/{name}/pause":  {deployers, 404, "1", ""},
	"POST /tenants/{tenant}/rollouts/{name}/resume": {deployers, 404, "1", `{}`},
	"POST /tenants/{tenant}/rollouts/{name}/abort":  {deployers, 404, "1", ""},
	"POST /tenants/{tenant}/rollouts/{name}/undo":   {deployers, 404, "1", `{}`},

	// Whoever may do these learns that nothing waits.
	"POST /tenants/{tenant}/environments/{name}/approve": {approvers, 409, "preprod", `{}`},
	"POST /tenants/{tenant}/environments/{name}/reject":  {approvers, 409, "preprod", `{}`},
	"POST /tenants/{tenant}/environments/{name}/hotfix":  {admins, 409, "preprod", `{"revision": 1, "reason": "incident"}`},
	"POST /tenants/{tenant}/rollouts/{name}/approve":     {approvers, 404, "1", ""},

	"GET /tenants/{tenant}/events":           {viewers, 200, "", ""},
	"GET /tenants/{tenant}/usage":            {viewers, 200, "", ""},
	"GET /tenants/{tenant}/usage/metrics":    {viewers, 200, "", ""},
	"GET /tenants/{tenant}/tokens":           {admins, 200, "", ""},
	"POST /tenants/{tenant}/tokens":          {admins, 201, "", `{"name": "new", "role": "admin"}`},
	"DELETE /tenants/{tenant}/tokens/{name}": {admins, 200, "ci", ""},
}

// walk is a populated server, with the bearer tokens of each caller.
type walk struct {
	*fixture
	issuer  *authtest.Issuer
	bearers map[string][]string
}

func newWalk(t *testing.T) walk {
	f := newFixture(t)
	issuer := f.trust(func(*authtest.State) {})
	w := walk{f, issuer, map[string][]string{
		"no token":  {""},
		"bad token": {"wrong", v1alpha1.TokenPrefix + "WRONG", issuer.Token(authtest.Claims{"roles": "stackbridge:*:admin", "exp": 1})},
		"no role":   {issuer.Token(nil)},
	}}
	for _, grant := range members {
		tenant, role, _ := strings.Cut(grant, ":")
		w.bearers[grant] = []string{
			issuer.Token(authtest.Claims{"roles": "stackbridge:" + grant}), f.mint(token, tenant, role, v1alpha1.Role(role), 0).Secret,
		}
	}
	return w
}

func (w walk) call(bearer, route, tenant string) *httptest.ResponseRecorder {
	e := expectations[route]
	if strings.Contains(route, " "+configRoot) {
		return w.as(bearer, strings.NewReplacer("{name}", e.name, "{env}", "preprod", "{label}", "main", "{app}", "alpha").Replace(route)+
			"?tenant="+tenant, e.body)
	}
	return w.as(bearer, strings.NewReplacer(" ", " "+prefix, "{tenant}", tenant, "{name}", e.name, "{secret}", "key", "{claim}",
		"data", "{component}", "api").Replace(route), e.body)
}

func (w walk) log() string {
	return w.must(200, "GET /api/v1/tenants/*/events?limit=1000", "").Body.String()
}

func TestEveryRouteHasAnExpectation(t *testing.T) {
	unused := maps.Clone(expectations)
	for _, route := range routes(newFixture(t)) {
		route = strings.Replace(route, prefix, "", 1)
		if _, ok := unused[route]; !ok {
			t.Errorf("say in expectations who may use %s", route)
		}
		delete(unused, route)
	}
	for route := range unused {
		t.Errorf("there is no route %s", route)
	}
}

func TestEveryRouteRefusesAlikeWhateverExists(t *testing.T) {
	w := newWalk(t)
	refusals := func() map[string]string {
		replies := map[string]string{}
		for route, e := range expectations {
			for _, caller := range everybody {
				if slices.Contains(e.allowed, caller) {
					continue
				}
				want := 401
				if slices.Contains(signedIn, caller) {
					want = 403
				}
				for _, bearer := range w.bearers[caller] {
					reply := w.call(bearer, route, "pay")
					if reply.Code != want {
						t.Errorf("%s by %s gave %d, want %d: %s", route, caller, reply.Code, want, reply.Body)
					}
					replies[route+" by "+caller] += reply.Body.String()
				}
			}
		}
		return replies
	}
	empty := refusals()
	w.populate()
	before := w.log()
	for request, reply := range refusals() {
		if reply != empty[request] {
			t.Errorf("%s tells what exists:\n%s%s", request, empty[request], reply)
		}
	}
	if after := w.log(); after != before {
		t.Errorf("a refused request has had an effect: %s", after)
	}
}

func TestEveryRouteServesThoseWhoMay(t *testing.T) {
	t.Parallel()
	for route, e := range expectations {
		t.Run(route, func(t *testing.T) {
			w := newWalk(t)
			w.populate()
			for _, caller := range e.allowed {
				for _, bearer := range w.bearers[caller] {
					if reply := w.call(bearer, route, "pay"); reply.Code != e.status {
						t.Errorf("%s got %d, want %d: %s", caller, reply.Code, e.status, reply.Body)
					}
					// Undo what the next caller would miss, or stumble over.
					w.send("PUT /api/v1/clusters/edge", strings.NewReader(edge))
					w.send("PUT "+ours+"/stacks/spare", strings.NewReader(strings.Replace(shop, "shop", "spare", 1)))
					w.as(token, "POST "+ours+"/tokens", `{"name": "ci", "role": "viewer"}`)
					w.send("DELETE "+ours+"/tokens/new", nil)
				}
			}
		})
	}
}

func TestATenantsAdminCannotSpeakForAllTenants(t *testing.T) {
	w := newWalk(t)
	w.populate()
	for route := range expectations {
		if strings.Contains(route, "{tenant}") {
			expectError(t, w.call(w.bearers["pay:admin"][0], route, "*"), 403, "in all tenants")
		}
	}
}

func TestDocumentsCannotBeSmuggled(t *testing.T) {
	w := newWalk(t)
	into := func(document string) string {
		return strings.Replace(document, "metadata: {", "metadata: {namespace: pay, ", 1)
	}
	// A flawed document's problems could quote the stack that it names.
	flawed := into(preprod) + "extra: true\n"
	attempts := []struct {
		route, body string
		status      int
	}{
		{"POST /api/v1/apply?tenant=pay", shop, 403},
		{"POST /api/v1/apply?tenant=search", into(shop), 403},
		{"POST /api/v1/apply?tenant=search", shop + "---\n" + into(preprod), 403},
		{"POST /api/v1/apply?tenant=search", shop + "---\n" + edge, 403},
		{
			"POST /api/v1/apply?tenant=search",
			strings.Replace(flawed, "stack: shop", "stack: shop, components: {apj: {enabled: false}}", 1), 422,
		},
		{"PUT /api/v1/tenants/search/stacks/shop", into(shop), 403},
		{"PUT /api/v1/tenants/search/stacks/shop", edge, 403},
		{"PUT /api/v1/tenants/search/environments/preprod", into(preprod), 403},
		{"PUT /api/v1/tenants/search/environments/preprod", preprod, 422},
		{"PUT /api/v1/tenants/search/environments/preprod", strings.Replace(preprod, "stack: shop", "stack: shoq", 1), 422},
	}
	intruder := w.bearers["search:admin"][0]
	var empty []string
	for _, attempt := range attempts {
		empty = append(empty, w.as(intruder, attempt.route, attempt.body).Body.String())
	}
	w.must(200, "POST /api/v1/apply?tenant=pay", strings.Replace(sharedLocal, `"*"`, "pay", 1)+"---\n"+shop+"---\n"+preprod)
	before := w.log()
	for i, attempt := range attempts {
		if reply := w.as(intruder, attempt.route, attempt.body); reply.Code != attempt.status || reply.Body.String() != empty[i] {
			t.Errorf("attempt %d gave %d %s, and on an empty server %s", i, reply.Code, reply.Body, empty[i])
		}
	}
	if after := w.log(); after != before {
		t.Errorf("something was stored: %s", after)
	}
}

func TestListsHoldNothingOfAnotherTenant(t *testing.T) {
	w := newWalk(t)
	w.populate()
	for route := range expectations {
		if strings.HasPrefix(route, "GET") && !strings.Contains(route, "{name}") {
			body := w.call(w.bearers["search:admin"][0], route, "search").Body.String()
			for _, name := range []string{"pay", "shop", "preprod", "edge", `"ci"`, `"environments":1`} {
				if strings.Contains(body, name) {
					t.Errorf("%s shows %s: %s", route, name, body)
				}
			}
		}
	}
}

func TestAnAbsentIssuerStopsOnlyItsOwnTokens(t *testing.T) {
	f := newFixture(t)
	issuer := f.trust(func(s *authtest.State) { s.Away = true })
	expectError(t, f.as(issuer.Token(nil), "GET /api/v1/whoami", ""), 503, "its issuer does not give its keys")
	f.must(200, "GET /readyz", "")
	f.must(200, "GET /api/v1/whoami", "", "Authorization", "Bearer "+f.mint(token, "pay", "ci", v1alpha1.RoleViewer, 0).Secret)
}
