package rest

import (
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/client"
	"github.com/stackbridge/stackbridge/pkg/internal/service"
	"github.com/stackbridge/stackbridge/pkg/internal/store"
	"github.com/stackbridge/stackbridge/pkg/internal/store/storetest"
)

func (f *fixture) mint(bearer, tenant, name string, role v1alpha1.Role, seconds int) v1alpha1.CreatedToken {
	f.t.Helper()
	body := fmt.Sprintf(`{"name": %q, "role": %q, "lifetimeSeconds": %d}`, name, role, seconds)
	return decode[v1alpha1.CreatedToken](f.t, f.must(201, "POST /api/v1/tenants/"+tenant+"/tokens", body,
		"Authorization", "Bearer "+bearer, "Content-Type", "application/json"))
}

// database connects to the fixture's schema behind the store's back.
func (f *fixture) database() *pgx.Conn {
	conn, err := pgx.Connect(f.t.Context(), f.config.URL)
	if err == nil {
		_, err = conn.Exec(f.t.Context(), "SET search_path TO "+f.config.Schema)
	}
	if err != nil {
		f.t.Fatal(err)
	}
	f.t.Cleanup(func() { _ = conn.Close(f.t.Context()) })
	return conn
}

func TestRevocationHoldsAtOnceOnEveryServer(t *testing.T) {
	f := newFixture(t)
	shared, err := storetest.Prepare(t, f.config)
	if err != nil {
		t.Fatal(err)
	}
	replica := &fixture{t: t, Server: New(service.New(shared, service.Options{}), Options{Log: slog.New(slog.DiscardHandler)})}

	ci := f.mint(token, "pay", "ci", v1alpha1.RoleDeployer, 0)
	identity := decode[v1alpha1.Identity](t, replica.as(ci.Secret, "GET /api/v1/whoami", ""))
	if identity.Name != "token:pay/ci" || fmt.Sprint(identity.Grants) != "[pay:deployer]" ||
		identity.ExpiresAt.Sub(ci.CreatedAt) != 30*24*time.Hour {
		t.Errorf("got %+v", identity)
	}
	f.must(200, "DELETE "+ours+"/tokens/ci", "")
	expectError(t, replica.as(ci.Secret, "GET /api/v1/whoami", ""), 401, "has been revoked")

	f.mint(token, "pay", "ci", v1alpha1.RoleDeployer, 0)
	expectError(t, replica.as(ci.Secret, "GET /api/v1/whoami", ""), 401, "has been revoked")
}

func TestTokensExpire(t *testing.T) {
	f := newFixture(t)
	ci := f.mint(token, "pay", "ci", v1alpha1.RoleViewer, 0)
	if _, err := f.database().Exec(t.Context(), `UPDATE tokens SET expires_at = '2020-01-02T03:04:05Z'`); err != nil {
		t.Fatal(err)
	}
	expectError(t, f.as(ci.Secret, "GET /api/v1/whoami", ""), 401, "the token expired at 2020-01-02T03:04:05Z")
	if tokens, err := f.client().Tokens(t.Context(), "pay"); err != nil || len(tokens) != 1 || !tokens[0].Expired {
		t.Errorf("got %+v, %v", tokens, err)
	}
}

func TestATokenCannotOutlastItselfThroughAnother(t *testing.T) {
	f := newFixture(t)
	root := f.mint(token, "*", "root", v1alpha1.RoleAdmin, 3600)
	child := f.mint(root.Secret, "pay", "lead", v1alpha1.RoleAdmin, 7200)
	grandchild := f.mint(child.Secret, "pay", "ci", v1alpha1.RoleViewer, 0)
	bystander := f.mint(token, "pay", "root", v1alpha1.RoleViewer, 0)
	if !grandchild.ExpiresAt.Equal(root.ExpiresAt) {
		t.Errorf("it lasts until %s, and its ancestor until %s", grandchild.ExpiresAt, root.ExpiresAt)
	}
	// This caller's request is still under way when the token is revoked.
	late, err := f.service.Identify(t.Context(), child.Secret)
	if err != nil {
		t.Fatal(err)
	}

	if revoked, err := f.client().RevokeToken(t.Context(), v1alpha1.AllTenants, "root"); err != nil || len(revoked) != 3 {
		t.Fatalf("revoked %+v, %v", revoked, err)
	}
	expectError(t, f.as(grandchild.Secret, "GET /api/v1/whoami", ""), 401, "has been revoked")
	f.must(200, "GET /api/v1/whoami", "", "Authorization", "Bearer "+bystander.Secret)
	if _, err := f.service.As(late).CreateToken(t.Context(), "pay",
		v1alpha1.TokenRequest{Name: "heir", Role: v1alpha1.RoleAdmin}); statusOf(err) != 401 {
		t.Errorf("a revoked token creating another gave %v", err)
	}
	expectEvents(t, f.client(), "pay", client.EventOptions{Name: "ci"}, "admin revoke Token/ci along with token:*/root",
		"token:pay/lead create Token/ci viewer until "+root.ExpiresAt.Format(time.RFC3339))
}

