package springconfig

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"unicode"

	"github.com/stackbridge/stackbridge/pkg/api/v1alpha1"
	"github.com/stackbridge/stackbridge/pkg/internal/document/model"
	"github.com/stackbridge/stackbridge/pkg/internal/lib/fault"
)

// credentials are how the two sides know each other.
type credentials struct {
	header http.Header
	tls    *tls.Config
}

func readCredentials(ctx context.Context, q model.ConfigQuery, secrets Secrets) (credentials, error) {
	c := credentials{http.Header{}, &tls.Config{MinVersion: tls.VersionTLS12, InsecureSkipVerify: q.Insecure}}
	// The trust store comes first, for the CA adds to it.
	for _, source := range []struct {
		field, name string
		use         func(map[string][]byte) error
	}{
		{"trustStore", q.TrustStore, c.trustOnly},
		{"secretRef", q.SecretRef, func(data map[string][]byte) error { return c.use(data, withDefaults(q.Keys)) }},
	} {
		if source.name == "" {
			continue
		}
		data, err := secrets(ctx, source.name)
		if err != nil {
			return c, fault.New("%w", err).Fix("check that %s names a Secret in the environment's namespace", source.field)
		}
		if err := source.use(data); err != nil {
			return c, reasonError{v1alpha1.ReasonBadCredentials, fmt.Errorf("the Secret %s %w", source.name, err)}
		}
	}
	return c, nil
}

func withDefaults(k v1alpha1.SpringKeys) v1alpha1.SpringKeys {
	return v1alpha1.SpringKeys{
		Token: cmp.Or(k.Token, "token"), Username: cmp.Or(k.Username, "username"), Password: cmp.Or(k.Password, "password"),
		Cert: cmp.Or(k.Cert, "cert.pem"), Key: cmp.Or(k.Key, "cert.key"), CA: cmp.Or(k.CA, "ca.pem"),
		ConfigToken: cmp.Or(k.ConfigToken, "configToken"),
	}
}

func (c credentials) trustOnly(data map[string][]byte) error {
	c.tls.RootCAs = x509.NewCertPool()
	found := false
	for entry := range maps.Values(data) {
		found = c.tls.RootCAs.AppendCertsFromPEM(entry) || found
	}
	if !found {
		return fault.New("holds no certificate").Fix(givePEM)
	}
	return nil
}

const givePEM = "give the authorities in PEM form"

func (c credentials) use(data map[string][]byte, k v1alpha1.SpringKeys) error {
	// A file or an echo leaves a newline behind.
	value := func(key string) string { return strings.TrimRight(string(data[key]), "\r\n") }
	has := func(key string) bool { return value(key) != "" }
	if keys := []string{k.Token, k.Username, k.Password, k.Cert, k.Key, k.CA, k.ConfigToken}; !slices.ContainsFunc(keys, has) {
		return fault.New("has none of the keys %s", strings.Join(keys, ", ")).Fix("add one, or name its keys in keys")
	}
	for _, key := range []string{k.Token, k.ConfigToken} {
		if strings.ContainsFunc(value(key), unicode.IsControl) {
			return fault.New("has a control character in %s", key).Fix("give the token on one line")
		}
	}
	switch {
	case has(k.Cert) != has(k.Key):
		return halfPair(k.Cert, k.Key)
	case has(k.Token):
		c.header.Set("Authorization", "Bearer "+value(k.Token))
	case has(k.Username) != has(k.Password):
		return halfPair(k.Username, k.Password)
	case has(k.Username):
		c.header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(value(k.Username)+":"+value(k.Password))))
	}
	if has(k.ConfigToken) {
		c.header.Set("X-Config-Token", value(k.ConfigToken))
	}
	if has(k.Cert) {
		pair, err := tls.X509KeyPair(data[k.Cert], data[k.Key])
		if err != nil {
			return fault.New("has no certificate with its key in %s and %s", k.Cert, k.Key).
				Fix("give both in PEM form, with no passphrase")
		}
		c.tls.Certificates = []tls.Certificate{pair}
	}
	if has(k.CA) && !c.roots().AppendCertsFromPEM(data[k.CA]) {
		return fault.New("has no certificate in %s", k.CA).Fix(givePEM)
	}
	return nil
}

func halfPair(a, b string) error {
	return fault.New("has only one of %s and %s", a, b).Fix("add the other, or name its key in keys")
}

// roots are the trust store's, or else a copy of the system's.
func (c credentials) roots() *x509.CertPool {
	if c.tls.RootCAs == nil {
		system, _ := x509.SystemCertPool() // A system without any has none to keep.
		c.tls.RootCAs = cmp.Or(system, x509.NewCertPool())
	}
	return c.tls.RootCAs
}
