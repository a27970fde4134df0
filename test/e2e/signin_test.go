package e2e_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/stackbridge/stackbridge/test/harness"
	"github.com/stackbridge/stackbridge/test/sandbox"
)

// startIssuer starts a stand-in for an OpenID Connect issuer, which knows one client of the group platform.
func startIssuer(t *testing.T, client, secret string) string {
	public, private, _ := ed25519.GenerateKey(nil)
	encode := base64.RawURLEncoding.EncodeToString
	issuer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		self := "http://" + r.Host
		w.Header().Set("Content-Type", "application/json")
		reply := map[string]any{"issuer": self, "jwks_uri": self + "/keys", "token_endpoint": self + "/token"}
		switch user, password, _ := r.BasicAuth(); {
		case r.URL.Path == "/keys":
			reply = map[string]any{"keys": []map[string]any{{"kty": "OKP", "crv": "Ed25519", "x": encode(public)}}}
		case r.URL.Path == "/token" && user == client && password == secret:
			claims, _ := json.Marshal(map[string]any{
				"iss": self, "aud": "stackbridge", "sub": client, "exp": time.Now().Add(time.Hour).Unix(), "groups": []string{"platform"},
			})
			text := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode(claims)
			reply = map[string]any{"access_token": text + "." + encode(ed25519.Sign(private, []byte(text)))}
		}
		_ = json.NewEncoder(w).Encode(reply)
	}))
	t.Cleanup(issuer.Close)
	return issuer.URL
}

func TestAPipelineSignsInAndHandsOutAToken(t *testing.T) {
	const clientSecret = "the-client-secret"
	env := parallelEnv(t)
	env.UseOwnServer(sandbox.ServerOptions{Env: []string{
		"STACKBRIDGE_OIDC_ISSUER=" + startIssuer(t, "ci", clientSecret), "STACKBRIDGE_OIDC_AUDIENCE=stackbridge",
		"STACKBRIDGE_OIDC_ROLES_CLAIM=groups", "STACKBRIDGE_OIDC_GROUPS=platform=default:admin",
	}})
	env.Variables = []string{"STACKBRIDGE_TOKEN=", "STACKBRIDGE_CLIENT_SECRET=" + clientSecret, "STACKBRIDGE_CONFIG_DIR=" + t.TempDir()}

	env.Stackbridge("login", "--client-credentials", "--client-id", "ci").Exits(harness.Done)
	env.Stackbridge("whoami").Exits(harness.Done).Says("user:ci", "admin in default")
	env.Stackbridge("adopt", env.Name).Exits(harness.BadInput).Says("the role admin in all tenants")
	secret := strings.TrimSpace(env.Stackbridge("token", "create", "shop", "--role", "deployer").Exits(harness.Done).Stdout())

	env.Components["db"] = overlay("")
	env.Apply("--wait", "--token", secret).Exits(harness.Done)
	env.Stackbridge("token", "revoke", "shop").Exits(harness.Done)
	env.Apply("--token", secret).Exits(harness.BadInput).Says("revoked")

	events := strings.Join(strings.Fields(env.Stackbridge("events").Exits(harness.Done).Stdout()), " ")
	for _, want := range []string{
		"user:ci create Token shop", "token:default/shop create Environment", "controller conclude", "user:ci revoke Token shop",
	} {
		contains(t, "the events", events, want)
	}
	equal(t, "the secret is in the log", strings.Contains(env.Server.Logged(t), secret), false)
}
