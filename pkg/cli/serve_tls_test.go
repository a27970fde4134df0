package cli

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"k8s.io/client-go/util/cert"
)

// issue returns a new certificate for the loopback address, and its key.
func issue(t *testing.T) (chain, key string) {
	t.Helper()
	chainPEM, keyPEM, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	return string(chainPEM), string(keyPEM)
}

// tlsShell has the variables of a server that speaks TLS, and whose database is away.
func tlsShell(t *testing.T, chain, key string) *shell {
	sh, dir := serverShell(t), folder(t, map[string]string{"tls.crt": chain, "tls.key": key})
	sh.env["DB_URL"] = "host=" + dir
	sh.env["STACKBRIDGE_TLS_CERT"] = filepath.Join(dir, "tls.crt")
	sh.env["STACKBRIDGE_TLS_KEY"] = filepath.Join(dir, "tls.key")
	return sh
}

func TestServeFollowsARenewedCertificate(t *testing.T) {
	old, key := issue(t)
	sh := tlsShell(t, old, key)
	server := sh.serve()
	get := func(trusted string, version uint16) error {
		config := &tls.Config{RootCAs: x509.NewCertPool(), MinVersion: version, MaxVersion: version}
		config.RootCAs.AppendCertsFromPEM([]byte(trusted))
		client := http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}
		reply, err := client.Get("https://" + server.address + "/healthz")
		if err != nil {
			return err
		}
		return reply.Body.Close()
	}
	replace := func(variable, content, thenTrusted string) {
		t.Helper()
		if err := errors.Join(os.WriteFile(sh.env[variable], []byte(content), 0o600), get(thenTrusted, tls.VersionTLS12)); err != nil {
			t.Fatal(err)
		}
	}
	if err := get(old, tls.VersionTLS11); err == nil || !strings.Contains(err.Error(), "protocol version") {
		t.Errorf("TLS 1.1 gives %v", err)
	}

	renewed, key := issue(t)
	replace("STACKBRIDGE_TLS_CERT", renewed, old)
	server.logs("keeping the TLS certificate, because its renewal cannot be used")
	replace("STACKBRIDGE_TLS_KEY", key, renewed)
	server.logs("TLS certificate renewed")
}

func TestServeFollowsANewChainForTheSameLeaf(t *testing.T) {
	chain, key := issue(t)
	leaf, _ := pem.Decode([]byte(chain))
	sh := tlsShell(t, string(pem.EncodeToMemory(leaf)), key)
	server := sh.serve()
	if err := os.WriteFile(sh.env["STACKBRIDGE_TLS_CERT"], []byte(chain), 0o600); err != nil {
		t.Fatal(err)
	}
	dialer := tls.Dialer{Config: &tls.Config{RootCAs: x509.NewCertPool()}}
	dialer.Config.RootCAs.AppendCertsFromPEM([]byte(chain))
	connection, err := dialer.DialContext(t.Context(), "tcp", server.address)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = connection.Close() }()
	if got := len(connection.(*tls.Conn).ConnectionState().PeerCertificates); got != 2 {
		t.Errorf("the chain has %d certificates, want 2", got)
	}
}

func TestServeRefusesAnUnusableCertificate(t *testing.T) {
	chain, _ := issue(t)
	_, key := issue(t)
	sh := tlsShell(t, chain, key)
	sh.run(2, "serve").complains("STACKBRIDGE_TLS_CERT, STACKBRIDGE_TLS_KEY: ", "does not match")
	sh.env["STACKBRIDGE_TLS_KEY"] = key
	sh.run(2, "serve").complains("give the path of a PEM file").hides(strings.Split(key, "\n")[1])
}
