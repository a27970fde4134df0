package rest

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/access"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
)

// These walks hold each route of expectations to one rule. A limited role gets what the whole role gets for preprod if it reaches that,
// and otherwise a 403. The routes that differ are listed here.
var (
	// narrowed routes answer any limited role, and leave out what it does not reach.
	narrowed = []string{
		"GET /sign-in", "GET /whoami", "GET /clusters",
		"GET /tenants/{tenant}/stacks", "GET /tenants/{tenant}/stacks/{name}", "GET /tenants/{tenant}/stacks/{name}/versions",
		"GET /tenants/{tenant}/environments", "GET /tenants/{tenant}/export", "GET /tenants/{tenant}/rollouts",
		"GET /tenants/{tenant}/events", "GET /tenants/{tenant}/usage", "GET /tenants/{tenant}/usage/metrics",
	}
	// ofStacks routes are given a Stack that is unchanged or unused, and so reach no environment.
	ofStacks = []string{"POST /apply", "POST /diff", "PUT /tenants/{tenant}/stacks/{name}", "DELETE /tenants/{tenant}/stacks/{name}"}
	// notForClones routes write a document, or a clone of the clone.
	notForClones = append([]string{
		"PUT /tenants/{tenant}/environments/{name}", "POST /tenants/{tenant}/environments/{name}/clone",
	}, ofStacks...)

	limitedRoles = []string{"viewer", "deployer", "approver"}
	base         = strings.Replace(preprod, "preprod", "base", 1)
)

// holders returns a JWT and an API token of a limited grant.
func (w walk) holders(text string) []string {
	grant, err := access.ParseGrant(text)
	if err != nil {
		w.t.Fatal(err)
	}
	request := fmt.Sprintf(`{"name": "limited-%d", "role": %q, "selector": %q, "clonesOf": %q}`,
		len(w.bearers), grant.Role, grant.Selector, grant.ClonesOf)
	created := decode[v1alpha1.CreatedToken](w.t, w.must(201, "POST "+ours+"/tokens", request, "Content-Type", "application/json"))
	w.bearers[text] = []string{w.issuer.Token(authtest.Claims{"roles": "stackbridge:" + text}), created.Secret}
	return w.bearers[text]
}

// withinReach is the status that a role gets whose limit covers preprod.
func withinReach(route, role string) int {
	e := expectations[route]
	// What the walk lacks, a limited role cannot tell from what is beyond it.
	absent := e.name == "absent" || strings.Contains(route, "/rollouts/{name}")
	if absent || !slices.Contains(e.allowed, "pay:"+role) {
		return 403
	}
	return e.status
}

func TestEveryRouteServesALimitedRoleWithinItsReach(t *testing.T) {
	t.Parallel()
	for _, limit := range []string{"stage notin (prod, staging)", "clones-of:base"} {
		t.Run(limit, func(t *testing.T) {
			w := newWalk(t)
			w.populate()
			w.must(200, "PUT "+ours+"/environments/base", base)
			forClones := strings.HasPrefix(limit, v1alpha1.ClonesOfPrefix)
			if forClones {
				w.must(200, "PUT "+ours+"/environments/preprod",
					strings.Replace(preprod, "metadata: {", "metadata: {labels: {"+v1alpha1.LabelClonedFrom+": base}, ", 1))
			}
			bearers := map[string][]string{}
			for _, role := range limitedRoles {
				bearers[role] = w.holders("pay:" + role + "[" + limit + "]")
			}
			for _, route := range deletionLast() {
				for _, role := range limitedRoles {
					want := withinReach(route, role)
					if forClones && slices.Contains(notForClones, route) {
						want = 403
					}
					w.expectOfEach(bearers[role], role, route, want)
				}
			}
		})
	}
}

// expectOfEach calls a route with each bearer, and undoes what would stand in the way of the next.
func (w walk) expectOfEach(bearers []string, role, route string, want int) {
	for _, bearer := range bearers {
		if reply := w.call(bearer, route, "pay"); reply.Code != want {
			w.t.Errorf("%s by a limited %s gave %d, want %d: %s", route, role, reply.Code, want, reply.Body)
		}
		if want < 300 && !strings.HasPrefix(route, "GET") {
			w.send("PUT "+ours+"/stacks/spare", strings.NewReader(strings.Replace(shop, "shop", "spare", 1)))
			w.as(token, "POST "+ours+"/resume", `{"environments": ["preprod"]}`)
		}
	}
}

