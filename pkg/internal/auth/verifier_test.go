package auth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/auth/authtest"
)

var (
	quiet = slog.New(slog.DiscardHandler)
	here  = v1alpha1.SignIn{Audience: "here"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func block(kind string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
}

func publicPEM(key crypto.Signer) string {
	return block("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(key.Public())))
}

func file(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "key.pem")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestEachKindOfPublicKeyVerifies(t *testing.T) {
	rsaKey, ecKey := must(rsa.GenerateKey(rand.Reader, 2048)), must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	_, edKey, _ := ed25519.GenerateKey(nil)
	// Its dates are long past, and do not count: it only carries the key.
	certificate := must(x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, ecKey.Public(), ecKey))

	for name, test := range map[string]struct {
		pem       string
		algorithm jose.SignatureAlgorithm
		key       crypto.Signer
	}{
		"RSA":               {publicPEM(rsaKey), jose.RS256, rsaKey},
		"PKCS 1":            {block("RSA PUBLIC KEY", x509.MarshalPKCS1PublicKey(&rsaKey.PublicKey)), jose.PS512, rsaKey},
		"EC":                {publicPEM(ecKey), jose.ES256, ecKey},
		"Ed25519":           {publicPEM(edKey), jose.EdDSA, edKey},
		"certificate":       {block("CERTIFICATE", certificate), jose.ES256, ecKey},
		"the second of two": {publicPEM(rsaKey) + publicPEM(edKey), jose.EdDSA, edKey},
		"saved on Windows":  {"\uFEFF" + strings.ReplaceAll(publicPEM(ecKey), "\n", "\r\n"), jose.ES256, ecKey},
	} {
		v := must(New(t.Context(), Config{PublicKeyFile: file(t, test.pem), SignIn: here}, quiet))
		signed := authtest.Sign(t, test.algorithm, test.key, authtest.Claims{"aud": "here"})
		if caller, err := v.Verify(t.Context(), signed); err != nil || caller.Name != "user:alice" {
			t.Errorf("%s: got %+v, %v", name, caller, err)
		}
	}
}

func TestBadJWTsAreRefused(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	_, otherKey, _ := ed25519.GenerateKey(nil)
	config := Config{PublicKeyFile: file(t, publicPEM(key)), SignIn: v1alpha1.SignIn{Issuer: "us", Audience: "here"}}
	v := must(New(t.Context(), config, quiet))
	good := authtest.Claims{"iss": "us", "aud": []string{"there", "here"}}
	with := func(claim string, value any) string {
		claims := authtest.Claims{"iss": good["iss"], "aud": good["aud"]}
		claims[claim] = value
		return authtest.Sign(t, jose.EdDSA, key, claims)
	}
	valid := with("sub", "bob")
	if _, err := v.Verify(t.Context(), valid); err != nil {
		t.Fatal(err)
	}

	unsigned := base64.RawURLEncoding.EncodeToString([]byte(`{"alg":"none"}`)) + "." + strings.Split(valid, ".")[1] + "."
	for token, want := range map[string]string{
		"word":   "it is no JWT",
		unsigned: "it is no JWT",
		authtest.Sign(t, jose.HS256, []byte(publicPEM(key)), good): "it is no JWT",
		authtest.Sign(t, jose.EdDSA, otherKey, good):               "signature",
		with("iss", "them"):  `expected "us" got "them"`,
		with("iss", nil):     `expected "us"`,
		with("aud", "there"): `expected audience "here"`,
		with("aud", nil):     `expected audience "here"`,
		with("exp", 86400):   "it expired at 1970-01-02T00:00:00Z",
		with("exp", nil):     "it has no claim exp",
		with("nbf", time.Now().Add(time.Hour).Unix()): "not before",
		with("sub", nil):                                 "names nobody",
		with("sub", "bob\nadmin"):                        "must be printable",
		with("sub", "\u202Enimda"):                       "must be printable",
		with("sub", strings.Repeat("b", maxNameBytes+1)): "at most 255 bytes",
	} {
		if _, err := v.Verify(t.Context(), token); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAKeyWithoutAnIssuerWarnsAndChecksTheRest(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	var log strings.Builder
	v := must(New(t.Context(), Config{PublicKeyFile: file(t, publicPEM(key)), SignIn: here}, slog.New(slog.NewTextHandler(&log, nil))))
	if !strings.Contains(log.String(), "set --oidc-issuer") {
		t.Errorf("logged %s", &log)
	}
	for _, claims := range []authtest.Claims{{"aud": "here", "exp": nil}, {"aud": "wiki"}, {"aud": []string{}}, {"aud": ""}, {}} {
		if _, err := v.Verify(t.Context(), authtest.Sign(t, jose.EdDSA, key, claims)); !errors.Is(err, ErrInvalid) {
			t.Errorf("the claims %v give %v", claims, err)
		}
	}
}

func TestWrongSettingsAreNamed(t *testing.T) {
	_, key, _ := ed25519.GenerateKey(nil)
	issuer := authtest.Start(t)
	keyed := func(content string) Config { return Config{PublicKeyFile: file(t, content), SignIn: here} }
	discovered := func(issuer, audience, caFile string) Config {
		return Config{SignIn: v1alpha1.SignIn{Issuer: issuer, Audience: audience}, CAFile: caFile}
	}
	for _, test := range []struct {
		config     Config
		flag, want string
	}{
		{Config{PublicKeyFile: filepath.Join(t.TempDir(), "absent"), SignIn: here}, "jwt-public-key", "no such file"},
		{Config{PublicKeyFile: publicPEM(key), SignIn: here}, "jwt-public-key", "not its content"},
		{keyed("MCowBQYDK2VwAyEA"), "jwt-public-key", "holds no PEM block"},
		{keyed(block("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(key)))), "jwt-public-key", "give only public keys"},
		{keyed(publicPEM(must(rsa.GenerateKey(rand.Reader, 1024)))), "jwt-public-key", "too weak"},
		{discovered(issuer.URL, "", ""), "oidc-issuer", "set --oidc-audience"},
		{discovered("http://issuer.invalid", "a", ""), "oidc-issuer", "https://"},
		{discovered(issuer.URL+"/", "a", ""), "oidc-issuer", `calls itself "` + issuer.URL + `"`},
		{discovered(issuer.URL, "a", file(t, publicPEM(key))), "oidc-ca-file", "holds no certificate"},
	} {
		_, err := New(t.Context(), test.config, quiet)
		if fault, _ := errors.AsType[SettingError](err); fault.Flag != test.flag || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want --%s with %q", err, test.flag, test.want)
		}
	}
}