func TestBadTokenRequests(t *testing.T) {
	f := newFixture(t)
	f.mint(token, "pay", "ci", v1alpha1.RoleViewer, 0)
	expectError(t, f.as(token, "POST "+ours+"/tokens", `{"name": "ci", "role": "viewer"}`), 409, "token ci exists")
	expectError(t, f.as(token, "DELETE /api/v1/tenants/search/tokens/ci", ""), 404, `there is no token "ci" in tenant search`)
	expectError(t, f.as(token, "DELETE /api/v1/tenants/*/tokens/ci", ""), 404, `there is no token "ci"`)
	for body, detail := range map[string]string{
		`{"name": "a"}`:                                               "role",
		`{"name": "a", "role": "owner"}`:                              "use viewer, deployer, approver or admin",
		`{"name": "a/b", "role": "admin"}`:                            "is not a name",
		`{"name": "a", "role": "admin", "lifetimeSeconds": -1}`:       "to 365 days",
		`{"name": "a", "role": "admin", "lifetimeSeconds": 31536001}`: "to 365 days",
		`{"name": "a", "role": "admin", "tenant": "*"}`:               "unexpected property",
	} {
		expectError(t, f.as(token, "POST "+ours+"/tokens", body), 422, detail)
	}
}

func TestASecretIsShownOnlyOnce(t *testing.T) {
	f := newFixture(t)
	secret := f.mint(token, "pay", "ci", v1alpha1.RoleAdmin, 0).Secret
	random, ok := strings.CutPrefix(secret, v1alpha1.TokenPrefix)
	if !ok || len(random) < 26 {
		t.Fatalf("the secret is %s", secret)
	}
	var tables string
	if err := f.database().QueryRow(t.Context(), `SELECT schema_to_xml(current_schema, true, false, '')::text || (SELECT encode(hash, `+
		`'escape') FROM tokens)`).Scan(&tables); err != nil {
		t.Fatal(err)
	}
	var replies strings.Builder
	for _, route := range []string{"GET /api/v1/whoami", "GET " + ours + "/tokens", "GET " + ours + "/events",
		"DELETE " + ours + "/tokens/ci", "GET /api/v1/whoami"} {
		replies.WriteString(f.as(secret, route, "").Body.String())
	}
	replies.WriteString(f.scrape())
	for place, text := range map[string]string{"the tables": tables, "the replies": replies.String(), "the log": f.logged.String()} {
		if strings.Contains(text, random) || !strings.Contains(text, "pay") {
			t.Errorf("%s: the secret is there, or the token is not: %s", place, text)
		}
	}
	if !slices.Contains(strings.Fields(f.logged.String()), "caller=token:pay/ci") {
		t.Errorf("the log does not say who called: %s", &f.logged)
	}
}

func TestWithoutItsDatabaseTheServerDoesNotCallATokenWrong(t *testing.T) {
	t.Parallel()
	unprepared, err := store.New(store.Config{URL: "host=" + t.TempDir()}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	defer unprepared.Close()
	f := &fixture{t: t, Server: New(service.New(unprepared, service.Options{}), Options{Log: slog.New(slog.DiscardHandler)})}
	expectError(t, f.as(v1alpha1.TokenPrefix+"ANY", "GET /api/v1/whoami", ""), 503, "the database is unavailable")
}