func deletionLast() []string {
	const deletion = "DELETE /tenants/{tenant}/environments/{name}"
	var all []string
	for route := range expectations {
		if route != deletion {
			all = append(all, route)
		}
	}
	slices.Sort(all)
	return append(all, deletion)
}

// refusals calls every route with each grant, and gives the replies that must not tell what exists.
func (w walk) refusals(grants []string) map[string]string {
	replies := map[string]string{}
	for route := range expectations {
		for _, grant := range grants {
			for _, bearer := range w.bearers[grant] {
				if slices.Contains(ofStacks, route) {
					continue
				}
				switch reply := w.call(bearer, route, "pay"); {
				case slices.Contains(narrowed, route):
					if reply.Code != 200 || strings.Contains(reply.Body.String(), "preprod") {
						w.t.Errorf("%s by %s gave %d: %s", route, grant, reply.Code, reply.Body)
					}
				case reply.Code != 403:
					w.t.Errorf("%s by %s gave %d, want 403: %s", route, grant, reply.Code, reply.Body)
				default:
					replies[route+" by "+grant] += reply.Body.String()
				}
			}
		}
	}
	return replies
}

func TestEveryRouteKeepsFromALimitedRoleWhatIsBeyondIt(t *testing.T) {
	w := newWalk(t)
	w.must(200, "POST /api/v1/apply?tenant=pay", strings.Join([]string{sharedLocal, shop, base}, "---\n"))
	var grants []string
	for _, role := range limitedRoles {
		grants = append(grants, "pay:"+role+"[stage=dev]", "pay:"+role+"[clones-of:base]")
	}
	for _, grant := range grants {
		w.holders(grant)
	}
	empty := w.refusals(grants)
	w.populate()
	w.must(200, "POST "+ours+"/rollouts", `{"environments": ["preprod"], "stackVersion": 1}`, "Content-Type", "application/json")
	before := w.log()
	for request, reply := range w.refusals(grants) {
		if reply != empty[request] {
			t.Errorf("%s tells what exists:\n%s%s", request, empty[request], reply)
		}
	}

	changed := strings.NewReplacer("1.0.0", "2.0.0", "name: shop", "name: shop, namespace: pay").Replace(shop)
	const stack = ours + "/stacks/shop"
	for _, grant := range grants {
		for _, route := range []string{"POST /api/v1/apply", "POST /api/v1/diff", "PUT " + stack, "DELETE " + stack} {
			if reply := w.as(w.bearers[grant][0], route, changed); reply.Code != 403 || strings.Contains(reply.Body.String(), "preprod") {
				t.Errorf("%s by %s gave %d: %s", route, grant, reply.Code, reply.Body)
			}
		}
	}
	if after := w.log(); after != before {
		t.Errorf("a refused request has had an effect: %s", after)
	}
}

func TestALimitThatWouldNotHoldGetsNoToken(t *testing.T) {
	w := newWalk(t)
	w.populate()
	for request, want := range map[string]string{
		`"role": "admin", "selector": "stage=dev"`:                                    "cannot be limited",
		`"role": "viewer", "selector": " "`:                                           "the selector is empty",
		`"role": "viewer", "selector": "stage in dev"`:                                "the selector is not valid",
		`"role": "deployer", "selector": "stackbridge.dev/cloned-from"`:               "limit the role to the clones",
		`"role": "deployer", "selector": "stage=dev", "clonesOf": "preprod"`:          "choose one",
		`"role": "deployer", "selector": "stage=dev", "limit": {"parameters": ["a"]}`: "choose one",
	} {
		expectError(t, w.as(token, "POST "+ours+"/tokens", `{"name": "new", `+request+`}`), 422, want)
	}
	request := `{"name": "new", "role": "deployer", "clonesOf": "prepod"}`
	expectError(t, w.as(token, "POST "+ours+"/tokens", request), 404, "preprod")
	expectError(t, w.as(token, "POST /api/v1/tenants/*/tokens", request), 422, "in one tenant")
}
