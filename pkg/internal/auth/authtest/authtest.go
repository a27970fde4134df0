// Package authtest gives tests a stand-in for an OpenID Connect issuer, on loopback.
// It signs in whoever asks, and is strict about PKCE, secrets and refresh tokens.
package authtest

import (
	"crypto"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"golang.org/x/oauth2"
)

// What the issuer knows.
const (
	Audience     = "stackbridge"
	Person       = "alice"
	UserCode     = "WDJB-MJHT"
	Pipeline     = "pipeline"
	ClientSecret = "the-client-secret"
)

// Claims are those of a JWT. Nil leaves one out.
type Claims map[string]any

// State is what a test may read and change of an issuer.
type State struct {
	// Away makes it answer 503.
	Away bool
	// Opaque makes access tokens no JWTs.
	Opaque bool
	// Lifetime is that of the tokens that it hands out, and Roles their claim roles.
	Lifetime time.Duration
	Roles    []string
	// Requests counts all that it got, and Issued the tokens that it handed out.
	Requests, Issued int
	// Grants holds each code and refresh token until it is used, with its PKCE challenge if it has one.
	Grants map[string]string
}

// Issuer is a running stand-in.
type Issuer struct {
	URL string

	t     testing.TB
	mu    sync.Mutex
	state State
	key   jose.JSONWebKey
}

// Start starts an issuer that ends with the test.
func Start(t testing.TB) *Issuer {
	i := &Issuer{t: t, state: State{Lifetime: time.Hour, Grants: map[string]string{}}}
	i.Rotate()
	server := httptest.NewServer(http.HandlerFunc(i.serve))
	t.Cleanup(server.Close)
	i.URL = server.URL
	return i
}

// With runs f while the issuer answers nobody.
func (i *Issuer) With(f func(*State)) {
	i.mu.Lock()
	defer i.mu.Unlock()
	f(&i.state)
}

// Rotate withdraws the issuer's key for a new one.
func (i *Issuer) Rotate() {
	_, key, _ := ed25519.GenerateKey(nil)
	i.With(func(*State) { i.key = jose.JSONWebKey{Key: key, KeyID: rand.Text()} })
}

// Token returns a valid JWT for Person, except as claims say.
func (i *Issuer) Token(claims Claims) (token string) {
	i.With(func(*State) { token = i.sign(claims) })
	return token
}

func (i *Issuer) sign(claims Claims) string {
	all := Claims{"iss": i.URL, "aud": Audience}
	maps.Copy(all, claims)
	return Sign(i.t, jose.EdDSA, i.key, all)
}

// Sign returns a JWT for Person that lasts an hour, except as claims say.
func Sign(t testing.TB, algorithm jose.SignatureAlgorithm, key crypto.PrivateKey, claims Claims) string {
	all := map[string]any{"sub": Person, "exp": time.Now().Add(time.Hour).Unix(), "jti": rand.Text()}
	maps.Copy(all, claims)
	maps.DeleteFunc(all, func(_ string, value any) bool { return value == nil })
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: algorithm, Key: key}, nil)
	if err != nil {
		t.Error(err)
		return ""
	}
	token, err := jwt.Signed(signer).Claims(all).Serialize()
	if err != nil {
		t.Error(err)
	}
	return token
}

func (i *Issuer) serve(w http.ResponseWriter, r *http.Request) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.state.Requests++
	if i.state.Away {
		http.Error(w, "away", http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	var reply Claims
	switch r.URL.Path {
	case "/.well-known/openid-configuration":
		reply = Claims{
			"issuer": i.URL, "jwks_uri": i.URL + "/keys",
			"authorization_endpoint": i.URL + "/authorize", "token_endpoint": i.URL + "/token",
			"device_authorization_endpoint": i.URL + "/device", "revocation_endpoint": i.URL + "/revoke",
		}
	case "/keys":
		reply = Claims{"keys": []any{Claims{"kty": "of the future"}, i.key.Public()}}
	case "/authorize":
		answer := url.Values{"state": {r.FormValue("state")}, "code": {i.grant("S256 " + r.FormValue("code_challenge"))}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
		return
	case "/device":
		reply = Claims{"device_code": i.grant(""), "user_code": UserCode, "verification_uri": i.URL + "/confirm", "interval": 1}
	case "/revoke":
		delete(i.state.Grants, r.FormValue("token"))
	case "/token":
		reply = i.exchange(r)
		if reply["error"] != nil {
			w.WriteHeader(http.StatusBadRequest)
		}
	}
	_ = json.NewEncoder(w).Encode(reply)
}

func (i *Issuer) grant(challenge string) string {
	code := rand.Text()
	i.state.Grants[code] = challenge
	return code
}

func (i *Issuer) exchange(r *http.Request) Claims {
	claims := Claims{"roles": i.state.Roles, "exp": time.Now().Add(time.Hour).Unix()}
	reply := Claims{"token_type": "Bearer", "expires_in": int(i.state.Lifetime.Seconds())}
	if r.FormValue("grant_type") == "client_credentials" {
		if id, secret, _ := r.BasicAuth(); id != Pipeline || secret != ClientSecret {
			return Claims{"error": "invalid_client"}
		}
		claims["sub"] = Pipeline
	} else {
		code := r.FormValue("code") + r.FormValue("device_code") + r.FormValue("refresh_token")
		challenge, ok := i.state.Grants[code]
		delete(i.state.Grants, code)
		if !ok || challenge != "" && challenge != "S256 "+oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) {
			return Claims{"error": "invalid_grant"}
		}
		reply["refresh_token"] = i.grant("")
		reply["id_token"] = i.sign(claims)
	}
	reply["access_token"] = i.sign(claims)
	if i.state.Opaque {
		reply["access_token"] = rand.Text()
	}
	i.state.Issued++
	return reply
}
