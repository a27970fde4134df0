package springconfig

import (
	"context"
	"crypto/x509"
	"strings"
	"testing"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/driver/springconfig/springtest"
)

type entries = map[string]string

func (s *site) logIn(prefix string, data entries) {
	s.query.SecretRef = "login"
	s.secrets["login"] = entries{}
	for key, value := range data {
		s.secrets["login"][prefix+key] = value
	}
}

const (
	denied    = "cluster: the server refused access"
	untrusted = "cluster: the server's certificate is not trusted"
)

func TestEachCredentialPassesAndIsRefused(t *testing.T) {
	stranger := newSite(t, springtest.Options{})
	for name, c := range map[string]struct {
		options springtest.Options
		// secret is right with the site itself and the word "right", and wrong with others.
		secret  func(s *site, word string) entries
		refusal string
	}{
		"bearer": {
			springtest.Options{Token: "right"},
			func(_ *site, word string) entries { return entries{"token": word + "\r\n"} }, denied + " (401)",
		},
		"bearer over basic": {springtest.Options{Token: "right", Username: "ci", Password: "pass"}, func(_ *site, word string) entries {
			return entries{"token": word, "username": "ci", "password": "pass"}
		}, denied},
		"basic": {springtest.Options{Username: "ci", Password: "right"}, func(_ *site, word string) entries {
			return entries{"username": "ci\n", "password": word}
		}, denied},
		"config token": {springtest.Options{Token: "t", ConfigToken: "right"}, func(_ *site, word string) entries {
			return entries{"token": "t", "configToken": word}
		}, denied + " (403)"},
		"client certificate": {springtest.Options{ClientCertificate: true}, func(s *site, _ string) entries {
			return entries{"cert.pem": s.ClientCert, "cert.key": s.ClientKey}
		}, "cluster: the connection ended"},
		"CA": {springtest.Options{}, func(s *site, _ string) entries { return entries{"ca.pem": s.CA} }, untrusted},
	} {
		for prefix, keys := range map[string]v1alpha1.SpringKeys{"": {}, "my-": {
			Token: "my-token", Username: "my-username", Password: "my-password", Cert: "my-cert.pem",
			Key: "my-cert.key", CA: "my-ca.pem", ConfigToken: "my-configToken",
		}} {
			t.Run(prefix+name, func(t *testing.T) {
				s := newSite(t, c.options)
				s.query.Keys = keys
				if name == "CA" {
					s.query.TrustStore = ""
				}
				s.logIn(prefix, c.secret(s, "right"))
				s.gives(t, both)
				s.logIn(prefix, c.secret(stranger, private))
				s.fails(t, c.refusal)
				s.logIn("other-", c.secret(s, "right"))
				s.fails(t, "cluster: the Secret login has none of the keys "+prefix+"token")
			})
		}
	}
}

func TestTrust(t *testing.T) {
	s, stranger := newSite(t, springtest.Options{}), newSite(t, springtest.Options{})
	s.logIn("", entries{"ca.pem": stranger.CA})
	s.gives(t, both)

	s.secrets["roots"] = entries{"a": stranger.CA, "b": "no certificate"}
	s.fails(t, untrusted)
	s.query.Insecure = true
	s.gives(t, both)

	s.secrets["roots"] = entries{"b": private}
	s.fails(t, "cluster: the Secret roots holds no certificate")
	s.query.TrustStore = "gone"
	s.fails(t, `cluster: secrets "gone" not found; check that trustStore`)
	newSite(t, springtest.Options{PlainHTTP: true}).gives(t, both)
}

func TestATrustStoreReplacesTheSystemsAuthoritiesAndACAAddsToThem(t *testing.T) {
	s := newSite(t, springtest.Options{})
	system, err := x509.SystemCertPool()
	if err != nil {
		t.Fatal(err)
	}
	for field, want := range map[string]*x509.CertPool{"trustStore": x509.NewCertPool(), "secretRef": system} {
		q := model.ConfigQuery{SecretRef: "roots"}
		if field == "trustStore" {
			q = model.ConfigQuery{TrustStore: "roots"}
		}
		got, err := readCredentials(t.Context(), q, func(context.Context, string) (map[string][]byte, error) {
			return map[string][]byte{"ca.pem": []byte(s.CA)}, nil
		})
		want.AppendCertsFromPEM([]byte(s.CA))
		if err != nil || !got.tls.RootCAs.Equal(want) {
			t.Errorf("%s gives other authorities (error: %v)", field, err)
		}
	}
}

func TestUnusableSecretsAreNotSent(t *testing.T) {
	s := newSite(t, springtest.Options{})
	for want, data := range map[string]entries{
		"has only one of cert.pem and cert.key": {"cert.pem": s.ClientCert, "token": private},
		"has only one of username and password": {"password": private},
		"has no certificate with its key":       {"cert.pem": s.CA, "cert.key": s.ClientKey},
		"has no certificate in ca.pem":          {"ca.pem": private},
		"has a control character in token":      {"token": private + "\nX-Other: a"},
	} {
		s.logIn("", data)
		s.fails(t, "cluster: the Secret login "+want)
	}
	if requests := s.Requests(); len(requests) > 0 {
		t.Errorf("the server was asked for %s", strings.Join(requests, ", "))
	}
}
